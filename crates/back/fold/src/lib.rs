//! Circuits that take several cycles a sample, and streaming interfaces.
//!
//! `layer` finds what can be folded, `plan` chooses how by a cost model, `emit` writes a plan as Verilog with the
//! compiler's help, and `search` goes through plans until one meets an interval or a budget.

mod emit;
mod layer;
mod plan;
mod search;
#[cfg(test)]
mod tests;

use nngen_design::{Design, Interface, Options, Ports, Timing};
use nngen_spec::Spec;

pub use search::Search;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Compiler(#[from] nngen_compiler::Error),
    #[error("a part of the design is past a limit: {0}")]
    Part(#[from] nngen_spec::Error),
    #[error("folding and streaming interfaces need a clock; leave out --combinational")]
    NeedsClock,
    #[error("the latency of a folded design follows from its interval; leave out --latency, or use --clock")]
    LatencyOfFolded,
    #[error("this interface takes a cycle of its own; give a --latency of at least 2")]
    LatencyOfInterface,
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
}

/// The room that a design has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    pub cells: usize,
    pub rams: usize,
    /// What the surroundings spend to hold each bit of parallel inputs. If it is not zero, [`fit`] may choose the
    /// serial interface to save it.
    pub cells_per_input_bit: usize,
}

/// The circuit for any options: the smallest that takes a sample within `options.interval` cycles.
pub fn compile(spec: &Spec, options: &Options) -> Result<Design, Error> {
    if check(spec, options)? == 1 && options.interface == Interface::Parallel {
        return Ok(nngen_compiler::compile(spec, options)?);
    }
    Search::new(spec).smallest(options)
}

/// The fastest design within the budget, by the compiler's estimate; with `options.interval`, the smallest within
/// that. Its manifest has the interval and interface that were chosen.
pub fn fit(spec: &Spec, options: &Options, budget: Budget) -> Result<Design, Error> {
    Search::new(spec).fit(options, budget)
}

/// The cycles that a sample may take, if the options go together.
fn check(spec: &Spec, options: &Options) -> Result<u32, Error> {
    let elements = Ports::of(spec).input_elements();
    let beats = if options.interface == Interface::Serial { elements as u32 } else { 1 };
    let is_plain = options.interface == Interface::Parallel;
    let may_fold = options.interval.is_some_and(|cycles| cycles > 1);
    match options.timing {
        Timing::Combinational if may_fold || !is_plain => Err(Error::NeedsClock),
        Timing::Latency(_) if may_fold => Err(Error::LatencyOfFolded),
        Timing::Latency(0 | 1) if !is_plain => Err(Error::LatencyOfInterface),
        _ if beats == 0 => Err(Error::NothingToSend),
        _ if options.interval.is_some_and(|cycles| cycles.max(1) < beats) => Err(Error::IntervalOfSerial { elements }),
        _ => Ok(options.interval.unwrap_or(beats).max(1)),
    }
}
