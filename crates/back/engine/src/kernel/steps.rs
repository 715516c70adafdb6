//! A response as a staircase of codes.

use nngen_graph::Curve;
use nngen_layers::{Range, Response};
use nngen_spec::{Int, Number};

use super::Coding;

/// The thresholds of every value of a type are listed, so its width is bounded.
const MOST_VALUE_BITS: u32 = 16;

/// A staircase that never falls. Where the response does, its sums are the complements of the response's.
#[derive(Clone, Debug)]
pub struct Steps {
    pub flips: bool,
    /// The least and the greatest.
    pub sums: [i64; 2],
    /// The code of the least sum.
    pub first: i64,
    /// For each later code, the least sum that gives it or more.
    pub thresholds: Vec<i64>,
}

pub fn curve(response: &Response, [low, high]: [i64; 2]) -> Option<Curve> {
    Curve::new(response, Range::new(low, high)).ok()
}

/// The code for a sum. One that no sample gives may be beyond the coding, and is clamped.
pub fn code(curve: &Curve, sum: i64, coding: Coding) -> i64 {
    coding.code(
        &curve.at(&sum.into()).clamp(Int::from(coding.low + coding.offset), Int::from(coding.high + coding.offset)),
    )
}

impl Steps {
    /// None if the response turns round.
    pub fn of(response: &Response, mut sums: [i64; 2], coding: Coding) -> Option<Self> {
        let mut rising = curve(response, sums).filter(|_| response.is_monotone())?;
        let flips = rising.falls();
        if flips {
            sums = [!sums[1], !sums[0]];
            rising = curve(&response.after(&Number::NEG_ONE, &Number::NEG_ONE), sums)?;
        }
        let [first, last] = sums.map(|sum| code(&rising, sum, coding));
        let ty = Some(Range::new(first + coding.offset, last + coding.offset).ty())
            .filter(|ty| ty.bits() <= MOST_VALUE_BITS)?;
        let below = (first - coding.code(&ty.low())) as usize;
        let thresholds = rising.thresholds(ty).into_iter().skip(below).take((last - first) as usize);
        let thresholds = thresholds.map(|sum| i64::try_from(sum).expect("it is one of the sums")).collect();
        Some(Self { flips, sums, first, thresholds })
    }

    pub fn last(&self) -> i64 {
        self.first + self.thresholds.len() as i64
    }

    /// The least sum that gives this code, if some give less.
    pub fn threshold(&self, code: i64) -> Option<i64> {
        self.thresholds.get(usize::try_from(code - self.first - 1).ok()?).copied()
    }

    /// The code for one of the response's own sums.
    pub fn code(&self, sum: i64) -> i64 {
        let rising = if self.flips { !sum } else { sum };
        self.first + self.thresholds.partition_point(|&threshold| threshold <= rising) as i64
    }
}
