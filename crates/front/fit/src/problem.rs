//! What a search is given, and what it gives back.

use nngen_spec::{Network, Ref, Spec, counted};
use serde::Serialize;

/// A table to learn.
#[derive(Clone, Debug)]
pub struct Problem {
    /// The name and the inputs, and no neurons.
    pub network: Network,
    /// The elements of the inputs that a model may read, now or in the past.
    pub features: Vec<Ref>,
    /// A column for each of those.
    pub columns: Vec<Vec<i64>>,
    /// Rows up to this far apart share samples of a recording, so one says too much about the other to judge on.
    pub overlap: usize,
    pub target: Target,
    /// The name of the one output.
    pub output: String,
}

/// The right answer for each row.
#[derive(Clone, Debug)]
pub enum Target {
    /// The output is the label, which is less than `count`.
    Classes { count: usize, labels: Vec<usize> },
    /// The output is an integer, with the scale and the offset that decode it.
    Quantity(Vec<f64>),
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub cells: usize,
    /// The work, as a multiple of the usual.
    pub effort: f64,
    pub seed: u64,
}

/// The cells of a spec's circuit, unless the compiler refuses it.
pub type Cost<'a> = &'a (dyn Fn(&Spec) -> Option<usize> + Sync);
/// Is told the share of the work that is done.
pub type Progress<'a> = &'a (dyn Fn(f32) + Sync);

/// A trained model to imitate.
pub struct Teacher<'a> {
    /// For one row of the inputs: a logit for each class, or the quantity.
    pub answer: &'a (dyn Fn(&[i64]) -> Vec<f32> + Sync),
    /// The same model as dense layers with a ReLU between them, or none if it has another form.
    pub layers: Vec<Layer>,
}

#[derive(Clone, Debug)]
pub struct Layer {
    /// A row for each neuron.
    pub weights: Vec<Vec<f32>>,
    pub bias: Vec<f32>,
}

#[derive(Clone, Debug)]
pub struct Fitted {
    pub spec: Spec,
    pub chosen: Point,
    pub held_out_rows: usize,
    /// The models that no smaller one is as good as, by rising cells. The last is the chosen one.
    pub front: Vec<Point>,
}

/// A model that was compiled and judged.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Point {
    pub cells: usize,
    pub score: Score,
    /// What it is, in words.
    pub model: String,
}

/// How well a model does on the held-out rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Score {
    /// The share of them that it gets right.
    Accuracy(f64),
    /// The root of the mean squared error, and the share of the variance that it explains.
    Error { rms: f64, explained: f64 },
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} are too few to hold some out and judge a model on them; it takes at least {least}", counted(*.rows, "row"))]
    TooFewRows { rows: usize, least: usize },
    #[error("the target has the same value in every row, so there is nothing to learn")]
    OneValue,
    #[error("no class has more than one row, so no row can be held out to judge a model on")]
    NoRepeatedClass,
    #[error("{} are too few to hold out runs of them that share no sample with the rest; it takes at least {least}, or a shorter window", counted(*.rows, "row"))]
    TooShort { rows: usize, least: usize },
    #[error("no input varies from row to row, so there is nothing to learn from")]
    ConstantInputs,
    #[error("the input `{input}` is wider than {most} bits, which is the limit for fitting")]
    TooWide { input: String, most: u32 },
    #[error("the model to imitate gives an answer that is not a finite number")]
    NotFinite,
    #[error("no model fits in {}; the smallest takes {smallest}", counted(*.cells, "cell"))]
    NothingFits { cells: usize, smallest: usize },
    #[error("no model was found that does better than giving the same answer for every row")]
    NothingLearnt,
    #[error(transparent)]
    Spec(#[from] nngen_spec::Error),
}

impl Target {
    pub(crate) fn rows(&self) -> usize {
        match self {
            Self::Classes { labels, .. } => labels.len(),
            Self::Quantity(values) => values.len(),
        }
    }
}
