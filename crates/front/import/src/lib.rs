//! Imports ONNX, QONNX and TensorFlow Lite models as specs.
//!
//! `onnx` or `tflite` decodes the file and runs its operators through `trace`, which gives a `flow` of sums, pools and
//! functions of one value. `goal` says which of its values the spec outputs, and `lower` turns those into integer
//! neurons. Only what has no exact form is approximated, with `calibration` rows, at the widths that `search` chooses.

mod budget;
mod calibration;
mod decimal;
mod error;
mod flow;
mod goal;
mod lower;
mod model;
mod onnx;
mod options;
mod rows;
mod search;
mod stream;
#[cfg(test)]
mod tests;
mod tflite;
mod trace;

use std::path::{Path, PathBuf};

pub use budget::Fitted;
pub use calibration::{Comparison, Measure};
use calibration::{Judge, Sample, Statistics};
pub use error::Error;
use goal::Goal;
use lower::{Lowered, Part};
use model::Model;
use nngen_spec::Spec;
pub use options::{Budget, Calibration, Constant, Cost, Options, Precision};
pub use rows::{Labels, Rows};

pub struct Imported {
    pub spec: Spec,
    /// The parts that were quantized.
    pub approximations: Vec<Approximation>,
    /// What took the model's place, to fit a budget.
    pub fitted: Option<Fitted>,
    /// Any other way in which the spec can differ from the model.
    pub differences: Vec<String>,
    /// What else the user should know.
    pub notes: Vec<String>,
    /// On the calibration rows, or those of them that were held out.
    pub comparison: Option<Comparison>,
    /// On the test rows.
    pub test: Option<Comparison>,
    /// Whether the outputs are the scores that go into the model's last softmax.
    pub before_softmax: bool,
    /// The external data files that were read.
    pub data_files: Vec<PathBuf>,
}

impl Imported {
    pub fn is_exact(&self) -> bool {
        self.approximations.is_empty() && self.differences.is_empty() && self.fitted.is_none()
    }
}

#[derive(Debug, serde::Serialize)]
pub struct Approximation {
    /// `inputs`, `weights` or `activations`.
    pub part: &'static str,
    /// The model's operator, unless the part is the inputs.
    pub node: Option<String>,
    pub bits: u32,
}

/// Imports the bytes of a model's file, whose external data, if any, lies in `folder`.
pub fn import(bytes: &[u8], folder: &Path, options: &Options) -> Result<Imported, Error> {
    options.check()?;
    let mut model = Model::read(bytes, folder, options)?;
    let calibration = options.calibration.as_ref();
    let sample =
        calibration.map(|calibration| read(&mut model, &calibration.rows, &options.labels, false)).transpose()?;
    let has_labels = sample.is_none() || !matches!(options.labels, Labels::Table(_));
    let labels = if has_labels { &options.labels } else { &Labels::Usual };
    let test = options.test.as_ref().map(|rows| read(&mut model, rows, labels, true)).transpose()?;

    let (lowered, comparison, fitted) = match calibration.zip(sample) {
        None => (lower::lower(&model, None)?, None, None),
        Some((Calibration { budget: Some(budget), .. }, sample)) => {
            let (lowered, fitted) = budget::fit(&model, &sample, budget)?;
            let comparison = Comparison { held_out: false, ..compare(&model, &sample, &lowered)? };
            (lowered, Some(comparison), Some(fitted))
        }
        Some((calibration, sample)) => {
            let quantized = search::quantize(&model, &sample, calibration)?;
            model.notes.extend(quantized.notes);
            (quantized.lowered, Some(quantized.comparison), None)
        }
    };
    // A test row that the ports cannot take is no reason to throw the spec away.
    let test = test.map(|test| compare(&model, &test, &lowered)).transpose().unwrap_or_else(|error| {
        model.notes.push(format!("The test rows could not be run: {error}"));
        None
    });
    Ok(Imported {
        approximations: approximations(&model, &lowered),
        spec: match &model.stream {
            Some(stream) => stream.apply(lowered.spec)?,
            None => lowered.spec,
        },
        fitted,
        differences: lowered.differences,
        notes: model.notes,
        comparison,
        test,
        before_softmax: matches!(model.goal, Goal::Scores { before_softmax: true, .. }),
        data_files: model.data_files,
    })
}

/// The first table that is read tells the spec its columns.
fn read(model: &mut Model, rows: &Rows, labels: &Labels, is_test: bool) -> Result<Sample, Error> {
    let mut sample = match model.stream.as_mut().map(|stream| stream.unroll(rows, labels, is_test)).transpose()? {
        Some(windows) => Sample::read(model, &windows, &Labels::Usual)?,
        None => Sample::read(model, rows, labels)?,
    };
    sample.are_recorded &= model.stream.is_none();
    if model.sources.is_none() && sample.are_recorded {
        model.sources = Some(sample.sources.clone());
    }
    model.notes.append(&mut sample.notes);
    Ok(sample)
}

fn compare(model: &Model, sample: &Sample, lowered: &Lowered) -> Result<Comparison, Error> {
    let (rows, none) = (Vec::from_iter(0..sample.lines.len()), vec![false; sample.lines.len()]);
    let (_, results) = Statistics::gather(model, sample, &none)?;
    let mut judge = Judge::new(&model.goal, sample, results, &calibration::outliers(sample).0);
    let ours = judge.run(&lowered.spec, &lowered.lines)?;
    Ok(judge.compare(&ours, &rows, true))
}

fn approximations(model: &Model, lowered: &Lowered) -> Vec<Approximation> {
    let mut parts = Vec::from_iter(lowered.widths.iter().map(|(&part, &bits)| match part {
        Part::Inputs => (None, "inputs", bits),
        Part::Weights(origin) => (Some(origin), "weights", bits),
        Part::Activations(origin) => (Some(origin), "activations", bits),
    }));
    parts.sort();
    let describe = |origin: Option<usize>| origin.map(|origin| model.describe(origin));
    parts.into_iter().map(|(origin, part, bits)| Approximation { part, node: describe(origin), bits }).collect()
}
