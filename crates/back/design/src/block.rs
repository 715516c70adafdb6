//! A circuit before it is printed.

use nngen_rtl::Module;
use nngen_target::Cost;

use crate::{Image, LayerUse, Probe};

/// A module, and what the compiler expects of it.
#[derive(Clone, Debug)]
pub struct Block {
    pub module: Module,
    /// Cycles from the accepting edge to the edge with the result; 0 without a clock.
    pub latency: u32,
    /// Cycles from one sample to the next, at the fastest.
    pub interval: u32,
    pub cost: Cost,
    pub mhz: f64,
    /// The signals of the loop through `prev` that keeps it from its clock, if one does.
    pub limiting_loop: Vec<String>,
    /// The share of the cells that each signal takes, where that is known.
    pub cells_by_signal: Vec<(String, usize)>,
    pub layers: Vec<LayerUse>,
    pub probes: Vec<Probe>,
    /// What its load port takes, if it has one.
    pub image: Option<(Image, Vec<u8>)>,
}

impl Block {
    /// A circuit that takes a sample every cycle.
    pub fn pipeline(module: Module, latency: u32, cells: usize, mhz: f64) -> Self {
        let (limiting_loop, cells_by_signal, layers, probes, image) = Default::default();
        let cost = Cost::cells(cells);
        Self { module, latency, interval: 1, cost, mhz, limiting_loop, cells_by_signal, layers, probes, image }
    }
}
