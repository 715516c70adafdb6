//! From what a simulator saw to a mismatch in the spec's terms.

use std::ops::ControlFlow;

use nngen_design::{Interface, Manifest, Port};
use nngen_spec::Int;

use crate::bench::{Observed, Pins};
use crate::cycles::{self, Cycle, Script};
use crate::mismatch::{Difference, Mismatch, Value};
use crate::samples::Episode;
use crate::wires::Shown;

pub fn on_ports(script: Script, pins: &Pins, observed: &Observed) -> Mismatch {
    let find = |cycle: &Cycle| match observed.cycle < cycle.number + u64::from(cycle.count) {
        true => ControlFlow::Break(Mismatch::on_ports(
            &script.design.manifest,
            cycle,
            observed.cycle,
            &Shown::of(observed, pins),
        )),
        false => ControlFlow::Continue(()),
    };
    let mismatch = cycles::play(script, find).break_value().expect("the bench stops only on a cycle that it was given");
    Mismatch { is_undefined: observed.is_undefined, ..mismatch }
}

impl Mismatch {
    fn on_ports(manifest: &Manifest, cycle: &Cycle, number: u64, observed: &Shown) -> Self {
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

    pub(crate) fn new(
        manifest: &Manifest,
        cycle: u64,
        differences: Vec<Difference>,
        sample: Option<(&Episode, usize)>,
    ) -> Self {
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
