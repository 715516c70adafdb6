//! A spec lowered to integer operations with exact ranges.

mod graph;

pub use graph::*;
