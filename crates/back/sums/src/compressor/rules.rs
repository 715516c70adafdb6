//! Which rules a compressor tree is built by.

use fastrand::Rng;
use nngen_netlist::Logic;

use super::column::Column;
use super::{fastest, ice40, mux_chain};

pub enum Rules {
    Fastest(fastest::Rules),
    Ice40(ice40::Rules),
    MuxChain(mux_chain::Rules),
}

impl Rules {
    /// The best on average, unless there is an `rng` to vary them.
    pub fn new(logic: &Logic, rng: Option<&mut Rng>) -> Self {
        if logic.timing.is_hurried() {
            Self::Fastest(fastest::Rules::new(logic.timing, rng))
        } else if logic.has_mux_chains() {
            Self::MuxChain(mux_chain::Rules::new(logic.vendor(), rng))
        } else {
            Self::Ice40(ice40::Rules::new(logic.timing, rng))
        }
    }

    /// Makes the column's adders, as far as its stage has time.
    pub fn reduce(&self, column: &mut Column, rng: &mut Rng) {
        match self {
            Self::Fastest(rules) => rules.reduce(column, rng),
            Self::Ice40(rules) => rules.reduce(column, rng),
            Self::MuxChain(rules) => rules.reduce(column, rng),
        }
    }
}
