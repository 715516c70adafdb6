//! A model as a function of the ports' integers.

use itertools::Itertools;
use nngen_fit::Layer;
use nngen_spec::{Encoding, Network, Number, Source};

use crate::calibration::Statistics;
use crate::flow::{Kind, Line, NodeId, Op, Values};
use crate::goal::Goal;
use crate::model::Model;

/// The spread that the lead of one class over the other is given, to serve as a logit.
const LOGIT_SPREAD: f64 = 4.0;

/// From a port's integer back to an input of the model that gives it.
enum Reading {
    Line(Line),
    /// The input for each integer from the first on.
    Steps(i64, Vec<f64>),
}

pub struct Teacher<'a> {
    model: &'a Model<'a>,
    readings: Vec<Reading>,
    /// Each answer, as a node and its factor.
    answers: Vec<(NodeId, f64)>,
}

impl<'a> Teacher<'a> {
    pub fn new(model: &'a Model, ports: &Network, statistics: &Statistics) -> Self {
        let readings = ports.signals.iter().flat_map(|port| {
            let columns = if let Source::Input { columns, .. } = &port.source { columns.as_ref() } else { None };
            (0..port.len()).map(move |index| Reading::new(columns.map_or(&Encoding::Plain, |all| &all[index].encoding)))
        });
        let answers = match (&model.goal, &model.goal.nodes()[..]) {
            (Goal::Class { .. }, &[bit]) if let Some((lead, _)) = model.flow.map(bit) => {
                vec![(lead, 0.0), (lead, LOGIT_SPREAD / statistics.nodes[lead].variance.sqrt().max(1e-30))]
            }
            (_, nodes) => nodes.iter().map(|&id| (id, 1.0)).collect(),
        };
        Self { model, readings: readings.collect(), answers }
    }

    pub fn answer(&self, ports: &[i64]) -> Vec<f32> {
        let row = self.readings.iter().zip(ports).map(|(reading, &port)| reading.input(port)).collect_vec();
        let mut values = Values::new(&self.model.flow);
        values.step(&row, &self.model.uses);
        self.answers.iter().map(|&(id, factor)| (values.of(id)[0] * factor) as f32).collect()
    }

    /// The model as dense layers with a ReLU between them, if that is what it is.
    pub fn layers(&self) -> Option<Vec<Layer>> {
        let (flow, mut layers, mut rows) = (&self.model.flow, Vec::new(), self.answers.clone());
        loop {
            // Each row as weights on the values before it, and a bias.
            let row = |&(id, factor): &(NodeId, f64)| {
                let (sum, line) = flow.as_line(id);
                let Kind::Sum { terms, bias, .. } = &flow.nodes[sum].kind else { return None };
                let mut offset = factor * line.at(*bias);
                let term = |&(operand, weight): &(NodeId, f64)| {
                    let ((source, mut own), weight) = (flow.as_line(operand), factor * line.unit * weight);
                    if let Some(reading) = self.readings.get(source) {
                        let Reading::Line(port) = reading else { return None };
                        own = port.then(own);
                    }
                    offset += weight * own.offset;
                    Some((source, weight * own.unit))
                };
                Some((terms.iter().map(term).collect::<Option<Vec<_>>>()?, offset))
            };
            let (terms, bias): (Vec<_>, Vec<_>) = rows.iter().map(row).collect::<Option<_>>()?;
            let read = terms.iter().flatten().map(|&(source, _)| source).sorted().dedup().collect_vec();
            let is_first = read.iter().all(|&source| source < self.readings.len());
            let read = if is_first { (0..self.readings.len()).collect() } else { read };
            let dense = |terms: &Vec<(NodeId, f64)>| {
                let mut row = vec![0.0; read.len()];
                terms
                    .iter()
                    .for_each(|&(source, weight)| row[read.partition_point(|&other| other < source)] += weight as f32);
                row
            };
            layers.insert(
                0,
                Layer {
                    weights: terms.iter().map(dense).collect(),
                    bias: bias.iter().map(|&bias| bias as f32).collect(),
                },
            );
            if is_first {
                return Some(layers);
            }
            let rectified =
                |&id: &NodeId| flow.map(id).filter(|(_, op)| **op == Op::RELU).map(|(operand, _)| (operand, 1.0));
            rows = read.iter().map(rectified).collect::<Option<_>>()?;
        }
    }
}

impl Reading {
    fn new(encoding: &Encoding) -> Self {
        let real = |number: &Number| number.to_f64().value();
        let steps = |first: i64, thresholds: &[Number]| {
            let below = thresholds.first().map_or(0.0, |least| real(least) - real(least).abs().max(1.0));
            Reading::Steps(first, [below].into_iter().chain(thresholds.iter().map(real)).collect())
        };
        match encoding {
            Encoding::Plain | Encoding::Is(_) => Reading::Line(Line::IDENTITY),
            Encoding::Scaled { scale, offset, .. } => {
                Reading::Line(Line { unit: 1.0 / real(scale), offset: -real(&(offset / scale)) })
            }
            Encoding::AtLeast(threshold) => steps(0, std::slice::from_ref(threshold)),
            Encoding::Steps { first, thresholds } => steps(i64::try_from(first).unwrap_or_default(), thresholds),
        }
    }

    fn input(&self, port: i64) -> f64 {
        match self {
            Reading::Line(line) => line.at(port as f64),
            Reading::Steps(first, inputs) => inputs[(port - first).clamp(0, inputs.len() as i64 - 1) as usize],
        }
    }
}
