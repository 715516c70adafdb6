//! Neurons that were written one by one, and make a layer together.

use std::collections::HashMap;

use itertools::Itertools;
use nngen_layers::{Network, Op};
use nngen_spec::{Ref, SignalId};

/// An engine stores zero weights too, so neurons share one only while this share of their matrix is given.
const LEAST_DENSITY: f64 = 1.0 / 32.0;

/// How far each layer is from the inputs. Layers of one depth never read each other's present values.
pub struct Depths(Vec<Depth>);

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Depth {
    /// A whole loop counts as one step.
    steps: usize,
    /// The number of its loop through `prev`, if it is in one.
    pub in_loop: Option<usize>,
    steps_in_loop: usize,
}

impl Depths {
    pub fn of(network: &Network) -> Self {
        let (sources, loops) = (network.sources(), network.loops());
        let mut depths = vec![Depth::default(); network.layers.len()];
        let order = network.order.iter().copied().sorted_by_key(|id| loops[id.0]).collect_vec();
        for members in order.chunk_by(|a, b| loops[a.0] == loops[b.0]) {
            let own = loops[members[0].0];
            let read = || members.iter().flat_map(|id| &sources[id.0]);
            let steps = read().filter(|&&at| loops[at] != own).map(|&at| depths[at].steps + 1).max().unwrap_or(0);
            let in_loop = read().any(|&at| loops[at] == own).then_some(own);
            for &id in members {
                let inside = in_loop.into_iter().flat_map(|_| network[id].op.reads());
                let inside = inside.filter(|read| read.age == 0 && loops[read.signal.0] == own);
                let steps_in_loop = inside.map(|read| depths[read.signal.0].steps_in_loop + 1).max().unwrap_or(0);
                depths[id.0] = Depth { steps, in_loop, steps_in_loop };
            }
        }
        Self(depths)
    }

    pub fn get(&self, id: SignalId) -> Depth {
        self.0[id.0]
    }

    pub fn is_in_loop(&self, id: SignalId) -> bool {
        self.0[id.0].in_loop.is_some()
    }
}

/// Every layer that an output depends on. Dense ones of one depth and type go together if they share inputs.
pub fn groups(network: &Network, depths: &Depths) -> Vec<Vec<SignalId>> {
    let is_dense = |id: &SignalId| matches!(&network[*id].op, Op::Weighted(sums) if sums.windows.axes.is_empty());
    let (dense, others): (Vec<SignalId>, Vec<SignalId>) = network.needed().into_iter().sorted().partition(is_dense);
    let alike = dense.into_iter().into_group_map_by(|&id| (depths.get(id), network[id].ty));
    let dense = alike.into_values().flat_map(|ids| connected(network, &ids)).flat_map(|ids| dense_enough(network, ids));
    dense.chain(others.into_iter().map(|id| vec![id])).sorted().collect()
}

fn inputs(network: &Network, id: SignalId) -> impl Iterator<Item = Ref> {
    network[id].op.reads().map(|read| Ref { inverted: false, ..read })
}

/// The neurons, in the sets that shared inputs tie together.
fn connected(network: &Network, ids: &[SignalId]) -> Vec<Vec<SignalId>> {
    let (mut first_reader, mut ties) = (HashMap::new(), vec![Vec::new(); ids.len()]);
    for (at, &id) in ids.iter().enumerate() {
        for other in inputs(network, id).map(|read| *first_reader.entry(read).or_insert(at)).dedup().collect_vec() {
            ties[at].push(other);
            ties[other].push(at);
        }
    }
    nngen_layers::components(&ties).into_iter().zip(ids.iter().copied()).into_group_map().into_values().collect()
}

/// The set as it is, or else split into those with the very same inputs.
fn dense_enough(network: &Network, ids: Vec<SignalId>) -> Vec<Vec<SignalId>> {
    let given: usize = ids.iter().map(|&id| network[id].len() * inputs(network, id).count()).sum();
    let rows: usize = ids.iter().map(|&id| network[id].len()).sum();
    let columns = ids.iter().flat_map(|&id| inputs(network, id)).unique().count();
    if given as f64 >= LEAST_DENSITY * (rows * columns) as f64 {
        return vec![ids];
    }
    ids.into_iter().into_group_map_by(|&id| inputs(network, id).collect_vec()).into_values().collect()
}
