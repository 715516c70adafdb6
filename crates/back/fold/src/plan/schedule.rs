//! Lines a network up as stages: folded layers, with the other neurons unrolled between them.

use std::collections::BTreeSet;

use itertools::Itertools;
use nngen_layers::Network;
use nngen_spec::{Ref, SignalId};

use crate::candidate::{Candidate, Depths};

pub struct Schedule<'a> {
    pub network: &'a Network,
    /// Each comes after those whose present values it reads.
    pub stages: Vec<Stage<'a>>,
    /// The stage that makes each layer. Inputs have none.
    makers: Vec<Option<usize>>,
}

pub struct Stage<'a> {
    /// None if the neurons are unrolled.
    pub candidate: Option<&'a Candidate>,
    pub signals: Vec<SignalId>,
    /// What it reads if it takes everything at once, never inverted. Unrolled neurons keep each other's past themselves.
    pub reads: BTreeSet<Ref>,
}

impl<'a> Schedule<'a> {
    pub fn new(network: &'a Network, depths: &Depths, folded: &[&'a Candidate]) -> Self {
        let (sources, mut candidate_of) = (network.sources(), vec![None; network.layers.len()]);
        folded
            .iter()
            .for_each(|&candidate| candidate.signals.iter().for_each(|id| candidate_of[id.0] = Some(candidate)));

        // Folded layers take the odd places. The others go in the first even place that has all they read, and a loop
        // without a folded layer stays in one.
        let (mut place, mut next) = (vec![0_usize; network.layers.len()], 1);
        let neurons = network.needed().into_iter().filter(|id| network.inputs.binary_search(id).is_err());
        let order = neurons.sorted_by_key(|&id| depths.get(id)).collect_vec();
        for members in order.chunk_by(|&a, &b| depths.is_in_loop(a) && depths.get(a).in_loop == depths.get(b).in_loop) {
            for id in members {
                match candidate_of[id.0] {
                    Some(candidate) if place[id.0] == 0 => {
                        candidate.signals.iter().for_each(|id| place[id.0] = next);
                        next += 2;
                    }
                    Some(_) => {}
                    None => {
                        place[id.0] = sources[id.0].iter().map(|&at| place[at].next_multiple_of(2)).max().unwrap_or(0)
                    }
                }
            }
            if members.iter().all(|id| candidate_of[id.0].is_none()) {
                let latest = members.iter().map(|id| place[id.0]).max().unwrap_or(0);
                members.iter().for_each(|id| place[id.0] = latest);
            }
        }

        let groups = order.into_iter().into_group_map_by(|id| place[id.0]);
        let mut makers = vec![None; network.layers.len()];
        let stage = |(at, (_, signals)): (usize, (usize, Vec<SignalId>))| {
            signals.iter().for_each(|id| makers[id.0] = Some(at));
            let candidate = candidate_of[signals[0].0];
            let is_outside = |read: &Ref| candidate.is_some() || makers[read.signal.0] != Some(at);
            let reads = match candidate.and_then(|candidate| candidate.matrix.as_ref()) {
                Some(matrix) => matrix.reads(),
                None if candidate.is_some() => Vec::new(),
                None => signals.iter().flat_map(|&id| network[id].op.reads()).filter(is_outside).collect(),
            };
            let signals = candidate.map_or(signals, |candidate| candidate.signals.clone());
            Stage { candidate, signals, reads: reads.into_iter().map(|read| Ref { inverted: false, ..read }).collect() }
        };
        let stages = groups.into_iter().sorted_by_key(|group| group.0).enumerate().map(stage).collect();
        Self { network, stages, makers }
    }

    pub fn maker(&self, id: SignalId) -> Option<usize> {
        self.makers[id.0]
    }

    /// The layers that a stage makes, or the inputs.
    pub fn made_by(&self, maker: Option<usize>) -> &[SignalId] {
        maker.map_or(&self.network.inputs, |stage| &self.stages[stage].signals)
    }

    /// Whether a stage reads nothing but fresh elements of one type from the inputs or the stage just before it.
    pub fn can_buffer(&self, stage: usize) -> bool {
        let reads = &self.stages[stage].reads;
        reads.iter().all(|read| read.age == 0 && self.maker(read.signal) == stage.checked_sub(1))
            && reads.iter().map(|read| self.network[read.signal].ty).all_equal_value().is_ok()
    }

    /// The bits of some elements together.
    pub fn bits(&self, elements: impl IntoIterator<Item = Ref>) -> usize {
        elements.into_iter().map(|read| self.network[read.signal].bits()).sum()
    }
}
