//! From sums to codes, one a cycle.

use nngen_rtl::{Expr, Module};

use super::caches::{Filling, Part};
use super::memory::Port;
use super::sequencer::Control;
use super::stages::{carried, exceeds, widened};
use crate::datapath::{Datapath, stage};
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
        let (dividend, divisor) = self.dividend(module, sum);
        let (quotient, overflows) = divide(module, &self.plan.engine.datapath, &dividend, divisor);
        module.comment("The code is the quotient, within its limits, plus the pivot.");
        let clamped = clamp(module, "quotient", &quotient, [&self.header["low"], &self.header["high"]], &overflows);
        let code = module.register("code", 8);
        module.clocked([code.load(clamped + self.header["pivot"].resize(8))]);
        Results { dividend, result: self.look_up(module, &code, port), code }
    }

    /// The dividend and the divisor.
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
        let [divisor, below] = ["divisor", "divisor_below"].map(|name| slope[name].resize(datapath.divisor_bits()));
        let divisor = if datapath.has_two_divisors() { is_below.select(below, divisor) } else { divisor };
        (dividend.signed(), module.delayed("divisor", divisor))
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

/// A signed quotient, and whether it is too far from zero for its bits.
fn divide(module: &mut Module, datapath: &Datapath, dividend: &Expr, mut divisor: Expr) -> (Expr, Expr) {
    module.comment(
        "A non-restoring divider, with a step for each bit. A step complements its remainder unless that is negative, so\n\
         it always adds. The dividend's low bits shift out of the digits as the quotient's shift in. A remainder that\n\
         leaves its range is an overflow.",
    );
    let (bits, width) = (datapath.quotient_bits, divisor.width());
    let dividend = dividend.resize(dividend.width().max(bits + width + 2));
    let (mut total, mut digits) = (dividend.above(bits), dividend.slice(0, bits));
    let (mut digit, mut overflows) = (!total.top(), Expr::truth(false));
    for step in 1..=bits {
        let excess = total.above(width);
        let negative = total.slice(0, width) ^ (!total.top()).repeat(width);
        let mut state = [
            ("remainder", Expr::concat([digits.top() ^ &digit, negative])),
            ("divisor", divisor),
            ("digits", digits.shifted_up(&digit)),
            ("overflows", overflows | (excess.any() & !excess.all())),
        ];
        if datapath.cycles_a_digit() > 1 {
            state = state.map(|(name, value)| (name, module.delayed(&format!("{name}_{step}a"), value)));
        }
        let [(_, doubled), others @ ..] = state;
        let sum = Expr::concat([doubled, Expr::truth(true)]) + others[0].1.resize(width + 2);
        total = module.delayed(&format!("total_{step}"), sum);
        [divisor, digits, overflows] = others.map(|(name, value)| module.delayed(&format!("{name}_{step}"), value));
        digit = !total.top() ^ digits.bit(0);
    }
    let quotient = Expr::concat([digit, digits.slice(0, bits - 1), !digits.top()]);
    (module.delayed("quotient", quotient).signed(), module.delayed("quotient_overflows", overflows))
}

/// The low byte of a signed value within its limits, two cycles later. One that `overflows` has only its sign.
fn clamp(module: &mut Module, name: &str, value: &Expr, limits: [&Expr; 2], overflows: &Expr) -> Expr {
    let is_low = exceeds(module, &format!("{name}_shortfall"), limits[0], value);
    let is_high = exceeds(module, &format!("{name}_excess"), value, limits[1]);
    let is_low = module.delayed(&format!("{name}_is_low"), overflows.select(value.top(), is_low));
    let is_high = module.delayed(&format!("{name}_is_high"), overflows | is_high);
    let ([low, high], value) = (limits.map(|limit| limit.resize(8).unsigned()), value.resize(8).unsigned());
    let value = module.delayed(&format!("{name}_byte"), value);
    module.delayed(&format!("{name}_clamped"), is_low.select(low, is_high.select(high, value)))
}
