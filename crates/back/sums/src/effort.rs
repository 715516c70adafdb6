//! How far the search goes.

#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// Ways to share the adders of a group of sums.
    pub plans: u64,
    /// How many of the best plans are built.
    pub finalists: usize,
    /// Compressor trees for each heap.
    pub trials: u64,
    /// Whether sums may use carry chains.
    pub chains: bool,
}
