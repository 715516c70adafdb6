//! Neuron specs: the model, and its TOML form.

mod model;

pub use model::*;

/// An integer of any size.
pub type Int = dashu_int::IBig;
/// An exact fraction.
pub type Number = dashu_ratio::RBig;
