//! The last adder of a column whose sum nobody reads. Its carry fits in spare inputs, and then takes no cell: those of
//! a chain's end for a full adder, and any one for a half adder.

use fastrand::Rng;
use nngen_target::Timing;

use super::column::{Column, Move};
use crate::adder::Bit;

#[derive(Clone, Copy)]
pub enum LastCarry {
    /// Made like any other.
    Plain,
    /// In the end of a chain, if more arrive than the next column has work for; or else as `InAnySpare`.
    InSurplusChain,
    /// In the end of a chain, if any arrives; or else as `InAnySpare`.
    InChain,
    InAnySpare,
}

impl LastCarry {
    /// The best on average, unless there is an `rng` to vary it. The last adder is on the longest path, so in a hurry
    /// it is mostly the plain one.
    pub fn new(timing: Timing, rng: Option<&mut Rng>) -> Self {
        let usual = if timing.is_hurried() { Self::Plain } else { Self::InSurplusChain };
        let all = [usual, usual, usual, Self::InChain, Self::InAnySpare, Self::InSurplusChain, Self::Plain];
        all[rng.map_or(0, |rng| rng.usize(..all.len()))]
    }

    /// Keeps the last adder's inputs aside while `reduce` makes the others.
    pub fn around(self, column: &mut Column, mut reduce: impl FnMut(&mut Column)) {
        let ends_chain = !column.arriving.is_empty()
            && !column.logic.has_mux_chains()
            && match self {
                Self::InSurplusChain => column.arriving.len() > column.adders().min(column.next_adders() as usize),
                Self::InChain => true,
                Self::Plain | Self::InAnySpare => false,
            };
        let is_half = column.constant.is_some() && !matches!(self, Self::Plain);
        if column.drops_last_sum && column.adders() > 0 && (ends_chain || is_half) {
            let latest = (0..column.arriving.len()).max_by_key(|&at| column.logic.time(column.arriving[at]));
            let host = match latest.filter(|_| ends_chain) {
                Some(at) => Some(Bit::shared(column.arriving.remove(at)).as_wire(column.logic)),
                None => column.pool.fewest_spares().inspect(|&bit| column.pool.remove(bit)),
            };
            let constant = column.constant.take();
            column.drops_last_sum = false;
            reduce(column);
            column.drops_last_sum = true;
            host.into_iter().chain(constant).for_each(|bit| column.pool.push(column.logic, bit));
            if column.make(Move::CarryInSpares) {
                return;
            }
        }
        reduce(column);
    }
}
