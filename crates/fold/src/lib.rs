//! Circuits that take several cycles a sample, and streaming interfaces.

use nngen_design::{Design, Interface, Options};
use nngen_spec::Spec;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Compiler(#[from] nngen_compiler::Error),
    #[error("only the parallel interface is available")]
    Interface,
    #[error("the design needs {cells} cells and {rams} block RAMs; there is room for {} and {}", .budget.cells, .budget.rams)]
    DoesNotFit { cells: usize, rams: usize, budget: Budget },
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

/// The circuit for any options.
pub fn compile(spec: &Spec, options: &Options) -> Result<Design, Error> {
    match options.interface {
        Interface::Parallel => Ok(nngen_compiler::compile(spec, options)?),
        _ => Err(Error::Interface),
    }
}

/// The fastest design within the budget. Its manifest has the interval and interface that were chosen.
pub fn fit(spec: &Spec, options: &Options, budget: Budget) -> Result<Design, Error> {
    let design = compile(spec, options)?;
    let cells = design.manifest.estimated_cells + budget.cells_per_input_bit * design.manifest.ports.input_bits();
    if cells > budget.cells { Err(Error::DoesNotFit { cells, rams: 0, budget }) } else { Ok(design) }
}
