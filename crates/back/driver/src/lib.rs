//! Chooses the design for a spec. `compile`, `build` and `report` all come through here.
//!
//! [`passes`] shows the way from a spec to its text. [`Search`] goes that way for several architectures, until one meets
//! an interval or fits a budget.

mod engine;
mod error;
mod limits;
pub mod passes;
mod search;
mod ways;
mod window;

use nngen_certificate::Certificate;
pub use nngen_compiler::with_progress;
use nngen_design::{Design, Interface, Options, Ports};
use nngen_spec::Spec;
use nngen_target::Price;

pub use error::{Budget, Error};
pub use search::Search;
pub use ways::Ways;

/// The circuit for any options: the smallest that takes a sample within `options.interval` cycles.
pub fn compile(spec: &Spec, options: &Options) -> Result<Design, Error> {
    let (search, ports) = (Search::new(spec), Ports::of(spec));
    let design = search.smallest(options)?;
    // A bus holds the whole sample for a parallel core, and only a word of it for a serial one.
    let has_time = options.interval.is_some_and(|cycles| cycles as usize >= ports.input_elements().max(2));
    if !has_time || !options.bus.is_some_and(|bus| nngen_bus::suits_serial(bus, &ports)) {
        return Ok(design);
    }
    let serial = search.smallest(&Options { interface: Interface::Serial, ..options.clone() })?;
    Ok(std::cmp::min_by_key(design, serial, |design| design.manifest.cost().at(Price::USUAL)))
}

/// The fastest design within the budget, by the compiler's estimate; with `options.interval`, the smallest within
/// that. Its manifest has the interval and interface that were chosen.
pub fn fit(spec: &Spec, options: &Options, budget: Budget) -> Result<Design, Error> {
    Search::new(spec).fit(options, budget)
}

/// The unrolled circuit on parallel ports, whatever `interval` and `interface` say, with hints for its proof.
pub fn compile_certified(spec: &Spec, options: &Options) -> Result<(Design, Option<Certificate>), Error> {
    limits::check_clock(spec, options)?;
    passes::certified(spec, options)
}
