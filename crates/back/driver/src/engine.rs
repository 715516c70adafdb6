//! Chooses among the plans of an engine, and between that engine and the other designs.

use nngen_design::{Design, Options, Ports, Timing};
use nngen_engine::{Engine, Plan};
use nngen_layers::{Network, Op, Range};
use nngen_spec::{Int, Spec};
use nngen_target::{Cost, Part, Price};

/// A LUT holds about this many bits of a table, once its multiplexers are counted, in a part that has room to work.
const TABLE_BITS_A_CELL: usize = 4;

/// Whether an engine can have the timing of these options.
pub fn suits(options: &Options) -> bool {
    match options.timing {
        Timing::Registered | Timing::Clock(_) => true,
        Timing::Combinational | Timing::Latency(_) => false,
    }
}

/// All that a part has.
pub fn whole(part: Part) -> Cost {
    let target = part.target();
    Cost { cells: target.cells, rams: target.rams, multipliers: target.multipliers, sprams: target.sprams }
}

/// Whether the weights are plainly more than block RAM and logic hold, so that no other design is worth planning.
pub fn outgrows_folding(network: &Network, part: Part, room: Cost) -> bool {
    let row_bits = |row: &Vec<Int>| {
        let range =
            Range::new(row.iter().min().cloned().unwrap_or_default(), row.iter().max().cloned().unwrap_or_default());
        // One bit may be a sign that a row does without.
        row.iter().filter(|weight| !weight.is_zero()).count() * (range.ty().bits() as usize - 1).max(1)
    };
    let layer_bits = |id| match &network[id].op {
        Op::Weighted(weighted) => weighted.weights.iter().map(row_bits).sum(),
        Op::Input | Op::Products(_) | Op::Pool(_) | Op::Add(_) | Op::Gate(_) | Op::Discrete(_) | Op::Argmax(_) => 0,
    };
    let (depth, width) = part.family().block_ram.shapes[0];
    network.needed().into_iter().map(layer_bits).sum::<usize>()
        > room.rams * depth * width + TABLE_BITS_A_CELL * room.cells
}

/// The plans that meet the options' interval, the fastest first, and what each takes.
pub fn plans<'a>(engine: &'a Engine, spec: &Spec, options: &Options) -> Vec<(Plan<'a>, Cost)> {
    let ports = Ports::with_options(spec, options);
    let is_in_time = |plan: &Plan| options.interval.is_none_or(|cycles| plan.pace().interval <= cycles);
    let costed = |plan: Plan<'a>| {
        let cost = plan.cost(&ports);
        (plan, cost)
    };
    engine.plans(options).into_iter().filter(is_in_time).map(costed).collect()
}

/// The smallest of the plans if the options have an interval, and otherwise the fastest.
pub fn best<'a>(plans: impl Iterator<Item = (Plan<'a>, Cost)>, options: &Options) -> Option<Plan<'a>> {
    let size = |(plan, cost): &(Plan, Cost)| options.interval.map(|_| (plan.starts_empty(), cost.at(Price::USUAL)));
    plans.min_by_key(size).map(|(plan, _)| plan)
}

/// The better of two designs, and the first if neither is. One that reaches its clock beats one that does not.
pub fn better(first: Design, second: Design) -> Design {
    let demerit = |Design { manifest, .. }: &Design| {
        let wanted = if let Timing::Clock(mhz) = manifest.options.timing { mhz } else { 0.0 };
        let mhz = if wanted > 0.0 { manifest.estimated_mhz.min(wanted) } else { 1.0 };
        let starts_empty = manifest.image.as_ref().is_some_and(|image| !image.is_preloaded);
        let fits = manifest.cost().fits(whole(manifest.options.part));
        match manifest.options.interval {
            Some(_) => (!fits, starts_empty, manifest.cost().at(Price::USUAL) as f64),
            None => (!fits, manifest.estimated_mhz < wanted, f64::from(manifest.interval) / mhz),
        }
    };
    if demerit(&second) < demerit(&first) { second } else { first }
}
