//! Neurons that are more logic than arithmetic: thresholds on products, on unique states, or on a few bits.
//!
//! Their don't-cares can be worth more than carry chains, so they are built once more in plain LUTs, and shrunk.

use itertools::Itertools;
use nngen_graph::{Bit, NodeId, Op};
use nngen_netlist::{Lit, Logic, Mark, Net};
use nngen_spec::Int;

use super::word::{Layout, Word};
use super::{Lowering, compare, factor, polynomial};
use crate::cost::{cheapest, cost};
use crate::effort::Budget;
use crate::shrink::{Network, shrink};
use crate::size::node_size;
use crate::sums::{Form, add_up};

/// A sum of no more bits than this counts as logic.
const FEW_BITS: usize = 10;
/// The largest group of decisions that is shrunk: its LUTs and its leaves.
const MOST_LUTS: usize = 500;
const MOST_LEAVES: usize = 96;

/// A threshold or an equality, on a node that is `source` or merely negates or offsets it.
pub(super) struct Decision {
    id: NodeId,
    source: NodeId,
    leaves: Vec<Net>,
}

impl Lowering<'_> {
    /// The OR of a sum's terms, with the products that only it reads taken apart.
    pub(super) fn any_of(&mut self, sum: NodeId) -> Lit {
        let terms = self.graph[sum].op.operands().into_iter();
        let products = terms.map(|term| self.factors(term, self.usage.is_inlined(term))).collect_vec();
        let build = |logic: &mut Logic, seed| factor::any_product(logic, products.clone(), seed);
        cheapest(&mut self.logic, 0..self.budget.trials.div_ceil(6), build, |&lit| vec![lit])
    }

    /// Gives the decisions among the nodes smaller logic, where it can. Their products were made since `mark`.
    pub(super) fn shrink_decisions(&mut self, nodes: &[NodeId], mark: Mark) {
        let decisions = nodes.iter().filter_map(|&id| self.decision(id)).collect_vec();
        let leaves = decisions.iter().flat_map(|decision| &decision.leaves).copied().sorted().dedup().collect_vec();
        if leaves.is_empty() || leaves.len() > MOST_LEAVES || self.budget.rewiring == 0 {
            return;
        }
        let roots = decisions.iter().map(|decision| self.words[decision.id.index()].bits[0]).collect_vec();
        let price = cost(&self.logic, mark, &roots);
        if price > MOST_LUTS as f32 {
            return;
        }
        let (start, records) = (self.logic.mark(), self.sums.len());
        let has_products = decisions.iter().any(|decision| self.products(decision.source).is_some());
        let attempts = if has_products { self.budget.trials * 40 / (price as u64).max(120) + 1 } else { 1 };
        let attempt = |seed| {
            let roots = self.in_plain_luts(&decisions, seed);
            let network = Network::cut(&self.logic, &leaves, &roots, 2 * MOST_LUTS);
            self.logic.rewind(start);
            self.sums.truncate(records);
            network
        };
        let Some(network) = (0..attempts).filter_map(attempt).min_by_key(Network::size) else { return };
        let depth = network.depth()
            + if self.logic.timing.is_clocked() || self.logic.timing.is_hurried() { 0 } else { network.depth() / 2 };
        let work = self.rewiring_work(&decisions, network.size());
        let sections = decisions.iter().map(|decision| self.section(decision.id)).collect_vec();
        let shrunk = shrink(network, work, depth).paste(&mut self.logic, &leaves, &sections);
        if cost(&self.logic, mark, &shrunk) < price {
            decisions.iter().zip(shrunk).for_each(|(decision, lit)| self.words[decision.id.index()] = Word::bit(lit));
        }
    }

    /// A small network soon runs out of things to try, and a small part of a circuit is not worth the full search.
    fn rewiring_work(&self, decisions: &[Decision], luts: usize) -> u64 {
        let size = |id: NodeId| node_size(self.graph, &self.graph[id]);
        let terms = |source| self.graph[source].op.operands().into_iter().map(size).sum::<usize>();
        let part: usize = decisions.iter().map(|decision| size(decision.source) + terms(decision.source)).sum();
        let [fullness, share] =
            [luts as f64 / 80.0, 2.0 * part as f64 / self.budget.size as f64].map(|ratio| ratio.min(1.0));
        let root = fullness * fullness * fullness * share;
        (self.budget.rewiring as f64 * root * root) as u64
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
    fn products(&self, id: NodeId) -> Option<&[(NodeId, Int)]> {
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

    /// The decisions once more, without chains.
    fn in_plain_luts(&mut self, decisions: &[Decision], seed: u64) -> Vec<Lit> {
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
        let sources = [polynomials, others].concat();
        let layouts: Vec<Layout> = sources.iter().map(|&id| self.layout(id)).collect();
        let sums = forms.into_iter().zip(&layouts).map(|(form, layout)| layout.sum(form, 0)).collect_vec();
        let budget = Budget { plans: 1, finalists: 1, trials: 4, chains: false, ..self.budget };
        let outcomes = add_up(&mut self.logic, &sums, budget);
        let decide = |decision: &Decision| {
            let Some(at) = sources.iter().position(|&source| source == decision.source) else {
                return self.words[decision.id.index()].bits[0];
            };
            let total = Word { bits: outcomes[at].total.bits.clone(), offset: layouts[at].offset.clone() };
            let op = &self.graph[decision.id].op;
            let word = match &self.graph[op.operands()[0]].op {
                Op::Linear { terms, constant } if terms.len() == 1 && terms[0].0 == decision.source => {
                    total.mapped(&terms[0].1, constant)
                }
                _ => total,
            };
            compare::test(&mut self.logic, op, &word)
        };
        decisions.iter().map(decide).collect()
    }
}
