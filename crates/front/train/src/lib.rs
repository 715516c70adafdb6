//! Trains neurons from tables, and converts between their kinds.
//!
//! A table is read whole (`data`), its columns become inputs and its targets classes (`encode`), each class is learnt
//! by one neuron (`learn`), and the reference evaluator scores the spec that results (`score`).

pub mod convert;
mod data;
mod encode;
mod error;
mod learn;
mod resume;
mod score;
#[cfg(test)]
mod tests;
mod train;

pub use data::Selection;
pub use error::Error;
pub use learn::{Method, discrete, kb, tlu};
pub use score::Accuracy;
pub use train::{NeuronSummary, Plan, Trained, train};
