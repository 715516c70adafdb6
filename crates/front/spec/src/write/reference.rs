//! Lists of references, collapsed into ranges and windows.

use itertools::Itertools;

use super::text::string;
use crate::{Network, Ref};

/// The references as quoted strings, as few as keep their order.
pub(super) fn collapsed(network: &Network, refs: &[Ref]) -> Vec<String> {
    let runs =
        refs.chunk_by(|a, b| *b == Ref { index: a.index + 1, ..*a }).map(|run| (run[0], run.len())).collect_vec();
    runs.chunk_by(|(a, a_len), (b, b_len)| a_len == b_len && *b == Ref { age: a.age + 1, ..*a })
        .map(|window| string(&network.spell(window[0].0, window[0].1, window.len(), false)))
        .collect()
}
