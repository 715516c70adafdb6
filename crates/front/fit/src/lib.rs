//! Finds the most accurate network whose circuit fits a budget of cells, and writes trees as neurons.
//!
//! A large teacher turns the table into a `lesson` of many more rows. Each family in `learn` makes a `model` of it at
//! rising sizes, and the `search` keeps the one that does best on the held-out rows, at the compiler's real cost.

mod forest;
mod lanes;
mod learn;
mod lesson;
mod mlp;
mod model;
mod problem;
mod search;
mod tree;
mod writer;

pub use forest::{Answer, Forest};
pub use problem::{Cost, Error, Fitted, Layer, Options, Point, Problem, Progress, Score, Target, Teacher};
pub use search::{distil, fit};
pub use tree::{Test, Tree};

#[cfg(test)]
mod tests;
