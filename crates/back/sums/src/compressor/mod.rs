//! Builds the compressor tree of one `heap`, stage by stage and from the lowest column up.
//!
//! A full adder takes three bits of a column, leaves their sum there, and puts their carry in the next. The number of
//! adders is therefore fixed, and what matters is the cells that each takes. A `column` can make an adder in several
//! ways, from the bits in its `pool`, and the family's `rules` choose among those.

mod column;
mod fastest;
mod heap;
mod ice40;
mod last_carry;
mod mux_chain;
mod parity;
mod pool;
mod rules;
mod search;

use fastrand::Rng;
use itertools::Itertools;
use nngen_netlist::{Lit, Logic};

use self::column::Column;
pub use self::heap::Heap;
use self::pool::Pool;
use self::rules::Rules;
pub use self::search::cheapest_tree;
use crate::adder::Bit;
use crate::total::{Step, Total};

/// Each column has a seed. Seed 0 makes the choices that are best on average; the others vary them.
pub fn compress(logic: &mut Logic, heap: &Heap, seeds: &[u64]) -> Total {
    let mut heap = heap.clone();
    for (column, &seed) in heap.columns.iter_mut().zip(seeds).filter(|(_, seed)| **seed != 0) {
        Rng::with_seed(seed).shuffle(column);
    }
    let rules = seeds.iter().enumerate().map(|(column, &seed)| Rules::new(logic, seed, column)).collect();
    let mut compressor = Compressor { logic, heap, steps: Vec::new(), rules, stage: 0 };
    compressor.run();
    Total { bits: compressor.heap.rows(), steps: compressor.steps }
}

struct Compressor<'a> {
    logic: &'a mut Logic,
    heap: Heap,
    steps: Vec<Step>,
    /// For each column.
    rules: Vec<Rules>,
    stage: u32,
}

impl Compressor<'_> {
    fn run(&mut self) {
        self.stage = self.stages().min().unwrap_or(0);
        loop {
            let adders = self.steps.len();
            if self.sweep() {
                return;
            }
            if self.logic.timing.is_clocked() {
                // A heap that only waits for late bits goes straight to their stage.
                let is_waiting = self.steps.len() == adders && !self.stages().contains(&self.stage);
                let next = self.stages().filter(|&stage| is_waiting && stage > self.stage).min();
                self.stage = next.unwrap_or(self.stage + 1);
            }
        }
    }

    fn stages(&self) -> impl Iterator<Item = u32> {
        self.heap.columns.iter().flatten().map(|bit| self.logic.time(bit.lit).stage)
    }

    /// Does all that the stage has time for. Returns whether the heap is compressed.
    fn sweep(&mut self) -> bool {
        // The chains that leave the column below, and the carries that it will send in later stages.
        let (mut chains, mut later_carries, mut is_done) = (Vec::new(), 0, true);
        for index in 0..self.heap.columns.len() {
            chains = self.reduce(index, chains, later_carries);
            if let (&[mut last], 0) = (&self.heap.columns[index][..], later_carries) {
                self.heap.add_one(index, &mut last, index < self.heap.unneeded);
                self.heap.columns[index][0] = last;
            }
            let height = self.heap.columns[index].len() + later_carries;
            is_done &= height <= self.heap.final_height();
            later_carries = if height == 0 || self.heap.is_carry_save {
                height.saturating_sub(1) / 2
            } else {
                (height + usize::from(self.heap.constant[index])) / 2
            };
        }
        is_done
    }

    /// Makes one column's adders for this stage. Returns the chains that go on to the next column.
    fn reduce(&mut self, index: usize, arriving: Vec<Lit>, later_carries: usize) -> Vec<Lit> {
        let mut bits = std::mem::take(&mut self.heap.columns[index]);
        self.heap.absorb_constants(index, &mut bits);
        let height = bits.len() + arriving.len() + later_carries;
        let is_top = index + 1 == self.heap.columns.len();
        if self.rules[index].adds_one_early && !height.is_multiple_of(2) {
            let earliest = bits.iter_mut().min_by_key(|bit| (self.logic.time(bit.lit), bit.is_private));
            earliest.into_iter().for_each(|bit| self.heap.add_one(index, bit, false));
        }
        let (ready, later): (Vec<_>, Vec<_>) =
            bits.iter().partition(|bit| self.logic.time(bit.lit).stage <= self.stage);
        // Full adders leave one bit only of an odd number, so an even column takes its constant as a bit.
        let needs_half_adder = height > 0 && height.is_multiple_of(2) && !is_top && !self.heap.is_carry_save;
        let mut column = Column {
            pool: Pool::new(self.logic, self.stage, ready),
            logic: self.logic,
            steps: &mut self.steps,
            above: &mut self.heap.columns[index + 1..],
            index,
            stage: self.stage,
            arriving,
            leaving: Vec::new(),
            constant: needs_half_adder.then(|| Bit::shared(std::mem::take(&mut self.heap.constant[index]).into())),
            may_chain: self.heap.chains,
            drops_last_sum: later.len() + later_carries == 0 && index < self.heap.unneeded,
        };
        if is_top {
            parity::reduce(&mut column);
        } else {
            self.rules[index].reduce(&mut column);
        }
        column.end_chains();
        let (mut bits, leaving) =
            (column.pool.into_bits().chain(column.constant).chain(later).collect(), column.leaving);
        self.heap.absorb_constants(index, &mut bits);
        self.heap.columns[index] = bits;
        leaving
    }
}
