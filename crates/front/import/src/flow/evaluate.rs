//! Runs a flow on real numbers, as the model's runtime would.

use std::sync::Arc;

use nngen_spec::Tap;

use super::{Cell, Filter, Flow, Kind, NodeId, Pooling, Window};

/// Every node's values for the last sample.
pub struct Values<'a> {
    flow: &'a Flow,
    values: Vec<f64>,
    is_first: bool,
    /// The filters of a layer share what their windows hold, so the last is kept.
    patches: Option<(&'a Filter, Vec<f64>)>,
}

impl<'a> Values<'a> {
    pub fn new(flow: &'a Flow) -> Self {
        Self { flow, values: vec![0.0; flow.values()], is_first: true, patches: None }
    }

    pub fn of(&self, id: NodeId) -> &[f64] {
        &self.values[self.flow.nodes[id].places.clone()]
    }

    /// Takes the next sample. Only the nodes with uses are computed.
    pub fn step(&mut self, row: &[f64], uses: &[usize]) {
        let past = |node: &super::Node| {
            let Kind::Past { of, initial } = node.kind else { return None };
            Some(if self.is_first { initial } else { self.of(of)[0] })
        };
        let mut past = self.flow.nodes.iter().filter_map(past).collect::<Vec<_>>().into_iter();
        (self.is_first, self.patches) = (false, None);
        let mut results = Vec::new();
        for (id, node) in self.flow.nodes.iter().enumerate() {
            match &node.kind {
                Kind::Input => results.push(row[id]),
                Kind::Past { .. } => results.extend(past.next()),
                _ if uses[id] == 0 => {}
                Kind::Sum { terms, bias, .. } => results.extend(
                    (0..node.places.len()).map(|at| terms.iter().map(|&(x, w)| self.of(x)[at] * w).sum::<f64>() + bias),
                ),
                Kind::Filter(filter) => {
                    let patches = self.patches(filter).chunks(filter.weights.len());
                    results.extend(patches.map(|patch| dot(patch, &filter.weights) + filter.bias));
                }
                Kind::Pool(operand, window, pooling) => results.extend(pool(self.of(*operand), window, *pooling)),
                Kind::Gather { cells, .. } => results.extend(cells.iter().map(|cell| match *cell {
                    Cell::Known(value) => value,
                    Cell::Live(id, at) => self.of(id)[at as usize],
                })),
                Kind::Map(operand, op) => results.extend(self.of(*operand).iter().map(|&x| op.apply(x))),
                Kind::Forest(forest, index) => results.push(forest.score(*index, |rank| self.of(rank)[0])),
                Kind::Softmax { score, .. } => results.push(self.of(*score)[0]),
            }
            for (value, result) in self.values[node.places.clone()].iter_mut().zip(results.drain(..)) {
                *value = node.ty.store(result);
            }
        }
    }

    /// For each window, what the filter's weights lie on.
    fn patches(&mut self, filter: &'a Filter) -> &[f64] {
        let is_alike = |other: &Filter| {
            Arc::ptr_eq(&other.channels, &filter.channels) && Arc::ptr_eq(&other.window, &filter.window)
        };
        let kept = self.patches.take().filter(|(other, _)| is_alike(other));
        let patches = kept.unwrap_or_else(|| {
            let (geometry, mut patches) = (filter.window.geometry(), Vec::new());
            let channels: Vec<&[f64]> = filter.channels.iter().map(|&channel| self.of(channel)).collect();
            for tap in (0..filter.window.count()).flat_map(|window| geometry.taps(window)) {
                patches.extend(channels.iter().map(|channel| match tap {
                    Tap::Input(at) => channel[at],
                    Tap::Padding | Tap::Overhang => filter.pad,
                }));
            }
            (filter, patches)
        });
        &self.patches.insert(patches).1
    }
}

/// In several lanes, so that the additions need not wait for each other.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest), mut lanes) = (a.as_chunks::<8>(), b.as_chunks::<8>(), [0.0; 8]);
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|lane| lanes[lane] += a[lane] * b[lane]);
    }
    lanes.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

fn pool(channel: &[f64], window: &Window, pooling: Pooling) -> impl Iterator<Item = f64> {
    let geometry = window.geometry();
    (0..window.count()).map(move |window| {
        let values = geometry.taps(window).filter_map(|tap| match tap {
            Tap::Input(at) => Some(channel[at]),
            Tap::Padding if let Pooling::Mean(pad) = pooling => pad,
            Tap::Padding | Tap::Overhang => None,
        });
        match pooling {
            Pooling::Max => values.fold(f64::NEG_INFINITY, f64::max),
            Pooling::Total => values.sum(),
            Pooling::Mean(_) => {
                let (total, count) = values.fold((0.0, 0.0), |(total, count), value| (total + value, count + 1.0));
                total / count
            }
        }
    })
}
