//! A finished circuit, and the description that goes into `NAME.json`.

use serde::{Deserialize, Serialize};

use crate::Options;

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
}

/// The module's name and its data ports, as Verilog has them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ports {
    pub module: String,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Port {
    /// The name in the spec.
    pub signal: String,
    /// The name in Verilog.
    pub name: String,
    /// As a spec writes it: `i4[3]`.
    #[serde(rename = "type")]
    pub ty: String,
    pub element_bits: u32,
    pub elements: usize,
}
