//! Scalar integer operations with exact ranges.
//!
//! `lower` says what each kind of layer computes, `build` picks the cheapest nodes for it, and `math` supplies the exact
//! constants. A [`Builder`] also makes graphs that no network stands behind, such as an engine's adder tree.

mod build;
mod curve;
mod cut;
mod error;
mod evaluate;
mod graph;
mod lower;
mod math;
mod scaling;
#[cfg(test)]
mod tests;

pub use build::{Builder, Form};
pub use curve::Curve;
pub use cut::Cut;
pub use error::{Error, Excess};
pub use evaluate::Evaluator;
pub use graph::*;
pub use lower::{Detail, check_bits, lower, lower_part, ranges};
pub use math::{signed_digits, width};
pub use scaling::Scaling;
