//! The tuned style: a graph as the smallest logic for a family's cells.
//!
//! The graph is `lower`ed to logic, most of it `sums`; the `tuned` flow then schedules and packs that logic.

mod certificate;
mod cost;
mod effort;
mod limit;
mod lower;
mod progress;
mod shrink;
mod sums;
#[cfg(test)]
mod tests;
mod tuned;

pub use limit::{Error, check_size};
pub use progress::with_progress;
pub use tuned::Circuit;
