//! The values of the layers, now and in the past.

use nngen_layers::{Network, Op as LayerOp, Provenance};
use nngen_spec::{Ref, SignalId, Type};
use rustc_hash::FxHashMap;

use crate::build::{Builder, Form};
use crate::math::number;
use crate::{NodeId, Op, Value};

/// How much of the layers shows in the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// A sum may be merged into the layer that reads it, where that is smaller.
    Merged,
    /// Every layer's values are nodes.
    Layers,
}

pub struct Signals<'a> {
    network: &'a Network,
    detail: Detail,
    is_output: Vec<bool>,
    /// Whether each layer's sums may be merged into their reader.
    may_merge: Vec<bool>,
    /// Each element as it was worked out, with its sum still open; empty until the layer is defined.
    open: Vec<Vec<Form>>,
    /// Each element with at most one term.
    shared: Vec<Vec<Form>>,
    /// What comes from outside the graph, at any age.
    given: FxHashMap<Ref, Form>,
    /// An element 1, 2, ... samples ago.
    past: FxHashMap<(SignalId, usize), Vec<Form>>,
    /// The registers that close a loop and wait for their operand.
    waiting: FxHashMap<(SignalId, usize), NodeId>,
}

impl<'a> Signals<'a> {
    pub fn new(network: &'a Network, outputs: &[SignalId], detail: Detail) -> Self {
        let count = network.layers.len();
        let (mut readers, mut is_output) = (vec![0; count], vec![false; count]);
        network.sources().iter().flatten().for_each(|&read| readers[read] += 1);
        outputs.iter().for_each(|output| is_output[output.0] = true);
        let may_merge = (0..count).map(|at| detail == Detail::Merged && readers[at] == 1 && !is_output[at]).collect();
        let (open, shared, (given, past, waiting)) =
            (vec![Vec::new(); count], vec![Vec::new(); count], Default::default());
        Signals { network, detail, is_output, may_merge, open, shared, given, past, waiting }
    }

    pub fn give(&mut self, values: impl Iterator<Item = (Ref, Form)>) {
        self.given.extend(values);
    }

    pub fn define(&mut self, builder: &mut Builder, id: SignalId, values: Vec<Form>) {
        for (index, value) in values.iter().enumerate() {
            builder.origin = (id, index);
            // A port needs the whole value as a node, so its readers take that one. A layer that is to show has its bias too.
            let shows = self.is_output[id.0] || self.detail == Detail::Layers && value.gain.is_one();
            self.shared[id.0].push(if shows && value.terms.len() > 1 {
                Form::of(builder.node(value))
            } else {
                builder.share(value)
            });
            if let Some(register) = self.waiting.remove(&(id, index)) {
                let wire = builder.node(&value.clone().on_wire(self.is_bipolar(id)));
                if let Op::Delay { value, .. } = &mut builder.graph.nodes[register.index()].op {
                    *value = wire;
                }
            }
        }
        self.open[id.0] = values;
    }

    pub fn shared(&self, id: SignalId) -> &[Form] {
        &self.shared[id.0]
    }

    /// The values of the spec's neurons, and the past of its signals, in the spec's own units.
    pub fn into_values(self) -> Vec<Value> {
        let network = self.network;
        let neurons = network.ids().zip(self.open).filter(|(id, _)| network[*id].op != LayerOp::Input);
        let now = neurons.flat_map(|(id, forms)| network.elements(id).zip(forms));
        let past = self
            .past
            .into_iter()
            .flat_map(|((id, index), forms)| (1..).map(move |age| Ref { age, ..Ref::now(id, index) }).zip(forms));
        let value = |(element, form): (Ref, Form)| {
            let Form { terms, gain, offset } = form.times(&network[element.signal].unit);
            Value { element, terms, gain, offset }
        };
        now.chain(past)
            .filter(|(element, _)| network[element.signal].provenance != Provenance::Compiler)
            .map(value)
            .collect()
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
        let value = match (self.given.get(&Ref { inverted: false, ..*reference }), age) {
            (Some(given), _) => given.clone(),
            (None, 0) if open && self.may_merge[signal.0] => self.open[signal.0][index].clone(),
            (None, 0) => self.shared[signal.0][index].clone(),
            (None, _) => self.past_value(builder, signal, index, age),
        };
        if inverted { value.inverted() } else { value }
    }

    fn past_value(&mut self, builder: &mut Builder, signal: SignalId, index: usize, age: usize) -> Form {
        let reader = std::mem::replace(&mut builder.origin, (signal, index));
        let mut past = self.past.remove(&(signal, index)).unwrap_or_default();
        while past.len() < age {
            past.push(match past.last().or(self.shared[signal.0].get(index)) {
                Some(newer) => builder.delay(newer, &number(&self.network[signal].initial[index])),
                None => self.close_loop(builder, signal, index),
            });
        }
        let value = past[age - 1].clone();
        self.past.insert((signal, index), past);
        builder.origin = reader;
        value
    }

    /// The last value of a layer that is not defined yet.
    fn close_loop(&mut self, builder: &mut Builder, signal: SignalId, index: usize) -> Form {
        let (layer, range) = (&self.network[signal], self.network.range(Ref { age: 1, ..Ref::now(signal, index) }));
        if range.low == range.high {
            return Form::constant(range.low);
        }
        let [low, high, initial] = [&range.low, &range.high, &layer.initial[index]].map(|value| layer.on_wires(value));
        let register = builder.fresh(Op::Delay { value: NodeId(0), initial }, low, high);
        self.waiting.insert((signal, index), register);
        if self.is_bipolar(signal) { Form::of(register).bipolar() } else { Form::of(register) }
    }

    fn is_bipolar(&self, id: SignalId) -> bool {
        self.network[id].ty == Type::Bipolar
    }
}
