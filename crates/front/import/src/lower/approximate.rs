//! Activations with no quantizer after them, rounded to the range that they had on the calibration rows.

use itertools::Itertools;
use nngen_spec::{Number, Type};

use super::chain::Chain;
use super::ramp::{Ramp, binary_fraction};
use super::ranges::headroom;
use super::units::{Form, Row, Transfer, bounds};
use super::{Lowering, Part, lattice};
use crate::Error;
use crate::calibration::Statistics;
use crate::flow::{Line, NodeId, Op};

/// A number to so many binary digits.
fn shortened(value: f64, digits: u32) -> Number {
    let places = (f64::from(digits) - 1.0 - value.log2().floor()).clamp(0.0, 100.0);
    binary_fraction((value * places.exp2()).round() as i128, places as u32)
}

fn integer(value: f64) -> Number {
    (value.round() as i64).into()
}

impl Lowering<'_> {
    pub(super) fn approximate(&mut self, row: Row, chain: Chain) -> Result<Row, Error> {
        let (head, tail) = chain.split_after(|op| op.line().is_none());
        let origin = head.origin();
        let Some((bits, statistics)) = self.round_off(Part::Activations(origin)) else {
            return Err(Error::Float { node: self.model.describe(origin), cause: "has no quantizer after it" });
        };
        let before = head.without_last().line().map(|line| row.clone().then(line).rising());
        let row = match (before.filter(|row| row.line.unit.is_normal()), head.ops().next_back()) {
            (Some(row), Some(&Op::Clip(low, high))) if low.is_finite() && low < high => {
                self.rectifier(row, head, (low, high), bits, statistics)
            }
            (Some(row), Some(&Op::Leaky(slope))) if bits > 1 && slope > 0.0 => {
                self.leaky(row, head, slope, bits, statistics)
            }
            _ => self.curve(row, head, bits, statistics)?,
        };
        Ok(row.then(tail.line().expect("only lines follow the last curve")))
    }

    /// Rounds an approximate sum that is read with no activation after it, so that widths do not grow layer by layer.
    pub(super) fn narrowed(&mut self, row: Row, id: NodeId) -> Result<Row, Error> {
        let (part, (low, high)) = (Part::Activations(self.origin(id)), self.range(&row.sum, id)?);
        let is_wide = self.width(part).is_some_and(|bits| high - low >= 1 << bits.max(2));
        if row.exact || row.as_wire().is_some() || !is_wide {
            return Ok(row);
        }
        let (bits, statistics) = self.round_off(part).expect("it has a width");
        let (row, seen, ty) = (row.rising(), &statistics.nodes[id], Type::Signed(bits.max(2)));
        let (zero, top) = (0f64.max(seen.low).min(seen.high), bounds(ty).1 as f64);
        let step = headroom(2.0 * top) * (seen.high - zero).max(zero - seen.low) / top;
        let shift = (step / row.line.unit).log2().ceil().clamp(0.0, 60.0);
        let line = Line { unit: row.line.unit * shift.exp2(), offset: zero };
        let bias = integer((row.line.offset - zero + line.unit / 2.0) / row.line.unit - 0.5);
        let transfer = Transfer::Dense(Ramp { scale: binary_fraction(1, shift as u32), bias }, Form::clamped(ty));
        Ok(Row::wire(self.neuron(row.sum, transfer, bounds(ty), self.origin(id)), line, false))
    }

    /// By how many bits to shift a sum, so that `top` steps cover the activation's distance from `zero`.
    fn shift(&mut self, row: &Row, head: Chain, zero: f64, top: f64, statistics: &Statistics) -> u32 {
        let layer = *self.layer_steps.entry(head.origin()).or_insert_with(|| {
            let samples = statistics.samples(head.origin()).map(|value| (value - zero, 1.0)).collect_vec();
            lattice::best_step(&samples, top) * headroom(top)
        });
        // A quiet neuron gets finer steps than its layer, within reason: the rows may have missed its peak.
        let own = &statistics.nodes[head.end()];
        let step = (1.5 * headroom(top) * (own.high - zero).max(zero - own.low) / top).max(layer / 4.0).min(layer);
        // With few steps, clipping a little costs less than doubling them.
        let slack = if top < 20.0 { 0.5 } else { 0.0 };
        ((step / row.line.unit).log2() - slack).ceil().clamp(0.0, 60.0) as u32
    }

    fn rectifier(&mut self, row: Row, head: Chain, (low, high): (f64, f64), bits: u32, statistics: &Statistics) -> Row {
        let ty = Type::Unsigned(bits);
        let top = bounds(ty).1 as f64;
        let shift = self.shift(&row, head, low, top, statistics);
        let mut step = row.line.unit * f64::from(shift).exp2();
        let mut scale = binary_fraction(1, shift);
        if low + step * top > high {
            // The type's last value has to be the model's ceiling, and that takes a multiplication.
            step = (high - low) / top;
            scale = shortened(row.line.unit / step, bits + 1);
        }
        let bias = integer((row.line.offset - low + step / 2.0) / row.line.unit - 0.5);
        let transfer = Transfer::Dense(Ramp { scale, bias }, Form::clamped(ty));
        Row::wire(self.neuron(row.sum, transfer, bounds(ty), head.origin()), Line { unit: step, offset: low }, false)
    }

    fn leaky(&mut self, row: Row, head: Chain, slope: f64, bits: u32, statistics: &Statistics) -> Row {
        let ty = Type::Signed(bits);
        let shift = self.shift(&row, head, 0.0, bounds(ty).1 as f64, statistics);
        let ramp = Ramp { scale: binary_fraction(1, shift), bias: integer(row.line.offset / row.line.unit) };
        // The smaller the slope, the fewer of its digits show in the result.
        let slope = shortened(slope, (f64::from(bits) + slope.log2()).max(2.0) as u32);
        let wire = self.neuron(row.sum, Transfer::Dense(ramp, Form::Leaky(ty, slope)), bounds(ty), head.origin());
        Row::wire(wire, Line { unit: row.line.unit * f64::from(shift).exp2(), offset: 0.0 }, false)
    }

    /// Any other function, as a staircase.
    fn curve(&mut self, row: Row, head: Chain, bits: u32, statistics: &Statistics) -> Result<Row, Error> {
        let top = bounds(Type::Unsigned(bits)).1 as f64;
        let breaks =
            head.breaks(row.line, self.range(&row.sum, head.source)?).map_err(|cause| self.fault(head.end(), cause))?;
        let results = breaks.into_iter().map(|sum| head.apply(row.line.at(sum as f64)));
        let (low, high) = results.minmax().into_option().unwrap_or_default();
        let (least, greatest) = statistics.span(head.origin());
        // There is room beyond what the rows gave, as far as the function goes.
        let margin = (greatest - least) * (headroom(top) - 1.0);
        let (least, greatest) = (least.min(low.max(least - margin)), greatest.max(high.min(greatest + margin)));
        let line = Line { unit: ((greatest - least) / top).max(f64::MIN_POSITIVE), offset: least };
        let level = |x: f64| line.solve(head.apply(x)).round().clamp(0.0, top);
        // On a grid as coarse as the closest steps, the comparisons can ignore the sum's low bits.
        let align = |steps: &mut [i64]| {
            let gaps = steps.iter().tuple_windows().map(|(a, b)| b - a);
            let grid = gaps.min().map_or(1, |gap| 1 << gap.max(1).ilog2());
            steps.iter_mut().for_each(|step| *step = (*step + grid / 2).div_euclid(grid) * grid);
        };
        Ok(Row { exact: false, ..self.staircase(row, head, level, align)?.then(line) })
    }
}
