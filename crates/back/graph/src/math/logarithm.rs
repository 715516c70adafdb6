//! Logarithms and powers of two, between proven bounds.

use nngen_spec::{Int, Number};

use super::{bits, denominator, number, ratio};

/// Works in fixed point: a result is a lower and an upper bound on the true value times `2^precision`.
pub struct Logarithms {
    precision: usize,
    ln2: (Int, Int),
}

impl Logarithms {
    pub fn new(precision: usize) -> Self {
        Logarithms { precision, ln2: ln_near_one(&Int::from(2), &Int::ONE, precision) }
    }

    /// The natural logarithm of a positive number.
    fn ln(&self, value: &Number) -> (Int, Int) {
        let (above, below) = (value.numerator(), &denominator(value));
        if above < below {
            let (low, high) = self.ln(&(Number::ONE / value));
            return (-high, -low);
        }
        let mut octaves = bits(above) - bits(below);
        octaves -= usize::from(*above < below << octaves);
        let (low, high) = ln_near_one(above, &(below << octaves), self.precision);
        (low + &self.ln2.0 * octaves, high + &self.ln2.1 * octaves)
    }

    /// `ceil((ln(value) - offset) / gain)` for a positive gain.
    pub fn ceil_ln(&self, value: &Number, offset: &Number, gain: &Number) -> Int {
        if value.is_one() {
            return (-offset / gain).ceil();
        }
        let (low, high) = self.ln(value);
        let [low, high] = [low, high].map(|ln| ((ratio(ln, Int::ONE << self.precision) - offset) / gain).ceil());
        // The logarithm is irrational, so enough digits put it strictly between two integers.
        if low == high { low } else { Logarithms::new(2 * self.precision).ceil_ln(value, offset, gain) }
    }

    /// Bounds on `log2(value)`, for a value of at least 1.
    pub fn log2(&self, value: &Number) -> (Int, Int) {
        let (low, high) = self.ln(value);
        ((low << self.precision) / &self.ln2.1, (high << self.precision) / &self.ln2.0 + 1)
    }

    /// Bounds on `2^fraction`, for a fraction in `0..1`, by the series of the exponential.
    fn exp2(&self, fraction: &Number) -> (Int, Int) {
        let [least, greatest] = [&self.ln2.0, &self.ln2.1].map(|ln2| (number(ln2) * fraction).floor());
        let (mut term, mut total, mut terms) = (Int::ONE << self.precision, Int::ZERO, 0usize);
        while !term.is_zero() {
            total += &term;
            terms += 1;
            term = ((term * &least) >> self.precision) / terms;
        }
        // Each term is under 4 too small, the tail is under 8, and the slope is at most 2.
        let slack = (greatest + 1 - least) * 3 + 4 * terms + 8;
        (total.clone(), total + slack)
    }
}

/// `floor(factor * 2^exponent)` for a positive factor, and whether nothing was rounded off.
pub fn floor_exp2(factor: &Int, exponent: &Number) -> (Int, bool) {
    let whole = exponent.floor();
    let places = super::size(&(&whole * whole.signum()));
    let scaled = if whole < Int::ZERO { ratio(factor.clone(), Int::ONE << places) } else { (factor << places).into() };
    if exponent.is_int() {
        return (scaled.floor(), scaled.is_int());
    }
    let fraction = exponent - number(&whole);
    let mut precision = bits(&scaled.ceil()) + 64;
    loop {
        let (low, high) = Logarithms::new(precision).exp2(&fraction);
        let [low, high] = [low, high].map(|power| (number(&power) * &scaled).floor() >> precision);
        if low == high {
            return (low, false);
        }
        precision *= 2;
    }
}

/// Bounds on `ln(above / below)` for a ratio in `1..=2`, as twice the series of `atanh`.
fn ln_near_one(above: &Int, below: &Int, precision: usize) -> (Int, Int) {
    let mut power = ((above - below) << precision) / (above + below);
    let square = (&power * &power) >> precision;
    let (mut total, mut terms) = (Int::ZERO, 0usize);
    while !power.is_zero() {
        total += &power / (2 * terms + 1);
        power = (power * &square) >> precision;
        terms += 1;
    }
    // The argument is at most 1/3, so each power is under 2 too small, each term under 3, and the tail is under 3.
    (&total * 2, (total + 3 * terms + 3) * 2)
}
