//! Lays chains of multiplexers end to end, since nextpnr adds cells to each chain that it sees.
//!
//! A place whose LUT is 0 gives its carry-in as its sum, and its first operand as its carry. So it ends one chain and
//! feeds the next. No value crosses it, but timing analysis sees paths that do, so those must be in time too.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::{Joint, Lit, Net, Node, Schedule, Wire};

/// The most places of joined chains. They lie in one row, which a longer run would pull apart from their wires.
const LONGEST_RUN: usize = 48;
/// How many of the latest runs are tried for each chain.
const RUNS_TRIED: usize = 64;
/// A joint may hold a chain up for as long as this many LUTs take.
const LONGEST_WAIT: u32 = 3;
/// If the clock allows, all joints together may add this many hundredths to a stage's delay.
const PATIENCE: u32 = 20;

/// Chains that have been joined so far.
#[derive(Clone, Copy)]
struct Run {
    last: Net,
    places: usize,
}

struct Joiner<'a> {
    schedule: &'a Schedule<'a>,
    arrivals: Vec<u32>,
    /// The latest time at which each net may be ready.
    required: Vec<u32>,
    /// The carry after each one in its chain.
    next: FxHashMap<Net, Net>,
    /// The places of the run that each chain's last carry will end.
    places: FxHashMap<Net, usize>,
    /// The runs whose last carry has been timed, by section and stage.
    open: FxHashMap<(u32, u32), Vec<Run>>,
    joints: FxHashMap<Wire, Joint>,
}

/// The joint before each chain that has one, by its first carry; and the delay of the longest stage with them.
pub fn join(schedule: &Schedule) -> (FxHashMap<Wire, Joint>, u32) {
    let (logic, mut joiner) = (schedule.logic(), Joiner::new(schedule));
    let (mut followers, mut waits) = (vec![Vec::new(); logic.nets().len()], vec![0; logic.nets().len()]);
    for net in schedule.nets().filter(|&net| !matches!(logic[net], Node::State { .. })) {
        // A sum waits for the joint before its cell.
        for before in joiner.inputs(net).map(|(input, _)| input).chain(logic[net].as_lut().and_then(|lut| lut.cell)) {
            followers[before.index()].push(net);
            waits[net.index()] += 1;
        }
    }
    let sources = schedule.nets().filter(|net| waits[net.index()] == 0);
    let mut ready: BinaryHeap<_> = sources.map(|net| Reverse((joiner.turn(net), net))).collect();
    while let Some(Reverse((_, net))) = ready.pop() {
        joiner.visit(net);
        for &follower in &followers[net.index()] {
            waits[follower.index()] -= 1;
            ready.extend((waits[follower.index()] == 0).then(|| Reverse((joiner.turn(follower), follower))));
        }
    }
    let delay = schedule.nets().map(|net| joiner.through(net)).max().unwrap_or(0);
    (joiner.joints, delay)
}

impl<'a> Joiner<'a> {
    fn new(schedule: &'a Schedule) -> Self {
        let (logic, delay) = (schedule.logic(), schedule.delay());
        let latest = delay.saturating_add(delay / 100 * PATIENCE).min(schedule.timing().budget).max(delay);
        let link = |net: Net| Some((logic[net].as_carry().filter(|[.., from]| logic.is_carry(*from))?[2].net(), net));
        let (next, (places, open, joints)) = (schedule.nets().filter_map(link).collect(), Default::default());
        let (arrivals, required) = (schedule.arrivals(), vec![latest; logic.nets().len()]);
        let mut joiner = Self { schedule, arrivals, required, next, places, open, joints };
        for net in schedule.nets().rev() {
            let by = if matches!(logic[net], Node::State { .. }) { latest } else { joiner.required[net.index()] };
            for (input, delay) in joiner.inputs(net) {
                joiner.required[input.index()] = joiner.required[input.index()].min(by.saturating_sub(delay));
            }
        }
        joiner
    }

    /// What the net reads in its own stage, each with the delay from there.
    fn inputs(&self, net: Net) -> impl Iterator<Item = (Net, u32)> + use<'a> {
        let (schedule, logic) = (self.schedule, self.schedule.logic());
        let direct = logic[net].reads().into_iter().filter(move |&input| schedule.stage(input) == schedule.stage(net));
        direct.map(move |input| (input, logic.delay(schedule.timing(), input, &logic[net])))
    }

    /// When the paths through the net's node end.
    fn through(&self, net: Net) -> u32 {
        let after = |(input, delay): (Net, u32)| self.arrivals[input.index()].saturating_add(delay);
        self.inputs(net).map(after).fold(self.arrivals[net.index()], u32::max)
    }

    /// Times a net whose inputs have been visited, and says when to visit it. A chain waits a little for others to end.
    fn turn(&mut self, net: Net) -> u32 {
        if !matches!(self.schedule.logic()[net], Node::State { .. }) {
            self.arrivals[net.index()] = self.through(net);
        }
        if self.carry_in(net).is_some() { self.latest_start(net) } else { self.arrivals[net.index()] }
    }

    /// The carry-in, if the net is a chain's first carry.
    fn carry_in(&self, net: Net) -> Option<Lit> {
        let logic = self.schedule.logic();
        logic[net].as_carry().map(|[.., carry_in]| carry_in).filter(|&carry_in| !logic.is_carry(carry_in))
    }

    fn latest_start(&self, first: Net) -> u32 {
        let sum = self.schedule.sum_of(first).map_or(u32::MAX, |sum| self.required[sum.index()]);
        let (timing, arrival) = (self.schedule.timing(), self.arrivals[first.index()]);
        let wait = LONGEST_WAIT * timing.lut();
        self.required[first.index()].min(sum.saturating_add(timing.link())).min(arrival.saturating_add(wait))
    }

    fn visit(&mut self, net: Net) {
        let key = (self.schedule.logic().section_of(net), self.schedule.stage(net));
        if let Some(carry_in) = self.carry_in(net) {
            let carries = std::iter::successors(Some(net), |carry| self.next.get(carry).copied()).collect_vec();
            let before = self.attach(key, net, carry_in, carries.len());
            self.places.insert(carries[carries.len() - 1], before + carries.len());
        }
        if let Some(&places) = self.places.get(&net) {
            self.open.entry(key).or_default().push(Run { last: net, places });
        }
    }

    /// Joins the chain to the run that holds it up the least, if any is in time. Returns the places before it.
    fn attach(&mut self, key: (u32, u32), first: Net, carry_in: Lit, length: usize) -> usize {
        let (timing, latest, arrival) =
            (self.schedule.timing(), self.latest_start(first), self.arrivals[first.index()]);
        let fed = self.inputs(first).find(|&(input, _)| input == carry_in.net());
        let fed = fed.map_or(0, |(input, _)| self.arrivals[input.index()]);
        let runs = self.open.entry(key).or_default();
        let offer = |(at, run): (usize, &Run)| {
            let end = self.arrivals[run.last.index()];
            // A place that does both would seem to lead from the new chain's carry-in to the old one's end.
            let places = if fed.saturating_add(timing.lut()) <= end { 1 } else { 2 };
            let start = end.saturating_add((places as u32 + 1) * timing.link());
            let fits = start <= latest && run.places + places + length <= LONGEST_RUN;
            fits.then(|| (places, start.max(arrival), run.last.0.abs_diff(first.0), at, start))
        };
        let Some((places, .., at, start)) = runs.iter().enumerate().rev().take(RUNS_TRIED).filter_map(offer).min()
        else {
            return 0;
        };
        let run = runs.remove(at);
        self.arrivals[first.index()] = arrival.max(start);
        if let Some(sum) = self.schedule.sum_of(first) {
            self.arrivals[sum.index()] = self.arrivals[sum.index()].max(start - timing.link());
        }
        self.joints.insert(Wire::Net(first, 0), Joint { after: Wire::Net(run.last, 0), is_one_place: places == 1 });
        run.places + places
    }
}
