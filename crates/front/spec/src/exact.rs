//! The numbers of a spec, which are never rounded.

/// An integer of any size.
pub type Int = dashu_int::IBig;
/// An exact fraction.
pub type Number = dashu_ratio::RBig;
