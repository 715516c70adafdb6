//! When each thing happens, in cycles from a sample's start.
//!
//! Nothing waits on a handshake: each stage starts as soon as what it reads is sure to be there. So the latency is
//! constant, and the interval is the longest that any one thing is busy.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use nngen_spec::{Ref, SignalId};

use crate::Error;
use crate::candidate::{Candidate, Map, Source};
use crate::plan::{Flow, Plan, Schedule};
use crate::stage::{Beats, Datapath, History, Inputs, Kernel, Scatter, Setting, Unrolled, Way};

pub struct Timeline<'a> {
    pub schedule: &'a Schedule<'a>,
    pub is_serial: bool,
    pub stages: Vec<Timed<'a>>,
    /// When the outputs are all there.
    pub end: i64,
    pub interval: i64,
    /// What is read side by side, by the time at which it is read.
    pub reads: BTreeMap<i64, BTreeSet<Ref>>,
}

pub enum Timed<'a> {
    Unrolled { layers: Box<Unrolled>, start: i64 },
    Folded { candidate: &'a Candidate, way: Way, datapath: Box<Datapath<'a>>, feeds: Vec<MapFeed<'a>> },
}

/// Where a map's stream comes from.
pub enum MapFeed<'a> {
    Stream(SignalId),
    Scatter(Scatter<'a>, i64),
    History(History<'a>, &'a [Ref], i64),
}

impl<'a> Timeline<'a> {
    pub fn of(
        plan: &'a Plan<'a>,
        setting: Setting<'a>,
        unrolled: &nngen_design::Options,
        is_serial: bool,
    ) -> Result<Self, Error> {
        let (schedule, network) = (&plan.schedule, plan.schedule.network);
        let mut timeline =
            Self { schedule, is_serial, stages: Vec::new(), end: 0, interval: 1, reads: BTreeMap::new() };
        let outputs = network.outputs.iter().flat_map(|&id| network.elements(id)).collect_vec();
        let mapped = schedule.stages.iter().flat_map(|stage| stage.candidate).flat_map(|candidate| &candidate.maps);
        let all_reads =
            schedule.stages.iter().flat_map(|stage| &stage.reads).chain(mapped.flat_map(|map| &map.windows.inputs));
        let read_layers: BTreeSet<SignalId> = all_reads.chain(&outputs).map(|read| read.signal).dedup().collect();

        for (stage, way) in schedule.stages.iter().zip(&plan.ways) {
            let timed = match stage.candidate.zip(*way) {
                Some((candidate, way)) => timeline.folded(setting, candidate, way, &stage.reads)?,
                None => {
                    let layers = Kernel::of_layers(network, &stage.signals, |id| read_layers.contains(&id), unrolled)?;
                    let start = timeline.read(layers.inputs.iter().flatten().copied());
                    Timed::Unrolled { layers: Box::new(layers), start }
                }
            };
            timeline.stages.push(timed);
        }
        timeline.end = timeline.read(outputs);
        timeline.interval = timeline.shortest_interval();
        Ok(timeline)
    }

    fn folded(
        &mut self,
        setting: Setting<'a>,
        candidate: &'a Candidate,
        way: Way,
        reads: &BTreeSet<Ref>,
    ) -> Result<Timed<'a>, Error> {
        let (ready, feeds, arriving) = match way.inputs() {
            Inputs::AllAtOnce => (self.read(reads.iter().copied()), Vec::new(), Vec::new()),
            Inputs::OneByOne => (0, Vec::new(), Vec::from_iter(self.beats(self.stages.len().checked_sub(1)))),
            Inputs::Maps => {
                let (feeds, arriving) = candidate.maps.iter().map(|map| self.feed(map)).unzip();
                (0, feeds, arriving)
            }
        };
        Ok(Timed::Folded {
            candidate,
            way,
            datapath: Box::new(Datapath::new(setting, candidate, way, ready, arriving)?),
            feeds,
        })
    }

    fn feed(&mut self, map: &'a Map) -> (MapFeed<'a>, Beats) {
        if let Source::Layer(id) = map.source
            && let Some(beats) = self.stream_of(id).filter(|beats| Flow::Lanes(beats.lanes).feeds(map).is_some())
        {
            return (MapFeed::Stream(id), beats);
        }
        if let Source::History { ref elements, first_age, last_age } = map.source {
            let (history, start) = (History { map, first_age, last_age }, self.read(elements.iter().copied()));
            let beats = history.beats(start);
            return (MapFeed::History(history, elements, start), beats);
        }
        let start = self.read(map.windows.inputs.iter().copied());
        (MapFeed::Scatter(Scatter(map), start), Scatter(map).beats(start))
    }

    /// Notes that these are read side by side, and gives the earliest time for that. In a loop, the past of a stage
    /// that is still to come is there at any time.
    fn read(&mut self, reads: impl IntoIterator<Item = Ref>) -> i64 {
        let reads = reads.into_iter().map(|read| Ref { inverted: false, ..read }).collect_vec();
        let makers = reads.iter().map(|read| self.schedule.maker(read.signal)).dedup();
        let time =
            makers.filter(|&maker| maker < Some(self.stages.len())).map(|maker| self.done(maker)).max().unwrap_or(0);
        self.reads.entry(time).or_default().extend(reads);
        time
    }

    /// The beats of a stage, or of the inputs, if it has any.
    pub fn beats(&self, maker: Option<usize>) -> Option<Beats> {
        let Some(stage) = maker else {
            let network = self.schedule.network;
            let elements: usize = network.inputs.iter().map(|&id| network[id].len()).sum();
            return self.is_serial.then(|| Beats::from(-(elements as i64), elements, 1));
        };
        match &self.stages[stage] {
            Timed::Unrolled { .. } => None,
            Timed::Folded { datapath, .. } => Some(datapath.beats.clone()),
        }
    }

    /// The beats of one layer by itself, if it has such.
    fn stream_of(&self, id: SignalId) -> Option<Beats> {
        let (network, maker) = (self.schedule.network, self.schedule.maker(id));
        let (beats, layers) = (self.beats(maker)?, self.schedule.made_by(maker));
        if maker.is_none() {
            let first: usize = layers.iter().take_while(|&&input| input != id).map(|&input| network[input].len()).sum();
            return Some(Beats { lanes: 1, times: beats.times[first..][..network[id].len()].to_vec() });
        }
        (layers == [id] && beats.lanes * beats.times.len() == network[id].len()).then_some(beats)
    }

    /// When all the values of a stage, or the inputs, lie side by side.
    pub fn done(&self, maker: Option<usize>) -> i64 {
        match maker.map(|stage| &self.stages[stage]) {
            None => 0,
            Some(Timed::Unrolled { layers, start }) => start + layers.kernel.latency as i64,
            Some(Timed::Folded { datapath, .. }) => (datapath.beats.last() + 1).max(0),
        }
    }

    /// When an element's value enters the past that is read at this time. Only in a loop is that later.
    pub fn remembered_at(&self, time: i64, read: Ref) -> i64 {
        time.max(self.done(self.schedule.maker(read.signal)))
    }

    fn shortest_interval(&self) -> i64 {
        let busy = self.stages.iter().filter_map(|stage| {
            let Timed::Folded { datapath, feeds, .. } = stage else { return None };
            // A ring of earlier samples is read to its end before the next is written.
            let rings = feeds.iter().filter_map(|feed| {
                if let MapFeed::History(history, ..) = feed { Some(history.map.places() as i64 + 1) } else { None }
            });
            rings.chain([datapath.interval]).max()
        });
        let reads = || self.reads.iter().flat_map(|(&time, reads)| reads.iter().map(move |&read| (time, read)));
        let loops =
            reads().filter(|(_, read)| read.age > 0).map(|(time, read)| self.remembered_at(time, read) - time + 1);
        // Gathered values stay only until the next sample's first beat.
        let makers = reads().map(|(_, read)| self.schedule.maker(read.signal)).chain([None]).dedup().unique();
        let gathering = makers.filter_map(|maker| Some(self.done(maker) - self.beats(maker)?.first()));
        busy.chain(loops).chain(gathering).fold(1, i64::max)
    }
}
