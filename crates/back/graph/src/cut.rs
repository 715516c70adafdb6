//! Bits as comparisons, which shows where one implies another.

use nngen_spec::Int;

use crate::{Bit, Graph, NodeId, Op};

/// Whether a node is at least some number.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cut {
    pub value: NodeId,
    pub at_least: Int,
}

impl Cut {
    /// The cut that a bit is in itself.
    pub fn of(bit: NodeId) -> Self {
        Self { value: bit, at_least: Int::ONE }
    }
}

impl Graph {
    /// The cut behind a bit, and whether the bit is its inverse. `x >= 3` and `-x >= -2` are the same cut.
    pub fn cut(&self, bit: Bit) -> (Cut, bool) {
        let Op::AtLeast { value, threshold } = &self[bit.node].op else { return (Cut::of(bit.node), bit.inverted) };
        if let Op::Linear { terms, constant } = &self[*value].op
            && let [(value, sign)] = &terms[..]
            && sign.sqr().is_one()
        {
            let at_least = if sign.is_one() { threshold - constant } else { constant - threshold + Int::ONE };
            return (Cut { value: *value, at_least }, bit.inverted == sign.is_one());
        }
        (Cut { value: *value, at_least: threshold.clone() }, bit.inverted)
    }
}
