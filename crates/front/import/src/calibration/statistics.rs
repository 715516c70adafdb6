//! What the model's values were on the rows that set the ranges.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Sample;
use crate::Error;
use crate::flow::{Kind, NodeId, Values};
use crate::model::Model;

/// About so many of a layer's activations are kept, to choose its step by.
const SAMPLES: usize = 1 << 14;

#[derive(Clone, Copy)]
pub struct Seen {
    pub low: f64,
    pub high: f64,
    pub mean: f64,
    pub variance: f64,
}

/// The range of an input.
#[derive(Clone, Copy)]
pub struct Extent {
    pub low: f64,
    pub high: f64,
    pub whole: bool,
    /// Whether so many rows lie at that very end that it seems to be a limit.
    pub rests_low: bool,
    pub rests_high: bool,
}

impl Extent {
    const EMPTY: Extent = Extent { low: f64::MAX, high: f64::MIN, whole: true, rests_low: false, rests_high: false };

    pub fn joined(all: &[Extent]) -> Extent {
        let (low, high) =
            all.iter().fold((f64::MAX, f64::MIN), |(low, high), own| (low.min(own.low), high.max(own.high)));
        let rests_low = all.iter().any(|own| own.low == low && own.rests_low);
        let rests_high = all.iter().any(|own| own.high == high && own.rests_high);
        Extent { low, high, whole: all.iter().all(|own| own.whole), rests_low, rests_high }
    }

    fn of(values: &[f64]) -> Extent {
        let Some((&low, &high)) = values.iter().minmax().into_option() else { return Extent::EMPTY };
        let rests = |end: f64| values.iter().filter(|&&value| value == end).count() >= (values.len() / 50).max(4);
        Extent {
            low,
            high,
            whole: values.iter().all(|value| value.fract() == 0.0),
            rests_low: rests(low),
            rests_high: rests(high),
        }
    }
}

pub struct Statistics {
    pub nodes: Vec<Seen>,
    pub inputs: Vec<Extent>,
    /// By the operator that they come from.
    activations: BTreeMap<usize, Activations>,
}

#[derive(Default)]
struct Activations {
    nodes: Vec<NodeId>,
    samples: Vec<f64>,
    /// How many values are passed over for one that is kept, and how many more before the next.
    stride: usize,
    wait: usize,
    span: (f64, f64),
}

impl Statistics {
    /// Runs the model on every row, and gives its results too. Only the chosen rows count in the statistics.
    pub fn gather(model: &Model, sample: &Sample, is_chosen: &[bool]) -> Result<(Self, Vec<Vec<f64>>), Error> {
        let (flow, rows) = (&model.flow, is_chosen.iter().filter(|&&chosen| chosen).count());
        let used = (0..flow.nodes.len()).filter(|&id| model.uses[id] > 0 && rows > 0).collect_vec();
        let mut activations = BTreeMap::<usize, Activations>::new();
        let is_curved = |id: NodeId| matches!(&flow.nodes[id].kind, Kind::Map(_, op) if op.line().is_none());
        for &id in used.iter().filter(|&&id| is_curved(id)) {
            let layer = activations.entry(flow.nodes[id].origin).or_default();
            layer.nodes.push(id);
            layer.stride += flow.places(id) * rows;
        }
        for layer in activations.values_mut() {
            // An odd stride that is no multiple of 3, 5 or 7 seldom keeps hitting the same places.
            layer.stride =
                (layer.stride / SAMPLES + 1..).find(|n| [2, 3, 5, 7].iter().all(|d| n % d != 0)).unwrap_or(1);
        }

        let mut nodes = vec![Seen { low: f64::MAX, high: f64::MIN, mean: 0.0, variance: 0.0 }; flow.nodes.len()];
        let (mut values, mut results, goal) = (Values::new(flow), Vec::new(), model.goal.nodes());
        for (row, &is_chosen) in sample.rows().zip(is_chosen) {
            values.step(row, &model.uses);
            results.push(goal.iter().map(|&id| values.of(id)[0]).collect_vec());
            for &id in used.iter().filter(|_| is_chosen) {
                let seen = &mut nodes[id];
                for &value in values.of(id) {
                    (seen.low, seen.high) = (seen.low.min(value), seen.high.max(value));
                    (seen.mean, seen.variance) = (seen.mean + value, seen.variance + value * value);
                }
            }
            for layer in activations.values_mut().filter(|_| is_chosen) {
                for all in layer.nodes.iter().map(|&id| values.of(id)) {
                    layer.samples.extend(all.iter().skip(layer.wait).step_by(layer.stride));
                    layer.wait = (layer.wait + layer.stride - all.len() % layer.stride) % layer.stride;
                }
            }
        }
        for &id in &used {
            let (seen, count) = (&mut nodes[id], (rows * flow.places(id)) as f64);
            seen.mean /= count;
            seen.variance =
                if seen.low < seen.high { (seen.variance / count - seen.mean.powi(2)).max(0.0) } else { 0.0 };
        }
        if nodes.iter().any(|seen| !seen.mean.is_finite()) {
            return Err(Error::Invalid(format!("the model overflows on the rows of {}", sample.table.name)));
        }
        for layer in activations.values_mut() {
            let ends = layer.nodes.iter().flat_map(|&id| [nodes[id].low, nodes[id].high]);
            layer.span = ends.minmax().into_option().unwrap_or_default();
        }
        let column =
            |input: usize| sample.rows().zip(is_chosen).filter(|row| *row.1).map(|(row, _)| row[input]).collect_vec();
        let inputs = (0..flow.input_width()).map(|input| Extent::of(&column(input))).collect();
        Ok((Statistics { nodes, inputs, activations }, results))
    }

    /// Values from rows throughout the table, the extremes among them.
    pub fn samples(&self, origin: usize) -> impl Iterator<Item = f64> {
        self.activations[&origin].samples.iter().copied().chain(<[f64; 2]>::from(self.span(origin)))
    }

    pub fn span(&self, origin: usize) -> (f64, f64) {
        self.activations[&origin].span
    }
}
