//! The description of a circuit that goes into `NAME.json`.

use nngen_target::Cost;
use serde::{Deserialize, Serialize};

use crate::{Image, Options, Pace, Ports, RegisterMap};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    #[serde(flatten)]
    pub ports: Ports,
    pub options: Options,
    /// The registers, if the core is behind a bus. Ports and timing are then the core's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bus: Option<RegisterMap>,
    /// Cycles from the accepting edge to the edge with the result; 0 without a clock.
    pub latency: u32,
    /// Cycles from one sample to the next, at the fastest.
    pub interval: u32,
    pub estimated_cells: usize,
    pub estimated_rams: usize,
    #[serde(default)]
    pub estimated_multipliers: usize,
    #[serde(default)]
    pub estimated_sprams: usize,
    /// On `options.part`, from register to register.
    pub estimated_mhz: f64,
    /// The signals of the loop through `prev` that keeps the design from its clock, if one does.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub limiting_loop: Vec<String>,
    /// The layers that take several cycles.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub layers: Vec<LayerUse>,
    /// In the order of the layers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub probes: Vec<Probe>,
    /// If the design has a load port.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<Image>,
    /// The sample after reset that gives the first result, and the samples from each result to the next.
    #[serde(default = "one")]
    pub window: usize,
    #[serde(default = "one")]
    pub stride: usize,
    /// What is left to the host: turning measurements into inputs, and outputs into names and quantities.
    #[serde(default)]
    pub host: serde_json::Value,
    /// The share of `estimated_cells` that each signal of the spec takes, where that is known.
    #[serde(skip)]
    pub cells_by_signal: Vec<(String, usize)>,
}

fn one() -> usize {
    1
}

/// What one layer takes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LayerUse {
    pub signal: String,
    /// For each sample.
    pub cycles: usize,
    pub weight_bits: usize,
    /// The memory for its inputs.
    pub buffer_bits: usize,
    /// The share of those cycles in which a multiplier has a product of the layer's to make.
    pub multiplier_use: f64,
}

/// Wires of the top module on which a layer's values can be watched.
///
/// On each cycle on which `valid` is high, `data` has the next `lanes` values, the first lowest. They come place by
/// place, and at each place in the order of `channels`. Where that does not fill a place's last beat, the rest of that
/// beat means nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    /// The signal in the spec. Its values are whole, and lie on the wires as they would on a port.
    pub signal: String,
    pub valid: String,
    pub data: String,
    pub lanes: usize,
    pub element_bits: usize,
    /// The channels that are computed, by their numbers in the signal's last axis. None is a lane to pass over.
    pub channels: Vec<Option<usize>>,
    /// If this is given, `channels` is cut into runs of this many, and each run has every place before the next begins.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<usize>,
}

impl Manifest {
    pub fn cost(&self) -> Cost {
        let (multipliers, sprams) = (self.estimated_multipliers, self.estimated_sprams);
        Cost { cells: self.estimated_cells, rams: self.estimated_rams, multipliers, sprams }
    }

    /// The most samples that an AXI4-Stream design holds before it stalls its input.
    pub fn capacity(&self) -> usize {
        let interface = self.options.interface;
        Pace { interface, interval: self.interval.max(1), core_latency: self.latency - interface.latency() }.capacity()
    }

    /// The text of `NAME.json`.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a manifest is plain data") + "\n"
    }
}
