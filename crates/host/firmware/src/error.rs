//! Why a valid spec has no C function.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "`{signal}` is too wide for C: it takes integers of {bits} bits, and C has 64; use narrower types or shorter weights"
    )]
    TooWide { signal: String, bits: u32 },
    #[error("a number in the host's tables for `{signal}` is past the range of C's `double`")]
    PastDouble { signal: String },
    #[error(transparent)]
    TooLarge(#[from] nngen_graph::Error),
}

/// An [`Error`] that does not yet know its signal.
pub enum Fault {
    TooWide { bits: u32 },
    PastDouble,
    TooLarge(nngen_graph::Excess),
}

impl Fault {
    pub fn of(self, signal: &str) -> Error {
        let signal = signal.to_owned();
        match self {
            Self::TooWide { bits } => Error::TooWide { signal, bits },
            Self::PastDouble => Error::PastDouble { signal },
            Self::TooLarge(excess) => Error::TooLarge(nngen_graph::Error { signal, excess }),
        }
    }
}
