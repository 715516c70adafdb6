//! Circuits with a stage for each large layer, which takes several cycles a sample: engines with their weights in block
//! RAM, and convolutions that stream.
//!
//! `candidate` finds the layers that can be folded, and `stage` has the hardware for each way to fold one, with its
//! cost. `plan` chooses among those ways, and `top` times the stages of a plan and wires them together.

mod candidate;
mod error;
mod plan;
mod stage;
#[cfg(test)]
mod tests;
mod top;
mod wires;

pub use error::Error;
pub use plan::{Limits, Plan, Planner};
pub use top::build;
