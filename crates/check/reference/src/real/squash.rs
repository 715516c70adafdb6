//! Sigmoid and tanh, correctly rounded.

use dashu_int::ops::{Abs, BitTest, DivEuclid};
use nngen_spec::{Int, Number};

use super::refine;
use crate::form::Form;
use crate::word::Word;

/// floor(gain · sigmoid(z) + offset), clamped. tanh(z) is 2 · sigmoid(2z) - 1.
pub struct Squash<W> {
    curve: Curve,
    /// At and beyond each of these sums, the result beside it no longer changes.
    bottom: (W, W),
    top: (W, W),
    at_zero: W,
    /// `step`, `gain` and `offset` as floats, if they are of ordinary size.
    floats: Option<[f64; 3]>,
    clamp: (W, W),
}

struct Curve {
    /// z for a numerator of 1.
    step: Number,
    gain: Number,
    offset: Number,
    clamp: (Int, Int),
}

impl<W: Word> Squash<W> {
    /// The curve for the numerators of `sum`, with `rounding` added before the floor.
    pub fn new(tanh: bool, scale: &Number, rounding: Number, clamp: (Int, Int), sum: &Form) -> Option<Self> {
        let curve = match tanh {
            false => Curve { step: sum.value(1), gain: scale.clone(), offset: rounding, clamp },
            true => Curve { step: sum.value(2), gain: scale * Int::from(2), offset: rounding - scale, clamp },
        };
        // Both asymptotes are multiples of 1/(2q), for a scale of p/q. Beyond this z the curve is within
        // 2|p/q| · e^-z < 1/(2q) of one without reaching it, so it crosses no more integers.
        let flat = Number::from(scale.numerator().abs().bit_len() + 2);
        let edge = (&flat / &curve.step).ceil();
        let floats = [&curve.step, &curve.gain, &curve.offset].map(|number| number.to_f64().value());
        Some(Self {
            bottom: (sum.nearby(-&edge)?, W::fit(&curve.exact(&-&flat))?),
            top: (sum.nearby(edge)?, W::fit(&curve.exact(&flat))?),
            at_zero: W::fit(&curve.exact(&Number::ZERO))?,
            floats: floats[..2].iter().all(|float| (1e-100..1e100).contains(&float.abs())).then_some(floats),
            clamp: (W::fit(&curve.clamp.0)?, W::fit(&curve.clamp.1)?),
            curve,
        })
    }

    pub fn apply(&self, sum: W) -> W {
        if sum <= self.bottom.0 {
            self.bottom.1.clone()
        } else if sum >= self.top.0 {
            self.top.1.clone()
        } else if sum == W::zero() {
            self.at_zero.clone()
        } else {
            self.by_floats(&sum).unwrap_or_else(|| {
                W::fit(&self.curve.exact(&(&self.curve.step * sum.into()))).expect("the word holds the output type")
            })
        }
    }

    /// The result, where the curve is far enough from an integer that rounding errors cannot matter.
    ///
    /// Only + - · / are used, which round alike on every machine. Counted in units of 2^-53, e^|z| has a relative
    /// error under 50 + 6|z|, so the sigmoid has an absolute error under 30, and the margin is 256.
    fn by_floats(&self, sum: &W) -> Option<W> {
        let [step, gain, offset] = self.floats?;
        let z = sum.float() * step;
        let tail = 1.0 / (1.0 + float_exp(z.abs().min(64.0)));
        let value = gain * if z > 0.0 { 1.0 - tail } else { tail } + offset;
        let margin = (gain.abs() + 1.0) / (1u64 << 45) as f64;
        let floor = (value - margin).floor();
        let result = W::fit_small((value + margin < floor + 1.0 && margin < 0.5).then_some(floor as i64)?)?;
        Some(result.clamp(self.clamp.0.clone(), self.clamp.1.clone()))
    }
}

impl Curve {
    fn exact(&self, z: &Number) -> Int {
        let result = |sigmoid: Number| {
            (sigmoid * &self.gain + &self.offset).floor().clamp(self.clamp.0.clone(), self.clamp.1.clone())
        };
        if z.is_zero() {
            return result(Number::ONE / Int::from(2));
        }
        refine(|bits| {
            let one = Int::ONE << bits;
            let [first, second] = exp_bounds(&z.clone().abs(), bits).map(|exp| {
                let numerator = if *z > Number::ZERO { exp.clone() } else { one.clone() };
                result(Number::from_parts_signed(numerator, exp + &one))
            });
            (first == second).then_some(first)
        })
    }
}

/// Bounds on e^x · 2^bits for x > 0, from its series with every term rounded down, and up.
fn exp_bounds(x: &Number, bits: usize) -> [Int; 2] {
    let (mut low_term, mut high_term) = (Int::ONE << bits, Int::ONE << bits);
    let (mut low, mut high) = (low_term.clone(), high_term.clone());
    for k in 1usize.. {
        let divisor = x.denominator().as_ibig() * k;
        low_term = (low_term * x.numerator()).div_euclid(&divisor);
        high_term = -(-high_term * x.numerator()).div_euclid(&divisor);
        low += &low_term;
        high += &high_term;
        // From k = 2x on, each term is at most half the one before, so all the rest add up to no more than this one.
        if high_term.is_one() && divisor >= x.numerator() * 2 {
            break;
        }
    }
    [low, high + 1]
}

/// e^x for x from 0 to 64: a power of e^(1/4), times the series for the remainder.
fn float_exp(x: f64) -> f64 {
    const fn series(x: f64) -> f64 {
        let (mut sum, mut k) = (1.0, 12);
        while k > 0 {
            sum = 1.0 + sum * (x * (1.0 / k as f64));
            k -= 1;
        }
        sum
    }
    const QUARTERS: [f64; 257] = {
        let (mut powers, mut k) = ([1.0; 257], 1);
        while k < powers.len() {
            powers[k] = if k < 4 { powers[k - 1] * series(0.25) } else { powers[k - 4] * std::f64::consts::E };
            k += 1;
        }
        powers
    };
    let quarters = (x * 4.0) as usize;
    QUARTERS[quarters] * series(x - quarters as f64 / 4.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_float_exponential_is_as_close_as_its_margin_assumes() {
        for step in 1..=2560 {
            let x = f64::from(step) / 40.0;
            let [low, high] = exp_bounds(&Number::try_from(x).unwrap(), 200);
            assert!(low < high && (&high - &low) << 150 < low);
            let exact = Number::from(low) / (Int::ONE << 200);
            let error = (Number::try_from(float_exp(x)).unwrap() / exact - Number::ONE).abs() * (Int::ONE << 53);
            assert!(error.to_f64().value() < 40.0 + 2.0 * x, "e^{x} is off by {error} units");
        }
    }
}
