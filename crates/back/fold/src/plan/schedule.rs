//! Lines a network up as stages: folded layers, with the other neurons unrolled between them.
//!
//! Stage `k` lies between boundaries `k` and `k + 1`. A sample passes each boundary in one cycle.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use nngen_spec::{Neuron, Ref, SignalId, Spec};

use crate::layer::{Layer, Operands};

pub struct Schedule<'a> {
    pub spec: &'a Spec,
    pub stages: Vec<Stage<'a>>,
    /// The boundary at which each signal appears.
    born: Vec<usize>,
}

pub struct Stage<'a> {
    /// None if the neurons are unrolled.
    pub layer: Option<&'a Layer>,
    pub signals: Vec<SignalId>,
    /// What comes from outside the stage, never inverted.
    pub reads: BTreeSet<Ref>,
}

impl<'a> Schedule<'a> {
    pub fn new(spec: &'a Spec, folded: &[&'a Layer]) -> Self {
        let reads = |id: SignalId| spec.signal(id).as_neuron().into_iter().flat_map(Neuron::refs);
        let sources = spec.ids().map(|id| reads(id).map(|read| read.signal.0).dedup().collect_vec()).collect_vec();
        let component = nngen_graph::components(&sources);
        let is_live = spec.needed();
        let mut layer_of = vec![None; spec.signals.len()];
        folded.iter().for_each(|&layer| layer.signals.iter().for_each(|id| layer_of[id.0] = Some(layer)));

        // Folded layers take the odd places. The others go in the first even place that has all they read, and a loop
        // without a folded layer stays in one.
        let mut place = vec![0_usize; spec.signals.len()];
        let mut next = 1;
        let order = spec.order().iter().filter(|id| is_live[id.0]).sorted_by_key(|id| component[id.0]).collect_vec();
        for members in order.chunk_by(|a, b| component[a.0] == component[b.0]) {
            for id in members {
                match layer_of[id.0] {
                    Some(layer) if place[id.0] == 0 => {
                        layer.signals.iter().for_each(|id| place[id.0] = next);
                        next += 2;
                    }
                    Some(_) => {}
                    None => {
                        place[id.0] = sources[id.0].iter().map(|&at| place[at].next_multiple_of(2)).max().unwrap_or(0)
                    }
                }
            }
            if members.iter().all(|id| layer_of[id.0].is_none()) {
                let latest = members.iter().map(|id| place[id.0]).max().unwrap_or(0);
                members.iter().for_each(|id| place[id.0] = latest);
            }
        }

        let groups = order.into_iter().copied().into_group_map_by(|id| place[id.0]);
        let mut born = vec![0; spec.signals.len()];
        let stage = |(at, (here, signals)): (usize, (usize, Vec<SignalId>))| {
            signals.iter().for_each(|id| born[id.0] = at + 1);
            let layer = layer_of[signals[0].0];
            let is_outside =
                |read: &Ref| spec.signal(read.signal).as_neuron().is_none() || place[read.signal.0] != here;
            let outside = match layer {
                Some(layer) => layer.operands.reads().to_vec(),
                None => signals.iter().flat_map(|&id| reads(id)).filter(is_outside).collect(),
            };
            Stage { layer, signals, reads: outside.into_iter().map(|read| Ref { inverted: false, ..read }).collect() }
        };
        let stages = groups.into_iter().sorted_by_key(|group| group.0).enumerate().map(stage).collect();
        Self { spec, stages, born }
    }

    pub fn born(&self, id: SignalId) -> usize {
        self.born[id.0]
    }

    /// The boundary at which a stage takes what it reads. It lies after the stage only in a loop.
    pub fn tap(&self, stage: usize, read: Ref) -> usize {
        stage.max(self.born(read.signal))
    }

    /// The last boundary at which each element is needed side by side with the others, when some stages take their
    /// operands one by one.
    pub fn last_uses(&self, is_buffered: impl Fn(usize) -> bool) -> BTreeMap<Ref, usize> {
        let stages = self.stages.iter().enumerate().filter(|&(at, _)| !is_buffered(at));
        let reads = stages
            .flat_map(|(at, stage)| stage.reads.iter().map(move |&read| (Ref { age: 0, ..read }, self.tap(at, read))));
        let outputs =
            self.spec.outputs.iter().flat_map(|&id| self.spec.elements(id)).map(|read| (read, self.stages.len()));
        let mut last = BTreeMap::new();
        for (element, boundary) in reads.chain(outputs) {
            last.entry(element).and_modify(|last| *last = boundary.max(*last)).or_insert(boundary);
        }
        last
    }

    /// The elements that appear at a boundary, in the order in which they can come one by one.
    pub fn stream(&self, boundary: usize) -> Vec<Ref> {
        let signals = match boundary.checked_sub(1) {
            None => self.spec.inputs(),
            Some(stage) => self.stages[stage].layer.map_or(&[][..], |layer| &layer.signals),
        };
        signals.iter().flat_map(|&id| self.spec.elements(id)).collect()
    }

    /// Whether a stage reads nothing but fresh elements of one type from the inputs or the engine just before it.
    pub fn can_buffer(&self, stage: usize) -> bool {
        let Some(Layer { operands: Operands::Elements(reads), .. }) = self.stages[stage].layer else { return false };
        (stage == 0 || self.stages[stage - 1].layer.is_some())
            && reads.iter().all(|read| read.age == 0 && self.born(read.signal) == stage)
            && reads.iter().map(|read| self.spec.port_type(read.signal)).all_equal()
    }

    /// The bits of some elements together.
    pub fn bits(&self, elements: impl IntoIterator<Item = Ref>) -> usize {
        elements.into_iter().map(|read| self.spec.port_type(read.signal).map_or(0, |ty| ty.bits() as usize)).sum()
    }
}
