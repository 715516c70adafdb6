//! The tuned style: a graph as the smallest logic for a family's cells.
//!
//! The graph is `lower`ed to logic, most of it `sums`; the `tuned` flow then schedules and packs that logic.

mod certificate;
mod effort;
mod limit;
mod lower;
mod shrink;
mod size;
#[cfg(test)]
mod tests;
mod tuned;

use nngen_netlist::cost;
use nngen_sums::{self as sums, progress};

pub use limit::{Error, check_size};
pub use progress::with_progress;
pub use tuned::Circuit;
