//! A spec lowered to integer operations with exact ranges.
//!
//! `lower` says what each kind of neuron computes, `build` picks the cheapest nodes for it, and `math` supplies the
//! exact constants.

mod build;
mod components;
mod error;
mod evaluate;
mod graph;
mod lower;
mod math;
#[cfg(test)]
mod tests;

pub use components::components;
pub use error::{Error, Excess};
pub use evaluate::Evaluator;
pub use graph::*;
pub use lower::lower;
pub use math::{signed_digits, width};
