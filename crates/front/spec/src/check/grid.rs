//! Interval arithmetic that also knows whether a value is whole.

use dashu_int::UBig;
use dashu_int::ops::{BitTest, Gcd};

use crate::number::{bits, common_step};
use crate::{Int, Number, limits};

/// The whole multiples of `step` from `low` to `high`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Grid {
    pub low: Number,
    pub high: Number,
    pub step: Number,
}

/// The low, high and step of a grid, over one denominator.
pub(crate) struct Scaled {
    values: [Int; 3],
    denominator: UBig,
}

impl Grid {
    pub fn integers(low: impl Into<Number>, high: impl Into<Number>) -> Self {
        Self { low: low.into(), high: high.into(), step: Number::ONE }
    }

    /// The grid that also holds this value.
    pub fn with(&self, value: &Number) -> Self {
        let (low, high) = (value.min(&self.low).clone(), value.max(&self.high).clone());
        Self { low, high, step: common_step(&self.step, value) }
    }

    pub fn times(&self, factor: &Number) -> Self {
        let (low, high) = if *factor < Number::ZERO { (&self.high, &self.low) } else { (&self.low, &self.high) };
        Self { low: low * factor, high: high * factor, step: &self.step * factor }
    }

    /// What `!` gives.
    pub fn inverted(&self) -> Self {
        let (low, high) = (Number::ONE - &self.high, Number::ONE - &self.low);
        Self { low, high, step: common_step(&self.step, &Number::ONE) }
    }

    /// The sum of weights times inputs; `None` past the limit.
    pub fn sum<'a>(terms: impl Iterator<Item = (&'a Number, &'a Scaled)>) -> Option<Self> {
        // The sum stays over one denominator, which seldom changes: reducing a fraction at each term is far slower.
        let mut sum = Scaled { values: [Int::ZERO; 3], denominator: UBig::ONE };
        for (weight, input) in terms.filter(|(weight, _)| !weight.is_zero()) {
            let denominator = weight.denominator() * &input.denominator;
            if !(&sum.denominator % &denominator).is_zero() {
                let growth = &denominator / (&denominator).gcd(&sum.denominator);
                sum.values.iter_mut().for_each(|value| *value *= &growth);
                sum.denominator *= growth;
                if sum.denominator.bit_len() > limits::VALUE_BITS {
                    return None;
                }
            }
            let factor = weight.numerator() * (&sum.denominator / denominator);
            let [low, high, step] = &input.values;
            let (low, high) = if factor < Int::ZERO { (high, low) } else { (low, high) };
            sum.values[0] += &factor * low;
            sum.values[1] += &factor * high;
            if !sum.values[2].is_one() && !step.is_zero() {
                sum.values[2] = (factor * step).gcd(&sum.values[2]).into();
            }
        }
        let [low, high, step] = sum.values.map(|value| Number::from_parts(value, sum.denominator.clone()));
        Self { low, high, step }.within_limit()
    }

    pub fn scaled(&self) -> Scaled {
        let denominator = self.step.denominator().clone();
        let over = |value: &Number| value.numerator() * (&denominator / value.denominator());
        Scaled { values: [&self.low, &self.high, &self.step].map(over), denominator }
    }

    /// The image under a function that is the identity above zero and has this slope below.
    pub fn bent(self, slope: &Number) -> Self {
        if self.low >= Number::ZERO {
            return self;
        }
        let below = Self { high: self.high.clone().min(Number::ZERO), ..self.clone() }.times(slope);
        if self.high > Number::ZERO { Self { low: Number::ZERO, ..self }.hull(&below) } else { below }
    }

    pub fn hull(&self, other: &Self) -> Self {
        Self { step: common_step(&self.step, &other.step), ..self.with(&other.low).with(&other.high) }
    }

    pub fn within_limit(self) -> Option<Self> {
        [&self.low, &self.high, &self.step].iter().all(|number| bits(number) <= limits::VALUE_BITS).then_some(self)
    }
}
