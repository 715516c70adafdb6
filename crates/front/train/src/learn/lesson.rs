//! What one neuron has to learn, and what comes of it.

use nngen_spec::{Network, Neuron, Ref, Term};

/// The inputs that are not zero, as (index, value), by rising index.
pub(crate) type Pattern = Vec<(u32, i32)>;

#[derive(Clone, Copy)]
pub(crate) struct Example<'a> {
    pub pattern: &'a [(u32, i32)],
    pub fires: bool,
    /// How many more rows are wrong if it is missed.
    pub weight: usize,
    /// Its first row.
    pub row: usize,
}

/// What one neuron has to learn.
pub(crate) struct Lesson<'a> {
    pub name: &'a str,
    pub network: &'a Network,
    pub inputs: Vec<Ref>,
    /// At least one, and no two with the same pattern.
    pub examples: Vec<Example<'a>>,
    /// Names a row for a message.
    pub place: &'a dyn Fn(usize) -> String,
    /// The rows before this one were learnt already, as the terms `start`.
    pub kept_rows: usize,
    pub start: &'a [Term],
    pub allow_errors: bool,
    pub seed: u64,
}

pub(crate) struct Learnt {
    pub neuron: Neuron,
    pub trace: Vec<String>,
    pub surface: Option<String>,
    /// How many of the rows that were learnt already the terms `start` got wrong.
    pub kept_errors: usize,
}

impl From<Neuron> for Learnt {
    fn from(neuron: Neuron) -> Self {
        Self { neuron, trace: Vec::new(), surface: None, kept_errors: 0 }
    }
}

/// The least and greatest value of each input.
pub(super) fn ranges(examples: &[Example], width: usize) -> Vec<(i32, i32)> {
    let (mut ranges, mut counts) = (vec![(i32::MAX, i32::MIN); width], vec![0; width]);
    for &(input, value) in examples.iter().flat_map(|example| example.pattern) {
        let (low, high) = &mut ranges[input as usize];
        (*low, *high) = (value.min(*low), value.max(*high));
        counts[input as usize] += 1;
    }
    let with_zero = |((low, high), count): ((i32, i32), usize)| {
        if count < examples.len() { (low.min(0), high.max(0)) } else { (low, high) }
    };
    ranges.into_iter().zip(counts).map(with_zero).collect()
}
