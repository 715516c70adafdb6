//! The families of models. Each can be trained on to another size, so one search passes through all the sizes.

mod catalogue;
mod network;
mod oblique;
mod quest;
mod tree;
mod votes;

use fastrand::Rng;

pub use self::network::Network;
pub use self::tree::OneTree;
pub use self::votes::Votes;
use crate::model::Model;

pub trait Learner<'a>: Send + Sync {
    /// Trains on until the model takes at most about so many cells. A `work` of 1 takes roughly a second, and is
    /// counted, never timed.
    fn resize(&mut self, cells: f32, work: f32, rng: &mut Rng);

    /// The model, and the family's own guess at its cells.
    fn model(&self) -> (Model, f32);

    fn fork(&self) -> Box<dyn Learner<'a> + 'a>;
}

/// About how many cells it takes to find the greatest of some sums, each of which spans so many units.
fn cells_to_choose(spans: impl ExactSizeIterator<Item = f32>) -> f32 {
    if spans.len() > 2 { spans.filter(|&span| span > 0.0).map(|span| (span + 1.0).log2() + 1.0).sum() } else { 0.0 }
}
