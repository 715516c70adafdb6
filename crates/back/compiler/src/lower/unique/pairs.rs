//! A bit for each input, which says whether its state differs from the reference and from all before it.

use dashu_int::ops::BitTest;
use itertools::Itertools;
use nngen_graph::NodeId;
use nngen_netlist::table::{self, Table};
use nngen_netlist::{Lit, Logic};
use nngen_spec::Int;
use rustc_hash::FxHashMap;

use super::{Count, Counter};
use crate::lower::word::{Layout, Word};
use crate::lower::{Lowering, compare, gates};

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
    pub(super) fn first_occurrences(&mut self, counters: &[Counter], chains: bool) -> Vec<Count> {
        let readers = counters.iter().flat_map(|counter| counter.states).map(|&(id, _)| id).counts();
        let mut differences = Differences::default();
        let count = |counter: &Counter| {
            self.enter(counter.id);
            let pairs = if chains && counter.states.iter().all(|(id, _)| readers[id] >= SHARERS) {
                Pairs::Subtracted(&mut differences)
            } else {
                Pairs::Shifted(self.shifted(counter.states, chains))
            };
            (0, self.firsts(counter, pairs))
        };
        counters.iter().map(count).collect()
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

    /// Only inputs whose ranges overlap are compared.
    fn firsts(&mut self, &Counter { states, reference, .. }: &Counter, mut pairs: Pairs) -> Vec<Lit> {
        let ranges = states.iter().map(|state| self.range(state)).collect_vec();
        let mut firsts = Vec::new();
        for (at, ((id, shift), (low, high))) in states.iter().zip(&ranges).enumerate() {
            let mut tests = Vec::new();
            if let Some(reference) = reference.filter(|reference| (low..=high).contains(reference)) {
                let word = &self.words[id.index()];
                tests.push(!compare::equals(&mut self.logic, &word.bits, &(reference - shift - &word.offset)));
            }
            let overlapping = ranges[..at].iter().enumerate().filter(|(_, other)| *low <= other.1 && other.0 <= *high);
            for (other_at, (other_low, other_high)) in overlapping {
                let (other, other_shift) = &states[other_at];
                let [first, second] = [id, other].map(|id| &self.words[id.index()]);
                tests.push(match &mut pairs {
                    Pairs::Shifted(words) => {
                        // Two numbers that are this near are equal if these bits are.
                        let width = (high - other_low).max(other_high - low).bit_len();
                        let gap = shift + &first.offset - other_shift - &second.offset;
                        let lowest = lowest_agree(&mut self.logic, &first.bits, &second.bits, &gap);
                        let [a, b] = [at, other_at].map(|at| words[at].get(2..width).unwrap_or_default());
                        differ(&mut self.logic, a, b, lowest)
                    }
                    Pairs::Subtracted(differences) => {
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

/// Whether `a + gap` and `b` have the same two lowest bits. That needs no adder, so the shifted words go without those.
fn lowest_agree(logic: &mut Logic, a: &[Lit], b: &[Lit], gap: &Int) -> Lit {
    let bits = [a, b].map(|bits| bits.iter().copied().pad_using(2, |_| Lit::ZERO).take(2));
    let gap = usize::from(gap.bit(0)) + 2 * usize::from(gap.bit(1));
    let agree: Table = (0..4).map(|a| 1 << (a + 4 * ((a + gap) % 4))).sum();
    logic.lut_of(&bits.into_iter().flatten().collect_vec(), |bits| table::compose(agree, bits))
}

/// Whether any of the bits differ, or those below them do not agree.
fn differ(logic: &mut Logic, a: &[Lit], b: &[Lit], below: Lit) -> Lit {
    let agree = |(a, b): (&[Lit], &[Lit])| {
        logic.lut([a[0], b[0], a[a.len() - 1], b[b.len() - 1]], |[a, b, c, d]| !(a ^ b | c ^ d))
    };
    let pairs = a.chunks(2).zip(b.chunks(2)).map(agree).chain([below]).collect();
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
