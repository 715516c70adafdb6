//! What is too large to unroll.

use nngen_graph::Graph;

/// The most cells, by a rough count, that an unrolled circuit may have.
const MOST_CELLS: usize = 5_000_000;

#[derive(Debug, thiserror::Error)]
#[error(
    "the unrolled circuit would take about {cells} cells, and the limit is {MOST_CELLS}; use fewer or narrower inputs, or --interval to fold layers of weights or terms"
)]
pub struct Error {
    pub cells: usize,
}

pub fn check_size(graph: &Graph) -> Result<(), Error> {
    check_cells(crate::size::size(graph))
}

pub fn check_cells(cells: usize) -> Result<(), Error> {
    if cells > MOST_CELLS { Err(Error { cells }) } else { Ok(()) }
}
