//! Makes nodes from [`Form`]s. Every method folds constants, shares equal nodes and works out the range.

mod choose;
mod compare;
mod form;
mod ports;
mod quantise;
mod respond;

use nngen_spec::{Int, Number, SignalId};
use rustc_hash::FxHashMap;

pub use form::Form;

use crate::math::{denominator, number, signed_digits, size};
use crate::{Graph, Node, NodeId, Op};

pub struct Builder {
    pub(crate) graph: Graph,
    /// The element of the spec that new nodes are for.
    pub(crate) origin: (SignalId, usize),
    known: FxHashMap<Op, NodeId>,
}

impl Default for Builder {
    fn default() -> Self {
        Self::new()
    }
}

impl Builder {
    pub fn new() -> Self {
        Builder { graph: Graph::default(), origin: (SignalId(0), 0), known: FxHashMap::default() }
    }

    /// A node that is shared with no other.
    pub fn fresh(&mut self, op: Op, low: Int, high: Int) -> NodeId {
        self.graph.nodes.push(Node { op, low, high, origin: self.origin });
        NodeId(self.graph.nodes.len() as u32 - 1)
    }

    fn intern(&mut self, op: Op, low: Int, high: Int) -> NodeId {
        if let Some(&id) = self.known.get(&op) {
            return id;
        }
        let id = self.fresh(op.clone(), low, high);
        self.known.insert(op, id);
        id
    }

    pub fn add(&mut self, op: Op, low: Int, high: Int) -> Form {
        if low == high { Form::constant(low) } else { Form::of(self.intern(op, low, high)) }
    }

    /// The bounds of a form's core.
    pub fn core_range(&self, form: &Form) -> (Int, Int) {
        let (mut low, mut high) = (Int::ZERO, Int::ZERO);
        for (id, weight) in &form.terms {
            let node = &self.graph[*id];
            let (least, greatest) = if *weight > Int::ZERO { (&node.low, &node.high) } else { (&node.high, &node.low) };
            low += weight * least;
            high += weight * greatest;
        }
        (low, high)
    }

    /// The floors of a form's bounds.
    pub fn range(&self, form: &Form) -> (Int, Int) {
        let (low, high) = self.core_range(form);
        (form.at(&low).floor(), form.at(&high).floor())
    }

    /// How many values a form can take.
    pub fn count_values(&self, form: &Form) -> usize {
        let (low, high) = self.core_range(form);
        size(&(high - low + 1))
    }

    /// How many bits there are to add up for a multiple of the core: the measure of a sum's size.
    pub fn bits_to_add(&self, form: &Form, factor: &Int) -> usize {
        form.terms.iter().map(|(id, weight)| signed_digits(&(weight * factor)).len() * self.graph[*id].width()).sum()
    }

    /// The node that a form is, if it is just one.
    fn plain(form: &Form) -> Option<NodeId> {
        let &(id, _) = form.terms.first()?;
        (*form == Form::of(id)).then_some(id)
    }

    /// An integer form as a [`Op::Linear`] node.
    pub fn linear(&mut self, form: &Form) -> NodeId {
        debug_assert!(form.gain.is_int() && form.offset.is_int());
        if let Some(id) = Self::plain(form).filter(|&id| matches!(self.graph[id].op, Op::Linear { .. })) {
            return id;
        }
        let (low, high) = self.range(form);
        let terms = form.terms.iter().map(|(id, weight)| (*id, weight * form.gain.numerator())).collect();
        self.intern(Op::Linear { terms, constant: form.offset.floor() }, low, high)
    }

    /// An integer form as a node.
    pub fn node(&mut self, form: &Form) -> NodeId {
        Self::plain(form).unwrap_or_else(|| self.linear(form))
    }

    /// The same value with at most one term, so that its sum is added up once however many read it.
    pub fn share(&mut self, form: &Form) -> Form {
        if form.terms.len() < 2 {
            return form.clone();
        }
        Form::of(self.linear(&form.core())).times(&form.gain).plus(&form.offset)
    }

    /// The value one sample ago.
    pub fn delay(&mut self, form: &Form, initial: &Number) -> Form {
        if let Some(constant) = form.as_constant() {
            let zero = self.node(&Form::constant(0));
            let is_first = self.add(Op::Delay { value: zero, initial: Int::ONE }, Int::ZERO, Int::ONE);
            return is_first.times(&(initial - constant)).plus(constant);
        }
        // The register holds the bare node, unless `initial` lies between the values that it can give.
        let Form { terms, gain, offset } = self.share(form);
        let gain = gain * number(&terms[0].1);
        let start = (initial - &offset) / &gain;
        let refinement = number(&denominator(&start));
        let held = Form::of(terms[0].0).times(&refinement);
        let (low, high) = self.range(&held);
        let initial = start.numerator().clone();
        let (low, high) = (low.min(initial.clone()), high.max(initial.clone()));
        let value = self.node(&held);
        self.add(Op::Delay { value, initial }, low, high).times(&(gain / refinement)).plus(&offset)
    }

    pub fn multiply(&mut self, left: &Form, right: &Form) -> Form {
        for (factor, other) in [(left, right), (right, left)] {
            if let Some(factor) = factor.as_constant() {
                return other.clone().times(factor);
            }
        }
        let units = [left, right].map(|form| Form::unit([form]));
        let (left, right) = (self.node(&left.per(&units[0])), self.node(&right.per(&units[1])));
        let (a, b) = (&self.graph[left], &self.graph[right]);
        let mut corners = [&a.low * &b.low, &a.low * &b.high, &a.high * &b.low, &a.high * &b.high];
        corners.sort();
        let [low, .., high] = corners;
        let low = if left == right { low.max(Int::ZERO) } else { low };
        self.add(Op::Multiply(left.min(right), left.max(right)), low, high).times(&(&units[0] * &units[1]))
    }
}
