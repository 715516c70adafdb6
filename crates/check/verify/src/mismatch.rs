//! The first cycle on which the circuit and the reference differ.

use std::fmt;
use std::path::PathBuf;

use nngen_design::{Interface, Manifest, Port};
use nngen_spec::Int;
use serde::Serialize;

use crate::cycles::Cycle;

const MOST_DIFFERENCES_SHOWN: usize = 12;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mismatch {
    pub module: String,
    pub cycle: u64,
    pub differences: Vec<Difference>,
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

/// What the harness saw.
pub(crate) struct Observed {
    pub cycle: u64,
    in_ready: u8,
    out_valid: u8,
    outputs: Vec<u8>,
}

impl Observed {
    pub fn parse(line: &str) -> Option<Self> {
        let mut words = line.strip_prefix("differs ")?.split(' ');
        let cycle = words.next()?.parse().ok()?;
        let bytes: Vec<u8> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
        let ([in_ready, out_valid], outputs) = bytes.split_first_chunk()?;
        Some(Self { cycle, in_ready: *in_ready, out_valid: *out_valid, outputs: outputs.to_vec() })
    }
}

impl Mismatch {
    pub(crate) fn new(manifest: &Manifest, cycle: &Cycle, observed: &Observed) -> Self {
        let ports = &manifest.ports;
        let [ready, valid] = match manifest.options.interface {
            Interface::Axis => ["s_axis_tready", "m_axis_tvalid"],
            _ => ["in_ready", "out_valid"],
        };
        let mut pairs: Vec<(String, Int, Int)> = vec![
            (ready.into(), observed.in_ready.into(), cycle.in_ready.into()),
            (valid.into(), observed.out_valid.into(), cycle.out_valid.into()),
        ];
        if let Some(due) = cycle.oldest.filter(|_| cycle.out_valid && observed.out_valid == 1) {
            let columns = ports.outputs.iter().flat_map(|port| (0..port.elements).map(|element| port.column(element)));
            let expected = ports.unpack_outputs(due.episode.outputs(due.index));
            let values = ports.unpack_outputs(&observed.outputs).into_iter().zip(expected);
            pairs.extend(columns.zip(values).map(|(name, (circuit, reference))| (name, circuit, reference)));
            let padding =
                observed.outputs.get(ports.output_bits() / 8).map_or(0, |byte| byte >> (ports.output_bits() % 8));
            pairs.push(("the padding of m_axis_tdata".into(), padding.into(), Int::ZERO));
        }
        let differences = pairs.into_iter().filter(|(_, circuit, reference)| circuit != reference);
        let differences = differences.map(|(name, circuit, reference)| Difference {
            name,
            circuit: circuit.to_string(),
            reference: reference.to_string(),
        });

        let inputs = cycle.oldest.map(|sample| {
            let mut values =
                ports.unpack_inputs(sample.episode.inputs(sample.index)).into_iter().map(|value| value.to_string());
            let value = |port: &Port| Value {
                name: port.signal.clone(),
                elements: values.by_ref().take(port.elements).collect(),
            };
            ports.inputs.iter().map(value).collect()
        });
        Self {
            module: ports.module.clone(),
            cycle: cycle.number,
            differences: differences.collect(),
            accepted: cycle.oldest.map(|sample| sample.accepted),
            sample: cycle.oldest.map(|sample| sample.index + 1),
            inputs: inputs.unwrap_or_default(),
            waveform: None,
            waveform_error: None,
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "mismatch in {} on cycle {}", self.module, self.cycle)?;
        for Difference { name, circuit, reference } in self.differences.iter().take(MOST_DIFFERENCES_SHOWN) {
            write!(f, "\n  {name}: the circuit gives {circuit}, the reference {reference}")?;
        }
        if self.differences.len() > MOST_DIFFERENCES_SHOWN {
            write!(f, "\n  and {} more", self.differences.len() - MOST_DIFFERENCES_SHOWN)?;
        }
        match self.sample.zip(self.accepted) {
            Some((_, accepted)) if accepted == self.cycle => f.write_str("\ninputs:")?,
            Some((sample, accepted)) => {
                write!(f, "\ninputs of sample {sample} since the reset, accepted on cycle {accepted}:")?
            }
            None => f.write_str("\nno sample is on its way")?,
        }
        for Value { name, elements } in &self.inputs {
            match elements.as_slice() {
                [value] => write!(f, "\n  {name} = {value}")?,
                _ => write!(f, "\n  {name} = [{}]", elements.join(", "))?,
            }
        }
        if let Some(path) = &self.waveform {
            write!(f, "\nwaveform: {}, at time {}", path.display(), 10 * self.cycle)?;
        }
        self.waveform_error.iter().try_for_each(|error| write!(f, "\nno waveform: {error}"))
    }
}
