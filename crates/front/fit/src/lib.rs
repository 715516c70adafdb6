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
pub use problem::{Error, Fitted, Layer, Options, Point, Problem, Score, Target, Teacher};
pub use search::{distil, fit};
pub use tree::{Test, Tree};

#[cfg(test)]
mod tests;

pub(crate) fn tune(name: &str, default: f32) -> f32 {
    static ALL: std::sync::LazyLock<Vec<(String, f32)>> = std::sync::LazyLock::new(|| {
        std::env::vars().filter_map(|(k, v)| Some((k.strip_prefix("T_")?.to_owned(), v.parse().ok()?))).collect()
    });
    ALL.iter().find(|(k, _)| k == name).map_or(default, |x| x.1)
}
