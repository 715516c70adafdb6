//! Unique-state counters, as sums of bits: one for each state that can be occupied, or one for each input.

use std::collections::BTreeMap;

use dashu_int::ops::BitTest;
use itertools::Itertools;
use nngen_graph::{Graph, NodeId, Op};
use nngen_netlist::{Lit, Logic};
use nngen_spec::Int;
use rustc_hash::FxHashMap;

use super::word::{Layout, Word};
use super::{Lowering, compare, gates};
use crate::cost::cost;
use crate::size::unique_sizes;
use crate::sums::Form;

/// From this many counters on the same inputs, it pays to subtract each pair of inputs once for all of them.
const SHARERS: usize = 3;

/// The first input of each pair less the second.
type Differences = FxHashMap<[NodeId; 2], Word>;

/// How to tell whether two inputs are in the same state.
enum Pairs<'a> {
    /// Compare their states, which are these bits.
    Shifted(Vec<Vec<Lit>>),
    /// Compare their difference with that of their shifts.
    Subtracted(&'a mut Differences),
}

impl Lowering<'_> {
    /// The counters of one layer, which share what they can.
    pub(super) fn unique_counts(&mut self, nodes: &[NodeId], chains: bool) -> Vec<Form> {
        let mut forms = vec![Form::default(); nodes.len()];
        let mut empties = Vec::new();
        let mut owners = Vec::new();
        let by_pairs = nodes.iter().filter_map(|&id| match &self.graph[id].op {
            Op::Unique { states, .. } if is_by_pairs(self.graph, states) => Some(states),
            _ => None,
        });
        let readers = by_pairs.flatten().map(|&(id, _)| id).counts();
        let mut differences = Differences::default();
        for (at, &id) in nodes.iter().enumerate() {
            let Op::Unique { states, reference } = &self.graph[id].op else { continue };
            self.enter(id);
            forms[at].constant = reference.is_some().into();
            if is_by_pairs(self.graph, states) {
                let is_shared = chains && states.iter().all(|(id, _)| readers[id] >= SHARERS);
                let pairs = if is_shared {
                    Pairs::Subtracted(&mut differences)
                } else {
                    Pairs::Shifted(self.shifted(states, chains))
                };
                let firsts = self.first_occurrences(states, reference.as_ref(), pairs);
                firsts.into_iter().for_each(|lit| forms[at].add_bit(lit, Int::ONE, true));
                continue;
            }
            let occupants = self.occupants(states, reference.as_ref());
            if states.iter().all(|&(id, _)| self.graph[id].width() == 1) {
                count_in_pairs(&mut self.logic, &occupants, &mut forms[at]);
            } else {
                owners.resize(owners.len() + occupants.len(), at);
                empties.extend(
                    occupants.into_values().map(|lits| (self.logic.section, lits.iter().map(|&lit| !lit).collect())),
                );
            }
        }
        for (at, empty) in owners.into_iter().zip(gates::all_of_each(&mut self.logic, empties, self.budget.trials)) {
            forms[at].add_bit(!empty, Int::ONE, true);
        }
        forms
    }

    /// For each state but the reference, the bits that say that an input is in it.
    fn occupants(&mut self, states: &[(NodeId, Int)], reference: Option<&Int>) -> BTreeMap<Int, Vec<Lit>> {
        let mut occupants: BTreeMap<Int, Vec<Lit>> = BTreeMap::new();
        for (id, shift) in states {
            let (node, word) = (&self.graph[*id], &self.words[id.index()]);
            let levels =
                itertools::iterate(node.low.clone(), |level| level + Int::ONE).take_while(|level| *level <= node.high);
            for level in levels.filter(|level| reference != Some(&(level + shift))) {
                let lit = compare::equals(&mut self.logic, &word.bits, &(&level - &word.offset));
                occupants.entry(level + shift).or_default().push(lit);
            }
        }
        occupants
    }

    fn range(&self, (id, shift): &(NodeId, Int)) -> (Int, Int) {
        (&self.graph[*id].low + shift, &self.graph[*id].high + shift)
    }

    /// The bits of each state, all in one layout.
    fn shifted(&mut self, states: &[(NodeId, Int)], chains: bool) -> Vec<Vec<Lit>> {
        // With the commonest offset, the most states need no adder.
        let offsets = states.iter().map(|(id, shift)| &self.words[id.index()].offset + shift).sorted();
        let common = offsets.dedup_with_count().max().map_or(Int::ZERO, |(_, offset)| offset);
        let ranges = states.iter().map(|state| self.range(state));
        let (least, most) = ranges
            .fold((common.clone(), common.clone()), |(least, most), (low, high)| (least.min(low), most.max(high)));
        let below = if least < common { Int::ONE << (&most - &least).bit_len() } else { Int::ZERO };
        let layout = Layout::spanning(&common - below, &most);
        let shifted = |(id, shift): &(NodeId, Int)| {
            self.laid_out_with(*id, &Layout { offset: &layout.offset - shift, ..layout }, chains)
        };
        states.iter().map(shifted).collect()
    }

    /// For each input, whether its state differs from the reference and from all before it that it can meet.
    fn first_occurrences(&mut self, states: &[(NodeId, Int)], reference: Option<&Int>, mut pairs: Pairs) -> Vec<Lit> {
        let ranges = states.iter().map(|state| self.range(state)).collect_vec();
        let mut firsts = Vec::new();
        for (at, ((id, shift), (low, high))) in states.iter().zip(&ranges).enumerate() {
            let mut tests = Vec::new();
            if let Some(reference) = reference.filter(|reference| (low..=high).contains(reference)) {
                let word = &self.words[id.index()];
                tests.push(!compare::equals(&mut self.logic, &word.bits, &(reference - shift - &word.offset)));
            }
            let overlapping = ranges[..at].iter().enumerate().filter(|(_, other)| *low <= other.1 && other.0 <= *high);
            for (other, (other_low, other_high)) in overlapping {
                tests.push(match &mut pairs {
                    Pairs::Shifted(words) => {
                        // Two numbers that are this near are equal if these bits are.
                        let width = (high - other_low).max(other_high - low).bit_len();
                        differ(&mut self.logic, &words[at][..width], &words[other][..width])
                    }
                    Pairs::Subtracted(differences) => {
                        let (other, other_shift) = &states[other];
                        let [first, second] = [id, other].map(|id| &self.words[id.index()]);
                        let word = differences
                            .entry([*id, *other])
                            .or_insert_with(|| subtract(&mut self.logic, first, second));
                        !compare::equals(&mut self.logic, &word.bits, &(other_shift - shift - &word.offset))
                    }
                });
            }
            firsts.push(all_in_spare_inputs(&mut self.logic, tests));
        }
        firsts
    }
}

fn is_by_pairs(graph: &Graph, states: &[(NodeId, Int)]) -> bool {
    let (by_state, by_pair) = unique_sizes(graph, states);
    by_pair < by_state
}

fn differ(logic: &mut Logic, a: &[Lit], b: &[Lit]) -> Lit {
    let agree = |(a, b): (&[Lit], &[Lit])| {
        logic.lut([a[0], b[0], a[a.len() - 1], b[b.len() - 1]], |[a, b, c, d]| !(a ^ b | c ^ d))
    };
    let pairs = a.chunks(2).zip(b.chunks(2)).map(agree).collect();
    !all_in_spare_inputs(logic, pairs)
}

/// The AND of the literals. Passing it through their own LUTs puts those in series, so each run of that is short.
fn all_in_spare_inputs(logic: &mut Logic, mut lits: Vec<Lit>) -> Lit {
    let is_free = |lit: &Lit| logic[lit.net()].as_lut().is_some_and(|lut| logic.is_free(lut));
    if !logic.timing.is_hurried() && !logic.timing.is_clocked() && lits.iter().all(is_free) {
        lits = lits.chunks(8).map(|run| gates::packed(logic, run.to_vec())).collect();
    }
    gates::all(logic, lits)
}

/// `a - b`, as `a + !b` in one chain.
fn subtract(logic: &mut Logic, a: &Word, b: &Word) -> Word {
    let b = b.mapped(&Int::NEG_ONE, &Int::ZERO);
    let columns = a.bits.iter().zip_longest(&b.bits).map(|pair| pair.or(&Lit::ZERO, &Lit::ZERO));
    let mut lits = columns.flat_map(|(&a, &b)| [a, b]).collect_vec();
    lits.insert(2, Lit::ZERO);
    let adders = logic.ripple(lits);
    let top = adders.last().map(|&(.., carry)| logic.tap(carry));
    Word { bits: adders.iter().map(|&(_, sum, _)| sum).chain(top).collect(), offset: &a.offset + b.offset }
}

/// Counts the states of inputs that are bits. Such an input is in one of two neighbouring states, so those two count
/// as 1, and 1 more if both are occupied: a single bit to add.
fn count_in_pairs(logic: &mut Logic, occupants: &BTreeMap<Int, Vec<Lit>>, form: &mut Form) {
    let states = occupants.values().collect_vec();
    let price = |logic: &mut Logic, span: &[&Vec<Lit>]| {
        let mark = logic.mark();
        let lit = all_occupied(logic, span);
        // A heap adds a bit for less if the bit's LUT has an input to spare.
        let price = cost(logic, mark, &[lit]) + 1.35 - 0.3 * logic.room(lit).min(2) as f32;
        logic.rewind(mark);
        price
    };
    // The cheapest way to count the states from each one on, and how many its first bit covers.
    let mut best = vec![(0.0, 0); states.len() + 1];
    for at in (0..states.len()).rev() {
        best[at] = (price(logic, &states[at..=at]) + best[at + 1].0, 1);
        if states.get(at + 1).is_some_and(|next| states[at].iter().any(|&lit| next.contains(&!lit))) {
            let paired = price(logic, &states[at..at + 2]) + best[at + 2].0;
            if paired < best[at].0 {
                best[at] = (paired, 2);
            }
        }
    }
    let mut at = 0;
    while at < states.len() {
        let span = best[at].1;
        form.constant += span - 1;
        form.add_bit(all_occupied(logic, &states[at..at + span]), Int::ONE, true);
        at += span;
    }
}

/// Whether one state, or both of two, are occupied.
fn all_occupied(logic: &mut Logic, states: &[&Vec<Lit>]) -> Lit {
    let [first, second] = states else { return gates::any(logic, states[0].clone()) };
    let (between, mut below): (Vec<Lit>, Vec<Lit>) = first.iter().partition(|&&lit| second.contains(&!lit));
    let mut above = second.iter().copied().filter(|&lit| !between.contains(&!lit)).collect_vec();
    if between.len() > 2 {
        let both = [first, second].map(|state| gates::any(logic, state.to_vec()));
        let both = gates::all(logic, both.into());
        return logic.fuse(both);
    }
    while between.len() + below.len() + above.len() > 4 {
        let longer = if below.len() > above.len() { &mut below } else { &mut above };
        let gate = gates::any(logic, longer.split_off(longer.len().saturating_sub(4)));
        longer.insert(0, gate);
    }
    logic.lut_of(&[&below[..], &between, &above].concat(), |tables| {
        let any = |tables: &[u16], flip: u16| tables.iter().fold(0, |any, table| any | table ^ flip);
        let (lower, upper) = tables.split_at(below.len() + between.len());
        any(lower, 0) & (any(&lower[below.len()..], u16::MAX) | any(upper, 0))
    })
}
