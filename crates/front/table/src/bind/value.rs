//! The types that rows of values are held in.

use nngen_spec::Int;

/// A type for the values in rows: [`Int`] for any spec, or `i16` or `i64` if every port fits it.
pub trait Value: Clone + From<i16> + TryFrom<i64> + TryFrom<Int> + Into<Int> {
    /// The value, if 64 bits hold it.
    fn small(&self) -> Option<i64>;
}

impl Value for i16 {
    fn small(&self) -> Option<i64> {
        Some((*self).into())
    }
}

impl Value for i64 {
    fn small(&self) -> Option<i64> {
        Some(*self)
    }
}

impl Value for Int {
    fn small(&self) -> Option<i64> {
        self.try_into().ok()
    }
}
