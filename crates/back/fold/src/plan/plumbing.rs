//! A guess at what it takes to bring a stage its inputs.

use itertools::Itertools;
use nngen_blocks::DelayLine;
use nngen_layers::Network;
use nngen_spec::{Ref, SignalId};
use nngen_target::{Cost, Family, Price};

use crate::candidate::{Candidate, Map, Source};
use crate::stage::{History, Inputs, Scatter, Way};

/// The timer that starts a stage.
const TIMER: usize = 12;

/// How values come from where they are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flow {
    AllAtOnce,
    /// In beats that can only be gathered: they hold several layers, or end with spare lanes.
    Ragged,
    Lanes(usize),
}

impl Flow {
    pub fn of(candidate: &Candidate, lanes: usize) -> Flow {
        let is_whole = lanes == 1 || candidate.signals.len() == 1 && candidate.channels.is_multiple_of(lanes);
        if is_whole { Flow::Lanes(lanes) } else { Flow::Ragged }
    }

    /// The lanes with which it can feed a map as it is.
    pub fn feeds(self, map: &Map) -> Option<usize> {
        match self {
            Flow::Lanes(lanes) => map.windows.channels.is_multiple_of(lanes).then_some(lanes),
            Flow::AllAtOnce | Flow::Ragged => None,
        }
    }
}

pub struct Plumbing<'a, F> {
    pub network: &'a Network,
    pub family: &'static Family,
    /// The flow of each layer.
    pub flow: F,
}

impl<F: Fn(SignalId) -> Flow> Plumbing<'_, F> {
    /// Registers that gather what comes in beats, and that hold the past.
    pub fn all_at_once(&self, reads: impl Iterator<Item = Ref>) -> Cost {
        let ages = reads.map(|read| (Ref::now(read.signal, read.index), read.age)).into_group_map();
        let cost = |(element, mut ages): (Ref, Vec<usize>)| {
            let width = self.network[element.signal].bits();
            ages.sort();
            let lengths = [0].into_iter().chain(ages).tuple_windows().map(|(newer, older)| older - newer);
            let past: Cost = lengths
                .map(|length| DelayLine { length, width, family: self.family, price: Price::USUAL }.cost())
                .sum();
            past + Cost::cells(if (self.flow)(element.signal) == Flow::AllAtOnce { 0 } else { width })
        };
        ages.into_iter().map(cost).sum()
    }

    /// The lanes of a map's stream, and the cost of making one if there is none.
    fn stream(&self, map: &Map) -> (usize, Cost) {
        let scattered = || Scatter(map).cost() + self.all_at_once(map.windows.inputs.iter().copied());
        let cost = match map.source {
            Source::Layer(id) => match (self.flow)(id).feeds(map) {
                Some(lanes) => return (lanes, Cost::default()),
                None => scattered(),
            },
            Source::History { ref elements, first_age, last_age } => {
                History { map, first_age, last_age }.cost(self.family) + self.all_at_once(elements.iter().copied())
            }
            Source::Mixed => scattered(),
        };
        (map.windows.channels, cost)
    }

    /// The cost of each way with its inputs, and how its values flow. `reads` are those that it would take at once.
    pub fn price(
        &self,
        candidate: &Candidate,
        reads: impl Iterator<Item = Ref>,
        ways: impl Iterator<Item = Way>,
    ) -> Vec<(Way, Cost, Flow)> {
        let (arriving, streams): (Vec<usize>, Vec<Cost>) = candidate.maps.iter().map(|map| self.stream(map)).unzip();
        let (streams, at_once) = (streams.into_iter().sum(), self.all_at_once(reads));
        let priced = |way: Way| {
            let inputs = match way.inputs() {
                Inputs::AllAtOnce => at_once,
                Inputs::OneByOne => Cost::default(),
                Inputs::Maps => streams,
            };
            let lanes = way.lanes(self.network, candidate, arriving.first().copied().unwrap_or(1));
            (
                way,
                way.guess(self.network, candidate, &arriving, self.family) + inputs + Cost::cells(TIMER),
                Flow::of(candidate, lanes),
            )
        };
        ways.map(priced).collect()
    }
}
