//! Compiles a spec to a small, unrolled circuit.
//!
//! The spec's graph is `lower`ed to logic, most of it `sums`; the `tuned` flow then schedules and packs that logic,
//! and writes it out.

mod certificate;
mod cost;
mod effort;
mod lower;
mod progress;
mod shrink;
mod sums;
mod tuned;

use nngen_certificate::Certificate;
use nngen_design::{Design, Options, Style, Timing};
use nngen_graph::Graph;
use nngen_spec::Spec;

pub use progress::with_progress;

/// The most cells, by a rough count, that an unrolled circuit may have.
const MOST_CELLS: usize = 5_000_000;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    TooLarge(#[from] nngen_graph::Error),
    #[error(
        "the unrolled circuit would take about {cells} cells, and the limit is {MOST_CELLS}; use fewer or narrower inputs, or --interval to fold layers of weights or terms"
    )]
    TooManyCells { cells: usize },
    #[error("the spec reads the past of `{signal}` with `prev`, which needs a clock; leave out --combinational")]
    NeedsClock { signal: String },
}

/// The circuit that takes a sample every cycle on parallel ports, whatever `interval` and `interface` say.
pub fn compile(spec: &Spec, options: &Options) -> Result<Design, Error> {
    let graph = unrolled(spec, options)?;
    Ok(match options.style {
        Style::Readable => nngen_readable::emit(spec, &graph, options),
        Style::Tuned => tuned::Circuit::new(spec, &graph, options)?.design(spec, &graph, options),
    })
}

/// The same circuit as [`compile`] gives, with hints for its proof. The readable style has none.
pub fn compile_certified(spec: &Spec, options: &Options) -> Result<(Design, Option<Certificate>), Error> {
    if options.style == Style::Readable {
        return Ok((compile(spec, options)?, None));
    }
    let graph = unrolled(spec, options)?;
    let circuit = tuned::Circuit::new(spec, &graph, options)?;
    Ok((circuit.design(spec, &graph, options), Some(certificate::certificate(spec, &graph, &circuit))))
}

/// The spec's graph, if it can be unrolled with these options.
fn unrolled(spec: &Spec, options: &Options) -> Result<Graph, Error> {
    if options.timing == Timing::Combinational
        && let Some(id) = spec.ids().find(|&id| spec.history(id) > 0)
    {
        return Err(Error::NeedsClock { signal: spec.signal(id).name.clone() });
    }
    let graph = nngen_graph::lower(spec)?;
    check_size(effort::size(&graph))?;
    Ok(graph)
}

fn check_size(cells: usize) -> Result<(), Error> {
    if cells > MOST_CELLS { Err(Error::TooManyCells { cells }) } else { Ok(()) }
}

#[cfg(test)]
mod tests;
