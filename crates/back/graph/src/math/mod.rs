//! Exact arithmetic behind the constants of a graph. No floating point, so every machine gets the same.

pub mod entropy;
pub mod line;
pub mod logarithm;

use dashu_int::ops::{BitTest, Gcd, UnsignedAbs};
use nngen_spec::{Int, Number};

/// The bits of the magnitude.
pub fn bits(value: &Int) -> usize {
    value.unsigned_abs().bit_len()
}

/// The fewest bits that hold `low..=high`, in two's complement if `low` is negative; at least one.
pub fn width(low: &Int, high: &Int) -> usize {
    if *low < Int::ZERO { 1 + bits(high.max(&!low)) } else { bits(high).max(1) }
}

/// The fewest powers of two that add up to `value`, as `(exponent, is_negative)` from the lowest.
pub fn signed_digits(value: &Int) -> Vec<(usize, bool)> {
    let magnitude = value.unsigned_abs();
    let triple = &magnitude * 3u8;
    (1..triple.bit_len())
        .filter(|&place| triple.bit(place) != magnitude.bit(place))
        .map(|place| (place - 1, magnitude.bit(place) != (*value < Int::ZERO)))
        .collect()
}

pub fn gcd(left: &Int, right: &Int) -> Int {
    if left.is_zero() && right.is_zero() { Int::ZERO } else { left.gcd(right).into() }
}

/// The greatest number of which all are whole multiples; 1 if all are zero.
pub fn common_unit<'a>(numbers: impl IntoIterator<Item = &'a Number>) -> Number {
    let (mut above, mut below) = (Int::ZERO, Int::ONE);
    for number in numbers {
        if !above.is_one() {
            above = gcd(&above, number.numerator());
        }
        if !number.is_int() {
            let denominator = denominator(number);
            below = &below / gcd(&below, &denominator) * denominator;
        }
    }
    ratio(above.max(Int::ONE), below)
}

pub fn denominator(number: &Number) -> Int {
    number.denominator().clone().into()
}

pub fn ratio(above: impl Into<Int>, below: impl Into<Int>) -> Number {
    Number::from_parts_signed(above.into(), below.into())
}

pub fn number(value: &Int) -> Number {
    value.clone().into()
}

/// The nearest `usize`, for comparing a size with a limit.
pub fn size(value: &Int) -> usize {
    usize::try_from(value.max(&Int::ZERO)).unwrap_or(usize::MAX)
}

/// The greatest value of `low..=high` that passes a test which `low` passes, and which fails from some value on.
/// It is quickest when the answer is near `low`.
pub fn last_passing(mut low: Int, high: &Int, mut passes: impl FnMut(&Int) -> bool) -> Int {
    let mut stride = Int::ONE;
    let mut growing = true;
    while !stride.is_zero() {
        let next = &low + &stride;
        if next <= *high && passes(&next) {
            low = next;
        } else {
            growing = false;
        }
        stride = if growing { stride << 1 } else { stride >> 1 };
    }
    low
}
