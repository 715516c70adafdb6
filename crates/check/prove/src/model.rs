//! The certificate's model of the circuit, as logic.
//!
//! The Verilog is proved equal to the model and the model to the spec, so any model will do, however it is read.

use std::collections::BTreeMap;

use itertools::Itertools;
use nngen_certificate::{self as certificate, Certificate};
use rustc_hash::FxHashMap;

use crate::logic::{Form, Lit, Logic, Node, Nodes, evaluate};
use crate::solve::never_nearby;

/// How many LUTs that look like a new one are tried as its twin.
const MOST_TRIES: usize = 6;

pub struct Model<'a> {
    pub certificate: &'a Certificate,
    /// The data ports, laid end to end.
    pub inputs: Vec<Lit>,
    pub states: BTreeMap<Node, State>,
    nets: Vec<Lit>,
}

#[derive(Clone, Copy)]
pub struct State {
    pub initial: bool,
    pub next: Lit,
}

impl<'a> Model<'a> {
    pub fn new(logic: &mut Logic, certificate: &'a Certificate, input_bits: usize) -> Self {
        let inputs = logic.variables(input_bits);
        let mut model = Model { certificate, inputs, states: BTreeMap::new(), nets: Vec::new() };
        let mut twins = Twins { patterns: vec![0], alike: FxHashMap::default(), rng: fastrand::Rng::with_seed(0) };
        for node in &certificate.nodes {
            let lit = match node {
                certificate::Node::Zero => Lit::FALSE,
                certificate::Node::Input(bit) => model.inputs.get(*bit).copied().unwrap_or(Lit::FALSE),
                certificate::Node::State { .. } => logic.variable(),
                certificate::Node::Lut { inputs, table } => {
                    let inputs = model.lits(&inputs[..inputs.len().min(4)]);
                    let lit = logic.table(&inputs, &|row| table >> row & 1 == 1);
                    twins.first(logic, lit, &inputs)
                }
            };
            model.nets.push(lit);
        }
        for (node, lit) in certificate.nodes.iter().zip(&model.nets) {
            if let &certificate::Node::State { next, initial } = node {
                model.states.insert(lit.node(), State { initial, next: model.lit(next) });
            }
        }
        model
    }

    /// A net that does not exist is false.
    pub fn lit(&self, lit: certificate::Lit) -> Lit {
        self.nets.get(lit.net as usize).map_or(Lit::FALSE, |&net| net ^ lit.inverted)
    }

    pub fn lits(&self, lits: &[certificate::Lit]) -> Vec<Lit> {
        lits.iter().map(|&lit| self.lit(lit)).collect()
    }

    pub fn form(&self, value: &certificate::Value) -> Form {
        Form::weighted(value.terms.iter().map(|(lit, weight)| (self.lit(*lit), weight.clone()))).plus(&value.constant)
    }

    /// What the adder's own LUTs read. That is more than its operands if it has taken their LUTs over.
    pub fn surroundings(&self, step: &certificate::Step) -> Nodes {
        let newest = step.inputs.iter().map(|lit| lit.net).max().unwrap_or(0);
        let reads = |lit: certificate::Lit| match self.certificate.nodes.get(lit.net as usize) {
            Some(certificate::Node::Lut { inputs, .. }) if lit.net > newest => inputs.clone(),
            _ => vec![lit],
        };
        let nets = [step.sum, step.carry].into_iter().flat_map(reads).flat_map(reads).collect_vec();
        nets.into_iter().filter(|lit| lit.net <= newest).map(|lit| self.lit(lit).node()).collect()
    }
}

/// Finds the LUTs that merely do the work of several earlier ones. Reading those instead keeps the bits of sums and of
/// neurons on every path that depends on them.
struct Twins {
    patterns: Vec<u64>,
    /// The LUTs so far by their patterns, oldest first.
    alike: FxHashMap<u64, Vec<Lit>>,
    rng: fastrand::Rng,
}

impl Twins {
    fn first(&mut self, logic: &mut Logic, lit: Lit, inputs: &[Lit]) -> Lit {
        if lit.as_constant().is_some() || inputs.iter().any(|input| input.node() == lit.node()) {
            return lit;
        }
        for node in self.patterns.len()..logic.size() {
            let gate = logic.gate(node).map(|gate| evaluate(gate, |input| self.patterns[input]));
            self.patterns.push(gate.unwrap_or_else(|| self.rng.u64(..)));
        }
        let flip = lit.on(self.patterns[lit.node()]) & 1 == 1;
        let (upright, newest) = (lit ^ flip, inputs.iter().map(|input| input.node()).max().unwrap_or(0));
        let alike = self.alike.entry(upright.on(self.patterns[lit.node()])).or_default();
        // A twin was made soon after the LUT's inputs, or just before the LUT.
        let later = &alike[alike.partition_point(|other| other.node() <= newest)..];
        let twin = later.iter().take(MOST_TRIES).chain(later.last()).copied().unique().find(|&other| {
            let differ = logic.xor(other, upright);
            never_nearby(logic, differ, |node| inputs.iter().any(|input| input.node() == node), &[64])
        });
        if twin.is_none() {
            alike.insert(alike.partition_point(|&other| other < upright), upright);
        }
        twin.map_or(lit, |twin| twin ^ flip)
    }
}
