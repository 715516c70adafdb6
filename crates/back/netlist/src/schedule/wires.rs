//! The wire on which each stage finds a net.

use itertools::Itertools;

use super::Schedule;
use crate::table::{self, VARIABLES};
use crate::{Function, Lit, Net, Wire};

impl Schedule<'_> {
    pub(crate) fn wire(&self, net: Net, stage: u32) -> Wire {
        Wire::Net(net, stage - self.stage(net))
    }

    /// The wire with the literal, or with its complement. The construction has tied its net the right way up.
    pub(crate) fn operand(&self, lit: Lit, inverted: bool, stage: u32) -> Wire {
        if lit.is_constant() {
            return Wire::Constant(lit.is_inverted() != inverted);
        }
        assert_eq!(self.logic.is_inverted(lit.net()), lit.is_inverted() != inverted, "{lit:?} is the wrong way up");
        self.wire(lit.net(), stage)
    }

    /// The sum of a cell in a chain of multiplexers, if it is needed. It is made right after the cell's carry.
    pub(crate) fn sum_of(&self, cell: Net) -> Option<Net> {
        let is_sum =
            |&net: &Net| self.is_live(net) && self.logic[net].as_lut().is_some_and(|lut| lut.cell == Some(cell));
        Some(Net(cell.0 + 1)).filter(is_sum)
    }

    /// What the net's LUT computes, from wires to a wire.
    pub(crate) fn function(&self, net: Net) -> Function {
        let lut = self.logic[net].as_lut().expect("only a LUT has a function");
        let flip = |net: Net| table::constant(self.logic.is_inverted(net));
        let upright = lut.inputs.iter().zip(VARIABLES).map(|(&input, on_wire)| on_wire ^ flip(input)).collect_vec();
        let wires = lut.inputs.iter().map(|&input| self.wire(input, self.stage(net)));
        Function::new(wires, table::compose(lut.table, &upright) ^ flip(net))
    }
}
