//! Wide AND and OR gates.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;
use nngen_netlist::table::Table;
use nngen_netlist::{Lit, Logic};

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
