//! A graph's signals: its inputs, its outputs, and what its nodes are made for.

use itertools::Itertools;
use nngen_layers::Range;
use nngen_spec::{Number, SignalId, Type};

use super::{Builder, Form};
use crate::math::ratio;
use crate::{Excess, Graph, NodeId, Op, Signal};

impl Builder {
    /// Adds a signal, for which the next nodes are made. `kind` says what it is, for comments.
    pub fn begin(&mut self, name: &str, kind: &str, len: usize) -> SignalId {
        self.graph.signals.push(Signal {
            name: name.to_owned(),
            kind: kind.to_owned(),
            is_vector: len > 1,
            len,
            ty: Type::BIT,
        });
        self.origin = (SignalId(self.graph.signals.len() - 1), 0);
        self.origin.0
    }

    /// Adds an input port with an element for each range, and gives their values.
    pub fn input(&mut self, name: &str, ty: Type, ranges: &[Range]) -> Vec<Form> {
        let id = self.begin(name, "input", ranges.len());
        self.graph.signals[id.0].ty = ty;
        self.graph.inputs.push(id);
        self.input_elements(ranges.iter().cloned())
    }

    /// The elements of the input that is the origin.
    pub(crate) fn input_elements(&mut self, ranges: impl Iterator<Item = Range>) -> Vec<Form> {
        let is_bipolar = self.graph.signal(self.origin.0).ty == Type::Bipolar;
        let element = |(index, Range { low, high }): (usize, Range)| {
            self.origin.1 = index;
            match is_bipolar {
                _ if low == high => Form::constant(low),
                true => Form::of(self.fresh(Op::Input, 0.into(), 1.into())).bipolar(),
                false => Form::of(self.fresh(Op::Input, low, high)),
            }
        };
        ranges.enumerate().map(element).collect()
    }

    /// Makes the origin an output port with these values, in the narrowest type that holds them.
    pub fn output(&mut self, values: &[Form], is_bipolar: bool) {
        let (id, nodes) = (self.origin.0, self.wires(values, is_bipolar));
        let ranges = nodes.iter().map(|&node| Range::new(self.graph[node].low.clone(), self.graph[node].high.clone()));
        self.graph.signals[id.0].ty =
            if is_bipolar { Type::Bipolar } else { ranges.fold(Range::default(), Range::union).ty() };
        self.graph.outputs.push((id, nodes));
    }

    /// The node on the wires of each element of the origin.
    pub(crate) fn wires(&mut self, values: &[Form], is_bipolar: bool) -> Vec<NodeId> {
        let wire = |(index, value): (usize, &Form)| {
            self.origin.1 = index;
            self.node(&value.clone().on_wire(is_bipolar))
        };
        values.iter().enumerate().map(wire).collect_vec()
    }

    /// Makes each element of the origin in turn, so that its nodes carry its index.
    pub fn each_row<T>(
        &mut self,
        rows: impl IntoIterator<Item = T>,
        mut make: impl FnMut(&mut Builder, usize, T) -> Result<Form, Excess>,
    ) -> Result<Vec<Form>, Excess> {
        let rows = rows.into_iter().enumerate().map(|(index, row)| {
            self.origin.1 = index;
            make(self, index, row)
        });
        rows.collect()
    }

    /// The graph, without the nodes that no output depends on.
    pub fn finish(mut self) -> Graph {
        self.graph.prune();
        self.graph
    }
}

impl Form {
    /// -1 or +1 for a bit.
    pub fn bipolar(self) -> Form {
        self.times(&2.into()).plus(&Number::NEG_ONE)
    }

    /// What is on the wires for this value: for a bipolar one, its bit.
    pub fn on_wire(self, is_bipolar: bool) -> Form {
        if is_bipolar { self.plus(&Number::ONE).times(&ratio(1, 2)) } else { self }
    }
}
