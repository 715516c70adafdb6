//! Weighted sums of bits, with as many adders in common as can be found.
//!
//! In order: `classes` adds alike bits before they are multiplied. A `plan` recodes the weights in canonical signed
//! digits (CSD) and eliminates common subexpressions, knowing the family only by its costs. `build` makes the shared
//! adders, and gives what is left of each sum, its bit heap, to a `compressor` tree in the family's own cells.
//! `search` tries several of each, and keeps the cheapest.

mod adder;
mod build;
mod classes;
mod compressor;
mod effort;
mod form;
mod plan;
pub mod progress;
mod search;
#[cfg(test)]
mod tests;
mod total;

pub use adder::Adder;
pub use effort::Effort;
pub use form::{Form, Sum};
pub use search::add_up;
pub use total::{Outcome, Parent, Step, Total};
