//! The ways to learn one neuron from examples.

pub mod discrete;
pub mod kb;
mod split;
pub mod tlu;

use nngen_spec::{Network, Neuron, Ref, Term};

use crate::Error;

#[derive(Clone, Debug)]
pub enum Method {
    KobylarzBradley(kb::Options),
    Tlu(tlu::Options),
    Discrete(discrete::Options),
}

impl Method {
    pub(crate) fn learn(&self, lesson: &Lesson) -> Result<Learnt, Error> {
        match self {
            Self::KobylarzBradley(options) => Ok(kb::learn(lesson, options)),
            Self::Tlu(options) => tlu::learn(lesson, options).map(Learnt::from),
            Self::Discrete(options) => discrete::learn(lesson, options),
        }
    }
}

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
}

impl From<Neuron> for Learnt {
    fn from(neuron: Neuron) -> Self {
        Self { neuron, trace: Vec::new(), surface: None }
    }
}

/// The least and greatest value of each input.
fn ranges(examples: &[Example], width: usize) -> Vec<(i32, i32)> {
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
