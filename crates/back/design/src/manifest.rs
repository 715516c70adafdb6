//! A finished circuit, and the description that goes into `NAME.json`.

use serde::{Deserialize, Serialize};

use crate::{Options, Ports};

#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    /// Self-contained Verilog-2005.
    pub verilog: String,
    pub manifest: Manifest,
}

/// The most Verilog that is handed to Verilator or Yosys, which take up to 300 times its size in memory.
const MOST_CHECKED_BYTES: usize = 32 << 20;

impl Design {
    /// Why the outside tools cannot check this design, if it is too large for them.
    pub fn too_large_to_check(&self) -> Option<String> {
        let (size, limit) = (self.verilog.len().div_ceil(1 << 20), MOST_CHECKED_BYTES >> 20);
        (size > limit).then(|| format!("it takes {size} MiB, and the limit is {limit} MiB; `nngen verify --interval CYCLES` checks a folded design"))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    #[serde(flatten)]
    pub ports: Ports,
    pub options: Options,
    /// Cycles from the accepting edge to the edge with the result; 0 without a clock.
    pub latency: u32,
    /// Cycles from one sample to the next, at the fastest.
    pub interval: u32,
    pub estimated_cells: usize,
    pub estimated_rams: usize,
    /// On `options.part`, from register to register.
    pub estimated_mhz: f64,
    /// The signals of the loop through `prev` that keeps the design from its clock, if one does.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub limiting_loop: Vec<String>,
    /// The share of `estimated_cells` that each signal of the spec takes, where the emitter knows it.
    #[serde(skip)]
    pub cells_by_signal: Vec<(String, usize)>,
}

impl Manifest {
    /// The most samples that an AXI4-Stream design holds before it stalls its input: just enough for full speed.
    pub fn capacity(&self) -> usize {
        (self.latency / self.interval.max(1)) as usize + 1
    }

    /// The text of `NAME.json`.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a manifest is plain data") + "\n"
    }
}
