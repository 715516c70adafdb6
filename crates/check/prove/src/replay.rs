//! Runs the Verilog beside the software reference, cycle by cycle. No counterexample is reported that did not fail here.

use std::collections::VecDeque;

use itertools::{Itertools, izip};
use nngen_design::{Manifest, Port};
use nngen_reference::Reference;
use nngen_spec::{Int, Spec};

use crate::logic::{Lit, evaluate};
use crate::verdict::{Counterexample, ShownCycle};
use crate::verilog::Circuit;

/// What the input ports hold during one cycle.
#[derive(Clone)]
pub struct Cycle {
    pub rst: bool,
    pub in_valid: bool,
    pub data: Vec<bool>,
}

pub struct Bench<'a> {
    pub circuit: &'a Circuit,
    pub manifest: &'a Manifest,
    reference: Reference,
}

impl<'a> Bench<'a> {
    pub fn new(spec: &Spec, circuit: &'a Circuit, manifest: &'a Manifest) -> Self {
        Self { circuit, manifest, reference: Reference::new(spec) }
    }

    /// A circuit with a clock starts with a reset from all zeros, and ends with idle cycles until the last result is out.
    pub fn replay(&mut self, cycles: &[Cycle]) -> Option<Counterexample> {
        let (circuit, ports, latency) = (self.circuit, &self.manifest.ports, self.manifest.latency as usize);
        let idle = Cycle { rst: false, in_valid: false, data: vec![false; circuit.inputs.len()] };
        let start = circuit.control.map(|_| Cycle { rst: true, ..idle.clone() });
        let (mut values, mut in_flight) = (vec![0; circuit.logic.size()], VecDeque::new());
        for (at, cycle) in start.iter().chain(cycles).chain(std::iter::repeat_n(&idle, latency)).enumerate() {
            let control = circuit
                .control
                .iter()
                .flat_map(|control| [(control.rst, cycle.rst), (control.in_valid, cycle.in_valid)]);
            for (port, value) in izip!(&circuit.inputs, &cycle.data).map(|(&port, &value)| (port, value)).chain(control)
            {
                values[port.node()] = u64::from(value);
            }
            for node in 1..values.len() {
                values[node] =
                    circuit.logic.gate(node).map_or(values[node], |gate| evaluate(gate, |input| values[input]));
            }
            let get = |lit: Lit| lit.on(values[lit.node()]) & 1 == 1;
            if cycle.rst {
                self.reference.reset();
                in_flight = vec![None; latency].into();
            } else {
                in_flight
                    .push_back(cycle.in_valid.then(|| self.reference.step(&ports.unpack_inputs(&bytes(&cycle.data)))));
                if let Some((port, found, expected)) = self.mismatch(get, in_flight.pop_front().flatten()) {
                    let cycles =
                        cycles.iter().take(at + usize::from(start.is_none())).map(|cycle| self.show(cycle)).collect();
                    let (found, expected) = (found.to_string(), expected.to_string());
                    return Some(Counterexample {
                        cycles,
                        cycle: start.is_some().then_some(at),
                        port,
                        found,
                        expected,
                    });
                }
            }
            let loaded = circuit.registers.values().map(|&data| get(data)).collect_vec();
            izip!(circuit.registers.keys(), loaded).for_each(|(&register, value)| values[register] = u64::from(value));
        }
        None
    }

    /// The first port that is wrong, what it holds, and what it should.
    fn mismatch(&self, get: impl Fn(Lit) -> bool, result: Option<Vec<Int>>) -> Option<(String, Int, Int)> {
        let (circuit, ports) = (self.circuit, &self.manifest.ports);
        let flags = circuit.control.iter().flat_map(|control| {
            [("in_ready", control.in_ready, true), ("out_valid", control.out_valid, result.is_some())]
        });
        let flags = flags.map(|(name, lit, expected)| (name.to_owned(), get(lit).into(), expected.into()));
        let found = ports.unpack_outputs(&bytes(&circuit.outputs.iter().map(|&lit| get(lit)).collect_vec()));
        let data = izip!(columns(&ports.outputs), found, result.iter().flatten().cloned());
        flags.chain(data).find(|(_, found, expected)| found != expected)
    }

    fn show(&self, cycle: &Cycle) -> ShownCycle {
        let ports = &self.manifest.ports;
        let mut values = ports.unpack_inputs(&bytes(&cycle.data)).into_iter().map(|value| value.to_string());
        let inputs =
            ports.inputs.iter().map(|port| (port.signal.clone(), values.by_ref().take(port.elements).collect()));
        ShownCycle { rst: cycle.rst, in_valid: cycle.in_valid, inputs: inputs.collect() }
    }
}

fn columns(ports: &[Port]) -> impl Iterator<Item = String> {
    ports.iter().flat_map(|port| (0..port.elements).map(|element| port.column(element)))
}

fn bytes(bits: &[bool]) -> Vec<u8> {
    bits.chunks(8).map(|bits| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit))).collect()
}
