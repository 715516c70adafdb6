//! The lanes: their operands, their weights, and a processing element (PE) for each.

use std::sync::Arc;

use itertools::Itertools;
use nngen_rtl::{Expr, Module, Type, index_bits, when};

use super::caches::{Filling, Part};
use super::ice40;
use super::memory::Port;
use super::sequencer::Control;
use super::stages::{Stages, carried, exceeds};
use super::windows::Taps;
use crate::alphabet::Alphabet;
use crate::datapath::stage;
use crate::plan::Plan;

pub struct Sources<'a> {
    pub taps: &'a Taps,
    pub port: &'a Port,
    pub filling: &'a Filling<'a>,
    /// The code of the padding.
    pub pad: Expr,
}

/// Gives the lanes' sums, one a cycle from the stage [`stage::SUM`] of a window's last step.
pub fn build(module: &mut Module, plan: &Plan, control: &Control, sources: &Sources) -> Expr {
    module.comment("A window's first step opens the accumulators.");
    let (is_fresh, multiplies) = (module.register("is_fresh", 1), control.multiplies.at(0));
    module.clocked([
        is_fresh.load(control.loads_parameters.at(0) | control.ends_window.at(0) | (&is_fresh & !&multiplies))
    ]);
    let opens = Stages::new(module, "opens", is_fresh & multiplies, [0, stage::PAIR - 1], &control.stopped);
    let operands = operands(module, plan, control, sources, &opens);
    let weights = weights(module, plan, control, sources.filling);

    module.comment("The PEs. Their sums leave through a shift register, while they work on the next window.");
    // The operand of a max pool is the greatest so far, so its last product is the result.
    let opens = module.delayed("replaces_sums", opens.at(stage::PAIR - 1) | &control.job["is_max"]);
    let (element, bits) = (element(plan), plan.engine.datapath.sum_bits);
    let sum = |(lane, operands): (usize, Expr)| {
        let weights = weights.field(lane, 2 * plan.weights.wide.bits());
        let inputs = [
            ("operands", operands),
            ("weights", weights),
            ("adds", control.multiplies.at(stage::PAIR)),
            ("opens", opens.clone()),
        ];
        module.instance(&format!("pe_{lane}"), &element, inputs)["sum"].clone()
    };
    let sums = Expr::concat(operands.into_iter().enumerate().map(sum));
    let leaving = module.register("leaving_sums", sums.width());
    let shifted = leaving.shifted_down(&sums.field(plan.lanes - 1, bits));
    module.clocked([leaving.load(control.ends_window.at(stage::SUM - 1).select(sums, shifted))]);
    leaving.slice(0, bits)
}

/// Each lane's two bytes.
fn operands(module: &mut Module, plan: &Plan, control: &Control, sources: &Sources, opens: &Stages) -> Vec<Expr> {
    let (Sources { taps, port, pad, .. }, job) = (sources, &control.job);
    module.comment(
        "The two taps that all lanes share are neighbours, so one is at an even address and one at an odd one.",
    );
    let pair = taps.address.slice(1, plan.lane_bits() - 1);
    let is_odd = if plan.is_unaligned() { taps.address.bit(0) } else { Expr::truth(false) };
    let [even, odd] = [("even", 0), ("odd", 1)].map(|(name, parity)| {
        let bytes = (parity..plan.lanes).step_by(2).map(|at| port.read.field(at, 8)).collect_vec();
        let pair = if parity == 0 && pair.width() > 0 { &pair + is_odd.resize(pair.width()) } else { pair.clone() };
        let pair = carried(module, &format!("{name}_pair"), pair, [1, stage::WORD - 1]);
        module.delayed(&format!("{name}_byte"), pair.choose(&bytes))
    });
    let is_odd = carried(module, "starts_odd", is_odd, [1, stage::WORD]);
    let first_is_padding = carried(module, "first_is_padding", taps.is_padding[0].clone(), [2, stage::WORD]);
    let second_is_padding = carried(module, "second_is_padding", taps.is_padding[1].clone(), [2, stage::WORD]);
    let is_single = carried(module, "tap_is_single", taps.is_single.clone(), [2, stage::WORD]);
    let second = is_single.select(0, second_is_padding.select(pad, is_odd.select(&even, &odd)));
    let second = carried(module, "second_tap", second, [stage::WORD, stage::OPERANDS]);
    let first = module.delayed("first_tap_6", first_is_padding.select(pad, is_odd.select(odd, even)));
    if job["is_depthwise"] == Expr::truth(false) {
        return vec![Expr::concat([module.delayed("first_tap_7", first), second]); plan.lanes];
    }

    module.comment("In a depthwise job, each lane takes its own byte of the word.");
    let stage = stage::WORD;
    let takes = module.delayed("takes_any_tap", !&job["is_max"] | opens.at(stage));
    let pads = Expr::concat(vec![pad.clone(); plan.lanes]);
    let own = module.delayed("own_taps", first_is_padding.select(pads, &port.word));
    let lane = |lane: usize| {
        let (own, operand) =
            (own.field(lane, 8).signed(), module.register(&format!("lane_{lane}_tap"), Type::signed(8)));
        let is_greater =
            control.multiplies.at(stage + 1) & exceeds(module, &format!("lane_{lane}_excess"), &own, &operand);
        module.clocked([when(&takes | is_greater, [operand.load(job["is_depthwise"].select(own, &first))])]);
        Expr::concat([operand, second.clone()])
    };
    (0..plan.lanes).map(lane).collect()
}

/// Two for each lane.
fn weights(module: &mut Module, plan: &Plan, control: &Control, filling: &Filling) -> Expr {
    let (packing, job) = (plan.weights, &control.job);
    module.comment(format!(
        "The weights of a group: a row for each step, with two for each lane. A weight is {packing}."
    ));
    let (cache, stage) = (packing.cache, stage::OPERANDS - packing.latency());
    let (index, multiplies) =
        (module.register("weight_index", index_bits(cache.records)), control.multiplies.at(stage));
    let starts = control.loads_weights.at(stage) | control.ends_window.at(stage);
    let moves = &multiplies & !&job["shares_weights"];
    let count = |counter: &Expr, moves: Expr| when(&starts | moves, [counter.load(starts.select(0, counter + 1))]);
    let part = Part { name: "weights", cache, bits: 0..cache.record_bits, loads: &control.loads_weights };
    let row = filling.keep(module, part, &index, &multiplies);
    let Some(narrow) = packing.narrow else {
        module.clocked([count(&index, moves)]);
        return row;
    };

    module.comment("Narrow weights share a row with those of the next steps.");
    let (bits, steps) = (packing.wide.bits(), packing.wide.bits() / narrow.bits());
    let step = module.register("step_in_row", index_bits(steps));
    module.clocked([count(&index, &moves & (!&job["is_narrow"] | step.all())), count(&step, moves)]);
    let step = carried(module, "step_in_row", step, [stage, stage::OPERANDS - 1]);
    let chosen = step.choose(&(0..steps).map(|at| row.field(at, row.width() / steps)).collect_vec());
    let chosen = module.wire("narrow_weights", chosen);
    let widened =
        Expr::concat((0..2 * plan.lanes).map(|at| narrow.decode(&chosen.field(at, narrow.bits())).resize(bits)));
    module.delayed("step_weights", job["is_narrow"].select(widened, row))
}

fn element(plan: &Plan) -> Arc<Module> {
    let mut module =
        Module::new("pe").described("Adds two products to its sum. `adds` and `opens` come three cycles after them.");
    let (weight_bits, bits) = (plan.weights.wide.bits(), plan.engine.datapath.sum_bits);
    let (operands, weights) = (module.input("operands", 16), module.input("weights", 2 * weight_bits));
    let (adds, opens) = (module.input("adds", 1), module.input("opens", 1));
    let weight = |weights: &Expr, at: usize| plan.weights.wide.decode(&weights.field(at, weight_bits));
    let width = 8 + weight_bits;
    let [first, second] = if plan.instantiates_multipliers() {
        let weights = Expr::concat([0, 1].map(|at| weight(&weights, at).resize(8)));
        let products =
            module.instance("multipliers", &ice40::multipliers(), [("operands", operands), ("weights", weights)]);
        [0, 1].map(|at| products["products"].slice(16 * at, width).signed())
    } else {
        let (operands, weights) = (module.delayed("held_operands", operands), module.delayed("held_weights", weights));
        [0, 1].map(|at| {
            let operand = operands.field(at, 8).signed().resize(width);
            let product = match plan.weights.wide {
                Alphabet::Signs => weights.bit(at).select(&operand, -operand.clone()),
                Alphabet::Bits => weights.bit(at).select(operand, 0),
                Alphabet::Signed(_) => operand * weight(&weights, at).resize(width),
            };
            module.delayed("product", product)
        })
    };
    let width = bits.min(width + 1);
    let pair = module.delayed("pair", first.resize(width) + second.resize(width)).resize(bits);
    let sum = module.register("accumulator", Type::signed(bits));
    module.clocked([when(adds, [sum.load(opens.select(&pair, &sum + &pair))])]);
    module.output("sum", sum.unsigned());
    Arc::new(module)
}
