//! What stages are built in, and what comes of it.

use nngen_design::Options;
use nngen_layers::Network;
use nngen_rtl::Module;
use nngen_target::{Cost, Family, Timing};

/// Control logic is spread out like a design of this many cells.
const AS_IF_CELLS: usize = 2000;

/// What every stage of one design has in common.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub network: &'a Network,
    /// For the adder trees and finishes of engines.
    pub engine_options: &'a Options,
    /// For unrolled kernels.
    pub kernel_options: &'a Options,
}

impl Setting<'_> {
    pub fn family(self) -> &'static Family {
        self.engine_options.part.family()
    }

    pub fn timing(self) -> Timing {
        Timing::unclocked(self.family(), AS_IF_CELLS)
    }

    /// The clock that a path of this delay allows.
    pub fn mhz(self, delay: u32) -> f64 {
        self.timing().mhz(delay, self.engine_options.part)
    }
}

/// A stage's module. Its streams come in on `in_valid_N` and `in_data_N`, and its values leave on `out_valid` and
/// `out_data`. It has `start` and `operands` if it needs them.
pub struct Built {
    pub module: Module,
    pub cost: Cost,
    pub mhz: f64,
    pub weight_bits: usize,
    pub buffer_bits: usize,
}

impl Built {
    pub fn new(name: &str, description: String) -> Self {
        let module = Module::new(name).described(description);
        Self { module, cost: Cost::default(), mhz: f64::INFINITY, weight_bits: 0, buffer_bits: 0 }
    }

    pub fn limit(&mut self, mhz: f64) {
        self.mhz = self.mhz.min(mhz);
    }
}
