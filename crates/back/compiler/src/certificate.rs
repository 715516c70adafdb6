//! The compiler's records of a circuit, as hints for the proof checker.

use itertools::Itertools;
use nngen_certificate::{self as certificate, Certificate};
use nngen_design::Ports;
use nngen_graph::{Graph, NodeId, Op};
use nngen_netlist::table::{VARIABLES, majority};
use nngen_netlist::{Lit, Net, Node};
use nngen_spec::{Int, Number};
use rustc_hash::FxHashMap;

use crate::lower::Lowered;
use crate::sums::{Outcome, Step, Sum};
use crate::tuned::Circuit;

impl Circuit {
    /// For the graph of a whole network, whose inputs are its first signals.
    pub fn certificate(&self, graph: &Graph, ports: &Ports) -> Certificate {
        let lowered = &self.lowered;
        let (logic, prefix) = (&lowered.logic, Self::prefix(ports));
        let starts = ports.inputs.iter().scan(0, |next, port| Some(std::mem::replace(next, *next + port.bits())));
        let starts = starts.collect_vec();
        let inputs = self.inputs(graph).flat_map(|((signal, element), nets)| {
            nets.into_iter().zip(starts[signal.0] + element * ports.inputs[signal.0].element_bits as usize..)
        });
        let inputs: FxHashMap<Net, usize> = inputs.collect();
        let node = |net: Net| match &logic[net] {
            Node::Zero => certificate::Node::Zero,
            Node::Input => certificate::Node::Input(inputs[&net]),
            &Node::State { next, initial } => certificate::Node::State { next: lit(next), initial },
            Node::Lut(lut) => certificate::Node::Lut {
                inputs: lut.inputs.iter().map(|net| lit(net.lit())).collect(),
                table: lut.table,
            },
            Node::Carry { inputs: operands, .. } => certificate::Node::Lut {
                inputs: lits(operands),
                table: majority(VARIABLES[0], VARIABLES[1], VARIABLES[2]),
            },
        };
        let wire = |net: Net| (format!("{prefix}{}", net.0), lit(net.lit() ^ logic.is_inverted(net)));
        let value = |value: &nngen_graph::Value| {
            let mut on_wires = certificate::Value { terms: Vec::new(), constant: value.offset.clone() };
            value
                .terms
                .iter()
                .for_each(|(id, weight)| add(&mut on_wires, graph, lowered, *id, &(&value.gain * weight)));
            (value.element, on_wires)
        };
        Certificate {
            nodes: logic.nets().map(node).collect(),
            outputs: lits(logic.outputs()),
            wires: logic.nets().map(wire).collect(),
            sums: lowered.sums.iter().map(|(_, own, outcome)| sum(lowered, own, outcome)).collect(),
            values: graph.values.iter().map(value).collect(),
        }
    }
}

fn lit(lit: Lit) -> certificate::Lit {
    certificate::Lit { net: lit.net().0, inverted: lit.is_inverted() }
}

fn lits(lits: &[Lit]) -> Vec<certificate::Lit> {
    lits.iter().copied().map(lit).collect()
}

/// Adds a multiple of a node. A sum that has no wires stands for its terms.
fn add(value: &mut certificate::Value, graph: &Graph, lowered: &Lowered, id: NodeId, factor: &Number) {
    let word = &lowered.words[id.index()];
    if let (Op::Linear { terms, constant }, []) = (&graph[id].op, &word.bits[..]) {
        value.constant += factor * constant;
        terms.iter().for_each(|(term, weight)| add(value, graph, lowered, *term, &(factor * weight)));
    } else {
        value.constant += factor * &word.offset;
        value.terms.extend(word.bits.iter().enumerate().map(|(place, &bit)| (lit(bit), factor * (Int::ONE << place))));
    }
}

/// The sum as its adders see it: with its parent's total in place of the parent's terms.
fn sum(lowered: &Lowered, own: &Sum, outcome: &Outcome) -> certificate::Sum {
    let mut terms = own.terms.iter().map(|(net, weight)| (lit(net.lit()), weight.clone())).collect_vec();
    let mut constant = own.constant.clone();
    if let Some(parent) = outcome.parent {
        let ((_, base, made), sign) = (&lowered.sums[parent.sum], Int::from(if parent.negated { -1 } else { 1 }));
        terms.extend(base.terms.iter().map(|(net, weight)| (lit(net.lit()), -&sign * weight)));
        terms.extend(made.total.bits.iter().enumerate().map(|(place, &bit)| (lit(bit), &sign << place)));
        constant -= sign * &base.constant;
    }
    let step = |&Step { adder, column, negated }: &Step| certificate::Step {
        inputs: lits(&adder.inputs),
        sum: lit(adder.sum),
        carry: lit(adder.carry),
        column,
        negated,
    };
    let steps = outcome.total.steps.iter().map(step).collect();
    certificate::Sum { terms, constant, total: lits(&outcome.total.bits), steps }
}
