//! A bit for each state but the reference, which says whether any input is in it.

use std::collections::BTreeMap;

use dashu_int::ops::BitTest;
use itertools::Itertools;
use nngen_netlist::table::{self, Table};
use nngen_netlist::{Lit, Logic, Net};
use nngen_spec::Int;
use rustc_hash::FxHashSet;

use super::{Count, Counter};
use crate::cost::{cost, price_of_adding};
use crate::lower::{Lowering, compare, gates, share};

impl Lowering<'_> {
    /// With no `centres`, each value of each input has a LUT. Otherwise it is the AND of two wires, and has a LUT
    /// only where that pays.
    pub(super) fn occupied_states(&mut self, counters: &[Counter], centres: usize, trials: u64) -> Vec<Count> {
        let mut counts = vec![Count::default(); counters.len()];
        let (mut owners, mut empties) = (Vec::new(), Vec::new());
        for (at, counter) in counters.iter().enumerate() {
            self.enter(counter.id);
            let states = self.occupants(counter, centres);
            if counter.states.iter().all(|&(id, _)| self.graph[id].width() == 1) {
                counts[at] = count_in_pairs(&mut self.logic, &states);
            } else {
                empties
                    .extend(states.iter().map(|lits| (self.logic.section, lits.iter().map(|&lit| !lit).collect_vec())));
                owners.resize(empties.len(), at);
            }
        }
        let bits = counters.iter().flat_map(|counter| counter.states).flat_map(|(id, _)| &self.words[id.index()].bits);
        let bits: FxHashSet<Net> = bits.map(|lit| lit.net()).collect();
        let is_and = |lit: &Lit| {
            !bits.contains(&lit.net()) && self.logic[lit.net()].as_lut().is_some_and(|lut| lut.inputs.len() == 2)
        };
        let unbuilt =
            empties.iter().flat_map(|(_, lits)| lits).copied().filter(is_and).filter(|_| centres > 0).collect();
        for (at, empty) in owners.into_iter().zip(share::all_of_each_with(&mut self.logic, empties, &unbuilt, trials)) {
            counts[at].1.push(!empty);
        }
        counts
    }

    /// For each state in order, the bits that say that an input is in it.
    fn occupants(&mut self, counter: &Counter, centres: usize) -> Vec<Vec<Lit>> {
        let mut occupants: BTreeMap<Int, Vec<Lit>> = BTreeMap::new();
        for (id, shift) in counter.states {
            let (node, word) = (&self.graph[*id], &self.words[id.index()]);
            let levels =
                itertools::iterate(node.low.clone(), |level| level + Int::ONE).take_while(|level| *level <= node.high);
            for level in levels.filter(|level| counter.reference != Some(&(level + shift))) {
                let value = &level - &word.offset;
                let lit = match word.bits.len() {
                    3 | 4 => by_neighbours(&mut self.logic, &word.bits, &value, centres),
                    _ => by_halves(&mut self.logic, &word.bits, &value),
                };
                occupants.entry(level + shift).or_default().push(lit);
            }
        }
        occupants.into_values().collect()
    }
}

/// Whether three or four bits have the value: at most one of them differs from a centre beside the value, and the right
/// one does. Every value is beside one of four centres; one that is beside none of the first `centres` has a decoder.
fn by_neighbours(logic: &mut Logic, bits: &[Lit], value: &Int, centres: usize) -> Lit {
    let (number, ones) = (usize::try_from(value).expect("a value fits its bits"), (1 << bits.len()) - 1);
    let mut centres = [0, ones, 1, ones - 1].into_iter().take(centres);
    let Some(centre) = centres.find(|centre| (centre ^ number).is_power_of_two()) else {
        return compare::equals(logic, bits, value);
    };
    let near: Table = (0..16).map(|row: usize| u16::from((row & ones ^ centre).count_ones() <= 1) << row).sum();
    let near = logic.lut_of(bits, |bits| table::compose(near, bits));
    let place = (centre ^ number).trailing_zeros() as usize;
    gates::all(logic, vec![near, bits[place] ^ !value.bit(place)])
}

/// Whether the bits have the value, from a decoder for each half of them.
fn by_halves(logic: &mut Logic, bits: &[Lit], value: &Int) -> Lit {
    let mut lower = bits.iter().enumerate().map(|(place, &lit)| lit ^ !value.bit(place)).collect_vec();
    let upper = lower.split_off(bits.len().div_ceil(2));
    let halves = [lower, upper].map(|half| gates::all(logic, half));
    gates::all(logic, halves.into())
}

/// Counts the states of inputs that are bits. Such an input is in one of two neighbouring states, so those two count
/// as 1, and 1 more if both are occupied: a single bit to add.
fn count_in_pairs(logic: &mut Logic, states: &[Vec<Lit>]) -> Count {
    let price = |logic: &mut Logic, span: &[Vec<Lit>]| {
        let mark = logic.mark();
        let lit = all_occupied(logic, span);
        let price = cost(logic, mark, &[lit]) + price_of_adding(logic.room(lit));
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
    let (mut at, mut bits) = (0, Vec::new());
    while at < states.len() {
        let span = best[at].1;
        bits.push(all_occupied(logic, &states[at..at + span]));
        at += span;
    }
    (states.len() - bits.len(), bits)
}

/// Whether one state, or both of two, are occupied.
fn all_occupied(logic: &mut Logic, states: &[Vec<Lit>]) -> Lit {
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
