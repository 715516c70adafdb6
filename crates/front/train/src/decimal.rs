//! Short decimals, for thresholds and scales that people will read.

use nngen_spec::{Number, Rounding};

/// The greatest power of ten that is at most the positive number.
pub fn decade(number: &Number) -> Number {
    let ten = Number::from(10);
    let mut power = Number::ONE;
    while power > *number {
        power /= &ten;
    }
    while &power * &ten <= *number {
        power *= &ten;
    }
    power
}

/// A short decimal near the middle, above `low` and at most `high`.
pub fn between(low: &Number, high: &Number) -> Number {
    let unit = decade(&(high - low));
    Rounding::HalfUp.apply(&((low + high) / Number::from(2) / &unit)) * unit
}
