//! Trains neurons from tables, and converts between their kinds.
//!
//! A table is read whole (`data`), its columns become inputs and its targets classes (`encode`), each class is learnt
//! by one neuron (`learn`), and the reference evaluator scores the spec that results (`score`). For a budget of cells,
//! `search` hands the same inputs to `nngen_fit` in place of `learn`.

mod attempt;
pub mod convert;
mod data;
mod decimal;
mod encode;
mod error;
mod kept;
mod learn;
mod plan;
mod plot;
mod score;
mod search;
mod start;
#[cfg(test)]
mod tests;
mod train;

pub use data::{Missing, Selection};
pub use error::Error;
pub use kept::Kept;
pub use learn::{Method, discrete, kb, tlu};
pub use nngen_fit::{Point, Score};
pub use nngen_table::Accuracy;
pub use plan::{Budget, NeuronSummary, Plan, Trained};
pub use plot::front_svg;
pub use score::{Tested, test};
pub use search::{Found, Search, search};
pub use start::Start;
pub use train::train;
