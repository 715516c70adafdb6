//! Why a plan cannot be built.

/// Some part that stays unrolled is past a limit.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Graph(#[from] nngen_graph::Error),
    #[error(transparent)]
    Cells(#[from] nngen_unrolled::Error),
}
