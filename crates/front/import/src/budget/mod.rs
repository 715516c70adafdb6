//! Finds the circuit that follows a model best within a number of cells, with the model as its teacher.

mod teacher;

use itertools::Itertools;
use nngen_fit::{Point, Problem, Score, Target, Teacher};
use nngen_spec::{Decode, Network, Source, Spec};

use crate::calibration::{Sample, Statistics, outliers};
use crate::flow::Line;
use crate::goal::Goal;
use crate::lower::{self, Calibrated, Lowered, Widths};
use crate::model::Model;
use crate::{Budget, Error};

/// The model that took the place of the imported one.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Fitted {
    #[serde(flatten)]
    pub chosen: Point,
    pub held_out_rows: usize,
    /// Whether its score is against true labels, and not the model's answers.
    pub has_labels: bool,
}

impl std::fmt::Display for Fitted {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (Point { cells, score, model }, rows) = (&self.chosen, self.held_out_rows);
        write!(f, "In {cells} cells: {model}.\nOn {rows} calibration rows that it was not fitted to: ")?;
        match *score {
            Score::Accuracy(share) if self.has_labels => write!(f, "{:.2}% have their true class.", 100.0 * share),
            Score::Accuracy(share) => write!(f, "{:.2}% have the model's class.", 100.0 * share),
            Score::Error { rms, .. } => write!(f, "it is off the model by {rms:.2e}, as a root mean square."),
        }
    }
}

pub fn fit(model: &Model, sample: &Sample, budget: &Budget) -> Result<(Lowered, Fitted), Error> {
    let is_usual = outliers(sample).0.into_iter().map(|outlier| !outlier).collect_vec();
    let (statistics, results) = Statistics::gather(model, sample, &is_usual)?;
    let default = model.options.calibration.as_ref().and_then(|calibration| calibration.precision).unwrap_or_default();
    // The quantized model lends its ports, and the way that it shows its output.
    let quantized =
        lower::lower(model, Some(Calibrated { statistics: &statistics, default, widths: &Widths::new() }))?.spec;
    let output = quantized.signal(quantized.outputs[0]);
    let signals = quantized.inputs().iter().map(|&id| quantized.signal(id).clone()).collect();
    let network = Network { name: quantized.name.clone(), signals, ..Network::default() };

    let labels =
        sample.labels.as_ref().and_then(|labels| labels.as_ref().ok()?.iter().copied().collect::<Option<Vec<_>>>());
    let target = match (&model.goal, &results[0][..]) {
        _ if quantized.has_state() => {
            return Err(Error::Invalid("a model with state cannot be fitted to a budget".into()));
        }
        (Goal::Class { scores, .. }, _) => {
            let answers = || results.iter().map(|scores| crate::calibration::winner(scores)).collect();
            Target::Classes { count: scores.len().max(2), labels: labels.clone().unwrap_or_else(answers) }
        }
        (Goal::Scores { .. }, [_]) => Target::Quantity(results.concat()),
        (Goal::Scores { .. }, _) => {
            return Err(Error::Invalid("a budget fits one class or one quantity; pass --classify or --head".into()));
        }
    };
    let (features, ports) =
        (network.ids().flat_map(|id| network.elements(id)).collect_vec(), sample.encode(&quantized)?);
    let columns =
        (0..features.len()).map(|first| ports[first..].iter().step_by(features.len()).copied().collect()).collect();
    let pupil = teacher::Teacher::new(model, &network, &statistics);
    let teacher = Teacher { answer: &|row| pupil.answer(row), layers: pupil.layers().unwrap_or_default() };
    let problem = Problem { network, features, columns, overlap: 0, target, output: output.name.clone() };
    let options = nngen_fit::Options { cells: budget.cells, effort: 1.0, seed: 0 };
    // A window's history takes cells too.
    let cost = |spec: &Spec| match &model.stream {
        Some(stream) => (budget.cost)(&stream.apply(spec.clone()).ok()?),
        None => (budget.cost)(spec),
    };
    let found = nngen_fit::distil(&problem, &teacher, &options, &cost, &|_| ());
    let found = found.map_err(|error| Error::Invalid(error.to_string()))?;

    let (mut network, mut line) = (found.spec.into_network(), Line::IDENTITY);
    let id = network.outputs[0];
    let shown = if let Source::Neuron { decode, .. } = &output.source { decode.clone() } else { None };
    match &mut network.signals[id.0].source {
        Source::Neuron { decode, .. } if model.goal.ranks() => *decode = shown,
        Source::Neuron { decode: Some(Decode::Scaled { scale, offset }), .. } => {
            line = Line { unit: scale[0].to_f64().value(), offset: offset[0].to_f64().value() };
        }
        Source::Neuron { .. } | Source::Input { .. } => {}
    }
    let spec = Spec::new(network).map_err(|error| Error::Invalid(error.to_string()))?;
    let fitted = Fitted { chosen: found.chosen, held_out_rows: found.held_out_rows, has_labels: labels.is_some() };
    Ok((Lowered { spec, lines: vec![line], widths: Widths::new(), differences: Vec::new() }, fitted))
}
