//! Compiles a spec to a small, unrolled circuit.

use nngen_design::{Design, Options};
use nngen_spec::Spec;

#[derive(Debug, thiserror::Error)]
pub enum Error {}

/// The circuit that takes a sample every cycle on parallel ports, whatever `interval` and `interface` say.
pub fn compile(_spec: &Spec, _options: &Options) -> Result<Design, Error> {
    todo!()
}
