//! What follows a sum, and the ways to round it.

use dashu_int::ops::{Abs, BitTest};

use crate::{Activation, Finish, Int, Number, Round, Rounding, Type};

impl Finish {
    /// The finish that leaves every sum as it is.
    pub fn identity(channels: usize) -> Self {
        Self {
            activation: Activation::Linear,
            scale: vec![Number::ONE; channels],
            round: Round::Floor,
            zero_point: vec![Int::ZERO; channels],
            clamp: None,
            output: None,
        }
    }

    pub fn channels(&self) -> usize {
        self.scale.len()
    }

    /// The finish of one channel alone.
    pub fn channel(&self, channel: usize) -> Self {
        let activation = match &self.activation {
            Activation::Staircase { thresholds } => {
                Activation::Staircase { thresholds: vec![thresholds[channel].clone()] }
            }
            Activation::Linear
            | Activation::Relu
            | Activation::LeakyRelu { .. }
            | Activation::Sigmoid
            | Activation::Tanh => self.activation.clone(),
        };
        let (scale, zero_point) = (vec![self.scale[channel].clone()], vec![self.zero_point[channel].clone()]);
        Self { activation, scale, zero_point, clamp: self.clamp.clone(), ..*self }
    }

    /// What the result is clamped to, if it is rounded. For a bipolar result that is -1 to 0, and 0 stands for +1.
    pub fn limits(&self) -> Option<(Int, Int)> {
        Some(match self.output? {
            Type::Bipolar => (Int::NEG_ONE, Int::ZERO),
            ty @ (Type::Signed(_) | Type::Unsigned(_)) => self.clamp.clone().unwrap_or_else(|| (ty.low(), ty.high())),
        })
    }

    /// The result, given `scale · activation(sum)`. It never falls as that rises.
    pub fn quantize(&self, channel: usize, scaled: &Number) -> Number {
        let Some((low, high)) = self.limits() else { return scaled.clone() };
        let result = (self.round.apply(scaled, &self.scale[channel]) + &self.zero_point[channel]).clamp(low, high);
        (if self.output == Some(Type::Bipolar) { result * 2 + 1 } else { result }).into()
    }

    /// Whether format 1 can say it.
    pub fn is_basic(&self) -> bool {
        matches!(self.round, Round::Floor | Round::Nearest)
            && self.zero_point.iter().all(Int::is_zero)
            && self.clamp.is_none()
            && self.output != Some(Type::Bipolar)
    }
}

/// Every way to round is `floor(value + nudge)`, with one nudge for each sign of the value. Either is right for zero.
#[derive(Clone, Debug, PartialEq)]
pub struct Nudges {
    pub negative: Number,
    pub positive: Number,
}

impl Round {
    /// Rounds a value that has been multiplied by `scale`.
    pub fn apply(self, value: &Number, scale: &Number) -> Int {
        match self {
            Self::Floor => value.floor(),
            Self::Nearest => Rounding::HalfUp.apply(value),
            Self::HalfAwayFromZero => Rounding::HalfAwayFromZero.apply(value),
            Self::Double => {
                let unit = Number::from(Int::ONE << Self::places(scale));
                let first = Rounding::HalfUp.apply(&(value * &unit));
                Rounding::HalfAwayFromZero.apply(&(Number::from(first) / unit))
            }
        }
    }

    /// The binary places that the first rounding of [`Round::Double`] keeps: TensorFlow Lite's right shift.
    pub fn places(scale: &Number) -> usize {
        let (twice, denominator) = (scale.numerator().abs() << 1, scale.denominator().as_ibig());
        if twice.is_zero() {
            return 0;
        }
        let places = denominator.bit_len().saturating_sub(twice.bit_len());
        places + usize::from(twice << places < *denominator)
    }

    /// The nudges for values that have been multiplied by `scale`, and are whole multiples of `step`.
    pub fn nudges(self, scale: &Number, step: &Number) -> Nudges {
        let half = Number::ONE / Int::from(2);
        let (negative, positive) = match (self, Self::places(scale)) {
            (Self::Floor, _) => (Number::ZERO, Number::ZERO),
            (Self::Nearest, _) | (Self::Double, 0) => (half.clone(), half),
            // With an odd denominator no value is a half.
            (Self::HalfAwayFromZero, _) if step.denominator().bit(0) => (half.clone(), half),
            (Self::HalfAwayFromZero, _) => (&half - Number::ONE / step.denominator().as_ibig(), half),
            // The first rounding carries a value that is within half of its last place of a half over it.
            (Self::Double, places) => {
                let reach = &half / (Int::ONE << places);
                (&half - &reach, half + reach)
            }
        };
        Nudges { negative, positive }
    }
}
