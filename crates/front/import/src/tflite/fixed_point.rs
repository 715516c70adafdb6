//! The fixed-point arithmetic by which TensorFlow Lite Micro computes its int8 curves, rounding for rounding.
//!
//! A number with n integer bits is held as its value times 2^(31 - n).

use crate::flow::rescale::{Multiplier, high_product, shift_right};

/// The nearest to 1 without integer bits.
const ONE: i64 = i32::MAX as i64;
/// The integer bits of a curve's operand.
const OPERAND_BITS: u32 = 4;

fn fixed(value: f64, integer_bits: u32) -> i64 {
    (value * f64::from(31 - integer_bits).exp2()).round() as i64
}

/// e^x, for x of zero or less.
fn exp(x: i64, integer_bits: u32) -> i64 {
    if x == 0 {
        return ONE;
    }
    // A Taylor series around -1/8 covers the last quarter, and each higher bit of x is a constant factor.
    let quarter = fixed(0.25, integer_bits);
    let rest = (x & (quarter - 1)) - quarter;
    let near = (rest << integer_bits) + fixed(0.125, 0);
    let square = high_product(near, near);
    let higher = shift_right(high_product(square, square), 2) + high_product(square, near);
    let series = near + shift_right(high_product(higher, fixed(1.0 / 3.0, 0)) + square, 1);
    let centre = fixed((-0.125f64).exp(), 0);
    let bits = (0..integer_bits + 2).filter(|bit| (rest - x) & (quarter << bit) != 0);
    let factors = bits.map(|bit| fixed((-f64::from(1 << bit) / 4.0).exp(), 0));
    factors.fold(centre + high_product(centre, series), high_product)
}

/// 2 / (1 + x) with two integer bits, for x from 0 to 1, by three of Newton's steps.
fn reciprocal(x: i64) -> i64 {
    let half = (x + ONE + 1) / 2;
    let guess = fixed(48.0 / 17.0, 2) + high_product(half, fixed(-32.0 / 17.0, 2));
    (0..3).fold(guess, |guess, _| guess + 4 * high_product(guess, fixed(1.0, 2) - high_product(half, guess)))
}

/// An integer in steps of `scale` as a curve's operand; `None` where the curve counts as flat.
fn operand(x: i64, scale: f32) -> Option<i64> {
    let multiplier = Multiplier::new(f64::from(scale) * f64::from(31 - OPERAND_BITS).exp2());
    let radius = (fixed(15.0, OPERAND_BITS) as f64 / f64::from(multiplier.shift).exp2()).floor();
    ((x.abs() as f64) < radius).then(|| multiplier.times(x))
}

/// In 256ths.
pub fn logistic(x: i64, scale: f32) -> i64 {
    let Some(x) = operand(x, scale) else { return if x > 0 { 256 } else { 0 } };
    let upper = (2 * reciprocal(exp(-x.abs(), OPERAND_BITS))).min(ONE);
    shift_right(
        if x == 0 {
            fixed(0.5, 0)
        } else if x > 0 {
            upper
        } else {
            ONE - upper
        },
        23,
    )
}

/// In 128ths.
pub fn tanh(x: i64, scale: f32) -> i64 {
    let Some(x) = operand(x, scale) else { return if x > 0 { 128 } else { -128 } };
    // One more integer bit doubles the operand.
    let upper = (4 * (reciprocal(exp(-x.abs(), OPERAND_BITS + 1)) - fixed(1.0, 2))).min(ONE);
    shift_right(x.signum() * upper, 24)
}

/// In steps of `output_scale`, which must be more than a 128th of `scale`. This one works in 16 bits.
pub fn hard_swish(x: i64, scale: f32, output_scale: f32) -> i64 {
    let saturated = |x: i64| x.clamp(i16::MIN.into(), i16::MAX.into());
    let times =
        |x: i64, multiplier: Multiplier| (x * saturated((multiplier.mantissa + (1 << 15)) >> 16) + (1 << 14)) >> 15;
    let (fine, fine_scale) = (x * 128, scale / 128.0);
    let [to_gate, to_output] = [3.0 / 32768.0, output_scale].map(|step| Multiplier::new((fine_scale / step).into()));
    let gate = match to_gate.shift {
        shift @ 1.. => saturated(2 * times(saturated(fine << (shift - 1).min(32)), to_gate)),
        shift => shift_right(times(fine, to_gate), shift.unsigned_abs()),
    };
    shift_right(((gate + (1 << 15)) >> 1) * times(fine, to_output) / (1 << 15), to_output.shift.unsigned_abs())
}
