//! Many AND gates, with the parts that they have in common built once.

use std::collections::BinaryHeap;

use fastrand::Rng;
use itertools::Itertools;
use nngen_netlist::table::{self, Table};
use nngen_netlist::{Lit, Logic, Net};
use rustc_hash::{FxHashMap, FxHashSet};

use super::gates::all;
use crate::cost::cheapest;

/// The most gates that share parts, which keeps the time linear.
const BATCH: usize = 1024;

/// The AND of each list, made in the section beside it.
pub fn all_of_each(logic: &mut Logic, gates: Vec<(u32, Vec<Lit>)>, trials: u64) -> Vec<Lit> {
    all_of_each_with(logic, gates, &FxHashSet::default(), trials)
}

/// The same, where the `unbuilt` literals are LUTs of two inputs that take a cell only if that pays. Otherwise each
/// gate reads their inputs.
pub fn all_of_each_with(
    logic: &mut Logic,
    gates: Vec<(u32, Vec<Lit>)>,
    unbuilt: &FxHashSet<Lit>,
    trials: u64,
) -> Vec<Lit> {
    let tidy = |(section, lits): (u32, Vec<Lit>)| {
        (lits.into_iter().filter(|&lit| lit != Lit::ONE).sorted().dedup().collect_vec(), section)
    };
    let (mut order, mut gates): (Vec<usize>, Vec<_>) = gates.into_iter().map(tidy).enumerate().unzip();
    // Alike gates sort next to each other, and so into one batch.
    order.sort_by_key(|&at| &gates[at]);
    let mut results = vec![Lit::ONE; gates.len()];
    for batch in order.chunks(BATCH) {
        let gates = batch.iter().map(|&at| std::mem::take(&mut gates[at])).collect_vec();
        let build = |logic: &mut Logic, seed| Factoring::new(gates.clone(), unbuilt, seed).build(logic);
        batch.iter().zip(cheapest(logic, 0..trials, build, Vec::clone)).for_each(|(&at, lit)| results[at] = lit);
    }
    results
}

struct Factoring {
    gates: Vec<(Vec<Lit>, u32)>,
    /// The gates that each literal is still an input of.
    users: FxHashMap<Lit, Vec<usize>>,
    unbuilt: FxHashSet<Lit>,
    /// How far a saving counts only when it takes a whole LUT off a gate.
    rounding: f32,
    rng: Rng,
}

impl Factoring {
    fn new(gates: Vec<(Vec<Lit>, u32)>, unbuilt: &FxHashSet<Lit>, seed: u64) -> Self {
        let mut users: FxHashMap<Lit, Vec<usize>> = FxHashMap::default();
        for (gate, (lits, _)) in gates.iter().enumerate() {
            lits.iter().for_each(|&lit| users.entry(lit).or_default().push(gate));
        }
        let mut rng = Rng::with_seed(seed);
        let unbuilt = users.keys().copied().filter(|lit| unbuilt.contains(lit)).collect();
        Self { gates, users, unbuilt, rounding: 0.6 * rng.f32(), rng }
    }

    fn build(mut self, logic: &mut Logic) -> Vec<Lit> {
        // The bits of a positive float sort like the float.
        let mut queue: BinaryHeap<(u32, Lit)> = self.users.keys().map(|&lit| (u32::MAX, lit)).collect();
        while let Some((_, lit)) = queue.pop() {
            let Some((gain, part, gates)) = self.best_part(lit) else { continue };
            if queue.peek().is_some_and(|&(rival, _)| (gain * 1.05).to_bits() < rival) {
                queue.push((gain.to_bits(), lit));
                continue;
            }
            logic.section = self.gates[gates[0]].1;
            let shared = self.all(logic, part.clone());
            self.unbuilt.remove(&shared);
            for &gate in &gates {
                self.gates[gate].0.retain(|lit| !part.contains(lit) && *lit != shared);
                self.gates[gate].0.push(shared);
            }
            for lit in part.iter().chain([&shared]) {
                self.users.entry(*lit).or_default().retain(|gate| gates.binary_search(gate).is_err());
            }
            let users = self.users.entry(shared).or_default();
            users.extend(gates);
            users.sort_unstable();
            queue.extend([(u32::MAX, lit), (u32::MAX, shared)]);
        }
        let finish = |(lits, section)| {
            logic.section = section;
            self.all(logic, lits)
        };
        self.gates.iter().cloned().map(finish).collect()
    }

    /// Two unbuilt literals fill a LUT, and an odd one leaves room for two others.
    fn all(&self, logic: &mut Logic, lits: Vec<Lit>) -> Lit {
        let (unbuilt, mut built): (Vec<Lit>, Vec<Lit>) = lits.into_iter().partition(|lit| self.unbuilt.contains(lit));
        built.sort_by_key(|&lit| std::cmp::Reverse(logic.time(lit)));
        for pair in unbuilt.chunks(2).rev() {
            let others = built.split_off(built.len().saturating_sub(4 - 2 * pair.len()));
            built.insert(0, in_one_lut(logic, pair, &others));
        }
        all(logic, built)
    }

    fn pins(&self, lits: &[Lit]) -> usize {
        lits.len()
            + if self.unbuilt.is_empty() { 0 } else { lits.iter().filter(|lit| self.unbuilt.contains(lit)).count() }
    }

    /// The literals, this one among them, that save the most as one LUT; and the gates that have them.
    fn best_part(&mut self, lit: Lit) -> Option<(f32, Vec<Lit>, Vec<usize>)> {
        let (mut part, mut gates) = (vec![lit], self.users[&lit].clone());
        let mut best = None;
        while gates.len() > 1 {
            let pins = self.pins(&part);
            let saving = |&gate: &usize| {
                let (before, fewer) = (self.pins(&self.gates[gate].0), pins - 1);
                let whole = (before + 1) / 3 - (before - fewer + 1) / 3;
                self.rounding * whole as f32 + (1.0 - self.rounding) * fewer as f32 / 3.0
            };
            let gain = gates.iter().map(saving).sum::<f32>() - 1.0 + 0.2 * self.rng.f32();
            if gain > best.as_ref().map_or(0.2, |(gain, _, _)| *gain) {
                best = Some((gain, part.clone(), gates.clone()));
            }
            let fits = |lit: &&Lit| !part.contains(lit) && pins + self.pins(&[**lit]) <= 4;
            let others = gates.iter().filter(|_| pins < 4).flat_map(|&gate| &self.gates[gate].0).filter(fits);
            let counted = others.sorted_unstable().dedup_with_count();
            let Some((_, &next)) = counted.max_by_key(|&(count, _)| 8 * count + self.rng.usize(..12)) else { break };
            part.push(next);
            gates.retain(|&gate| self.gates[gate].0.contains(&next));
        }
        best
    }
}

/// The AND of all the literals, from the inputs of the `unbuilt` ones' LUTs.
fn in_one_lut(logic: &mut Logic, unbuilt: &[Lit], others: &[Lit]) -> Lit {
    let lut = |lit: &Lit| logic[lit.net()].as_lut().expect("only a LUT can be unbuilt").clone();
    let luts = unbuilt.iter().map(lut).collect_vec();
    let inputs = luts.iter().flat_map(|lut| lut.inputs.iter().copied().map(Net::lit)).chain(others.iter().copied());
    logic.lut_of(&inputs.collect_vec(), |tables| {
        let (own, others) = tables.split_at(2 * unbuilt.len());
        let values = itertools::izip!(unbuilt, &luts, own.chunks(2))
            .map(|(lit, lut, inputs)| table::compose(lut.table, inputs) ^ table::constant(lit.is_inverted()));
        values.chain(others.iter().copied()).fold(Table::MAX, |all, value| all & value)
    })
}
