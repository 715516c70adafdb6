//! How the weights are to be found.

use nngen_spec::Keyword;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub rule: Rule,
    /// The most passes of a learning rule; by default, more for a smaller table.
    pub epochs: Option<usize>,
    /// By default, one that suits the rule.
    pub rate: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rule {
    /// Finds small integer weights, or shows that there are none.
    #[default]
    Exact,
    Perceptron,
    WidrowHoff,
    Delta,
}

impl Keyword for Rule {
    const ALL: &[(&str, Self)] = &[
        ("exact", Self::Exact),
        ("perceptron", Self::Perceptron),
        ("widrow-hoff", Self::WidrowHoff),
        ("delta", Self::Delta),
    ];
}
