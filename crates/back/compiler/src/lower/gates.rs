//! Wide AND gates, with the parts that they have in common built once.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;
use itertools::Itertools;
use nngen_netlist::table::Table;
use nngen_netlist::{Lit, Logic};
use rustc_hash::FxHashMap;

use crate::cost::cheapest;

/// The most gates that share parts, which keeps the time linear.
const BATCH: usize = 1024;

/// The AND of the literals, earliest first. The last LUT is the one with inputs to spare.
pub fn all(logic: &mut Logic, lits: Vec<Lit>) -> Lit {
    let wires = lits.into_iter().filter(|&lit| lit != Lit::ONE).sorted().dedup();
    let mut queue: BinaryHeap<_> = wires.map(|lit| Reverse((logic.time(lit), lit))).collect();
    while queue.len() > 1 {
        let inputs = std::iter::from_fn(|| queue.pop()).take(4).map(|Reverse((_, lit))| lit).collect_vec();
        let gate = logic.lut_of(&inputs, |tables| tables.iter().fold(Table::MAX, |all, table| all & table));
        queue.push(Reverse((logic.time(gate), gate)));
    }
    queue.pop().map_or(Lit::ONE, |Reverse((_, lit))| lit)
}

/// The AND of literals that nothing else reads, whose own LUTs take on as much of it as they have room for.
pub fn packed(logic: &mut Logic, mut lits: Vec<Lit>) -> Lit {
    lits.sort_by_key(|&lit| (Reverse(logic.room(lit)), lit));
    let mut full: Vec<Lit> = Vec::new();
    while let Some(lit) = lits.pop() {
        // The roomiest that is left shares the LUT if it can; otherwise finished ones take the spare inputs.
        let mut gate = lit;
        while let Some(&roomiest) = lits.first().filter(|&&other| 4 - logic.room(other) <= logic.room(gate)) {
            lits.remove(0);
            gate = logic.lut([gate, roomiest], |[a, b]| a & b);
            gate = logic.fuse(gate);
        }
        while let Some(other) = full.pop_if(|_| logic.room(gate) > 0) {
            gate = logic.widen(gate, &[other], |gate, other| gate & other);
        }
        full.push(gate);
    }
    all(logic, full)
}

pub fn any(logic: &mut Logic, lits: Vec<Lit>) -> Lit {
    !all(logic, lits.into_iter().map(|lit| !lit).collect())
}

/// The AND of each list, made in the section beside it.
pub fn all_of_each(logic: &mut Logic, gates: Vec<(u32, Vec<Lit>)>, trials: u64) -> Vec<Lit> {
    let tidy = |(section, lits): (u32, Vec<Lit>)| {
        (lits.into_iter().filter(|&lit| lit != Lit::ONE).sorted().dedup().collect_vec(), section)
    };
    let (mut order, mut gates): (Vec<usize>, Vec<_>) = gates.into_iter().map(tidy).enumerate().unzip();
    // Alike gates sort next to each other, and so into one batch.
    order.sort_by_key(|&at| &gates[at]);
    let mut results = vec![Lit::ONE; gates.len()];
    for batch in order.chunks(BATCH) {
        let gates = batch.iter().map(|&at| std::mem::take(&mut gates[at])).collect_vec();
        let build = |logic: &mut Logic, seed| Factoring::new(gates.clone(), seed).build(logic);
        batch.iter().zip(cheapest(logic, 0..trials, build, Vec::clone)).for_each(|(&at, lit)| results[at] = lit);
    }
    results
}

struct Factoring {
    gates: Vec<(Vec<Lit>, u32)>,
    /// The gates that each literal is still an input of.
    users: FxHashMap<Lit, Vec<usize>>,
    /// How far a saving counts only when it takes a whole LUT off a gate.
    rounding: f32,
    rng: Rng,
}

impl Factoring {
    fn new(gates: Vec<(Vec<Lit>, u32)>, seed: u64) -> Self {
        let mut users: FxHashMap<Lit, Vec<usize>> = FxHashMap::default();
        for (gate, (lits, _)) in gates.iter().enumerate() {
            lits.iter().for_each(|&lit| users.entry(lit).or_default().push(gate));
        }
        let mut rng = Rng::with_seed(seed);
        Self { gates, users, rounding: 0.6 * rng.f32(), rng }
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
            let shared = all(logic, part.clone());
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
            all(logic, lits)
        };
        self.gates.into_iter().map(finish).collect()
    }

    /// Up to four literals, this one among them, that save the most as one LUT; and the gates that have them.
    fn best_part(&mut self, lit: Lit) -> Option<(f32, Vec<Lit>, Vec<usize>)> {
        let (mut part, mut gates) = (vec![lit], self.users[&lit].clone());
        let mut best = None;
        while part.len() < 4 && gates.len() > 1 {
            let others = gates.iter().flat_map(|&gate| &self.gates[gate].0).filter(|lit| !part.contains(lit));
            let counted = others.sorted_unstable().dedup_with_count();
            let Some((_, &next)) = counted.max_by_key(|&(count, _)| 8 * count + self.rng.usize(..12)) else { break };
            part.push(next);
            gates.retain(|&gate| self.gates[gate].0.contains(&next));
            let saving = |&gate: &usize| {
                let (before, fewer) = (self.gates[gate].0.len(), part.len() - 1);
                let whole = (before + 1) / 3 - (before - fewer + 1) / 3;
                self.rounding * whole as f32 + (1.0 - self.rounding) * fewer as f32 / 3.0
            };
            let gain = gates.iter().map(saving).sum::<f32>() - 1.0 + 0.2 * self.rng.f32();
            if gates.len() > 1 && gain > best.as_ref().map_or(0.2, |(gain, _, _)| *gain) {
                best = Some((gain, part.clone(), gates.clone()));
            }
        }
        best
    }
}
