//! Why a spec has no design.

use nngen_target::Cost;

/// The room that a design has. It may use all of the part's multipliers besides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    pub cells: usize,
    pub rams: usize,
    /// What the surroundings spend to hold each bit of parallel inputs. If it is not zero, [`fit`](crate::fit) may
    /// choose the serial interface to save it.
    pub cells_per_input_bit: usize,
    /// Whether the surroundings can load weights at power-up, and so let it use the part's SPRAMs.
    pub can_load: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    TooLarge(#[from] nngen_graph::Error),
    #[error(transparent)]
    TooManyCells(#[from] nngen_unrolled::Error),
    #[error("the spec reads the past of `{signal}` with `prev`, which needs a clock; leave out --combinational")]
    PastNeedsClock { signal: String },
    #[error("folding and streaming interfaces need a clock; leave out --combinational")]
    NeedsClock,
    #[error("the latency of a folded design follows from its interval; leave out --latency, or use --clock")]
    LatencyOfFolded,
    #[error("this interface takes a cycle of its own; give a --latency of at least 2")]
    LatencyOfInterface,
    #[error("a sample has {bits} bits, and the limit for this interface is {limit}; use fewer or narrower inputs")]
    SampleTooWide { bits: usize, limit: usize },
    #[error("the spec has no inputs to send an element at a time; leave out --interface serial")]
    NothingToSend,
    #[error("a serial sample takes {elements} cycles, one for each input element; give an --interval of at least that")]
    IntervalOfSerial { elements: usize },
    #[error(
        "the smallest design{} needs about {cells} cells and {rams} block RAMs, and there is room for {} and {}; {}",
        .interval.map_or(String::new(), |cycles| format!(" within --interval {cycles}")),
        .budget.cells,
        .budget.rams,
        if .interval.is_some() { "allow more cycles, or use a larger part" } else { "use fewer or narrower weights, or a larger part" },
    )]
    DoesNotFit { cells: usize, rams: usize, budget: Budget, interval: Option<u32> },
    #[error(
        "it has {weights} weights that are not zero, most of them in `{signal}`, and the part holds {bits} bits in all; use fewer weights, or a larger part"
    )]
    TooManyWeights { weights: usize, signal: String, bits: usize },
    #[error("{0}; use fewer or narrower weights, smaller feature maps, or a larger part")]
    TooLittleMemory(nngen_engine::Shortage),
    #[error("{cause}; and {declined}")]
    NoEngineEither { cause: Box<Error>, declined: nngen_engine::Declined },
    #[error("only an engine can be reloaded, and {0}; leave out --reloadable")]
    NotReloadable(nngen_engine::Declined),
    #[error("a reloadable design takes many cycles a sample; leave out --combinational and --latency")]
    TimingOfReloadable,
    #[error("the fastest engine takes {cycles} cycles a sample; give an --interval of at least that")]
    IntervalOfEngine { cycles: u32 },
}

impl Error {
    pub(crate) fn no_room(need: Cost, budget: Budget, interval: Option<u32>) -> Self {
        Self::DoesNotFit { cells: need.cells, rams: need.rams, budget, interval }
    }

    /// Whether more room might help.
    pub fn is_lack_of_room(&self) -> bool {
        matches!(
            self,
            Self::DoesNotFit { .. }
                | Self::TooManyWeights { .. }
                | Self::TooLittleMemory(_)
                | Self::NoEngineEither { .. }
        )
    }
}

impl From<nngen_fold::Error> for Error {
    fn from(error: nngen_fold::Error) -> Self {
        match error {
            nngen_fold::Error::Graph(error) => error.into(),
            nngen_fold::Error::Cells(error) => error.into(),
        }
    }
}
