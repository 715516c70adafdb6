//! Gives each net a pipeline stage: first the earliest that the clock allows, then the one with the fewest registers.

mod closure;
mod retime;
mod wires;

use itertools::Itertools;

use crate::{Logic, Net, Node, Timing};

#[derive(Clone, Debug)]
pub struct Schedule<'a> {
    logic: &'a Logic,
    timing: Timing,
    /// Nets that must share a stage: a chain with its LUTs, or a loop through state. Each follows those that it reads.
    units: Vec<Vec<Net>>,
    unit_of: Vec<usize>,
    stages: Vec<u32>,
    /// The registers between the inputs and the outputs.
    latency: u32,
}

impl<'a> Schedule<'a> {
    /// Everything in one stage, with no register after it.
    pub fn combinational(logic: &'a Logic, timing: Timing) -> Self {
        let live = logic.live();
        let mut reads: Vec<Vec<usize>> = vec![Vec::new(); live.len()];
        for net in logic.nets().filter(|net| live[net.index()]) {
            let cell = logic[net].as_lut().and_then(|lut| lut.cell);
            for input in logic[net].reads().into_iter().chain(cell) {
                reads[net.index()].push(input.index());
                if logic.is_carry(input.lit()) || logic[net].absorbed() == Some(input) {
                    reads[input.index()].push(net.index());
                }
            }
        }
        let component = nngen_layers::components(&reads);
        let nets = logic.nets().filter(|net| live[net.index()]).sorted_by_key(|net| component[net.index()]);
        let units: Vec<Vec<Net>> =
            nets.chunk_by(|net| component[net.index()]).into_iter().map(|(_, unit)| unit.collect()).collect();
        let mut unit_of = vec![usize::MAX; live.len()];
        for (unit, nets) in units.iter().enumerate() {
            nets.iter().for_each(|net| unit_of[net.index()] = unit);
        }
        Self { logic, timing, stages: vec![0; units.len()], units, unit_of, latency: 0 }
    }

    /// Registered outputs, and the fewest stages in which none is longer than the timing or the slowest unit allows.
    pub fn clocked(mut self) -> Self {
        self.timing = self.timing.with_budget(self.timing.budget.max(self.slowest_unit().0));
        self.place_early();
        self.retime();
        self
    }

    /// The shortest stages for this many registers.
    pub fn with_latency(mut self, latency: u32) -> Self {
        let (mut too_short, mut enough) = (self.slowest_unit().0.saturating_sub(1), self.delay());
        while enough > too_short + 1 {
            let budget = too_short.midpoint(enough);
            self.timing = self.timing.with_budget(budget);
            self.place_early();
            if self.latency <= latency { enough = budget } else { too_short = budget }
        }
        self.timing = self.timing.with_budget(enough);
        self.place_early();
        self.latency = latency;
        self.retime();
        self
    }

    pub fn logic(&self) -> &'a Logic {
        self.logic
    }

    pub fn timing(&self) -> Timing {
        self.timing
    }

    pub fn latency(&self) -> u32 {
        self.latency
    }

    /// The nets that are needed, each after those that it reads.
    pub fn nets(&self) -> impl DoubleEndedIterator<Item = Net> + use<'_> {
        self.logic.nets().filter(|net| self.is_live(*net))
    }

    pub(crate) fn is_live(&self, net: Net) -> bool {
        self.unit_of.get(net.index()).is_some_and(|&unit| unit != usize::MAX)
    }

    pub fn stage(&self, net: Net) -> u32 {
        self.stages[self.unit_of[net.index()]]
    }

    /// About how many pipeline registers there are.
    pub fn registers(&self) -> usize {
        let mut depths = vec![0; self.unit_of.len()];
        for (net, input) in
            self.nets().flat_map(|net| self.logic[net].reads().into_iter().map(move |input| (net, input)))
        {
            depths[input.index()] = depths[input.index()].max(self.stage(net) - self.stage(input));
        }
        let outputs = self
            .logic
            .outputs()
            .iter()
            .filter(|lit| !lit.is_constant())
            .map(|lit| self.latency - self.stage(lit.net()));
        outputs.chain(depths).map(|depth| depth as usize).sum()
    }

    /// The delay of the longest stage.
    pub fn delay(&self) -> u32 {
        self.time_units(|input, unit| self.stage(input) == self.stages[unit]).1.into_iter().max().unwrap_or(0)
    }

    /// How far into its stage each net is ready.
    pub fn arrivals(&self) -> Vec<u32> {
        self.time_units(|input, unit| self.stage(input) == self.stages[unit]).0
    }

    /// The state registers of the loop that is too slow for the timing, if there is one.
    pub fn limiting_loop(&self, timing: Timing) -> Vec<Net> {
        let (delay, nets) = self.slowest_unit();
        let is_state = |net: &Net| delay > timing.budget && matches!(self.logic[*net], Node::State { .. });
        nets.iter().copied().filter(is_state).collect()
    }

    /// No stage can be shorter than this unit, with registers on all its inputs.
    fn slowest_unit(&self) -> (u32, &[Net]) {
        let delays = self.time_units(|input, unit| self.unit_of[input.index()] == unit).1;
        delays.into_iter().zip(self.units.iter().map(Vec::as_slice)).max().unwrap_or((0, &[]))
    }

    /// The arrival of each net, and the delay of each unit.
    fn time_units(&self, is_direct: impl Fn(Net, usize) -> bool) -> (Vec<u32>, Vec<u32>) {
        let mut arrivals = vec![0; self.unit_of.len()];
        let delays = (0..self.units.len()).map(|unit| self.time_unit(unit, &mut arrivals, |net| is_direct(net, unit)));
        let delays = delays.collect();
        (arrivals, delays)
    }

    /// Sets the arrivals of the unit's nets, given which inputs come without a register, and returns its delay.
    fn time_unit(&self, unit: usize, arrivals: &mut [u32], is_direct: impl Fn(Net) -> bool) -> u32 {
        let through = |arrivals: &[u32], node: &Node| {
            let start = |input: Net| if is_direct(input) { arrivals[input.index()] } else { 0 };
            let after = |&input: &Net| start(input).saturating_add(self.logic.delay(self.timing, input, node));
            node.reads().iter().map(after).max().unwrap_or(0)
        };
        for &net in &self.units[unit] {
            let node = &self.logic[net];
            arrivals[net.index()] = if matches!(node, Node::State { .. }) { 0 } else { through(arrivals, node) };
        }
        self.units[unit].iter().map(|&net| through(arrivals, &self.logic[net])).max().unwrap_or(0)
    }

    fn place_early(&mut self) {
        let mut arrivals = vec![0; self.unit_of.len()];
        for unit in 0..self.units.len() {
            let inputs = self.units[unit].iter().flat_map(|&net| self.logic[net].reads());
            let outside = inputs.filter(|input| self.unit_of[input.index()] != unit);
            self.stages[unit] = outside.map(|input| self.stage(input)).max().unwrap_or(0);
            let is_late = |schedule: &Self, arrivals: &mut [u32]| {
                let is_direct = |input| schedule.stage(input) == schedule.stages[unit];
                schedule.time_unit(unit, arrivals, is_direct) > schedule.timing.budget
            };
            if is_late(self, &mut arrivals) {
                self.stages[unit] += 1;
                is_late(self, &mut arrivals);
            }
        }
        self.latency = self.stages.iter().max().map_or(1, |last| last + 1);
    }
}
