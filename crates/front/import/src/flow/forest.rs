//! Decision trees whose leaves add up to some scores.

use super::NodeId;

pub type Tree = nngen_fit::Tree<Question, Vec<f64>>;

pub struct Forest {
    /// For each feature that is asked about, how many of the trees' thresholds it meets or exceeds.
    pub ranks: Vec<NodeId>,
    /// Each leaf has a value for each score.
    pub trees: Vec<Tree>,
    /// What each score starts from.
    pub base: Vec<f64>,
}

/// Whether a feature has at least a rank, or just that rank.
pub struct Question {
    /// An index into [`Forest::ranks`].
    pub feature: usize,
    pub rank: usize,
    pub exactly: bool,
}

impl Forest {
    pub fn score(&self, index: usize, value: impl Fn(NodeId) -> f64) -> f64 {
        let leaf = |mut tree: &Tree| loop {
            match tree {
                Tree::Leaf(values) => return values[index],
                Tree::Split { test: Question { feature, rank, exactly }, yes, no } => {
                    let found = value(self.ranks[*feature]) as usize;
                    tree = if found == *rank || (found > *rank && !exactly) { yes } else { no };
                }
            }
        };
        self.trees.iter().map(leaf).sum::<f64>() + self.base[index]
    }

    /// The values of all leaves.
    pub fn leaves(&self) -> Vec<f64> {
        let (mut leaves, mut pending) = (Vec::new(), Vec::from_iter(&self.trees));
        while let Some(tree) = pending.pop() {
            match tree {
                Tree::Leaf(values) => leaves.extend(values),
                Tree::Split { yes, no, .. } => pending.extend([&**yes, &**no]),
            }
        }
        leaves
    }
}
