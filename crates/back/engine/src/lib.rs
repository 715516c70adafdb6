//! One engine that the layers of a network take turns on, generated for that network. docs/engine.md describes it.
//!
//! `kernel` turns layers into passes over signed bytes, `plan` lays those out in memory and in time for a number of
//! lanes, and `build` makes the RTL.

mod alphabet;
mod build;
mod datapath;
mod engine;
mod error;
mod kernel;
mod plan;
mod record;
#[cfg(test)]
mod tests;

pub use engine::Engine;
pub use error::{Declined, Reason, Shortage};
pub use plan::Plan;
