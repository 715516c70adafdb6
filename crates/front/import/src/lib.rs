//! Imports ONNX and QONNX models as specs.
//!
//! `onnx` decodes the file, `trace` runs its graph on one symbolic sample to give a `flow` of sums and monotone
//! functions, `goal` says which of its values the spec outputs, and `lower` turns those into integer neurons. Only
//! what has no exact form is approximated, with `calibration` rows, at the widths that `search` chooses.

mod calibration;
mod decimal;
mod error;
mod flow;
mod goal;
mod lower;
mod onnx;
mod search;
#[cfg(test)]
mod tests;
mod trace;

use std::path::{Path, PathBuf};

pub use calibration::{Comparison, Labels, Rows};
pub use error::Error;
use goal::Goal;
use lower::Part;
use nngen_spec::{Names, Number, Spec, Type};

#[derive(Default)]
pub struct Options {
    /// The spec's name.
    pub name: String,
    /// End in the index of the greatest score.
    pub classify: bool,
    /// The type of the input ports, in place of what the model says. At most 32 bits.
    pub input_type: Option<Type>,
    /// What 1 on such a port is to the model.
    pub input_scale: Option<Number>,
    /// Without it, a model that cannot be imported exactly is refused.
    pub calibration: Option<Calibration>,
}

pub struct Calibration {
    pub rows: Rows,
    pub labels: Labels,
    pub precision: Precision,
    /// Search from `precision` for the fewest bits at which this share of the rows agree.
    pub agreement: Option<f64>,
}

/// Bits for whatever is floating-point, each from 1 to [`Precision::MAX_BITS`].
#[derive(Clone, Copy, Debug)]
pub struct Precision {
    pub inputs: u32,
    pub weights: u32,
    pub activations: u32,
}

impl Precision {
    pub const MAX_BITS: u32 = 16;
}

pub struct Imported {
    pub spec: Spec,
    /// Empty if the spec is exact.
    pub approximations: Vec<Approximation>,
    /// Where there were calibration rows.
    pub comparison: Option<Comparison>,
    /// Whether the outputs are the scores that go into the model's last softmax.
    pub before_softmax: bool,
    /// The external data files that were read.
    pub data_files: Vec<PathBuf>,
}

#[derive(Debug, serde::Serialize)]
pub struct Approximation {
    /// `inputs`, `weights` or `activations`.
    pub part: &'static str,
    /// The ONNX node, unless the part is the inputs.
    pub node: Option<String>,
    pub bits: u32,
}

/// Imports the bytes of an ONNX file, whose external data, if any, lies in `folder`.
pub fn import(bytes: &[u8], folder: &Path, options: &Options) -> Result<Imported, Error> {
    options.check()?;
    let file = onnx::File::decode(bytes, folder)?;
    let trace::Traced { mut flow, outputs } = trace::trace(&file)?;
    let goal = Goal::new(&mut flow, outputs, options.classify)?;
    let model = Model { file, flow, goal, options };
    let (lowered, comparison) = match &options.calibration {
        None => (lower::lower(&model, None)?, None),
        Some(calibration) => search::quantize(&model, calibration).map(|(lowered, found)| (lowered, Some(found)))?,
    };

    let mut parts = Vec::from_iter(lowered.widths.into_iter().map(|(part, bits)| match part {
        Part::Inputs => (None, "inputs", bits),
        Part::Weights(origin) => (Some(origin), "weights", bits),
        Part::Activations(origin) => (Some(origin), "activations", bits),
    }));
    parts.sort();
    let approximation = |(origin, part, bits): (Option<usize>, _, _)| Approximation {
        part,
        node: origin.map(|origin| model.describe(origin)),
        bits,
    };
    Ok(Imported {
        spec: lowered.spec,
        approximations: parts.into_iter().map(approximation).collect(),
        comparison,
        before_softmax: matches!(model.goal, Goal::Scores { before_softmax: true, .. }),
        data_files: model.file.data_files(),
    })
}

impl Options {
    fn check(&self) -> Result<(), Error> {
        let widths = self.calibration.iter().map(|c| c.precision).flat_map(|p| [p.inputs, p.weights, p.activations]);
        let problem = if widths.into_iter().any(|bits| !(1..=Precision::MAX_BITS).contains(&bits)) {
            "a width must be from 1 to 16 bits"
        } else if self.input_type.is_some_and(|ty| !(1..=32).contains(&ty.bits())) {
            "the input's type must have from 1 to 32 bits"
        } else if self.input_scale.as_ref().is_some_and(|scale| !scale.to_f32().value().is_normal()) {
            "the input's scale must be within the range of a float, and not zero"
        } else {
            return Ok(());
        };
        Err(Error::Invalid(problem.into()))
    }
}

/// A traced model.
struct Model<'a> {
    file: onnx::File<'a>,
    flow: flow::Flow,
    goal: Goal,
    options: &'a Options,
}

impl Model<'_> {
    fn describe(&self, origin: usize) -> String {
        trace::describe(&self.file.graph, origin)
    }

    /// The inputs' names, then the outputs'. A tensor that has only a number is called `x` or `y`.
    fn port_names(&self, names: &mut Names) -> Vec<String> {
        let mut fresh = |own: &str, plain: &str| {
            names.fresh(if own.contains(|c: char| c.is_ascii_alphabetic()) { own } else { plain })
        };
        // The outputs choose first, so that a class is always `label`.
        let outputs: Vec<String> = match &self.goal {
            Goal::Class { .. } => vec![fresh("", "label")],
            Goal::Scores { outputs, before_softmax: true } if outputs.len() == 1 => vec![fresh("", "scores")],
            Goal::Scores { outputs, .. } => outputs.iter().map(|(name, _)| fresh(name, "y")).collect(),
        };
        self.flow.inputs.iter().map(|input| fresh(&input.name, "x")).chain(outputs).collect()
    }
}
