//! The choices that shape a circuit.

use nngen_rtl::Language;
use nngen_target::Part;
use serde::{Deserialize, Serialize};

use crate::Bus;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub style: Style,
    pub timing: Timing,
    pub part: Part,
    pub effort: Effort,
    /// The most cycles that a sample may take; `None` is one.
    pub interval: Option<u32>,
    /// With a bus, that of the core behind it.
    pub interface: Interface,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bus: Option<Bus>,
    #[serde(default)]
    pub language: Language,
    /// Whether the weights can be replaced through a load port, without synthesis.
    #[serde(default)]
    pub reloadable: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Style {
    #[default]
    Tuned,
    Readable,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Timing {
    /// No clock: outputs follow inputs.
    Combinational,
    /// The smallest logic, then one register.
    #[default]
    Registered,
    /// The fewest cells that reach this many MHz, or the fastest design where none does.
    Clock(f64),
    /// The fastest design of this many cycles.
    Latency(u32),
}

impl Timing {
    /// A clock that nothing reaches, and so asks for the fastest design.
    pub const FASTEST: Timing = Timing::Clock(10_000.0);
}

/// How long to search for a smaller circuit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effort {
    Low,
    #[default]
    Normal,
    High,
    Max,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Interface {
    /// One port a signal.
    #[default]
    Parallel,
    /// One input element a beat on `in_data`, in port order and in its low bits. The beat of the last element
    /// accepts the sample. Outputs are as for `Parallel`.
    Serial,
    /// AXI4-Stream, one sample a beat, with back-pressure.
    Axis,
}

impl Interface {
    /// The ports that the interface adds to the spec's own.
    pub fn control_ports(self) -> &'static [&'static str] {
        match self {
            Interface::Parallel => &["clk", "rst", "in_valid", "in_ready", "out_valid"],
            Interface::Serial => &["clk", "rst", "in_valid", "in_ready", "out_valid", "in_data"],
            Interface::Axis => &[
                "clk",
                "rst",
                "s_axis_tvalid",
                "s_axis_tready",
                "s_axis_tdata",
                "m_axis_tvalid",
                "m_axis_tready",
                "m_axis_tdata",
            ],
        }
    }

    /// The cycles that it adds to a core's.
    pub fn latency(self) -> u32 {
        match self {
            Interface::Parallel => 0,
            Interface::Serial | Interface::Axis => 1,
        }
    }
}
