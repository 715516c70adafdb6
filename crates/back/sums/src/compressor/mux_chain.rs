//! The smallest compressor tree where a chain's cell can absorb a LUT: on the ECP5, Gowin's parts and the 7 series.
//!
//! A cell that absorbs another adder's sum or carry does the work of two. But a chain's ends can take several cells,
//! so a column looks ahead, and starts only the chains that the columns above will keep busy for long enough.

use fastrand::Rng;
use nngen_target::Vendor;

use super::column::{Column, Move};
use super::pool::Operands;

pub struct Rules {
    /// The fewest columns over which a chain earns back its ends.
    shortest_chain: usize,
    /// How many of a column's adders it takes to keep one chain busy.
    adders_per_chain: f32,
    /// Whether spare inputs are worth collecting. They are not where a whole adder fits in one LUT.
    uses_spares: bool,
}

impl Rules {
    /// The best on average, unless there is an `rng` to vary them.
    pub fn new(vendor: Vendor, rng: Option<&mut Rng>) -> Self {
        let (shortest_chain, adders_per_chain) = match vendor {
            Vendor::Ecp5 => (4, 2.2),
            Vendor::Ice40 | Vendor::Gowin => (4, 1.8),
            Vendor::Xilinx => (2, 2.0),
        };
        let rules = Self { shortest_chain, adders_per_chain, uses_spares: vendor != Vendor::Xilinx };
        rng.map_or(Self { ..rules }, |rng| Self {
            shortest_chain: (shortest_chain + rng.usize(..3) - 1).max(2),
            adders_per_chain: adders_per_chain * (0.6 + 0.9 * rng.f32()),
            ..rules
        })
    }

    pub fn reduce(&self, column: &mut Column, rng: &mut Rng) {
        column.end_surplus_chains();
        if column.may_chain && !column.needs_only_carry() {
            let wanted = (self.sustained_adders(column) / self.adders_per_chain + rng.f32()) as usize;
            column.open_chains(wanted.min(column.adders()).saturating_sub(column.arriving.len()));
        }
        column.repeat(|column| {
            // Every arriving chain is to have an adder, since ending it would waste what its ends cost.
            let has_spare_adder = column.adders() > column.arriving.len();
            let uses_spares = self.uses_spares && !column.needs_only_carry();
            [
                // One cell, and a LUT that was already paid for goes.
                (Move::AbsorbLut, true),
                // Two adders in one cell and the LUT for a carry, which on the 7 series is that cell's own.
                (Move::AbsorbAdder, has_spare_adder),
                // One LUT, for two spare inputs.
                (Move::OneLut, has_spare_adder && uses_spares && !column.pool.is_short_of_spares(8)),
                // Two LUTs. They come before the chains' last adders, which can then use their spare inputs.
                (Move::TwoLuts, has_spare_adder && uses_spares),
                // One cell.
                (Move::ExtendChain(Operands::FewestSpares), true),
                // No operands suit the chains, in polarity or in time.
                (Move::EndChain, true),
                (Move::TwoLuts, true),
            ]
        });
    }

    /// The fewest adders in any column that a chain from this one has to cross. The top column has none.
    fn sustained_adders(&self, column: &Column) -> f32 {
        if column.above.len() < self.shortest_chain {
            return 0.0;
        }
        let mut adders = column.adders() as f32;
        column.above[..self.shortest_chain - 1].iter().fold(adders, |fewest, bits| {
            let ready = bits.iter().filter(|bit| column.logic.time(bit.lit).stage <= column.stage).count();
            adders = (ready as f32 + adders) / 2.0;
            fewest.min(adders)
        })
    }
}
