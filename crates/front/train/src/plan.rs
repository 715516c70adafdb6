//! What training is asked for, and what it gives.

use nngen_spec::Spec;
use nngen_table::Accuracy;

use crate::data::{Missing, Selection};
use crate::kept::Kept;
use crate::learn::Method;
use crate::start::Start;

#[derive(Clone)]
pub struct Plan<'a> {
    /// The spec's name.
    pub name: String,
    pub columns: Selection,
    pub method: Method,
    /// A trained Kobylarz-Bradley spec to add the rows to.
    pub from: Option<&'a Start>,
    /// The bits for each column of numbers; by default, enough to learn the table.
    pub bits: Option<u32>,
    /// Whether every input takes any number or category, and saturates.
    pub clamp: bool,
    pub allow_errors: bool,
    pub seed: u64,
    pub budget: Option<Budget<'a>>,
}

/// The room that a circuit has.
#[derive(Clone, Copy)]
pub struct Budget<'a> {
    pub cells: usize,
    /// The cells that a spec takes, or `None` if it has no circuit.
    pub cost: &'a (dyn Fn(&Spec) -> Option<usize> + Sync),
}

#[derive(serde::Serialize)]
pub struct Trained {
    #[serde(skip)]
    pub spec: Spec,
    /// What training needs to go on from the spec, if it can.
    #[serde(skip)]
    pub kept: Option<Kept>,
    /// The SVG of the first neuron's error surface, if it was asked for.
    #[serde(skip)]
    pub surface: Option<String>,
    pub distinct_rows: usize,
    pub input_values: usize,
    pub neurons: Vec<NeuronSummary>,
    pub training: Accuracy,
    /// If there was a budget.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cells: Option<usize>,
    pub missing: Missing,
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trace: Vec<String>,
}

#[derive(serde::Serialize)]
pub struct NeuronSummary {
    pub name: String,
    pub kind: &'static str,
    /// How many terms, weights or shifts it has.
    pub terms: usize,
    /// Which of those it has.
    #[serde(skip)]
    pub unit: &'static str,
}
