//! The first cycle on which the circuit and the reference differ.

use std::fmt;
use std::path::PathBuf;

use nngen_design::{Interface, Manifest, Port};
use nngen_spec::Int;
use serde::Serialize;

use crate::cycles::Cycle;
use crate::samples::Episode;
use crate::wires::Shown;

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

impl Mismatch {
    pub(crate) fn on_ports(manifest: &Manifest, cycle: &Cycle, number: u64, observed: &Shown) -> Self {
        let ports = &manifest.ports;
        let [ready, valid] = match manifest.options.interface {
            Interface::Axis => ["s_axis_tready", "m_axis_tvalid"],
            _ => ["in_ready", "out_valid"],
        };
        let flag =
            |name: &str, circuit: bool, reference: bool| (name.to_owned(), Int::from(circuit), Int::from(reference));
        let mut pairs = vec![flag(valid, observed.out_valid, cycle.out_valid)];
        pairs.extend((!cycle.rst).then(|| flag(ready, observed.in_ready, cycle.in_ready)));
        if let Some(due) = cycle.oldest.filter(|_| cycle.out_valid && observed.out_valid) {
            let columns = ports.outputs.iter().flat_map(|port| (0..port.elements).map(|element| port.column(element)));
            let expected = ports.unpack_outputs(due.episode.outputs(due.index));
            let values = ports.unpack_outputs(observed.outputs).into_iter().zip(expected);
            pairs.extend(columns.zip(values).map(|(name, (circuit, reference))| (name, circuit, reference)));
            let padding =
                observed.outputs.get(ports.output_bits() / 8).map_or(0, |byte| byte >> (ports.output_bits() % 8));
            if manifest.options.interface == Interface::Axis {
                pairs.push(("the padding of m_axis_tdata".into(), padding.into(), Int::ZERO));
            }
        }
        let differences = pairs.into_iter().filter(|(_, circuit, reference)| circuit != reference);
        let differences = differences.map(|(name, circuit, reference)| Difference {
            name,
            circuit: circuit.to_string(),
            reference: reference.to_string(),
        });
        let oldest = cycle.oldest.map(|sample| (sample.episode, sample.index));
        Self {
            accepted: cycle.oldest.map(|sample| sample.accepted),
            ..Self::new(manifest, number, differences.collect(), oldest)
        }
    }

    pub(crate) fn in_layer(
        manifest: &Manifest,
        layer: &str,
        cycle: u64,
        differences: Vec<Difference>,
        sample: (&Episode, usize),
    ) -> Self {
        Self { layer: Some(layer.into()), ..Self::new(manifest, cycle, differences, Some(sample)) }
    }

    fn new(manifest: &Manifest, cycle: u64, differences: Vec<Difference>, sample: Option<(&Episode, usize)>) -> Self {
        let ports = &manifest.ports;
        let inputs = sample.map(|(episode, index)| {
            let mut values = ports.unpack_inputs(episode.inputs(index)).into_iter().map(|value| value.to_string());
            let value = |port: &Port| Value {
                name: port.signal.clone(),
                elements: values.by_ref().take(port.elements).collect(),
            };
            ports.inputs.iter().map(value).collect()
        });
        Self {
            module: ports.module.clone(),
            cycle,
            layer: None,
            differences,
            is_undefined: false,
            accepted: None,
            sample: sample.map(|(_, index)| index + 1),
            inputs: inputs.unwrap_or_default(),
            waveform: None,
            waveform_error: None,
        }
    }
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
