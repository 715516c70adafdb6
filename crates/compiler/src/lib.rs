//! Compiles a spec to a small, unrolled circuit.

use nngen_design::{Design, Options, Timing};
use nngen_spec::Spec;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    TooLarge(#[from] nngen_graph::Error),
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
    Ok(nngen_readable::emit(spec, &graph, options))
}
