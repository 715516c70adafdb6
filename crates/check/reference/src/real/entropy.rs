//! Shannon entropy, compared exactly with a threshold.

use std::cmp::Ordering;
use std::sync::OnceLock;

use dashu_int::ops::{BitTest, DivEuclid};
use nngen_spec::{Int, Number};

use super::refine;

/// The fractional bits of the first, quick comparison.
const BITS: usize = 40;

/// For n states that occur c times each, n · entropy = n log₂ n - Σ c log₂ c.
pub struct Entropy {
    states: usize,
    /// n · threshold.
    edge: Number,
    /// `edge` with `BITS` fractional bits, rounded down and up.
    quick_edge: [i128; 2],
    /// Bounds on c log₂ c with `BITS` fractional bits, by c, worked out when first needed.
    terms: Vec<OnceLock<[i128; 2]>>,
}

impl Entropy {
    pub fn new(states: usize, threshold: &Number) -> Self {
        // Every entropy lies between these two.
        let edge = threshold.clone().clamp(Number::NEG_ONE, Number::from(64)) * Int::from(states);
        let scaled = &edge * (Int::ONE << BITS);
        let quick_edge = [scaled.floor(), scaled.ceil()].map(narrow);
        Self { states, edge, quick_edge, terms: vec![OnceLock::new(); states + 1] }
    }

    /// How the entropy of states with these frequencies compares with the threshold.
    pub fn compare(&self, frequencies: &[usize]) -> Ordering {
        let [low, high] = self.bounds(frequencies);
        match self.quick_edge {
            [_, ceiling] if low > ceiling => Ordering::Greater,
            [floor, _] if high < floor => Ordering::Less,
            [floor, ceiling] if low == high && floor == ceiling => Ordering::Equal,
            _ => self.compare_closely(frequencies),
        }
    }

    /// The entropy, a little too low where it is irrational.
    pub fn estimate(&self, frequencies: &[usize]) -> Number {
        Number::from(self.bounds(frequencies)[0]) / (Int::from(self.states) << BITS)
    }

    /// Bounds on n · entropy, with `BITS` fractional bits.
    fn bounds(&self, frequencies: &[usize]) -> [i128; 2] {
        let term = |c: usize| *self.terms[c].get_or_init(|| log2_bounds(&c.into(), BITS).map(|log| narrow(log * c)));
        if frequencies.len() == 1 {
            return [0, 0];
        }
        frequencies.iter().fold(term(self.states), |[low, high], &c| [low - term(c)[1], high - term(c)[0]])
    }

    fn compare_closely(&self, frequencies: &[usize]) -> Ordering {
        let power = |c: &usize| Int::from(*c).pow(*c);
        // n · entropy is the logarithm of this ratio: whole if the ratio is a power of two, and otherwise irrational.
        let ratio = Number::from_parts_signed(power(&self.states), frequencies.iter().map(power).product());
        refine(|bits| {
            let [top, bottom] = [ratio.numerator(), ratio.denominator().as_ibig()].map(|part| log2_bounds(part, bits));
            let edge = &self.edge * (Int::ONE << bits);
            let [low, high] = [&top[0] - &bottom[1], &top[1] - &bottom[0]].map(|log| Number::from(log).cmp(&edge));
            (low == high).then_some(low)
        })
    }
}

fn narrow(value: Int) -> i128 {
    value.try_into().expect("fewer than 2^64 states leave room for the fraction")
}

/// Bounds on log₂ x · 2^bits for x ≥ 1, which are equal if x is a power of two.
///
/// Squaring a number doubles its logarithm, so each squaring brings one more bit in front of the point.
fn log2_bounds(x: &Int, bits: usize) -> [Int; 2] {
    let whole = x.bit_len() - 1;
    if x.trailing_zeros() == Some(whole) {
        return [Int::from(whole) << bits, Int::from(whole) << bits];
    }
    let point = bits + 8;
    let two = Int::ONE << (point + 1);
    [false, true].map(|up| {
        let shift = |value: Int, by: usize| if up { -(-value).div_euclid(Int::ONE << by) } else { value >> by };
        let mut mantissa = shift(x << point, whole);
        let mut log = Int::from(whole);
        for _ in 0..bits {
            mantissa = shift(&mantissa * &mantissa, point);
            log <<= 1;
            if mantissa >= two {
                mantissa = shift(mantissa, 1);
                log += 1;
            }
        }
        log + u8::from(up)
    })
}
