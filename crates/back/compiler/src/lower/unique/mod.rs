//! Unique-state counters, as sums of bits: one for each of the `states` that can be occupied, or one for each input,
//! which is compared with the others in `pairs`.

mod pairs;
mod states;

use itertools::Itertools;
use nngen_graph::{NodeId, Op};
use nngen_netlist::Lit;
use nngen_spec::Int;

use super::Lowering;
use crate::cost::{cost, price_of_adding};
use crate::size::unique_sizes;
use crate::sums::Form;

/// The rough size of a counter's form may be wrong by this factor.
const DOUBT: usize = 2;

#[derive(Clone, Copy)]
struct Counter<'a> {
    id: NodeId,
    /// Each input with its shift.
    states: &'a [(NodeId, Int)],
    reference: Option<&'a Int>,
}

/// How the counters of a layer are built.
struct Method {
    /// For each counter, whether its inputs are compared in pairs.
    by_pairs: Vec<bool>,
    /// How the others decode their inputs: see [`Lowering::occupied_states`].
    centres: usize,
}

/// A constant, and bits that add up to the rest of a count.
type Count = (usize, Vec<Lit>);

impl Lowering<'_> {
    /// The counters among the nodes of one layer, which share what they can. Other nodes get an empty form.
    pub(super) fn unique_counts(&mut self, nodes: &[NodeId], chains: bool) -> Vec<Form> {
        let graph = self.graph;
        let counter = |&id: &NodeId| match &graph[id].op {
            Op::Unique { states, reference } => Some(Counter { id, states, reference: reference.as_ref() }),
            _ => None,
        };
        let counters = nodes.iter().filter_map(counter).collect_vec();
        let methods = self.methods(&counters);
        let method = match &methods[..] {
            [only] => only,
            _ => methods.iter().min_by_key(|method| self.price(&counters, method, chains)).expect("there is a method"),
        };
        let mut forms = vec![Form::default(); nodes.len()];
        let places = nodes.iter().positions(|id| counter(id).is_some());
        for (at, (constant, bits)) in places.zip(self.counts(&counters, method, chains, self.budget.trials)) {
            forms[at].constant = constant.into();
            bits.into_iter().for_each(|bit| forms[at].add_bit(bit, Int::ONE, true));
        }
        forms
    }

    /// Those that are worth building to see what they cost. Without the effort for that, the likeliest.
    fn methods(&self, counters: &[Counter]) -> Vec<Method> {
        let sizes = counters.iter().map(|counter| unique_sizes(self.graph, counter.states)).collect_vec();
        let by_pairs = |(pair, state): (usize, usize)| {
            sizes.iter().map(|(by_state, by_pair)| by_pair * pair < by_state * state).collect_vec()
        };
        if self.budget.trials == 1 {
            // A decoder for each value pays once three counters read it.
            return vec![Method { by_pairs: by_pairs((1, 1)), centres: if counters.len() < 3 { 4 } else { 0 } }];
        }
        let is_decoded = |(counter, &by_pairs): (&Counter, &bool)| {
            !by_pairs && counter.states.iter().any(|&(id, _)| self.graph[id].width() > 1)
        };
        let decodings = |by_pairs: Vec<bool>| {
            let count = if counters.iter().zip(&by_pairs).any(is_decoded) { 3 } else { 1 };
            [4, 2, 0].into_iter().take(count).map(move |centres| Method { by_pairs: by_pairs.clone(), centres })
        };
        [(1, DOUBT), (DOUBT, 1)].into_iter().map(by_pairs).dedup().flat_map(decodings).collect()
    }

    /// The cells for the counters' bits and for adding them up.
    fn price(&mut self, counters: &[Counter], method: &Method, chains: bool) -> usize {
        let (mark, records) = (self.logic.mark(), self.sums.len());
        let counts = self.counts(counters, method, chains, self.budget.trials.div_ceil(6));
        let bits = counts.into_iter().flat_map(|(_, bits)| bits).collect_vec();
        let adding = bits.iter().map(|&bit| price_of_adding(self.logic.room(bit))).sum::<f32>();
        let price = cost(&self.logic, mark, &bits) + adding;
        self.logic.rewind(mark);
        self.sums.truncate(records);
        price as usize
    }

    fn counts(&mut self, counters: &[Counter], method: &Method, chains: bool, trials: u64) -> Vec<Count> {
        let Method { by_pairs, centres } = method;
        let those = |wanted| counters.iter().zip(by_pairs).filter(move |(_, is)| **is == wanted).map(|(&that, _)| that);
        let mut counts = [
            self.occupied_states(&those(false).collect_vec(), *centres, trials).into_iter(),
            self.first_occurrences(&those(true).collect_vec(), chains).into_iter(),
        ];
        let count = |(counter, &by_pairs): (&Counter, &bool)| {
            let (constant, bits) = counts[usize::from(by_pairs)].next().expect("each counter has a count");
            (constant + usize::from(counter.reference.is_some()), bits)
        };
        counters.iter().zip(by_pairs).map(count).collect()
    }
}
