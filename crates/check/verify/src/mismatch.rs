//! The first cycle on which the circuit and the reference differ.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

const MOST_DIFFERENCES_SHOWN: usize = 12;
const MOST_ELEMENTS_SHOWN: usize = 1024;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mismatch {
    pub module: String,
    pub cycle: u64,
    /// The first layer whose values differ inside the design. None if the ports are the first to show it.
    pub layer: Option<String>,
    pub differences: Vec<Difference>,
    /// Whether some of those bits are neither 0 nor 1, as VHDL's can be.
    pub is_undefined: bool,
    /// The cycle that accepted the oldest sample on its way, if there is one.
    pub accepted: Option<u64>,
    /// Which sample that is since the last reset, counted from 1.
    pub sample: Option<usize>,
    pub inputs: Vec<Value>,
    pub waveform: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waveform_error: Option<String>,
}

/// Values are decimal text, since they can be wider than any number in JSON.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    pub name: String,
    pub circuit: String,
    pub reference: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Value {
    pub name: String,
    pub elements: Vec<String>,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "mismatch in {} on cycle {}", self.module, self.cycle)?;
        self.layer.iter().try_for_each(|layer| write!(f, ": the first layer that differs is `{layer}`"))?;
        if self.is_undefined {
            f.write_str(": some bits are undefined, and are shown as wrong")?;
        }
        for Difference { name, circuit, reference } in self.differences.iter().take(MOST_DIFFERENCES_SHOWN) {
            write!(f, "\n  {name}: the circuit gives {circuit}, the reference {reference}")?;
        }
        if self.differences.len() > MOST_DIFFERENCES_SHOWN {
            write!(f, "\n  and {} more", self.differences.len() - MOST_DIFFERENCES_SHOWN)?;
        }
        match (self.sample, self.accepted) {
            (Some(_), Some(accepted)) if accepted == self.cycle => f.write_str("\ninputs:")?,
            (Some(sample), Some(accepted)) => {
                write!(f, "\ninputs of sample {sample} since the reset, accepted on cycle {accepted}:")?
            }
            (Some(sample), None) => write!(f, "\ninputs of sample {sample} since the reset:")?,
            (None, _) => f.write_str("\nno sample is on its way")?,
        }
        for Value { name, elements } in &self.inputs {
            match elements.as_slice() {
                [value] => write!(f, "\n  {name} = {value}")?,
                all if all.len() <= MOST_ELEMENTS_SHOWN => write!(f, "\n  {name} = [{}]", all.join(", "))?,
                all => write!(f, "\n  {name} = [{}, ...], in full with --json", all[..16].join(", "))?,
            }
        }
        if let Some(path) = &self.waveform {
            write!(f, "\nwaveform: {}, at time {}", path.display(), 10 * self.cycle)?;
        }
        self.waveform_error.iter().try_for_each(|error| write!(f, "\nno waveform: {error}"))
    }
}
