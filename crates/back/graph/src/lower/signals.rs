//! The values of the spec's signals, now and in the past.

use itertools::Itertools;
use nngen_spec::{Number, Ref, SignalId, Source, Spec, Type};
use rustc_hash::FxHashMap;

use crate::build::{Builder, Form};
use crate::math::ratio;
use crate::{NodeId, Op, Value, components};

pub struct Signals<'a> {
    spec: &'a Spec,
    /// The signals that each signal reads, at any age.
    reads: Vec<Vec<usize>>,
    /// How many neurons read each signal.
    readers: Vec<usize>,
    is_output: Vec<bool>,
    /// Each element as it was worked out, with its sum still open; empty until the signal is defined.
    open: Vec<Vec<Form>>,
    /// Each element with at most one term.
    shared: Vec<Vec<Form>>,
    /// An element 1, 2, ... samples ago.
    past: FxHashMap<(SignalId, usize), Vec<Form>>,
    /// The registers that close a loop and wait for their operand.
    waiting: FxHashMap<(SignalId, usize), NodeId>,
}

impl<'a> Signals<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        let count = spec.signals.len();
        let reads = spec.signals.iter().map(|signal| match &signal.source {
            Source::Input { .. } => Vec::new(),
            Source::Neuron { neuron, .. } => neuron.refs().map(|read| read.signal.0).unique().collect(),
        });
        let reads = reads.collect_vec();
        let (mut readers, mut is_output) = (vec![0; count], vec![false; count]);
        reads.iter().flatten().for_each(|&read| readers[read] += 1);
        spec.outputs.iter().for_each(|output| is_output[output.0] = true);
        let (open, shared) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        Signals { spec, reads, readers, is_output, open, shared, past: <_>::default(), waiting: <_>::default() }
    }

    /// The signals that some output depends on. Each comes after those it reads, even through `prev` unless in a loop.
    pub fn order(&self) -> Vec<SignalId> {
        let needed = self.spec.needed();
        let component = components(&self.reads);
        let neurons = self.spec.order().iter().sorted_by_key(|id| component[id.0]);
        self.spec.inputs().iter().chain(neurons).copied().filter(|id| needed[id.0]).collect()
    }

    pub fn define(&mut self, builder: &mut Builder, id: SignalId, values: Vec<Form>) {
        for (index, value) in values.iter().enumerate() {
            builder.origin = (id, index);
            // A port needs the whole value as a node, so its readers take that one.
            let is_port = self.is_output[id.0] && value.terms.len() > 1;
            self.shared[id.0].push(if is_port { Form::of(builder.node(value)) } else { builder.share(value) });
            if let Some(register) = self.waiting.remove(&(id, index)) {
                let wire = builder.node(&self.to_wire(id, value.clone()));
                if let Op::Delay { value, .. } = &mut builder.graph.nodes[register.index()].op {
                    *value = wire;
                }
            }
        }
        self.open[id.0] = values;
    }

    /// The node on the wires of each element.
    pub fn wires(&self, builder: &mut Builder, id: SignalId) -> Vec<NodeId> {
        let wires = self.shared[id.0].iter().enumerate().map(|(index, value)| {
            builder.origin = (id, index);
            builder.node(&self.to_wire(id, value.clone()))
        });
        wires.collect()
    }

    pub fn into_values(self) -> Vec<Value> {
        let neurons = self.spec.ids().zip(self.open).filter(|(id, _)| self.spec.signal(*id).as_neuron().is_some());
        let now = neurons.flat_map(|(id, forms)| self.spec.elements(id).into_iter().zip(forms));
        let past = self
            .past
            .into_iter()
            .flat_map(|((id, index), forms)| (1..).map(move |age| Ref { age, ..Ref::now(id, index) }).zip(forms));
        let value = |(element, Form { terms, gain, offset })| Value { element, terms, gain, offset };
        now.chain(past).map(value).collect()
    }

    /// Values with at most one term.
    pub fn read(&mut self, builder: &mut Builder, references: &[Ref]) -> Vec<Form> {
        references.iter().map(|reference| self.value(builder, reference, false)).collect()
    }

    /// Values with their sums left open where nothing else needs the total.
    pub fn read_open(&mut self, builder: &mut Builder, references: &[Ref]) -> Vec<Form> {
        references.iter().map(|reference| self.value(builder, reference, true)).collect()
    }

    fn value(&mut self, builder: &mut Builder, reference: &Ref, open: bool) -> Form {
        let &Ref { signal, index, age, inverted } = reference;
        let value = match age {
            0 if open && self.readers[signal.0] == 1 && !self.is_output[signal.0] => self.open[signal.0][index].clone(),
            0 => self.shared[signal.0][index].clone(),
            _ => self.past_value(builder, signal, index, age),
        };
        if inverted { value.inverted() } else { value }
    }

    fn past_value(&mut self, builder: &mut Builder, signal: SignalId, index: usize, age: usize) -> Form {
        let reader = std::mem::replace(&mut builder.origin, (signal, index));
        let mut past = self.past.remove(&(signal, index)).unwrap_or_default();
        while past.len() < age {
            past.push(match past.last().or(self.shared[signal.0].get(index)) {
                Some(newer) => builder.delay(newer, &self.spec.signal(signal).initial[index]),
                None => self.close_loop(builder, signal, index),
            });
        }
        let value = past[age - 1].clone();
        self.past.insert((signal, index), past);
        builder.origin = reader;
        value
    }

    /// The last value of a signal that is not defined yet.
    fn close_loop(&mut self, builder: &mut Builder, signal: SignalId, index: usize) -> Form {
        let (low, high) = self.spec.range(signal, index);
        if low == high {
            return Form::constant(low);
        }
        let initial = self.spec.signal(signal).initial[index].clone();
        let [low, high, initial] = [low, high, initial].map(|n| self.to_wire(signal, Form::constant(n)).offset.floor());
        let register = builder.fresh(Op::Delay { value: NodeId(0), initial }, low, high);
        self.waiting.insert((signal, index), register);
        if self.is_bipolar(signal) { bipolar(Form::of(register)) } else { Form::of(register) }
    }

    fn is_bipolar(&self, id: SignalId) -> bool {
        self.spec.port_type(id) == Some(Type::Bipolar)
    }

    fn to_wire(&self, id: SignalId, value: Form) -> Form {
        if self.is_bipolar(id) { value.plus(&Number::ONE).times(&ratio(1, 2)) } else { value }
    }
}

/// The elements of the input that is the builder's origin.
pub fn input(builder: &mut Builder, ty: Type, length: usize) -> Vec<Form> {
    let element = |index| {
        builder.origin.1 = index;
        let wires = if ty == Type::Bipolar { Type::BIT } else { ty };
        let wire = Form::of(builder.fresh(Op::Input, wires.low(), wires.high()));
        if ty == Type::Bipolar { bipolar(wire) } else { wire }
    };
    (0..length).map(element).collect()
}

/// -1 or +1 for a bit.
pub fn bipolar(bit: Form) -> Form {
    bit.times(&2.into()).plus(&Number::NEG_ONE)
}
