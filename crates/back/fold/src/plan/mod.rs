//! Chooses which layers to fold and in what way, by guesses alone.

mod plumbing;
mod schedule;

use itertools::Itertools;
use nngen_design::{Effort, Options};
use nngen_layers::Network;
use nngen_spec::{Ref, SignalId};
use nngen_target::{Cost, Family, Price};
use rayon::prelude::*;

pub use self::plumbing::Flow;
use self::plumbing::Plumbing;
pub use self::schedule::{Schedule, Stage};
use crate::candidate::{self, Candidate, Depths};
use crate::stage::{Inputs, Kernel, Way};

/// A layer with fewer products than this is smaller than an engine's control logic.
const FEWEST_FOLDED_PRODUCTS: usize = 16;

pub struct Plan<'a> {
    pub(crate) schedule: Schedule<'a>,
    /// One for each stage that is folded.
    pub(crate) ways: Vec<Option<Way>>,
    /// It leaves out the neurons that could never fold.
    pub guess: Cost,
}

impl Plan<'_> {
    pub fn is_unrolled(&self) -> bool {
        self.ways.iter().all(Option::is_none)
    }

    /// Whether it keeps anything in block RAM.
    pub fn has_ram(&self) -> bool {
        self.guess.rams > 0
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most cycles that a layer may take.
    pub steps: usize,
    /// Tables that would pass this go into logic.
    pub rams: Option<usize>,
    /// Whether RAMs up to that limit are free, or must each save some cells.
    pub spend_rams: bool,
    /// Whether the inputs come one by one.
    pub serial: bool,
}

/// What can be folded in one network is worked out once, for any number of plans.
pub struct Planner {
    network: Network,
    depths: Depths,
    family: &'static Family,
    /// By depth, each with its ways and their steps.
    pub(crate) candidates: Vec<(Candidate, Vec<(Way, usize)>)>,
}

/// The stages so far. The last is built in `way`, and the others are found through `before`.
#[derive(Clone, Copy)]
struct Partial {
    cost: Cost,
    way: Option<Way>,
    flow: Flow,
    before: usize,
}

impl Planner {
    pub fn new(network: Network, family: &'static Family) -> Self {
        Self::with_threshold(network, family, FEWEST_FOLDED_PRODUCTS)
    }

    pub(crate) fn with_threshold(network: Network, family: &'static Family, fewest_products: usize) -> Self {
        let (network, mut candidates) = candidate::find(network, fewest_products);
        let depths = Depths::of(&network);
        candidates.sort_by_key(|candidate| depths.get(candidate.signals[0]));
        let with_ways = |candidate: Candidate| {
            let ways =
                Way::all(&network, &candidate).into_iter().map(|way| (way, way.steps(&network, &candidate))).collect();
            (candidate, ways)
        };
        let mut candidates: Vec<(Candidate, Vec<_>)> = candidates.into_par_iter().map(with_ways).collect();
        candidates.retain(|(_, ways)| !ways.is_empty());
        Self { network, depths, family, candidates }
    }

    pub fn can_fold(&self) -> bool {
        !self.candidates.is_empty()
    }

    /// More steps than this save nothing.
    pub fn most_steps(&self) -> usize {
        self.candidates.iter().flat_map(|(_, ways)| ways).map(|&(_, steps)| steps).max().unwrap_or(1)
    }

    /// With fewer steps than this, some layer with several windows would have to unroll them all.
    pub fn fewest_streaming_steps(&self) -> usize {
        let windowed = self.candidates.iter().filter(|(candidate, _)| candidate.places > 1);
        windowed.filter_map(|(_, ways)| ways.iter().map(|&(_, steps)| steps).min()).max().unwrap_or(1)
    }

    /// A guess at the cells of the layers that can fold, if none does.
    pub fn unrolled_cells(&self) -> usize {
        self.candidates.iter().map(|(candidate, _)| candidate.unrolled_cells()).sum()
    }

    /// The cells of the neurons that can never fold, by a quick compilation.
    pub fn unfoldable_cells(&self) -> usize {
        let schedule = Schedule::new(
            &self.network,
            &self.depths,
            &self.candidates.iter().map(|(candidate, _)| candidate).collect_vec(),
        );
        let quick = Options { effort: Effort::Low, ..Options::default() };
        let (mut is_read, stages) = (vec![false; self.network.layers.len()], &schedule.stages);
        let sources = stages.iter().flat_map(|stage| {
            let mapped =
                stage.candidate.into_iter().flat_map(|candidate| &candidate.maps).flat_map(|map| &map.windows.inputs);
            stage.reads.iter().chain(mapped).map(|read| read.signal)
        });
        sources.chain(self.network.outputs.iter().copied()).for_each(|id| is_read[id.0] = true);
        // A stage that is past a limit is reported by the design that needs it.
        let cells = |stage: &Stage| {
            Some(Kernel::of_layers(&self.network, &stage.signals, |id| is_read[id.0], &quick).ok()?.kernel.cost.cells)
        };
        stages.iter().filter(|stage| stage.candidate.is_none()).filter_map(cells).sum()
    }

    fn ways(&self, at: usize, steps: usize) -> impl Iterator<Item = Way> {
        let (candidate, ways) = &self.candidates[at];
        ways.iter().filter(move |way| way.1 <= steps).map(move |(way, _)| way.paced(&self.network, candidate, steps))
    }

    /// The smallest plan within the limits. A layer stays unrolled where that is smaller.
    pub fn plan(&self, limits: Limits) -> Plan<'_> {
        let mut flows = vec![Flow::AllAtOnce; self.network.layers.len()];
        if limits.serial {
            self.network.inputs.iter().for_each(|id| flows[id.0] = Flow::Lanes(1));
        }
        let mut folded = Vec::new();
        for (at, (candidate, _)) in self.candidates.iter().enumerate() {
            let plumbing = Plumbing { network: &self.network, family: self.family, flow: |id: SignalId| flows[id.0] };
            let reads = || candidate.signals.iter().flat_map(|&id| self.network[id].op.reads());
            let is_streamed = reads().all(|read| read.age == 0 && flows[read.signal.0] == Flow::Lanes(1));
            let ways = self.ways(at, limits.steps).filter(|way| way.inputs() != Inputs::OneByOne || is_streamed);
            let priced = plumbing.price(candidate, reads(), ways);
            // Unless it feeds a stream, what it makes must be gathered in the end.
            let gathering =
                if candidate.places == 1 { candidate.channels * candidate.output.bits() as usize } else { 0 };
            let Some(&(_, cost, flow)) = priced.iter().min_by_key(|(_, cost, _)| cost.at(Price::USUAL)) else {
                continue;
            };
            if cost.at(Price::USUAL) + gathering
                < candidate.unrolled_cells() + plumbing.all_at_once(reads()).at(Price::USUAL)
            {
                candidate.signals.iter().for_each(|id| flows[id.0] = flow);
                folded.push(at);
            }
        }
        self.fold(&folded, &flows, limits)
    }

    /// The smallest plan that folds just these candidates, by dynamic programming along the stages. `flows` stand in for
    /// those of all but the stage just before.
    pub(crate) fn fold(&self, folded: &[usize], flows: &[Flow], limits: Limits) -> Plan<'_> {
        let candidates = folded.iter().map(|&at| &self.candidates[at].0).collect_vec();
        let schedule = Schedule::new(&self.network, &self.depths, &candidates);
        let unrolled =
            self.unrolled_cells() - candidates.iter().map(|candidate| candidate.unrolled_cells()).sum::<usize>();
        let outputs = self.network.outputs.iter().flat_map(|&id| self.network.elements(id));
        let gathered = schedule.bits(outputs.filter(|read| flows[read.signal.0] != Flow::AllAtOnce));
        let flow = if limits.serial { Flow::Lanes(1) } else { Flow::AllAtOnce };
        let mut fronts = vec![vec![Partial {
            cost: Cost::cells(unrolled + gathered + waiting_bits(&schedule)),
            way: None,
            flow,
            before: 0,
        }]];

        for (at, stage) in schedule.stages.iter().enumerate() {
            let index =
                stage.candidate.and_then(|own| folded.iter().find(|&&at| std::ptr::eq(&self.candidates[at].0, own)));
            let mut extended = Vec::new();
            for (flow, partials) in &fronts[at].iter().enumerate().chunk_by(|(_, partial)| partial.flow) {
                let flow_of = |id: SignalId| if schedule.maker(id) == at.checked_sub(1) { flow } else { flows[id.0] };
                let plumbing = Plumbing { network: &self.network, family: self.family, flow: flow_of };
                let reads = stage.reads.iter().copied();
                let choices = match stage.candidate.zip(index) {
                    None => {
                        vec![Partial { cost: plumbing.all_at_once(reads), way: None, flow: Flow::AllAtOnce, before: 0 }]
                    }
                    Some((candidate, &index)) => {
                        let can_buffer = flow == Flow::Lanes(1) && schedule.can_buffer(at);
                        let ways =
                            self.ways(index, limits.steps).filter(|way| way.inputs() != Inputs::OneByOne || can_buffer);
                        let choice = |(way, cost, flow)| Partial { cost, way: Some(way), flow, before: 0 };
                        best(plumbing.price(candidate, reads, ways).into_iter().map(choice).collect(), limits)
                    }
                };
                let extend = |((before, partial), choice): ((usize, &Partial), &Partial)| Partial {
                    cost: partial.cost + choice.cost,
                    before,
                    ..*choice
                };
                extended.extend(partials.collect_vec().into_iter().cartesian_product(&choices).map(extend));
            }
            fronts.push(best(extended, limits));
        }

        let rank = |partial: &&Partial| {
            let excess = limits.rams.map_or(0, |most| partial.cost.rams.saturating_sub(most));
            (excess, if limits.spend_rams { partial.cost.cells } else { partial.cost.at(Price::USUAL) })
        };
        let mut partial = *fronts.last().into_iter().flatten().min_by_key(rank).expect("each stage has a way");
        let (guess, mut ways) = (partial.cost, Vec::new());
        for front in fronts.iter().rev().skip(1) {
            ways.push(partial.way);
            partial = front[partial.before];
        }
        ways.reverse();
        Plan { schedule, ways, guess }
    }
}

/// The bits that skip a stage, and so wait in a queue.
fn waiting_bits(schedule: &Schedule) -> usize {
    let mut depths: Vec<usize> = Vec::new();
    let depth_of =
        |depths: &[usize], read: &Ref| schedule.maker(read.signal).and_then(|at| depths.get(at).copied()).unwrap_or(0);
    let outputs = schedule.network.outputs.iter().flat_map(|&id| schedule.network.elements(id)).collect();
    let mut bits = 0;
    for reads in schedule.stages.iter().map(|stage| &stage.reads).chain([&outputs]) {
        let depth = reads.iter().map(|read| depth_of(&depths, read)).max().unwrap_or(0);
        bits += schedule.bits(reads.iter().filter(|read| read.age == 0 && depth_of(&depths, read) < depth).copied());
        depths.push(depth + 1);
    }
    bits
}

/// Keeps what may be part of the best plan: for each flow and, under a limit on RAMs, each number of them, the fewest
/// cells. Past the limit only the fewest RAMs are kept, so that a refusal can say how many are needed.
fn best(mut partials: Vec<Partial>, limits: Limits) -> Vec<Partial> {
    let key = |partial: &Partial| match limits.rams {
        Some(_) => (partial.flow, partial.cost.rams, partial.cost.cells),
        None => (partial.flow, 0, partial.cost.at(Price::USUAL)),
    };
    partials.sort_by_key(key);
    partials.dedup_by(|later, kept| {
        later.flow == kept.flow
            && (key(later).2 >= key(kept).2 || limits.rams.is_some_and(|most| later.cost.rams > most))
    });
    partials
}
