//! Builds a layer's decisions twice more, and keeps the cheapest: with the logic before their heaps rewired, and all in
//! plain LUTs, since their don't-cares can be worth more than carry chains.

use itertools::Itertools;
use nngen_graph::NodeId;
use nngen_netlist::{Lit, Mark, Net};

use super::Lowering;
use super::decision::{Decision, FEW_BITS, Total};
use super::word::Word;
use crate::cost::{area, cost};
use crate::effort::Budget;
use crate::shrink::{Ends, Network, shrink};
use crate::size::node_size;
use crate::sums::{Form, Sum};

/// The largest group of decisions that is shrunk: its LUTs and its leaves.
const MOST_LUTS: usize = 500;
const MOST_LEAVES: usize = 96;
/// Rewired adders leave a proof no hints. It then needs no more than this many leaves, or addends in each sum.
const MOST_UNAIDED: usize = 24;

impl Lowering<'_> {
    /// Gives the decisions among the nodes smaller logic, where it can. Their products were made since `mark`.
    pub(super) fn shrink_decisions(&mut self, nodes: &[NodeId], mark: Mark) {
        let decisions = nodes.iter().filter_map(|&id| self.decision(id)).collect_vec();
        let leaves = decisions.iter().flat_map(|decision| &decision.leaves).copied().sorted().dedup().collect_vec();
        if leaves.is_empty() || leaves.len() > MOST_LEAVES || self.budget.rewiring == 0 {
            return;
        }
        let roots = decisions.iter().map(|decision| self.words[decision.id.index()].bits[0]).collect_vec();
        let cells = area(&self.logic, mark, &roots);
        if cells > MOST_LUTS as f32 {
            return;
        }
        let seed = self.best_grouping(&decisions, cells);
        let totals = self.totals(&decisions, seed);
        let mut best = (cost(&self.logic, mark, &roots), roots);
        for way in [Self::rewire_addends, Self::rewire_all] {
            let rebuilt = way(self, &decisions, &leaves, &totals).map(|roots| (cost(&self.logic, mark, &roots), roots));
            best = rebuilt.filter(|rebuilt| rebuilt.0 < best.0).unwrap_or(best);
        }
        decisions.iter().zip(best.1).for_each(|(decision, lit)| self.words[decision.id.index()] = Word::bit(lit));
    }

    /// The seed that joins the terms of polynomials best.
    fn best_grouping(&mut self, decisions: &[Decision], cells: f32) -> u64 {
        if decisions.iter().all(|decision| self.products(decision.source).is_none()) {
            return 0;
        }
        let (mark, records) = (self.logic.mark(), self.sums.len());
        let attempts = self.budget.trials * 60 / (cells as u64).max(120) + 1;
        let price = |&seed: &u64| {
            let totals = self.totals(decisions, seed);
            let roots = self.decide(decisions, &totals, Budget { trials: 2, ..Budget::LEAST });
            let price = cost(&self.logic, mark, &roots);
            self.logic.rewind(mark);
            self.sums.truncate(records);
            price.to_bits()
        };
        (0..attempts).min_by_key(price).unwrap_or(0)
    }

    /// The decisions with carry chains, once the logic before their heaps is rewired.
    fn rewire_addends(&mut self, decisions: &[Decision], leaves: &[Net], totals: &[Total]) -> Option<Vec<Lit>> {
        let addends =
            totals.iter().flat_map(|total| total.sum.terms.iter().map(|(net, _)| (net.lit(), total.sum.section)));
        let (addends, sections): (Vec<Lit>, Vec<u32>) = addends.unzip();
        let network =
            Network::cut(&self.logic, leaves, &addends, 2 * MOST_LUTS).filter(|network| network.size() > 0)?;
        let work = self.rewiring_work(decisions, network.size());
        let network = shrink(network, work, self.logic.timing, Ends::Addends);
        let is_private = network.outputs().map(|id| !network.is_leaf(id) && network.readers(id) == 1);
        let mut addends = network.paste(&mut self.logic, leaves, &sections).into_iter().zip(is_private);
        let renewed = |total: &Total| {
            let Sum { terms, constant, width, unneeded, section, .. } = total.sum.clone();
            let mut form = Form::constant(constant);
            for ((_, weight), (lit, is_private)) in terms.into_iter().zip(&mut addends) {
                form.add_bit(lit, weight, is_private);
            }
            Total { sum: form.into_sum(width, unneeded, section), ..total.clone() }
        };
        let totals = totals.iter().map(renewed).collect_vec();
        Some(self.decide(decisions, &totals, self.budget))
    }

    /// The decisions in plain LUTs, rewired as a whole.
    fn rewire_all(&mut self, decisions: &[Decision], leaves: &[Net], totals: &[Total]) -> Option<Vec<Lit>> {
        if leaves.len() > MOST_UNAIDED && totals.iter().any(|total| total.sum.terms.len() > MOST_UNAIDED) {
            return None;
        }
        let (mark, records) = (self.logic.mark(), self.sums.len());
        let budget = Budget { trials: self.budget.trials.min(4), chains: false, ..Budget::LEAST };
        let roots = self.decide(decisions, totals, budget);
        let network = Network::cut(&self.logic, leaves, &roots, 2 * MOST_LUTS);
        self.logic.rewind(mark);
        self.sums.truncate(records);
        let network = network?;
        // A walk finds little among adders, and much where there are none.
        let work = self.rewiring_work(decisions, network.size());
        let work = match totals.is_empty() {
            true => 2 * work,
            false if leaves.len() <= FEW_BITS => work,
            false => work / 3,
        };
        let sections = decisions.iter().map(|decision| self.section(decision.id)).collect_vec();
        Some(shrink(network, work, self.logic.timing, Ends::Results).paste(&mut self.logic, leaves, &sections))
    }

    /// A small network soon runs out of things to try, each step in a large one takes longer, and a small part of a
    /// circuit is not worth the full search.
    fn rewiring_work(&self, decisions: &[Decision], luts: usize) -> u64 {
        let size = |id: NodeId| node_size(self.graph, &self.graph[id]);
        let terms = |source| self.graph[source].op.operands().into_iter().map(size).sum::<usize>();
        let part: usize = decisions.iter().map(|decision| size(decision.source) + terms(decision.source)).sum();
        let [fullness, share] =
            [luts as f64 / 80.0, 2.0 * part as f64 / self.budget.size as f64].map(|ratio| ratio.min(1.0));
        let root = fullness * fullness * fullness * share;
        (self.budget.rewiring as f64 * root * root * (150.0 / luts as f64).min(1.0)) as u64
    }
}
