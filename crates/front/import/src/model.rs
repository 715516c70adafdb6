//! A model that has been traced, whatever its file's format.

use std::path::{Path, PathBuf};

use nngen_sensor::Sensor;
use nngen_spec::{ColumnSource, Names, Type};

use crate::flow::Flow;
use crate::goal::Goal;
use crate::rows::column_name;
use crate::stream::Stream;
use crate::trace::Traced;
use crate::{Error, Options, onnx, tflite};

pub struct Model<'a> {
    pub flow: Flow,
    pub goal: Goal,
    /// How often each node is read on the way to the goal.
    pub uses: Vec<usize>,
    /// Each operator, as a message names it.
    pub operators: Vec<String>,
    /// Whether the outputs' ports must hold the model's own integers, in their own type.
    pub keeps_types: bool,
    /// The inputs' columns, once a table has shown that they are not named like the inputs.
    pub sources: Option<Vec<ColumnSource>>,
    pub stream: Option<Stream>,
    pub options: &'a Options,
    pub data_files: Vec<PathBuf>,
    pub notes: Vec<String>,
}

impl<'a> Model<'a> {
    pub fn read(bytes: &[u8], folder: &Path, options: &'a Options) -> Result<Self, Error> {
        let mut traced = match bytes {
            [b'P', b'K', ..] | [0x89, b'H', b'D', b'F', ..] => {
                return Err(Error::NotModel(
                    "it is an archive, as Keras and PyTorch save. In Keras, call model.export(\"model.onnx\", \
                     format=\"onnx\") or tf.lite.TFLiteConverter; in PyTorch, torch.onnx.export",
                ));
            }
            _ if bytes.starts_with(b"version https://git-lfs") => {
                return Err(Error::NotModel("it is a Git LFS pointer: fetch the model with `git lfs pull`"));
            }
            [_, _, _, _, b'T', b'F', b'L', b'3', ..] if options.constants.is_empty() => tflite::trace(bytes)?,
            [_, _, _, _, b'T', b'F', b'L', b'3', ..] => {
                return Err(Error::Invalid("only an ONNX model's inputs can be made constant".into()));
            }
            _ => onnx::trace(bytes, folder, &options.constants)?,
        };
        let goal = Goal::new(&mut traced, options)?;
        let Traced { flow, operators, keeps_types, data_files, notes, .. } = traced;
        let uses = flow.uses(&goal.nodes());
        if uses[..flow.input_width()].iter().all(|&uses| uses == 0) {
            let problem = "the outputs are constant: the weights on every way from the inputs to them are zero";
            return Err(Error::Invalid(problem.into()));
        }
        let stream = Stream::new(&flow.inputs, options.window)?;
        Ok(Model { flow, goal, uses, operators, keeps_types, sources: None, stream, options, data_files, notes })
    }

    pub fn describe(&self, origin: usize) -> String {
        self.operators.get(origin).map_or("the input", String::as_str).into()
    }

    /// The sensor of each input value; empty if none is given.
    pub fn sensors(&self) -> Result<Vec<Sensor>, Error> {
        let sources = match (&self.stream, &self.sources) {
            _ if self.options.sensors.is_empty() => return Ok(Vec::new()),
            (Some(Stream { sources: Some(sources), .. }), _) | (None, Some(sources)) => sources.clone(),
            (Some(stream), _) => (1..=stream.layout.channels()).map(ColumnSource::Number).collect(),
            (None, None) => self.own_sources(),
        };
        let names: Vec<String> = sources.iter().map(column_name).collect();
        let found = self.options.sensors.for_names(&names)?;
        let sensor = |element: usize| {
            let channel = self.stream.as_ref().map_or(element, |stream| stream.layout.place(element).1);
            let missing =
                || Error::Invalid(format!("--sensor is given for some inputs, but not for {:?}", names[channel]));
            found[channel].clone().ok_or_else(missing)
        };
        (0..self.flow.input_width()).map(sensor).collect()
    }

    /// The columns that are named like the input values.
    pub fn own_sources(&self) -> Vec<ColumnSource> {
        let names = self.port_names(&mut Names::default());
        let signals = self.flow.inputs.iter().zip(names).map(|(input, name)| input.signal(name, Type::BIT));
        signals.flat_map(|signal| signal.element_names().map(ColumnSource::named).collect::<Vec<_>>()).collect()
    }

    /// The inputs' names, then the outputs'. A tensor that has only a number is called `x` or `y`.
    pub fn port_names(&self, names: &mut Names) -> Vec<String> {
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
