//! What values can be at all, whatever the inputs.

use super::{Cell, Flow, Kind, Pooling};

type Interval = (f64, f64);

const ANY: Interval = (f64::NEG_INFINITY, f64::INFINITY);

fn hull(a: Interval, b: Interval) -> Interval {
    (a.0.min(b.0), a.1.max(b.1))
}

fn sum(terms: impl Iterator<Item = (Interval, f64)>, bias: f64) -> Interval {
    terms.filter(|&(_, weight)| weight != 0.0).fold((bias, bias), |(low, high), ((a, b), weight)| {
        (low + (a * weight).min(b * weight), high + (a * weight).max(b * weight))
    })
}

impl Flow {
    /// The least and greatest value of each node, by interval arithmetic.
    pub fn bounds(&self) -> Vec<Interval> {
        let mut all: Vec<Interval> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let of_cell = |cell: &Cell| match *cell {
                Cell::Known(value) => (value, value),
                Cell::Live(id, _) => all[id],
            };
            let found = match &node.kind {
                Kind::Input | Kind::Past { .. } | Kind::Forest(..) | Kind::Softmax { .. } => ANY,
                Kind::Sum { terms, bias, .. } => sum(terms.iter().map(|&(id, weight)| (all[id], weight)), *bias),
                Kind::Filter(filter) => {
                    let channels = filter.channels.iter().map(|&id| hull(all[id], (filter.pad, filter.pad)));
                    sum(channels.cycle().zip(filter.weights.iter().copied()), filter.bias)
                }
                Kind::Pool(id, _, Pooling::Max | Pooling::Mean(None)) => all[*id],
                Kind::Pool(id, _, Pooling::Mean(Some(pad))) => hull(all[*id], (*pad, *pad)),
                Kind::Pool(id, window, Pooling::Total) => sum([(all[*id], window.area() as f64)].into_iter(), 0.0),
                Kind::Gather { cells, .. } => cells.iter().map(of_cell).reduce(hull).unwrap_or(ANY),
                Kind::Map(id, op) if op.is_monotone() => {
                    let (a, b) = (op.apply(all[*id].0), op.apply(all[*id].1));
                    hull((a, a), (b, b))
                }
                Kind::Map(..) => ANY,
            };
            all.push(if found.0 <= found.1 { found } else { ANY });
        }
        all
    }
}
