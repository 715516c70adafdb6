//! Goes from plans, which are quick guesses, to designs, whose estimates decide.

use std::sync::{Arc, Mutex, OnceLock};

use nngen_design::{Design, Interface, Options, Ports, Timing};
use nngen_fold::{Limits, Plan, Planner};
use nngen_layers::Network;
use nngen_spec::Spec;
use nngen_target::{Cost, Family, Price};

use crate::limits::{check_options, check_weights};
use crate::passes::{self, Architecture};
use crate::{Budget, Error};

/// A guess at unrolled cells can be this many times too high, where rows share most of their adders.
const MOST_OVERGUESSED: usize = 3;
/// The most cells that a full search can save on a quick one, beyond a third of them.
const MOST_REWIRED: usize = 500;

/// The designs of one spec. Its layers, and what can be folded, are worked out once for any number of options.
pub struct Search<'a> {
    pub spec: &'a Spec,
    network: OnceLock<Network>,
    planners: Mutex<Vec<(&'static Family, Arc<Planner>)>>,
    unfoldable_cells: OnceLock<usize>,
}

/// Not `get_or_init`: while the work waits for other threads, this one may take up a job that gets here too.
fn once<T>(cell: &OnceLock<T>, work: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = work();
        cell.get_or_init(|| value)
    })
}

impl<'a> Search<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        Self { spec, network: OnceLock::new(), planners: Mutex::default(), unfoldable_cells: OnceLock::new() }
    }

    pub fn network(&self) -> &Network {
        once(&self.network, || Network::of(self.spec))
    }

    fn planner(&self, options: &Options) -> Result<Arc<Planner>, Error> {
        let (family, planners) =
            (options.part.family(), || self.planners.lock().expect("no thread panics with the lock"));
        if let Some((_, planner)) = planners().iter().find(|(known, _)| *known == family) {
            return Ok(planner.clone());
        }
        nngen_graph::check_bits(self.network())?;
        let planner = Arc::new(Planner::new(self.network().clone(), family));
        planners().push((family, planner.clone()));
        Ok(planner)
    }

    /// A quick guess at the cells of the [smallest](Self::smallest) design, if that would fold a layer.
    pub fn folded_cells(&self, options: &Options) -> Option<usize> {
        let (beats, planner) = (check_options(self.spec, options).ok()?, self.planner(options).ok()?);
        let plan = planner.plan(limits_of_smallest(&planner, options, options.interval.unwrap_or(beats)));
        (!plan.is_unrolled()).then(|| plan.guess.cells + self.unfoldable_cells(&planner))
    }

    /// As [`compile`](crate::compile).
    pub fn smallest(&self, options: &Options) -> Result<Design, Error> {
        let beats = check_options(self.spec, options)?;
        if options.interface == Interface::Parallel && options.interval.is_none_or(|cycles| cycles <= 1) {
            return passes::design(self.spec, &Architecture::Unrolled(self.network()), options);
        }
        let planner = self.planner(options)?;
        // Without an interval, a serial sample takes its own beats, or as few more as lets its convolutions stream.
        let streaming =
            if options.interface == Interface::Serial { planner.fewest_streaming_steps() as u32 } else { 1 };
        let steps = options.interval.unwrap_or(beats.max(streaming));
        let cycles = options.interval.unwrap_or(if streaming > 1 { u32::MAX } else { beats });
        let design = self.within(&planner, options, cycles.max(1), limits_of_smallest(&planner, options, steps))?;
        let size = |design: &Design| cost(design).at(Price::USUAL);
        let is_folded = design.manifest.interval > 1 && options.interface != Interface::Serial;
        if is_folded && planner.unrolled_cells() < MOST_OVERGUESSED * size(&design) {
            return Ok(std::cmp::min_by_key(self.unrolled(&planner, options)?, design, size));
        }
        Ok(design)
    }

    /// As [`fit`](crate::fit).
    pub fn fit(&self, options: &Options, budget: Budget) -> Result<Design, Error> {
        check_options(self.spec, options)?;
        check_weights(self.spec, options.part)?;
        let (ports, planner, target) = (Ports::of(self.spec), self.planner(options)?, options.part.target());
        let mut ways = vec![options.clone()];
        let may_be_serial = budget.cells_per_input_bit > 0
            && options.interface == Interface::Parallel
            && !matches!(options.timing, Timing::Combinational | Timing::Latency(_))
            && (2..=options.interval.unwrap_or(u32::MAX) as usize).contains(&ports.input_elements());
        ways.extend(may_be_serial.then(|| Options { interface: Interface::Serial, ..options.clone() }));

        let (mut fastest, mut least): (Option<Design>, Option<Cost>) = (None, None);
        for options in &ways {
            if fastest.as_ref().is_some_and(|design| design.manifest.interval as usize <= ports.input_elements()) {
                break;
            }
            let is_serial = options.interface == Interface::Serial;
            let holding = Cost::cells(if is_serial { 0 } else { budget.cells_per_input_bit * ports.input_bits() });
            let cells = budget.cells.saturating_sub(holding.cells);
            let room = Cost { cells, rams: budget.rams, multipliers: target.multipliers, sprams: target.sprams };
            match self.fit_in(&planner, options, room, ports.beats(options.interface))? {
                Ok(design) => {
                    fastest = fastest.into_iter().chain([design]).min_by_key(|design| design.manifest.interval)
                }
                Err(need) => least = least.into_iter().chain([need + holding]).min_by_key(|need| need.at(Price::USUAL)),
            }
        }
        fastest.ok_or_else(|| Error::no_room(least.unwrap_or_default(), budget, options.interval))
    }

    /// A design for one interface, or else what the smallest one needs.
    fn fit_in(
        &self,
        planner: &Planner,
        options: &Options,
        room: Cost,
        beats: usize,
    ) -> Result<Result<Design, Cost>, Error> {
        let limits = |steps| Limits { rams: Some(room.rams), ..limits(options, steps) };
        let slowest = options.interval.map_or(planner.most_steps().max(beats), |cycles| cycles.max(1) as usize);
        let mut fastest = if options.interval.is_some() { slowest } else { beats };
        let mut tried: Vec<Cost> = Vec::new();
        // After a layer that stays unrolled, neurons may see narrower values, and be far smaller than that count.
        let is_hopeless = !planner.can_fold() && self.unfoldable_cells(planner) > 3 * room.cells / 2 + MOST_REWIRED;
        if !is_hopeless && fastest == 1 && planner.unrolled_cells() <= MOST_OVERGUESSED * room.cells {
            let design = self.unrolled(planner, options)?;
            if cost(&design).fits(room) {
                return Ok(Ok(design));
            }
            tried.push(cost(&design));
            fastest = 2;
        }
        // How far the last design was above its guess: the neurons without weights, mostly.
        let mut excess = Cost::default();
        while !is_hopeless && fastest <= slowest {
            let limits = |steps| Limits { rams: Some(room.rams.saturating_sub(excess.rams)), ..limits(steps) };
            let steps = first(fastest, slowest, |steps| (planner.plan(limits(steps)).guess + excess).fits(room));
            let plan = planner.plan(limits(steps));
            let is_unrolled_again = !tried.is_empty() && beats == 1 && plan.is_unrolled();
            if plan.guess.cells > 3 * room.cells / 2 || plan.guess.rams > 2 * room.rams {
                break;
            }
            if !is_unrolled_again {
                let design = self.within(planner, options, options.interval.unwrap_or(u32::MAX), limits(steps))?;
                if cost(&design).fits(room) {
                    return Ok(Ok(design));
                }
                excess.cells = excess.cells.max(cost(&design).cells.saturating_sub(plan.guess.cells));
                excess.rams = excess.rams.max(cost(&design).rams.saturating_sub(plan.guess.rams));
                tried.push(cost(&design));
            }
            fastest = if steps == slowest { steps + 1 } else { (steps + steps / 16 + 1).min(slowest) };
        }
        // Where weights had to go into logic, the RAMs that they would take say more.
        let guess = planner.plan(Limits { rams: None, spend_rams: false, ..limits(slowest) }).guess
            + Cost::cells(excess.cells.max(self.unfoldable_cells(planner)));
        let smallest = tried.into_iter().min_by_key(|cost| cost.cells);
        Ok(Err(smallest.filter(|_| guess.rams <= room.rams).unwrap_or(guess)))
    }

    fn unfoldable_cells(&self, planner: &Planner) -> usize {
        *once(&self.unfoldable_cells, || planner.unfoldable_cells())
    }

    /// The planned design. A loop takes the latency of all its layers, and padding adds to a stream's cycles, so layers
    /// are made faster until the interval is met.
    fn within(&self, planner: &Planner, options: &Options, cycles: u32, mut limits: Limits) -> Result<Design, Error> {
        loop {
            let design = self.build(&planner.plan(limits), options)?;
            if design.manifest.interval <= cycles {
                return Ok(design);
            }
            let steps = limits.steps.min(planner.most_steps());
            let shortened = steps.saturating_sub((design.manifest.interval - cycles) as usize);
            limits.steps = shortened.clamp(steps * 3 / 4, steps * 31 / 32);
        }
    }

    fn unrolled(&self, planner: &Planner, options: &Options) -> Result<Design, Error> {
        self.build(&planner.plan(limits(options, 0)), options)
    }

    /// A plan that folds nothing needs no stages, unless for its interface or for a long past in block RAM.
    fn build(&self, plan: &Plan, options: &Options) -> Result<Design, Error> {
        let has_ram = plan.has_ram() && !matches!(options.timing, Timing::Combinational | Timing::Latency(_));
        let is_plain = options.interface == Interface::Parallel && plan.is_unrolled() && !has_ram;
        let architecture = if is_plain { Architecture::Unrolled(self.network()) } else { Architecture::Folded(plan) };
        passes::design(self.spec, &architecture, options)
    }
}

/// The smallest design keeps to the part's RAMs if it then fits the part.
fn limits_of_smallest(planner: &Planner, options: &Options, steps: u32) -> Limits {
    let limits = Limits { spend_rams: false, ..limits(options, steps as usize) };
    let within_part = Limits { rams: Some(options.part.rams()), ..limits };
    if planner.plan(within_part).guess.cells <= options.part.cells() { within_part } else { limits }
}

fn limits(options: &Options, steps: usize) -> Limits {
    let may_fold = !matches!(options.timing, Timing::Combinational | Timing::Latency(_));
    Limits {
        steps: if may_fold { steps } else { 0 },
        rams: None,
        spend_rams: true,
        serial: options.interface == Interface::Serial,
    }
}

fn cost(design: &Design) -> Cost {
    let manifest = &design.manifest;
    let (multipliers, sprams) = (manifest.estimated_multipliers, manifest.estimated_sprams);
    Cost { cells: manifest.estimated_cells, rams: manifest.estimated_rams, multipliers, sprams }
}

/// The least number in `low..=high` that passes, or `high`.
fn first(mut low: usize, mut high: usize, passes: impl Fn(usize) -> bool) -> usize {
    while low < high {
        let middle = low.midpoint(high);
        if passes(middle) { high = middle } else { low = middle + 1 }
    }
    low
}
