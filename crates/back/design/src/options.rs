//! The choices that shape a circuit.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub style: Style,
    pub timing: Timing,
    pub part: Part,
    pub effort: Effort,
    /// The most cycles that a sample may take; `None` is one.
    pub interval: Option<u32>,
    pub interface: Interface,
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    Hx1k,
    #[default]
    Hx8k,
    Lp1k,
    Lp8k,
    Up5k,
}

/// As the data sheets write it: `UP5K`.
impl std::fmt::Display for Part {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(&format!("{self:?}").to_uppercase())
    }
}

impl Part {
    pub fn cells(self) -> usize {
        match self {
            Part::Hx1k | Part::Lp1k => 1280,
            Part::Hx8k | Part::Lp8k => 7680,
            Part::Up5k => 5280,
        }
    }

    /// How many times longer a path takes than on the HX parts.
    pub fn slowness(self) -> f64 {
        match self {
            Part::Hx1k | Part::Hx8k => 1.0,
            Part::Lp1k | Part::Lp8k => 1.48,
            Part::Up5k => 2.7,
        }
    }

    /// Block RAMs, of 4 kbit each.
    pub fn rams(self) -> usize {
        match self {
            Part::Hx1k | Part::Lp1k => 16,
            Part::Hx8k | Part::Lp8k => 32,
            Part::Up5k => 30,
        }
    }
}
