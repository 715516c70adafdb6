//! Rows of real inputs: what the model does on them, and how closely a spec follows.

mod columns;
mod compare;
mod outliers;
mod sample;
mod statistics;

pub use compare::{Comparison, Judge, Measure, winner};
pub use outliers::outliers;
pub use sample::Sample;
pub use statistics::{Extent, Statistics};
