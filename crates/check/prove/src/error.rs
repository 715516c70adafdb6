//! What can stop a proof, or one step of it.

use crate::logic::Lit;
use crate::verdict::Gap;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Tool(#[from] nngen_tools::Error),
    #[error("cannot understand the netlist that Yosys wrote: {0}")]
    Netlist(#[from] serde_json::Error),
}

/// A step of the proof that did not go through.
pub struct Failure {
    pub gap: Gap,
    /// Literals that are true where the step is wrong.
    pub suspects: Vec<Lit>,
}

impl Failure {
    pub fn new(part: impl Into<String>, reason: impl Into<String>, suspects: Vec<Lit>) -> Self {
        Self { gap: Gap { part: part.into(), reason: reason.into() }, suspects }
    }

    pub fn in_verilog(reason: String) -> Self {
        Self::new("the Verilog", reason, Vec::new())
    }
}
