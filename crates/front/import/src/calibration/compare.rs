//! How closely a spec follows its model.

use itertools::Itertools;
use nngen_reference::Reference;
use nngen_spec::{Signal, Spec};

use super::Sample;
use crate::Error;
use crate::flow::Line;
use crate::goal::Goal;

/// A quantity agrees if it is within this share of its span.
const TOLERANCE: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Measure {
    /// A row agrees if it has the same class, or the same greatest score.
    Class,
    /// A row agrees if every output is within 1% of the span of that output's values.
    Values,
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct Comparison {
    /// The name of the table that the rows are from.
    pub table: String,
    pub rows: usize,
    /// Whether these rows played no part in setting the ranges.
    pub held_out: bool,
    /// The columns that were taken for the inputs in order, since a model does not name its features.
    pub columns: Vec<String>,
    pub measure: Measure,
    /// The share of the rows that agree.
    pub agreement: f64,
    /// Of any score, where the outputs are scores.
    pub greatest_error: Option<f64>,
    pub model_accuracy: Option<f64>,
    pub accuracy: Option<f64>,
    /// Why there is no accuracy, though there are labels.
    pub label_problem: Option<String>,
}

/// Holds specs to the model's results on the rows of one table.
pub struct Judge<'a> {
    goal: &'a Goal,
    sample: &'a Sample,
    results: Vec<Vec<f64>>,
    tolerances: Vec<f64>,
    /// The last spec's inputs, and the rows as their values.
    encoded: (Vec<Signal>, Vec<i64>),
}

impl<'a> Judge<'a> {
    pub fn new(goal: &'a Goal, sample: &'a Sample, results: Vec<Vec<f64>>, is_outlier: &[bool]) -> Self {
        let tolerance = |output: usize| {
            let usual = results.iter().zip(is_outlier).filter(|row| !row.1).map(|(row, _)| row[output]);
            let (low, high) = usual.minmax().into_option().unwrap_or_default();
            TOLERANCE * if low < high { high - low } else { high.abs().max(f64::from(f32::EPSILON)) }
        };
        let tolerances = (0..results[0].len()).map(tolerance).collect();
        Self { goal, sample, results, tolerances, encoded: Default::default() }
    }

    /// The spec's outputs for every row, in the model's terms.
    pub fn run(&mut self, spec: &Spec, lines: &[Line]) -> Result<Vec<Vec<f64>>, Error> {
        let inputs = spec.inputs().iter().map(|&id| spec.signal(id).clone()).collect_vec();
        if inputs != self.encoded.0 {
            self.encoded = (inputs, self.sample.encode(spec)?);
        }
        if spec.outputs.iter().any(|&id| spec.port_type(id).is_none_or(|ty| ty.bits() >= i64::BITS)) {
            return Err(Error::Invalid("a score is past the limit of 63 bits".into()));
        }
        let outputs = Reference::new(spec).par_run(&self.encoded.1);
        let scaled = |row: &[i64]| row.iter().zip(lines).map(|(&value, line)| line.at(value as f64)).collect_vec();
        Ok(outputs.chunks(lines.len()).map(scaled).collect())
    }

    /// On the rows with these indices.
    pub fn compare(&self, ours: &[Vec<f64>], rows: &[usize], held_out: bool) -> Comparison {
        let (sample, theirs) = (self.sample, &self.results);
        let measure = if self.goal.ranks() { Measure::Class } else { Measure::Values };
        let errors = |row: usize| ours[row].iter().zip(&theirs[row]).map(|(a, b)| (a - b).abs());
        let agrees = |&&row: &&usize| match measure {
            Measure::Class => winner(&ours[row]) == winner(&theirs[row]),
            Measure::Values => errors(row).zip(&self.tolerances).all(|(error, &tolerance)| error <= tolerance),
        };
        let accuracy = |results: &[Vec<f64>]| {
            let labels = sample.labels.as_ref()?.as_ref().ok()?;
            let marks = rows.iter().filter_map(|&row| Some(labels[row]? == winner(&results[row]))).collect_vec();
            (!marks.is_empty()).then(|| marks.iter().filter(|&&right| right).count() as f64 / marks.len() as f64)
        };
        let has_scores = matches!(self.goal, Goal::Scores { .. });
        Comparison {
            table: sample.table.name.clone(),
            rows: rows.len(),
            held_out,
            columns: (0..sample.sources.len())
                .filter(|_| sample.are_recorded)
                .map(|input| sample.column_name(input))
                .collect(),
            measure,
            agreement: rows.iter().filter(agrees).count() as f64 / rows.len() as f64,
            greatest_error: has_scores.then(|| rows.iter().flat_map(|&row| errors(row)).fold(0.0, f64::max)),
            model_accuracy: accuracy(theirs),
            accuracy: accuracy(ours),
            label_problem: sample.labels.as_ref().and_then(|labels| Some(labels.as_ref().err()?.to_string())),
        }
    }
}

/// The first of the greatest scores. A single value is the class itself.
pub fn winner(scores: &[f64]) -> usize {
    match scores {
        [class] => class.round() as usize,
        _ => scores.iter().position_min_by(|a, b| (**b + 0.0).total_cmp(&(**a + 0.0))).unwrap_or_default(),
    }
}
