//! Fractions as integers: every quantity is a numerator over a denominator that is fixed in advance.

use dashu_int::ops::{Abs, Gcd};
use nngen_spec::{Fires, Int, Number, Type};

use crate::word::Word;

/// What is known of a quantity before any row is seen.
#[derive(Clone, PartialEq)]
pub struct Form {
    pub denominator: Int,
    /// No numerator is further from zero than this.
    pub bound: Int,
}

impl Form {
    pub fn integer(bound: impl Into<Int>) -> Self {
        Self { denominator: Int::ONE, bound: bound.into() }
    }

    pub fn of(ty: Type) -> Self {
        Self::integer(ty.high().max(ty.low().abs()))
    }

    /// Whether `W` holds every numerator and the value just beyond.
    pub fn fits<W: Word>(&self) -> bool {
        W::fit(&(&self.bound + 1)).is_some()
    }

    pub fn within<W: Word>(self) -> Option<Self> {
        self.fits::<W>().then_some(self)
    }

    pub fn value(&self, numerator: impl Into<Int>) -> Number {
        Number::from_parts_signed(numerator.into(), self.denominator.clone())
    }

    /// The least numerator whose value is at least `threshold`.
    pub fn reaching<W: Word>(&self, threshold: &Number) -> Option<W> {
        self.nearby((threshold * &self.denominator).ceil())
    }

    /// The numerators that fire against a threshold.
    pub fn firing<W: Word>(&self, fires: Fires, threshold: &Number) -> Option<Firing<W>> {
        let edge = threshold * &self.denominator;
        let (least, greatest) = match fires {
            Fires::AtLeast => (edge.ceil(), self.bound.clone()),
            Fires::Above => (edge.floor() + 1, self.bound.clone()),
            Fires::AtMost => (-&self.bound, edge.floor()),
            Fires::Below => (-&self.bound, edge.ceil() - 1),
            Fires::Equal => (edge.ceil(), edge.floor()),
        };
        Some(Firing { least: self.nearby(least)?, greatest: self.nearby(greatest)? })
    }

    /// A limit beyond the bound acts the same as one just beyond it, which needs no wider word.
    pub fn nearby<W: Word>(&self, limit: Int) -> Option<W> {
        W::fit(&limit.clamp(-&self.bound - 1, &self.bound + 1))
    }
}

/// A range of numerators, which may be empty.
pub struct Firing<W> {
    least: W,
    greatest: W,
}

impl<W: Word> Firing<W> {
    #[inline]
    pub fn contains(&self, numerator: &W) -> bool {
        (self.least <= *numerator) & (*numerator <= self.greatest)
    }
}

/// The least number that makes every fraction whole.
pub fn common_denominator<'a>(fractions: impl IntoIterator<Item = &'a Number>) -> Int {
    fractions.into_iter().filter(|fraction| !fraction.is_int()).fold(Int::ONE, |common, fraction| {
        let denominator = fraction.denominator().as_ibig();
        denominator / (&common).gcd(denominator) * common
    })
}

/// The numerator of a fraction over a multiple of its denominator.
pub fn numerator_over(denominator: &Int, fraction: &Number) -> Int {
    denominator / fraction.denominator() * fraction.numerator()
}
