//! A finished circuit, and the description that goes into `NAME.json`.

use serde::{Deserialize, Serialize};

use crate::{Options, Ports};

#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    /// Self-contained Verilog-2005.
    pub verilog: String,
    pub manifest: Manifest,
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
