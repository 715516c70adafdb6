//! A network as shaped layers of whole numbers, with their ranges. Every kind of circuit is built from this.
//!
//! A spec has many kinds of neuron, and fractions anywhere. Here threshold units, dense layers, convolutions and plain
//! averages are all one kind, [`Weighted`], with integer weights that are stored once. What is left of the fractions
//! is in each channel's [`Response`] to its integer sum.

mod components;
mod convert;
mod network;
mod prune;
mod range;
mod response;
#[cfg(test)]
mod tests;

pub use components::components;
pub use network::{Add, Layer, Network, Op, Pool, Products, Provenance, Term, Weighted};
pub use range::Range;
pub use response::{Function, Response, whole};
