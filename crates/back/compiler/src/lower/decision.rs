//! Neurons that are more logic than arithmetic: thresholds on products, on unique states, or on a few bits.

use itertools::Itertools;
use nngen_graph::{Bit, NodeId, Op};
use nngen_netlist::{Lit, Logic, Net};
use nngen_spec::Int;

use super::word::Word;
use super::{Lowering, compare, factor, polynomial};
use crate::cost::cheapest;
use crate::effort::Budget;
use crate::sums::{Form, Sum, add_up};

/// A sum of no more bits than this counts as logic.
pub(super) const FEW_BITS: usize = 10;

/// A threshold or an equality, on a node that is `source` or merely negates or offsets it.
pub(super) struct Decision {
    pub id: NodeId,
    pub source: NodeId,
    pub leaves: Vec<Net>,
}

/// The sum that a decision tests: `source`, less the offset.
#[derive(Clone)]
pub(super) struct Total {
    pub source: NodeId,
    pub sum: Sum,
    pub offset: Int,
}

impl Lowering<'_> {
    /// The OR of a sum's terms, with the products that only it reads taken apart.
    pub(super) fn any_of(&mut self, sum: NodeId) -> Lit {
        let terms = self.graph[sum].op.operands().into_iter();
        let products = terms.map(|term| self.factors(term, self.usage.is_inlined(term))).collect_vec();
        let build = |logic: &mut Logic, seed| factor::any_product(logic, products.clone(), seed);
        cheapest(&mut self.logic, 0..self.budget.trials.div_ceil(6), build, |&lit| vec![lit])
    }

    pub(super) fn decision(&self, id: NodeId) -> Option<Decision> {
        let (Op::AtLeast { value, .. } | Op::Equals { value, .. }) = self.graph[id].op else { return None };
        let source = self.usage.source(value);
        let inputs = self.graph[source].op.operands().into_iter().flat_map(|id| match self.graph[id].op {
            Op::All(_) => self.graph[id].op.operands(),
            _ => vec![id],
        });
        let lits = inputs.flat_map(|id| &self.words[id.index()].bits).filter(|lit| !lit.is_constant());
        let leaves = lits.map(|lit| lit.net()).sorted().dedup().collect_vec();
        let is_logic = match self.graph[source].op {
            Op::Linear { .. } => {
                leaves.len() <= FEW_BITS || self.usage.is_inlined(source) || self.products(source).is_some()
            }
            ref op => matches!(op, Op::Unique { .. }),
        };
        let is_private = self.usage.only_reader(value).and(self.usage.only_reader(source)).is_some();
        (is_logic && is_private).then_some(Decision { id, source, leaves })
    }

    /// The terms of a sum of bits, some of them products, that is not just an OR.
    pub(super) fn products(&self, id: NodeId) -> Option<&[(NodeId, Int)]> {
        let Op::Linear { terms, .. } = &self.graph[id].op else { return None };
        let mut nodes = terms.iter().map(|(term, _)| &self.graph[*term]);
        let is_polynomial = nodes.clone().all(|node| node.is_bit()) && nodes.any(|node| matches!(node.op, Op::All(_)));
        (is_polynomial && !self.usage.is_inlined(id)).then_some(terms)
    }

    /// The bits whose AND is this bit: itself, unless it is a product to be taken apart.
    fn factors(&mut self, node: NodeId, apart: bool) -> Vec<Lit> {
        match &self.graph[node].op {
            Op::All(bits) if apart => bits.iter().map(|&bit| self.bit(bit)).sorted().dedup().collect(),
            _ => vec![self.bit(Bit { node, inverted: false })],
        }
    }

    /// What the decisions add up, made without chains.
    pub(super) fn totals(&mut self, decisions: &[Decision], seed: u64) -> Vec<Total> {
        let open =
            decisions.iter().filter(|decision| !self.usage.is_inlined(decision.source)).map(|decision| decision.source);
        let (polynomials, others): (Vec<NodeId>, Vec<NodeId>) = open.partition(|&id| self.products(id).is_some());
        let terms = |&id: &NodeId| {
            let terms = self.products(id).unwrap_or_default().to_vec();
            (self.section(id), terms.into_iter().map(|(term, weight)| (weight, self.factors(term, true))).collect())
        };
        let terms = polynomials.iter().map(terms).collect_vec();
        let mut forms: Vec<Form> = polynomial::forms(&mut self.logic, &terms, seed);
        for (id, form) in polynomials.iter().zip(&mut forms) {
            if let Op::Linear { constant, .. } = &self.graph[*id].op {
                form.constant += constant;
            }
        }
        forms.extend(self.forms(&others, false));
        let total = |(source, form): (NodeId, Form)| {
            let layout = self.layout(source);
            Total { source, sum: layout.sum(form, self.section(source)), offset: layout.offset }
        };
        polynomials.into_iter().chain(others).zip(forms).map(total).collect()
    }

    /// Adds up the totals, and tests them.
    pub(super) fn decide(&mut self, decisions: &[Decision], totals: &[Total], budget: Budget) -> Vec<Lit> {
        let sums = totals.iter().map(|total| total.sum.clone()).collect_vec();
        let outcomes = add_up(&mut self.logic, &sums, budget);
        let decide = |decision: &Decision| {
            let Some(at) = totals.iter().position(|total| total.source == decision.source) else {
                return self.words[decision.id.index()].bits[0];
            };
            let total = Word { bits: outcomes[at].total.bits.clone(), offset: totals[at].offset.clone() };
            let op = &self.graph[decision.id].op;
            let word = match &self.graph[op.operands()[0]].op {
                Op::Linear { terms, constant } if terms.len() == 1 && terms[0].0 == decision.source => {
                    total.mapped(&terms[0].1, constant)
                }
                _ => total,
            };
            compare::test(&mut self.logic, op, &word)
        };
        let roots = decisions.iter().map(decide).collect();
        self.record(totals.iter().map(|total| total.source).collect(), sums, outcomes);
        roots
    }
}
