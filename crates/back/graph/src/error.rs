//! Why a valid spec has no circuit.

/// A signal whose exact circuit would be far larger than any FPGA.
#[derive(Debug, thiserror::Error)]
#[error("`{signal}` is too large for a circuit: {excess}")]
pub struct Error {
    pub signal: String,
    pub excess: Excess,
}

#[derive(Debug, thiserror::Error)]
pub enum Excess {
    #[error(
        "with it, more than {limit} bits of inputs and of the past are read; use fewer or narrower inputs, or a shorter `prev`"
    )]
    Bits { limit: usize },
    #[error(
        "its activation needs a table of more than {limit} steps; give it a narrower `output` or a smaller `scale`"
    )]
    Steps { limit: usize },
    #[error(
        "with it, unrolled windows take more than {limit} products; give --board or --interval, or use smaller layers"
    )]
    Products { limit: usize },
    #[error("comparing its states takes more than {limit} cells; use fewer rows, or fewer or narrower inputs")]
    Comparisons { limit: usize },
    #[error("its powers take more than {limit} cells; use a lower `order`, or fewer or narrower inputs")]
    Powers { limit: usize },
    #[error("entropy takes at most {limit} states; use fewer inputs")]
    EntropyStates { limit: usize },
    #[error("deciding its entropy exactly takes tables of more than {limit} bits; use fewer or narrower inputs")]
    EntropyTables { limit: usize },
}
