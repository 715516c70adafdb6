//! Which rules a column of a compressor tree is built by.

use fastrand::Rng;
use nngen_netlist::Logic;

use super::column::Column;
use super::last_carry::LastCarry;
use super::{fastest, ice40, mux_chain};

pub struct Rules {
    /// Whether a constant that no half adder takes goes to the column's earliest bit. On its last, that bit would
    /// hold up the next column too.
    pub adds_one_early: bool,
    moves: Moves,
    last_carry: LastCarry,
    rng: Rng,
}

enum Moves {
    Fastest(fastest::Rules),
    Ice40(ice40::Rules),
    MuxChain(mux_chain::Rules),
}

impl Rules {
    /// Seed 0 gives those that are best on average.
    pub fn new(logic: &Logic, seed: u64, column: usize) -> Self {
        let mut rng = Rng::with_seed(seed);
        let last_carry = LastCarry::new(logic.timing, (seed != 0).then_some(&mut rng));
        let adds_one_early = seed == 0 || logic.timing.is_hurried() || rng.f32() < 0.7;
        let varied = (seed != 0).then_some(&mut rng);
        let moves = if logic.timing.is_hurried() {
            Moves::Fastest(fastest::Rules::new(logic.timing, varied))
        } else if logic.has_mux_chains() {
            Moves::MuxChain(mux_chain::Rules::new(logic.vendor(), varied))
        } else {
            Moves::Ice40(ice40::Rules::new(logic.timing, varied))
        };
        Self { adds_one_early, moves, last_carry, rng: Rng::with_seed(rng.u64(..) ^ column as u64) }
    }

    /// Makes the column's adders, as far as its stage has time.
    pub fn reduce(&mut self, column: &mut Column) {
        self.last_carry.around(column, |column| match &self.moves {
            Moves::Fastest(rules) => rules.reduce(column, &mut self.rng),
            Moves::Ice40(rules) => rules.reduce(column, &mut self.rng),
            Moves::MuxChain(rules) => rules.reduce(column, &mut self.rng),
        });
    }
}
