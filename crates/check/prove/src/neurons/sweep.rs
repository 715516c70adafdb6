//! Finds the circuit's own nodes for the products and the occupied states that the spec adds up.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Prover;
use crate::logic::{Form, Lit, Node, Nodes};
use crate::solve::Effort;

const PATTERN_WORDS: usize = 16;
/// How many nodes that look like a term are tried.
const MOST_TRIES: usize = 64;

impl Prover<'_> {
    /// The same bits as nodes behind the claim, as far as they have equals there; and how many have none.
    pub(super) fn sweep(&mut self, bits: &[Lit], claim: Option<&Form>) -> (Vec<Lit>, usize) {
        let Some(claim) = claim else { return (bits.to_vec(), 0) };
        let sums = self.sums_behind(claim);
        let is_cut = |node: Node| self.boundary.contains(&node);
        let terms = sums.iter().flat_map(|&sum| self.sums.all[sum].form.nodes());
        let behind = self.logic.cone(claim.nodes(), is_cut);
        let candidates = terms.chain(behind.nodes()).unique().collect_vec();

        let cone = self.logic.cone(candidates.iter().copied().chain(bits.iter().map(|bit| bit.node())), is_cut);
        let mut rng = fastrand::Rng::with_seed(0);
        let patterns = [(); PATTERN_WORDS].map(|()| cone.simulate(|_| rng.u64(..)));
        // Nodes that hardly ever change are told apart by what they read.
        let mut reads: FxHashMap<Node, u64> = cone.leaves.iter().map(|&leaf| (leaf, 1 << rng.u8(..64))).collect();
        for (node, gate) in &cone.gates {
            reads.insert(*node, gate.iter().filter_map(|lit| reads.get(&lit.node())).fold(0, |all, some| all | some));
        }
        let look = |node: Node| {
            let upright = Lit::of(node) ^ (patterns[0][&node] & 1 == 1);
            let words = patterns.each_ref().map(|patterns| upright.on(patterns[&node]));
            ((words, if words == [0; PATTERN_WORDS] { reads[&node] } else { 0 }), upright)
        };
        let alike = candidates.into_iter().map(look).into_group_map();

        let mut unmatched = 0;
        let swept = bits.iter().map(|&term| {
            if term.as_constant().is_some() {
                return term;
            }
            let (looks, upright) = look(term.node());
            let twin = alike.get(&looks).into_iter().flatten().take(MOST_TRIES).find(|&&twin| {
                let differ = self.logic.xor(upright, twin);
                self.never_beyond(differ, &Nodes::default(), Effort::Some)
            });
            unmatched += usize::from(twin.is_none());
            twin.map_or(term, |&twin| twin ^ (upright != term))
        });
        (swept.collect(), unmatched)
    }
}
