//! Goes from plans, which are quick guesses, to designs, whose estimates decide.

use std::sync::OnceLock;

use itertools::Itertools;
use nngen_design::{Design, Effort, Interface, Options, Ports, Timing};
use nngen_spec::Spec;

use crate::emit::{self, Unrolled};
use crate::layer::Layers;
use crate::plan::{Cost, Limits, Plan, Planner, Price, Schedule};
use crate::{Budget, Error, check};

/// A layer with fewer weights than this is smaller than an engine's control logic.
const FEWEST_FOLDED_WEIGHTS: usize = 16;
/// A guess at unrolled cells can be this many times too high, where rows share most of their adders.
const MOST_OVERGUESSED: usize = 3;
/// The most cells that a full search can save on a quick one, beyond a third of them.
const MOST_REWIRED: usize = 500;

/// The designs of one spec. What can be folded is worked out once, for any number of options.
pub struct Search<'a> {
    pub spec: &'a Spec,
    planner: Planner,
    unfoldable_cells: OnceLock<usize>,
}

impl<'a> Search<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        Self { spec, planner: Planner::new(Layers::of(spec, FEWEST_FOLDED_WEIGHTS)), unfoldable_cells: OnceLock::new() }
    }

    /// A quick guess at the cells of the [smallest](Self::smallest) design, if that would fold a layer.
    pub fn folded_cells(&self, options: &Options) -> Option<usize> {
        let plan = self.planner.plan(self.limits_of_smallest(options, check(self.spec, options).ok()?));
        (!plan.is_unrolled()).then(|| plan.guess.cells + self.unfoldable_cells())
    }

    /// As [`compile`](crate::compile).
    pub fn smallest(&self, options: &Options) -> Result<Design, Error> {
        let cycles = check(self.spec, options)?;
        let design = self.within(options, cycles, self.limits_of_smallest(options, cycles))?;
        let size = |design: &Design| cost(design).at(Price::USUAL);
        let is_folded = design.manifest.interval > 1 && options.interface != Interface::Serial;
        if is_folded && self.planner.unrolled_cells() < MOST_OVERGUESSED * size(&design) {
            return Ok(std::cmp::min_by_key(self.unrolled(options)?, design, size));
        }
        Ok(design)
    }

    /// As [`fit`](crate::fit).
    pub fn fit(&self, options: &Options, budget: Budget) -> Result<Design, Error> {
        check(self.spec, options)?;
        let ports = Ports::of(self.spec);
        let mut ways = vec![options.clone()];
        let may_be_serial = budget.cells_per_input_bit > 0
            && options.interface == Interface::Parallel
            && !matches!(options.timing, Timing::Combinational | Timing::Latency(_))
            && (2..=options.interval.unwrap_or(u32::MAX) as usize).contains(&ports.input_elements());
        ways.extend(may_be_serial.then(|| Options { interface: Interface::Serial, ..options.clone() }));

        let (mut fastest, mut least): (Option<Design>, Option<Cost>) = (None, None);
        for options in &ways {
            let is_serial = options.interface == Interface::Serial;
            if fastest.as_ref().is_some_and(|design| design.manifest.interval as usize <= ports.input_elements()) {
                break;
            }
            let holding = Cost::cells(if is_serial { 0 } else { budget.cells_per_input_bit * ports.input_bits() });
            let room = Cost { cells: budget.cells.saturating_sub(holding.cells), rams: budget.rams };
            match self.fit_in(options, room, if is_serial { ports.input_elements() } else { 1 })? {
                Ok(design) => {
                    fastest = fastest.into_iter().chain([design]).min_by_key(|design| design.manifest.interval)
                }
                Err(need) => least = least.into_iter().chain([need + holding]).min_by_key(|need| need.at(Price::USUAL)),
            }
        }
        let Cost { cells, rams } = least.unwrap_or_default();
        fastest.ok_or(Error::DoesNotFit { cells, rams, budget, interval: options.interval })
    }

    /// A design for one interface, or else what the smallest one needs.
    fn fit_in(&self, options: &Options, room: Cost, beats: usize) -> Result<Result<Design, Cost>, Error> {
        let fits = |cost: Cost| cost.cells <= room.cells && cost.rams <= room.rams;
        let limits = |steps| Limits { rams: Some(room.rams), ..self.limits(options, steps) };
        let slowest = options.interval.map_or(self.planner.most_steps().max(beats), |cycles| cycles.max(1) as usize);
        let mut fastest = if options.interval.is_some() { slowest } else { beats };
        let mut tried: Vec<Cost> = Vec::new();
        // After a layer that stays unrolled, neurons may see narrower values, and be far smaller than that count.
        let is_hopeless =
            self.planner.layers.layers.is_empty() && self.unfoldable_cells() > 3 * room.cells / 2 + MOST_REWIRED;
        if !is_hopeless && fastest == 1 && self.planner.unrolled_cells() <= MOST_OVERGUESSED * room.cells {
            let design = self.unrolled(options)?;
            if fits(cost(&design)) {
                return Ok(Ok(design));
            }
            tried.push(cost(&design));
            fastest = 2;
        }
        // How far the last design was above its guess: the neurons without weights, mostly.
        let mut surprise = 0;
        while !is_hopeless && fastest <= slowest {
            let steps =
                first(fastest, slowest, |steps| self.planner.plan(limits(steps)).guess.cells + surprise <= room.cells);
            let plan = self.planner.plan(limits(steps));
            let is_unrolled_again = !tried.is_empty() && beats == 1 && plan.is_unrolled();
            if plan.guess.cells > 3 * room.cells / 2 {
                break;
            }
            if !is_unrolled_again {
                let design = self.within(options, options.interval.unwrap_or(u32::MAX), limits(steps))?;
                if fits(cost(&design)) {
                    return Ok(Ok(design));
                }
                surprise = surprise.max(cost(&design).cells.saturating_sub(plan.guess.cells));
                tried.push(cost(&design));
            }
            fastest = if steps == slowest { steps + 1 } else { (steps + steps / 16 + 1).min(slowest) };
        }
        // Where weights had to go into logic, the RAMs that they would take say more.
        let guess = self.planner.plan(Limits { rams: None, spend_rams: false, ..limits(slowest) }).guess
            + Cost::cells(surprise.max(self.unfoldable_cells()));
        let smallest = tried.into_iter().min_by_key(|cost| cost.cells);
        Ok(Err(smallest.filter(|_| guess.rams <= room.rams).unwrap_or(guess)))
    }

    /// What stays unrolled if every layer is folded, by a quick compilation. Plans leave these cells out.
    fn unfoldable_cells(&self) -> usize {
        // Not `get_or_init`: while the compiler waits for other threads, this one may take up work that gets here.
        if let Some(&cells) = self.unfoldable_cells.get() {
            return cells;
        }
        let Layers { spec, layers } = &self.planner.layers;
        let schedule = Schedule::new(spec, &layers.iter().collect_vec());
        let (needed, quick) = (schedule.last_uses(|_| false), Options { effort: Effort::Low, ..Options::default() });
        let stages = schedule.stages.iter().filter(|stage| stage.layer.is_none());
        // A part that is past a limit is reported by the design that needs it.
        let parts = stages
            .filter_map(|stage| nngen_compiler::compile(&Unrolled::new(spec, stage, &needed).ok()?.spec, &quick).ok());
        let cells = parts.map(|part| part.manifest.estimated_cells).sum();
        *self.unfoldable_cells.get_or_init(|| cells)
    }

    /// The smallest design keeps to the part's RAMs if it then fits the part.
    fn limits_of_smallest(&self, options: &Options, cycles: u32) -> Limits {
        let limits = Limits { spend_rams: false, ..self.limits(options, cycles as usize) };
        let within_part = Limits { rams: Some(options.part.rams()), ..limits };
        if self.planner.plan(within_part).guess.cells <= options.part.cells() { within_part } else { limits }
    }

    fn limits(&self, options: &Options, steps: usize) -> Limits {
        let may_fold = !matches!(options.timing, Timing::Combinational | Timing::Latency(_));
        Limits {
            steps: if may_fold { steps } else { 1 },
            rams: None,
            spend_rams: true,
            serial: options.interface == Interface::Serial,
        }
    }

    /// The planned design. A loop takes the latency of all its layers, so they are made faster until it closes in time.
    fn within(&self, options: &Options, cycles: u32, mut limits: Limits) -> Result<Design, Error> {
        loop {
            let design = self.build(&self.planner.plan(limits), options)?;
            if design.manifest.interval <= cycles {
                return Ok(design);
            }
            limits.steps = limits.steps.min(self.planner.most_steps()) * 3 / 4;
        }
    }

    fn unrolled(&self, options: &Options) -> Result<Design, Error> {
        self.build(&self.planner.plan(self.limits(options, 1)), options)
    }

    fn build(&self, plan: &Plan, options: &Options) -> Result<Design, Error> {
        if options.interface == Interface::Parallel && plan.is_unrolled() {
            return Ok(nngen_compiler::compile(self.spec, options)?);
        }
        emit::design(self.spec, plan, options)
    }
}

fn cost(design: &Design) -> Cost {
    Cost { cells: design.manifest.estimated_cells, rams: design.manifest.estimated_rams }
}

/// The least number in `low..=high` that passes, or `high`.
fn first(mut low: usize, mut high: usize, passes: impl Fn(usize) -> bool) -> usize {
    while low < high {
        let middle = low.midpoint(high);
        if passes(middle) { high = middle } else { low = middle + 1 }
    }
    low
}
