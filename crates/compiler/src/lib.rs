//! Compiles a spec to a small, unrolled circuit.
//!
//! The spec's graph is `lower`ed to logic, most of it `sums`; the `tuned` flow then schedules and packs that logic,
//! and writes it out.

mod cost;
mod effort;
mod lower;
mod sums;
mod tuned;

use nngen_design::{Design, Options, Style, Timing};
use nngen_spec::Spec;

/// The most cells, by a rough count, that an unrolled circuit may have.
pub const MOST_CELLS: usize = 20_000_000;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    TooLarge(#[from] nngen_graph::Error),
    #[error(
        "the unrolled circuit would take about {cells} cells, and the limit is {MOST_CELLS}; fold it with --interval, or use fewer or narrower inputs"
    )]
    TooManyCells { cells: usize },
    #[error("the spec reads the past of `{signal}` with `prev`, which needs a clock; leave out --combinational")]
    NeedsClock { signal: String },
}

/// The circuit that takes a sample every cycle on parallel ports, whatever `interval` and `interface` say.
pub fn compile(spec: &Spec, options: &Options) -> Result<Design, Error> {
    if options.timing == Timing::Combinational
        && let Some(id) = spec.ids().find(|&id| spec.history(id) > 0)
    {
        return Err(Error::NeedsClock { signal: spec.signal(id).name.clone() });
    }
    let graph = nngen_graph::lower(spec)?;
    match (options.style, effort::size(&graph)) {
        (_, cells) if cells > MOST_CELLS => Err(Error::TooManyCells { cells }),
        (Style::Readable, _) => Ok(nngen_readable::emit(spec, &graph, options)),
        (Style::Tuned, _) => Ok(tuned::Circuit::new(spec, &graph, options).design(spec, &graph, options)),
    }
}

#[cfg(test)]
mod tests;
