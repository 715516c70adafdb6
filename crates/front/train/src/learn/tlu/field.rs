//! The numbers that a linear program is solved in: floats, or exact fractions.

use std::ops::{Add, Div, Mul, Neg, Sub};

use nngen_spec::Number;

pub trait Field:
    Clone
    + Default
    + PartialOrd
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    /// What is no more than rounding error.
    const NOISE: Self;
    fn ratio(numerator: i64, denominator: i64) -> Self;

    fn magnitude(&self) -> Self {
        if *self < Self::default() { -self.clone() } else { self.clone() }
    }
}

impl Field for f64 {
    const NOISE: Self = 1e-9;
    fn ratio(numerator: i64, denominator: i64) -> Self {
        numerator as f64 / denominator as f64
    }
}

impl Field for Number {
    const NOISE: Self = Self::ZERO;
    fn ratio(numerator: i64, denominator: i64) -> Self {
        Self::from_parts_signed(numerator.into(), denominator.into())
    }
}
