//! Goes from plans, which are quick guesses, to designs, whose estimates decide.

use std::sync::{Arc, Mutex, OnceLock};

use nngen_design::{Design, Interface, Options, Ports, Timing};
use nngen_engine::{Declined, Engine};
use nngen_fold::{Limits, Plan, Planner};
use nngen_layers::Network;
use nngen_spec::Spec;
use nngen_target::{Cost, Family, Price};

use crate::limits::{check_options, check_weights};
use crate::passes::{self, Architecture};
use crate::{Budget, Error, engine};

/// A guess at unrolled cells can be this many times too high, where rows share most of their adders.
const MOST_OVERGUESSED: usize = 3;
/// The most cells that a full search can save on a quick one, beyond a third of them.
const MOST_REWIRED: usize = 500;
/// An engine takes at least this long after the last element of a sample.
const FEWEST_ENGINE_CYCLES: usize = 30;

/// The designs of one spec. Its layers, and what can be folded, are worked out once for any number of options.
pub struct Search<'a> {
    pub spec: &'a Spec,
    network: OnceLock<Network>,
    pruned: OnceLock<Network>,
    /// One that cannot be reloaded, and one that can.
    engines: [OnceLock<Result<Engine, Declined>>; 2],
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
        let (network, pruned, engines, planners, unfoldable_cells) = Default::default();
        Self { spec, network, pruned, engines, planners, unfoldable_cells }
    }

    pub fn network(&self) -> &Network {
        once(&self.network, || Network::of(self.spec))
    }

    fn pruned(&self) -> &Network {
        once(&self.pruned, || self.network().pruned())
    }

    fn engine(&self, options: &Options) -> Result<&Engine, Declined> {
        let engine = || Engine::new(self.network(), options.reloadable);
        once(&self.engines[usize::from(options.reloadable)], engine).as_ref().map_err(Declined::clone)
    }

    fn planner(&self, options: &Options) -> Result<Arc<Planner>, Error> {
        let (family, planners) =
            (options.part.family(), || self.planners.lock().expect("no thread panics with the lock"));
        if let Some((_, planner)) = planners().iter().find(|(known, _)| *known == family) {
            return Ok(planner.clone());
        }
        nngen_graph::check_bits(self.pruned())?;
        let planner = Arc::new(Planner::new(self.pruned().clone(), family));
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
        if options.reloadable {
            let engine = self.engine(options).map_err(Error::NotReloadable)?;
            let too_slow = || Error::IntervalOfEngine { cycles: engine.plans(options)[0].pace().interval };
            return self.smallest_engine(engine, options)?.ok_or_else(too_slow);
        }
        if options.interface == Interface::Parallel && options.interval.is_none_or(|cycles| cycles <= 1) {
            return passes::design(self.spec, &Architecture::Unrolled(self.network()), options);
        }
        let is_too_large = engine::outgrows_folding(self.pruned(), options.part, engine::whole(options.part));
        let has_time = options.interval.map_or(is_too_large, |cycles| cycles > beats + FEWEST_ENGINE_CYCLES as u32);
        let engine = (has_time && engine::suits(options)).then(|| self.engine(options).ok()).flatten();
        match engine.map(|engine| self.smallest_engine(engine, options)).transpose()?.flatten() {
            Some(engine) if is_too_large && cost(&engine).fits(engine::whole(options.part)) => Ok(engine),
            Some(engine) => Ok(self
                .smallest_folded(options, beats)
                .into_iter()
                .fold(engine, |engine, folded| engine::better(folded, engine))),
            None => self.smallest_folded(options, beats),
        }
    }

    /// One that fits the part if any does, and otherwise one that lacks only block RAM and cells.
    fn smallest_engine(&self, engine: &Engine, options: &Options) -> Result<Option<Design>, Error> {
        let (plans, part) = (engine::plans(engine, self.spec, options), engine::whole(options.part));
        let within = |room: Cost| engine::best(plans.iter().filter(|(_, cost)| cost.fits(room)).cloned(), options);
        let plan = within(part).or_else(|| within(Cost { rams: usize::MAX, ..part }));
        let plan = plan.or_else(|| engine::best(plans.iter().cloned(), options));
        plan.map(|plan| passes::design(self.spec, &Architecture::Engine(&plan), options)).transpose()
    }

    fn smallest_folded(&self, options: &Options, beats: u32) -> Result<Design, Error> {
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
        let (ports, target) = (Ports::of(self.spec), options.part.target());
        let may_be_serial =
            options.bus.map_or(budget.cells_per_input_bit > 0, |bus| nngen_bus::suits_serial(bus, &ports))
                && options.interface == Interface::Parallel
                && engine::suits(options)
                && (2..=options.interval.unwrap_or(u32::MAX) as usize).contains(&ports.input_elements());
        let serial = may_be_serial.then(|| Options { interface: Interface::Serial, ..options.clone() });
        let way = |options: Options| {
            let is_serial = options.interface == Interface::Serial;
            let holding = if is_serial { 0 } else { budget.cells_per_input_bit * ports.input_bits() };
            let (cells, sprams) =
                (budget.cells.saturating_sub(holding), if budget.can_load { target.sprams } else { 0 });
            (options, Cost { cells, rams: budget.rams, multipliers: target.multipliers, sprams })
        };
        let ways: Vec<_> = [options.clone()].into_iter().chain(serial).map(way).collect();
        // An engine takes its sample an element a cycle in any case.
        let (last, room) = &ways[ways.len() - 1];
        let is_too_large = || engine::outgrows_folding(self.pruned(), options.part, *room);
        if options.reloadable || engine::suits(options) && is_too_large() && self.engine(options).is_ok() {
            let engine = self.engine(options).map_err(Error::NotReloadable)?;
            return self
                .fit_engine(engine, last, *room)?
                .map_err(|need| no_engine_fits(engine, last, *room, need, budget));
        }
        let folded = self.fit_folded(&ways, budget);
        let is_unbeatable =
            |design: &Design| design.manifest.interval as usize <= ports.input_elements() + FEWEST_ENGINE_CYCLES;
        if !engine::suits(options) || folded.as_ref().is_ok_and(is_unbeatable) {
            return folded;
        }
        match (folded, self.engine(options)) {
            (Ok(folded), Ok(engine)) => {
                Ok(self.fit_engine(engine, last, *room)?.into_iter().fold(folded, engine::better))
            }
            (Err(error), Ok(engine)) => {
                self.fit_engine(engine, last, *room)?.map_err(|_| match engine.shortage(last, *room) {
                    Some(shortage) if room.sprams > 0 => Error::TooLittleMemory(shortage),
                    _ => error,
                })
            }
            (Err(error), Err(declined)) if error.is_lack_of_room() && room.sprams > 0 && is_too_large() => {
                Err(Error::NoEngineEither { cause: error.into(), declined })
            }
            (folded, Err(_)) => folded,
        }
    }

    /// The best engine in this room, or else what the smallest needs.
    fn fit_engine(&self, engine: &Engine, options: &Options, mut room: Cost) -> Result<Result<Design, Cost>, Error> {
        let (plans, whole) = (engine::plans(engine, self.spec, options), room);
        while let Some(plan) = engine::best(plans.iter().filter(|(_, cost)| cost.fits(room)).cloned(), options) {
            let design = passes::design(self.spec, &Architecture::Engine(&plan), options)?;
            if cost(&design).fits(whole) {
                return Ok(Ok(design));
            }
            // A bus takes cells of its own.
            room.cells = plan.cost(&design.manifest.ports).cells - 1;
        }
        let costs = plans.into_iter().map(|(_, cost)| cost).filter(|cost| cost.sprams <= room.sprams);
        Ok(Err(costs.min_by_key(|cost| cost.at(Price::ALL[1])).unwrap_or_default()))
    }

    /// The fastest design without a shared engine, given the room that each interface leaves.
    fn fit_folded(&self, ways: &[(Options, Cost)], budget: Budget) -> Result<Design, Error> {
        let (ports, planner) = (Ports::of(self.spec), self.planner(&ways[0].0)?);
        let (mut fastest, mut least): (Option<Design>, Option<Cost>) = (None, None);
        for (options, room) in ways {
            if fastest.as_ref().is_some_and(|design| design.manifest.interval as usize <= ports.input_elements()) {
                break;
            }
            let is_serial = options.interface == Interface::Serial;
            let holding = Cost::cells(if is_serial { 0 } else { budget.cells_per_input_bit * ports.input_bits() });
            match self.fit_in(&planner, options, *room, ports.beats(options.interface))? {
                Ok(design) => {
                    fastest = fastest.into_iter().chain([design]).min_by_key(|design| design.manifest.interval)
                }
                Err(need) => least = least.into_iter().chain([need + holding]).min_by_key(|need| need.at(Price::USUAL)),
            }
        }
        fastest.ok_or_else(|| Error::no_room(least.unwrap_or_default(), budget, ways[0].0.interval))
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

/// Why no engine fits, where no other design could.
fn no_engine_fits(engine: &Engine, options: &Options, room: Cost, need: Cost, budget: Budget) -> Error {
    match engine.shortage(options, room) {
        Some(shortage) => Error::TooLittleMemory(shortage),
        None if need == Cost::default() => Error::IntervalOfEngine { cycles: engine.plans(options)[0].pace().interval },
        None => Error::no_room(need, budget, options.interval),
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
