//! Why a check did not pass.

use crate::mismatch::Mismatch;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Tool(#[from] nngen_tools::Error),
    #[error("{0}")]
    Mismatch(Box<Mismatch>),
    #[error("the simulation ended before its last cycle:\n{0}")]
    EndedEarly(String),
    #[error("the design is too large to simulate: {0}")]
    TooLarge(String),
    #[error("{0}")]
    Ambiguous(#[from] nngen_subset::Refusal),
    #[error("no value of the layer `{0}` passed its probe, so nothing of it was compared")]
    Unseen(String),
    #[error("the design loads {wanted} bytes of weights, and {found} came with it")]
    Weights { wanted: usize, found: usize },
}
