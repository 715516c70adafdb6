//! Adds up one heap of bits, stage by stage and column by column.
//!
//! Every full adder takes a cell, and the aim is to spend nothing more. An adder in a chain leaves its LUT a spare
//! input; two spare inputs make the sum of another adder, whose carry is then its only cell; and that carry can sit
//! in the cell that starts a new chain.

use std::ops::BitXor;

use fastrand::Rng;
use itertools::Itertools;
use nngen_netlist::table::Table;
use nngen_netlist::{Lit, Logic};

use super::adder::{Adder, Bit};
use super::column::{Choice, Pool};
use super::{Step, Total};

/// Bits by column, and a constant with a bit for each column.
#[derive(Clone, Debug)]
pub struct Heap {
    pub columns: Vec<Vec<Bit>>,
    pub constant: Vec<bool>,
    /// How many low bits of the total nothing reads.
    pub unneeded: usize,
    pub chains: bool,
    /// Whether to use full adders only, which leaves two rows of bits and one of constants. The top column stays empty.
    pub is_partial: bool,
}

/// Seed 0 makes the choices that are best on average; the others vary them.
pub fn compress(logic: &mut Logic, heap: &Heap, seed: u64) -> Total {
    let mut rng = Rng::with_seed(seed);
    let (columns, constant) = (heap.columns.clone(), heap.constant.clone());
    let typical = if logic.timing.is_clocked() { 0.8 } else { 0.3 };
    let eagerness = if seed == 0 { typical } else { rng.f32() * 2.0 * typical };
    let strand_length = if seed == 0 { 8 } else { rng.usize(4..=20) };
    let mut compressor = Compressor {
        strand_length,
        logic,
        heap: Heap { columns, constant, ..*heap },
        steps: Vec::new(),
        rng,
        eagerness,
        stage: 0,
    };
    if seed != 0 {
        compressor.heap.columns.iter_mut().for_each(|column| compressor.rng.shuffle(column));
    }
    compressor.run()
}

struct Compressor<'a> {
    logic: &'a mut Logic,
    heap: Heap,
    steps: Vec<Step>,
    rng: Rng,
    /// The share of the next column's adders for which chains are started even without a guest.
    eagerness: f32,
    /// A column gathers one bit with room for this many others before it uses them, so that its adders work side by side.
    strand_length: usize,
    stage: u32,
}

/// One column's work within one stage.
struct Column {
    index: usize,
    pool: Pool,
    /// The carries of the chains that arrive, and of those that go on.
    arriving: Vec<Lit>,
    leaving: Vec<Lit>,
    /// The constant that makes the count of bits odd, until an adder takes it.
    half: Option<Bit>,
    /// No more bits will come in later stages.
    is_complete: bool,
}

impl Column {
    fn bits(&self) -> usize {
        self.pool.len() + self.arriving.len()
    }

    fn adders(&self) -> usize {
        (self.bits() + usize::from(self.half.is_some())).saturating_sub(1) / 2
    }
}

impl Compressor<'_> {
    fn run(mut self) -> Total {
        let stages =
            |this: &Self| this.heap.columns.iter().flatten().map(|bit| this.logic.time(bit.lit).stage).collect_vec();
        self.stage = stages(&self).into_iter().min().unwrap_or(0);
        loop {
            let before = self.steps.len();
            if self.sweep() {
                break;
            }
            let stages = stages(&self);
            let is_stalled = self.steps.len() == before && !stages.contains(&self.stage);
            let next = stages.into_iter().filter(|&stage| is_stalled && stage > self.stage).min();
            self.stage = if self.logic.timing.is_clocked() { next.unwrap_or(self.stage + 1) } else { self.stage };
        }
        let bit = |(row, (column, &constant)): (usize, (&Vec<Bit>, &bool))| match row {
            2 => constant.into(),
            _ => column.get(row).map_or(Lit::ZERO, |bit| bit.lit) ^ (constant && !self.heap.is_partial),
        };
        let rows = 0..if self.heap.is_partial { 3 } else { 1 };
        let bits = rows.cartesian_product(self.heap.columns.iter().zip(&self.heap.constant)).map(bit).collect();
        Total { bits, steps: self.steps }
    }

    fn rows(&self) -> usize {
        1 + usize::from(self.heap.is_partial)
    }

    /// Does all that the stage has time for. Returns whether the heap is down to one bit a column.
    fn sweep(&mut self) -> bool {
        let (mut chains, mut to_come, mut is_done) = (Vec::new(), 0, true);
        for index in 0..self.heap.columns.len() {
            let mut bits = std::mem::take(&mut self.heap.columns[index]);
            bits.extract_if(.., |bit| bit.lit.is_constant()).for_each(|bit| self.add_constant(index, bit.lit));
            let (ready, later): (Vec<_>, Vec<_>) =
                bits.iter().partition(|bit| self.logic.time(bit.lit).stage <= self.stage);
            let (pool, is_complete) = (Pool::new(self.logic, self.stage, ready), later.len() + to_come == 0);
            let mut column = Column { index, pool, arriving: chains, leaving: Vec::new(), half: None, is_complete };
            let is_top = index + 1 == self.heap.columns.len();
            if is_top {
                self.parity(&mut column);
            } else {
                let count = column.bits() + later.len() + to_come;
                if count > 0 && count.is_multiple_of(2) && !self.heap.is_partial {
                    column.half = Some(Bit::shared(std::mem::take(&mut self.heap.constant[index]).into()));
                }
                self.reduce(&mut column);
            }
            chains = column.leaving;
            let mut bits = column.pool.into_bits().chain(column.half).chain(later).collect_vec();
            bits.extract_if(.., |bit| bit.lit.is_constant()).for_each(|bit| self.add_constant(index, bit.lit));
            if let ([bit], 0, true, false) =
                (&mut bits[..], to_come, self.heap.constant[index], is_top || self.heap.is_partial)
            {
                // x + 1 is !x, carry x.
                let is_private = bit.is_private && index < self.heap.unneeded;
                self.heap.columns[index + 1].push(Bit { is_private, ..*bit });
                (*bit, self.heap.constant[index]) = (Bit::shared(!bit.lit), false);
            }
            let count = bits.len() + to_come;
            is_done &= count <= self.rows();
            let extra = usize::from(self.heap.constant[index]);
            to_come =
                if count == 0 || self.heap.is_partial { count.saturating_sub(1) / 2 } else { (count + extra) / 2 };
            self.heap.columns[index] = bits;
        }
        is_done
    }

    fn add_constant(&mut self, index: usize, lit: Lit) {
        if lit == Lit::ONE {
            self.heap.constant[index..].iter_mut().find_map(|bit| (!std::mem::replace(bit, !*bit)).then_some(()));
        }
    }

    fn reduce(&mut self, column: &mut Column) {
        column.arriving.sort_by_key(|&carry| std::cmp::Reverse(self.logic.time(carry)));
        let surplus = column.arriving.len().saturating_sub(column.adders());
        for carry in column.arriving.drain(..surplus).collect_vec() {
            self.end_chain(column, carry);
        }
        let ahead =
            self.heap.columns[column.index + 1].iter().filter(|bit| self.logic.time(bit.lit).stage <= self.stage);
        let next_adders = (ahead.count() + column.adders()) as f32 / 2.0;
        let has_next = column.index + 2 < self.heap.columns.len();
        let wanted = if has_next { (next_adders * self.eagerness * (0.7 + 0.6 * self.rng.f32())).round() } else { 0.0 };
        while column.adders() > 0 {
            if column.bits() == 2 {
                column.half.take().into_iter().for_each(|half| column.pool.push(self.logic, half));
            }
            let is_free = column.is_complete && column.adders() == 1 && column.index < self.heap.unneeded;
            let is_gathering = column.arriving.is_empty() && column.pool.is_short_of_room(self.strand_length);
            // Where arriving chains can do all the adding, spare inputs are of no use.
            let needs_room = column.adders() > column.arriving.len();
            let progressed = self.extend_chain(column, Choice::NoRoom)
                || !is_free && !is_gathering && needs_room && self.one_lut(column)
                || self.extend_chain(column, if needs_room { Choice::LeastRoom } else { Choice::Earliest })
                || column.arriving.pop().map(|carry| self.end_chain(column, carry)).is_some()
                || !is_free && self.heap.chains && self.start_chain(column, (column.leaving.len() as f32) < wanted)
                || self.two_luts(column)
                || is_gathering && self.one_lut(column);
            if !progressed {
                break;
            }
        }
        std::mem::take(&mut column.arriving).into_iter().for_each(|carry| self.end_chain(column, carry));
    }

    /// Adds two bits to one of the arriving chains.
    fn extend_chain(&mut self, column: &mut Column, choice: Choice) -> bool {
        for at in (0..column.arriving.len()).rev().take(4) {
            let carry = column.arriving[at];
            if let Some(([a, b], bits)) = column.pool.operands(self.logic, carry, choice) {
                column.arriving.remove(at);
                return self.chain(column, [a, b, carry], &bits);
            }
        }
        false
    }

    fn start_chain(&mut self, column: &mut Column, is_wanted: bool) -> bool {
        let starts = column.pool.hosts().chain(column.half).chain(column.pool.earliest().take(2).filter(|_| is_wanted));
        for start in starts.collect_vec() {
            let Some(([a, b], bits)) = column.pool.operands(self.logic, start.lit, Choice::NoRoom) else { continue };
            if column.half.take_if(|half| *half == start).is_none() {
                column.pool.remove(start);
            }
            // The guest must keep a pin free for the constant beside the fed bit.
            let reads_start = |bit: &&mut Bit| self.logic[bit.lit.net()].reads().contains(&start.lit.net());
            if let Some(guest) = self.heap.columns[column.index + 1].iter_mut().rev().take(8).find(reads_start) {
                guest.is_private = false;
            }
            return self.chain(column, [a, b, start.lit], &bits);
        }
        false
    }

    fn chain(&mut self, column: &mut Column, lits: [Lit; 3], bits: &[Bit]) -> bool {
        let adder = Adder::in_chain(self.logic, lits, self.stage);
        let is_linked = self.logic.is_carry(adder.carry);
        if is_linked {
            column.leaving.push(adder.carry);
        }
        self.record(column, bits, adder, Bit { is_private: is_linked, ..Bit::shared(adder.sum) })
    }

    fn end_chain(&mut self, column: &mut Column, carry: Lit) {
        let end = self.logic.tap(carry);
        column.pool.push(self.logic, Bit::private(end));
    }

    fn one_lut(&mut self, column: &mut Column) -> bool {
        let found =
            column.pool.absorbers().find_map(|bits| Some((bits, Adder::in_one_lut(self.logic, bits, self.stage)?)));
        let Some((bits, adder)) = found else { return false };
        self.record(column, &bits, adder, Bit { has_guest: true, ..Bit::shared(adder.sum) })
    }

    fn two_luts(&mut self, column: &mut Column) -> bool {
        let Some(bits) = column.pool.in_time(self.logic).next_array::<3>() else { return false };
        let adder = Adder::in_two_luts(self.logic, bits.map(|bit| bit.lit));
        let sum = self.fresh(adder.sum);
        self.record(column, &bits, adder, sum)
    }

    /// The top column has no carries, only an XOR of its bits.
    fn parity(&mut self, column: &mut Column) {
        std::mem::take(&mut column.arriving).into_iter().for_each(|carry| self.end_chain(column, carry));
        while column.pool.len() > 1 {
            let mut bits = column.pool.in_time(self.logic).take(4).collect_vec();
            let roomiest = column.pool.roomiest().filter(|roomiest| bits.iter().any(|bit| bit != roomiest));
            let mut inputs = [Lit::ZERO; 4];
            let sum = if let Some(roomiest) = roomiest {
                bits.retain(|bit| *bit != roomiest);
                bits.truncate(roomiest.room(self.logic, self.stage));
                bits.insert(0, roomiest);
                inputs.iter_mut().zip(&bits).for_each(|(input, bit)| *input = bit.lit);
                self.logic.widen(inputs[0], &inputs[1..], Table::bitxor)
            } else if bits.len() > 1 {
                inputs.iter_mut().zip(&bits).for_each(|(input, bit)| *input = bit.lit);
                self.logic.lut(inputs, |[a, b, c, d]| a ^ b ^ c ^ d)
            } else {
                break;
            };
            let result = if roomiest.is_some() && !self.is_free(sum) { Bit::private(sum) } else { self.fresh(sum) };
            self.record(column, &bits, Adder { inputs, sum, carry: Lit::ZERO }, result);
        }
    }

    /// Swaps the adder's operands for its results.
    fn record(&mut self, column: &mut Column, bits: &[Bit], adder: Adder, sum: Bit) -> bool {
        bits.iter().for_each(|&bit| column.pool.remove(bit));
        column.pool.push(self.logic, sum);
        if adder.carry != Lit::ZERO && !self.logic.is_carry(adder.carry) {
            let carry = self.fresh(adder.carry);
            self.heap.columns[column.index + 1].push(carry);
        }
        self.steps.push(Step { adder, column: column.index, negated: false });
        true
    }

    /// The result of a LUT. If it came out as a bare operand, that operand's chain cell may not be changed.
    fn fresh(&self, lit: Lit) -> Bit {
        Bit { is_private: self.is_free(lit), ..Bit::shared(lit) }
    }

    fn is_free(&self, lit: Lit) -> bool {
        self.logic[lit.net()].as_lut().is_some_and(|lut| self.logic.is_free(lut))
    }
}
