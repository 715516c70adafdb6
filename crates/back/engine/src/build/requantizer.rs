//! From sums to codes, one a cycle.

use nngen_rtl::{Expr, Module};

use super::caches::{Filling, Part};
use super::memory::Port;
use super::sequencer::Control;
use super::stages::{carried, widened};
use crate::datapath::stage;
use crate::kernel::FRACTION_BITS;
use crate::plan::Plan;
use crate::record::Fields;

/// A lane's results, each in the stage of its name.
pub struct Results {
    /// Its whole part is the sum with its bias.
    pub dividend: Expr,
    pub code: Expr,
    pub result: Expr,
}

pub struct Requantizer<'a> {
    pub plan: &'a Plan<'a>,
    pub control: &'a Control,
    pub filling: &'a Filling<'a>,
    pub header: &'a Fields,
}

impl Requantizer<'_> {
    pub fn build(&self, module: &mut Module, sum: &Expr, port: &Port) -> Results {
        let (dividend, term) = self.dividend(module, sum);
        let (quotient, overflows) = divide(module, &dividend, term, self.plan.engine.datapath.quotient_bits);
        module.comment("The code is the quotient, within its limits, plus the pivot.");
        let clamped = clamp(module, "quotient", &quotient, [&self.header["low"], &self.header["high"]], &overflows);
        let code = module.register("code", 8);
        module.clocked([code.load(clamped + self.header["pivot"].resize(8))]);
        Results { dividend, result: self.look_up(module, &code, port), code }
    }

    /// The dividend, and the first term of its division.
    fn dividend(&self, module: &mut Module, sum: &Expr) -> (Expr, Expr) {
        let (datapath, cache, loads) =
            (&self.plan.engine.datapath, self.plan.parameters, &self.control.loads_parameters);
        let (bits, fraction, always) = (datapath.sum_bits, datapath.fraction_bits, Expr::truth(true));
        module.comment(format!(
            "Each channel's quotient is floor((x * 2^{fraction} + addend) / divisor), where x is its sum plus its bias.\n\
             These were chosen to step at exactly the same sums as the spec does."
        ));
        let (lane, first) = (module.register("lane", self.plan.lane_bits()), stage::SUM - cache.latency());
        module.clocked([lane.load(self.control.ends_window.at(first - 1).select(0, &lane + 1))]);
        let part = Part { name: "bias", cache, bits: datapath.bias_start()..datapath.parameter_bits(), loads };
        let bias = self.filling.keep(module, part, &lane, &always);
        let bias = datapath.biases.unpack(module, "channel", &bias);
        let mut x = module.register("biased", bits);
        module.clocked([x.load(sum + bias["bias"].resize(bits))]);
        if datapath.biases.uses("flips") {
            let flips = module.delayed("flips", bias["flips"].clone());
            x = module.delayed("rising", x ^ flips.repeat(bits));
        }

        let lane = carried(module, "lane", lane, [first, datapath.biased_stage() - cache.latency()]);
        let slope = self.filling.keep(
            module,
            Part { name: "slope", cache, bits: 0..datapath.slopes.bits(), loads },
            &lane,
            &always,
        );
        let slope = datapath.slopes.unpack(module, "channel", &slope);
        let is_below = if datapath.has_two_sides() { x.top() } else { Expr::truth(false) };
        let whole = is_below.select(&x + slope["step_below"].resize(bits), &x);
        let addend = is_below.select(slope["addend_below"].resize(fraction), slope["addend"].resize(fraction));
        let dividend = Expr::concat([module.delayed("dividend_fraction", addend), module.delayed("dividend", whole)]);
        let [divisor, below] = ["divisor", "divisor_below"].map(|name| slope[name].resize(datapath.divisor_bits() + 2));
        let divisor = if datapath.has_two_divisors() { is_below.select(below, divisor) } else { divisor };
        let term = module.delayed("term_0", (!x.top()).repeat(divisor.width()) ^ divisor);
        (dividend.signed(), term)
    }

    fn look_up(&self, module: &mut Module, code: &Expr, port: &Port) -> Expr {
        let Some(format) = &self.plan.engine.datapath.entries else { return code.clone() };
        module.comment(format!(
            "An addition or an activation by tables: the entries for the code and for the other operand, \
             added, without their lowest {FRACTION_BITS} bits."
        ));
        let mut operand = Expr::zeros(8);
        if port.has_operand != Expr::truth(false) {
            let operands = module.register("other_operands", port.word.width());
            module.clocked([operands.load(port.has_operand.select(&port.word, operands.shifted_down(&operand)))]);
            operand = operands.slice(0, 8);
        }
        let entry = [("own", code), ("other", &operand)].map(|(name, index)| {
            let part =
                Part { name, cache: self.plan.tables, bits: format.span(name), loads: &self.control.loads_tables };
            self.filling.keep(module, part, index, &Expr::truth(true))
        });
        let entry = format.unpack(module, "entry", &Expr::concat(entry));
        let (own, other) = (&entry["own"], &entry["other"]);
        let width = own.width().max(other.width()).max(FRACTION_BITS) + 2;
        let total = module.delayed("entries", widened(own, width) + widened(other, width));
        let limits = [&self.header["table_low"], &self.header["table_high"]];
        let looked_up = clamp(module, "entries", &total.above(FRACTION_BITS).signed(), limits, &Expr::truth(false));
        let stage = self.plan.engine.datapath.code_stage();
        let code = carried(module, "code", code.clone(), [stage, stage + 4]);
        module.delayed("looked_up", self.control.job["has_tables"].select(looked_up, code))
    }
}

/// A signed quotient with this many bits below its sign, and whether it is too far from zero for them.
fn divide(module: &mut Module, dividend: &Expr, mut term: Expr, bits: usize) -> (Expr, Expr) {
    module.comment(
        "A non-restoring divider, with a stage for each bit. A term is the divisor, complemented if the stage subtracts.\n\
         The dividend's low bits shift out as the quotient's shift in. A remainder that leaves its range is an overflow.",
    );
    let (width, dividend) = (term.width(), dividend.resize(dividend.width().max(bits + term.width())));
    let (mut remainder, mut digits, mut sign) = (dividend.slice(bits, width), dividend.slice(0, bits), dividend.top());
    let (mut excess, mut overflows) = (dividend.above(bits + width - 2), Expr::truth(false));
    for stage in 1..=bits {
        // The two extra bits at the bottom are the carry that completes a subtraction.
        let doubled = Expr::concat([Expr::truth(true), digits.top(), remainder.slice(0, width - 1)]);
        let total = module.declare_wire(&format!("total_{stage}"), width + 1);
        module.assign(&total, doubled + Expr::concat([term.top(), term.clone()]));
        let is_positive = !total.top();
        overflows = module.delayed(&format!("overflows_{stage}"), overflows | (excess.any() & !excess.all()));
        digits = module.delayed(&format!("digits_{stage}"), digits.shifted_up(&is_positive));
        sign = module.delayed(&format!("sign_{stage}"), sign);
        if stage < bits {
            term = module.delayed(&format!("term_{stage}"), (term.top() ^ is_positive).repeat(width) ^ term);
            remainder = module.delayed(&format!("remainder_{stage}"), total.above(1));
            excess = remainder.above(width - 2);
        }
    }
    (Expr::concat([digits, sign]).signed(), overflows)
}

/// The low byte of a signed value within its limits, two cycles later. One that `overflows` has only its sign.
fn clamp(module: &mut Module, name: &str, value: &Expr, limits: [&Expr; 2], overflows: &Expr) -> Expr {
    let width =
        limits.iter().map(|limit| limit.width() + usize::from(!limit.ty().is_signed)).fold(value.width(), usize::max);
    let ([low, high], wide) = (limits.map(|limit| widened(limit, width)), value.resize(width));
    let is_low = module.delayed(&format!("{name}_is_low"), overflows.select(value.top(), wide.is_below(low)));
    let is_high = module.delayed(&format!("{name}_is_high"), overflows | wide.is_above(high));
    let ([low, high], value) = (limits.map(|limit| limit.resize(8).unsigned()), value.resize(8).unsigned());
    let value = module.delayed(&format!("{name}_byte"), value);
    module.delayed(&format!("{name}_clamped"), is_low.select(low, is_high.select(high, value)))
}
