//! The integer types in which a network can be computed.

use std::ops::{Add, AddAssign, Mul, Shr, Sub};

use dashu_int::ops::DivEuclid;
use nngen_spec::Int;

/// An integer type. A network runs in the narrowest one that holds every value met on the way, so none overflows.
pub trait Word:
    Clone
    + Ord
    + Send
    + Sync
    + 'static
    + From<bool>
    + From<i16>
    + Into<Int>
    + Add<Output = Self>
    + AddAssign
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Shr<usize, Output = Self>
    + DivEuclid<Output = Self>
{
    /// The value, if this type holds it.
    fn fit(value: &Int) -> Option<Self>;
    /// The value, if this type holds it.
    fn fit_small(value: i64) -> Option<Self>;
    /// The value, if 64 bits hold it.
    fn small(&self) -> Option<i64>;
    /// The nearest float.
    fn float(&self) -> f64;

    fn zero() -> Self {
        false.into()
    }

    /// The value in another type, if that holds it.
    #[inline]
    fn convert<To: Word>(&self) -> Option<To> {
        match self.small() {
            Some(value) => To::fit_small(value),
            None => To::fit(&self.clone().into()),
        }
    }
}

macro_rules! primitive_words {
    ($($word:ty),*) => {$(
        impl Word for $word {
            fn fit(value: &Int) -> Option<Self> {
                value.try_into().ok()
            }
            fn fit_small(value: i64) -> Option<Self> {
                value.try_into().ok()
            }
            fn small(&self) -> Option<i64> {
                (*self).try_into().ok()
            }
            fn float(&self) -> f64 {
                *self as f64
            }
        }
    )*};
}
primitive_words!(i16, i32, i64, i128);

impl Word for Int {
    fn fit(value: &Int) -> Option<Self> {
        Some(value.clone())
    }
    fn fit_small(value: i64) -> Option<Self> {
        Some(value.into())
    }
    fn small(&self) -> Option<i64> {
        self.try_into().ok()
    }
    fn float(&self) -> f64 {
        self.to_f64().value()
    }
}
