//! The smallest compressor tree in the iCE40's cells.
//!
//! Every full adder takes a cell, and the aim is to spend nothing more. An adder in a chain leaves its LUT a spare
//! input. Two spare inputs form the sum of another adder, whose carry is then its only LUT. That LUT fits in the cell
//! that feeds a new chain its carry-in, and so the three moves pay for each other.

use fastrand::Rng;
use nngen_target::Timing;

use super::column::{Column, Move};
use super::pool::Operands;

pub struct Rules {
    /// The share of the next column's adders for which chains are started even if feeding them takes a cell.
    chain_share: f32,
    /// A column gathers one bit with spare inputs for this many others before it uses them. Used at once, they would
    /// put all its adders in series.
    bits_per_spare: usize,
}

impl Rules {
    /// The best on average, unless there is an `rng` to vary them. Chains are quick, so a pipeline has more.
    pub fn new(timing: Timing, rng: Option<&mut Rng>) -> Self {
        let chain_share = if timing.is_clocked() { 0.8 } else { 0.3 };
        match rng {
            None => Self { chain_share, bits_per_spare: 8 },
            Some(rng) => Self { chain_share: rng.f32() * 2.0 * chain_share, bits_per_spare: rng.usize(1..=20) },
        }
    }

    pub fn reduce(&self, column: &mut Column, rng: &mut Rng) {
        column.end_surplus_chains();
        // A chain pays only if the next column has an adder for it.
        let chains_wanted = (column.next_adders() * self.chain_share * (0.7 + 0.6 * rng.f32())).round() as usize;
        column.repeat(|column| {
            // If only its carry is needed, an adder of two LUTs takes one, and nothing is cheaper but a running chain.
            let needs_sum = !column.needs_only_carry();
            let is_gathering = column.arriving.is_empty() && column.pool.is_short_of_spares(self.bits_per_spare);
            // Where the arriving chains can do all the adding, spare inputs are of no use.
            let needs_spares = column.adders() > column.arriving.len();
            let at_any_price = column.leaving.len() < chains_wanted;
            [
                // One cell, and it makes a spare input without wasting any.
                (Move::ExtendChain(Operands::WithoutSpares), true),
                // One cell, for two spare inputs. It comes before the next move, which would waste them.
                (Move::OneLut, needs_sum && needs_spares && !is_gathering),
                // Still one cell.
                (Move::ExtendChain(if needs_spares { Operands::FewestSpares } else { Operands::Earliest }), true),
                // No operands suit the chains, in polarity or in time. An end takes a cell, with three spare inputs.
                (Move::EndChain, true),
                // One cell now, and one more when it ends, so it waits until no chain is left to extend.
                (Move::StartChain { at_any_price }, needs_sum && column.may_chain),
                // Two cells, each with a spare input.
                (Move::TwoLuts, true),
                // The stage has no time for anything else, so gathering more is pointless.
                (Move::OneLut, is_gathering),
            ]
        });
    }
}
