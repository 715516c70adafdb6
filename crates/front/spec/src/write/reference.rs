//! Lists of references, collapsed into ranges and windows.

use itertools::Itertools;

use super::text::string;
use crate::{Network, Ref};

/// The references as quoted strings, as few as keep their order.
pub(super) fn collapsed(network: &Network, refs: &[Ref]) -> Vec<String> {
    let runs =
        refs.chunk_by(|a, b| *b == Ref { index: a.index + 1, ..*a }).map(|run| (run[0], run.len())).collect_vec();
    runs.chunk_by(|(a, a_len), (b, b_len)| a_len == b_len && *b == Ref { age: a.age + 1, ..*a })
        .map(|window| string(&spell(network, window[0].0, window[0].1, window.len(), false)))
        .collect()
}

/// Spells `elements` elements at `ages` ages, starting from `first`.
pub(crate) fn spell(network: &Network, first: Ref, elements: usize, ages: usize, always_index: bool) -> String {
    let signal = network.signal(first.signal);
    let target = match elements {
        _ if elements == signal.len() && !always_index => signal.name.clone(),
        1 => signal.element_name(first.index),
        _ => format!("{}[{}..{}]", signal.name, first.index, first.index + elements),
    };
    let not = if first.inverted { "!" } else { "" };
    match (first.age, ages) {
        (0, 1) => format!("{not}{target}"),
        (1, 1) => format!("{not}prev({target})"),
        (age, 1) => format!("{not}prev({target}, {age})"),
        (age, _) => format!("{not}prev({target}, {age}..{})", age + ages),
    }
}
