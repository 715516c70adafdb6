//! Ranges of whole numbers.

use nngen_spec::{Int, Type};

/// Both ends are included.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Range {
    pub low: Int,
    pub high: Int,
}

impl Range {
    pub fn new(low: impl Into<Int>, high: impl Into<Int>) -> Self {
        Self { low: low.into(), high: high.into() }
    }

    pub fn only(value: Int) -> Self {
        Self { low: value.clone(), high: value }
    }

    pub fn of(ty: Type) -> Self {
        Self { low: ty.low(), high: ty.high() }
    }

    /// The range of `Σ weight · value`.
    pub fn of_sum<'a>(terms: impl IntoIterator<Item = (&'a Int, &'a Range)>) -> Self {
        let mut sum = Self::default();
        for (weight, range) in terms {
            let (least, greatest) =
                if *weight < Int::ZERO { (&range.high, &range.low) } else { (&range.low, &range.high) };
            sum.low += weight * least;
            sum.high += weight * greatest;
        }
        sum
    }

    pub fn as_constant(&self) -> Option<&Int> {
        (self.low == self.high).then_some(&self.low)
    }

    /// The least range that holds both.
    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn span(&self) -> Int {
        &self.high - &self.low
    }

    /// The narrowest type that holds it.
    pub fn ty(&self) -> Type {
        Type::narrowest(&self.low, &self.high)
    }
}
