//! A compressor tree for the shortest path, in any family.
//!
//! This is the three-greedy method: each adder takes the bits of its column that are ready first. A chain's cell is
//! the quickest adder, since its carry reaches the next column without a wire. An adder of fewer cells takes its place
//! if it is not much later.

use fastrand::Rng;
use itertools::Itertools;
use nngen_netlist::Lit;
use nngen_target::{Timing, Vendor};

use super::column::{Column, Move};
use super::pool::Operands;
use crate::adder::{Adder, Bit};

/// How many of the chains that are early enough are tried, in case of their polarity.
const CHAINS_TRIED: usize = 4;

pub struct Rules {
    /// How much later than its operands a chain's carry may come.
    chain_slack: u32,
    /// How much later than two LUTs an adder of one may be.
    lut_slack: u32,
    /// The share of the next column's adders that are to find a chain.
    chain_share: f32,
}

impl Rules {
    /// The best on average, unless there is an `rng` to vary them.
    pub fn new(timing: Timing, rng: Option<&mut Rng>) -> Self {
        let lut = timing.lut();
        match rng {
            None => Self { chain_slack: lut / 2, lut_slack: lut / 2, chain_share: 1.0 },
            Some(rng) => Self {
                chain_slack: rng.u32(..3 * lut / 5),
                lut_slack: rng.u32(..3 * lut / 2),
                chain_share: 0.35 + 0.9 * rng.f32(),
            },
        }
    }

    pub fn reduce(&self, column: &mut Column, rng: &mut Rng) {
        // A half adder takes no bit away, so it must not stand on the longest path. As the earliest bit it comes first.
        column.constant.take().into_iter().for_each(|constant| column.pool.push(column.logic, constant));
        // A chain that ends has all the adding still before it, so the earliest are ended.
        column.arriving.sort_by_key(|&carry| column.logic.time(carry));
        let surplus = column.arriving.len().saturating_sub(column.adders());
        column.arriving.drain(..surplus).collect_vec().into_iter().for_each(|carry| column.end_chain(carry));
        let chains_wanted = (column.next_adders() * self.chain_share + rng.f32()) as usize;
        while column.adders() > 0 {
            let has_spare_adder = column.adders() > column.arriving.len();
            // Chains are kept for the last adders, which are on the longest path.
            let wants_chain = column.may_chain && column.leaving.len() + column.adders() <= chains_wanted.max(1)
                || column.may_chain && column.leaving.len() + column.arriving.len() < chains_wanted && rng.bool();
            let made = self
                .extend_chain(column, has_spare_adder)
                .or_else(|| (!has_spare_adder).then(|| end_earliest_chain(column)))
                .or_else(|| self.one_lut(column))
                .or_else(|| wants_chain.then(|| start_chain(column))?)
                .or_else(|| two_luts(column))
                .or_else(|| (!column.arriving.is_empty()).then(|| end_earliest_chain(column)));
            if made.is_none() {
                return;
            }
        }
    }

    /// The latest chain that the two earliest bits do not have to wait for. If they `can_go_elsewhere`, no other.
    fn extend_chain(&self, column: &mut Column, can_go_elsewhere: bool) -> Option<()> {
        let (timing, time) = (column.logic.timing, |lit: Lit| column.logic.time(lit).delay);
        let ready = time(column.pool.by_time().get(1)?.lit);
        let limit = ready + timing.operand() + self.chain_slack;
        let in_time = column.arriving.partition_point(|&carry| time(carry) + timing.link() <= limit);
        // Where every chain gets an adder anyway, the earliest bits belong with the earliest chain.
        let tried =
            if can_go_elsewhere { (0..in_time).rev().collect_vec() } else { (0..column.arriving.len()).collect() };
        let (at, ([a, b], bits)) = tried.into_iter().take(CHAINS_TRIED).find_map(|at| {
            let found = column.pool.operands(column.logic, column.arriving[at], Operands::Earliest)?;
            let is_prompt = found.0.iter().all(|&lit| time(lit) <= ready + self.chain_slack);
            (is_prompt || !can_go_elsewhere).then_some((at, found))
        })?;
        let carry = column.arriving.remove(at);
        // A ternary adder halves the cells, and is no deeper than two adders.
        if column.logic.vendor() == Vendor::Xilinx && can_go_elsewhere {
            column.arriving.push(carry);
            if column.make(Move::AbsorbAdder) {
                return Some(());
            }
            column.arriving.pop();
        }
        column.chain_adder([a, b, carry], &bits);
        Some(())
    }

    fn one_lut(&self, column: &mut Column) -> Option<()> {
        let limit =
            column.logic.time(column.pool.by_time().get(2)?.lit).delay + column.logic.timing.lut() + self.lut_slack;
        let (bits, adder) = column.pool.triples_with_spares().find_map(|bits| {
            let mark = column.logic.mark();
            let adder = Adder::in_one_lut(column.logic, bits, column.stage)?;
            // The carry is the later of the two results, but the sum has more adders before it.
            let [sum, carry] = [adder.sum, adder.carry].map(|lit| column.logic.time(lit).delay);
            if sum.midpoint(carry) > limit {
                column.logic.rewind(mark);
                return None;
            }
            Some((bits, adder))
        })?;
        column.record(&bits, adder, Bit { is_free_carry_in: true, ..Bit::shared(adder.sum) });
        Some(())
    }
}

fn end_earliest_chain(column: &mut Column) {
    let carry = column.arriving.remove(0);
    column.end_chain(carry);
}

/// A carry-in that takes no cell, or else the earliest bit, and the earliest two of its polarity;
/// unless those come a LUT later than any would.
fn start_chain(column: &mut Column) -> Option<()> {
    let earliest = column.pool.by_time();
    let limit = column.logic.time(earliest.get(2)?.lit).delay + column.logic.timing.lut() / 2;
    let free = column.pool.free_carry_ins().filter(|bit| column.logic.time(bit.lit).delay <= limit);
    let (carry_in, ([a, b], bits)) = free.chain(earliest.into_iter().take(3)).find_map(|bit| {
        let found = column.pool.operands(column.logic, bit.lit, Operands::Earliest)?;
        found.0.iter().all(|&lit| column.logic.time(lit).delay <= limit).then_some((bit, found))
    })?;
    column.pool.remove(carry_in);
    column.chain_adder([a, b, carry_in.lit], &bits);
    Some(())
}

fn two_luts(column: &mut Column) -> Option<()> {
    let bits = column.pool.by_time().into_iter().next_array::<3>()?;
    let adder = Adder::in_two_luts(column.logic, bits.map(|bit| bit.lit));
    column.record(&bits, adder, Bit::of_new_lut(column.logic, adder.sum));
    Some(())
}
