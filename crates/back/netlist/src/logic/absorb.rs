//! Chain cells that also do the work of the LUT before them.
//!
//! Off the iCE40, a cell's LUT comes before its carry: it says whether the two operands differ, and so whether the
//! carry-in is passed on. If they agree, the carry is the first operand. Only the LUT sees the second, which can
//! therefore be a function of several nets.

use itertools::Itertools;
use nngen_target::Vendor;

use super::{Lit, Logic, Lut, Node};
use crate::table::{self, Table, VARIABLES};

impl Logic {
    /// As [`Logic::chain_adder`], in a cell that absorbs the LUT of `b`. If it cannot, nothing is made.
    pub fn absorbing_adder(&mut self, a: Lit, b: Lit, carry: Lit, stage: u32) -> Option<(Lit, Lit)> {
        let is_apart = |lut: &&Lut| lut.inputs.len() > 1 && !lut.inputs.contains(&a.net()) && self.is_free(lut);
        let lut = self[b.net()].as_lut().filter(is_apart).filter(|_| !a.is_constant())?.clone();
        let mark = self.mark();
        if let Ok(cell) = self.chain_cell([a, b, carry], true, stage)
            && self[cell] == (Node::Carry { inputs: [a, b, carry], absorbs: true })
            && self.time(b).stage == self.time(cell.lit()).stage
            && self.fit(&lut, b.is_inverted(), a, cell.lit())
        {
            return Some((self.chain_sum(cell), cell.lit()));
        }
        self.rewind(mark);
        None
    }

    /// Ties the polarities that the cell needs in order to add the LUT, perhaps inverted, to `first`.
    fn fit(&mut self, lut: &Lut, inverted: bool, first: Lit, cell: Lit) -> bool {
        let value = lut.table ^ table::constant(inverted);
        match (self.vendor(), &lut.inputs[..]) {
            (Vendor::Ice40, _) => false,
            (Vendor::Xilinx, _) | (Vendor::Ecp5, [_, _]) => true,
            // With all four pins in use, the carry is what the LUT gives when pins C and D are low. That is the first
            // operand if those two make the second 0, as two inputs of a majority do.
            (Vendor::Ecp5, inputs @ [_, _, _]) => {
                let held = (0..3).cartesian_product([false, true]).tuple_combinations();
                held.filter(|(c, d)| c.0 != d.0).any(|(c, d)| {
                    let rest = [c, d].into_iter().fold(value, hold);
                    let low = [c, d].map(|(pin, level)| inputs[pin].lit() ^ level);
                    (rest == 0 || rest == Table::MAX) && self.make_upright(&[low[0], low[1], cell ^ (rest != 0)])
                })
            }
            // An ALU that adds or subtracts takes the XNOR of two pins as its second operand.
            (Vendor::Gowin, &[u, v]) if lut.table == VARIABLES[0] ^ VARIABLES[1] => {
                [[u, v], [v, u]].into_iter().any(|[u, v]| {
                    self.polarity.tie(u.lit(), first);
                    let is_opposed = !self.polarity.agree(u.lit(), first);
                    self.make_upright(&[v.lit() ^ (is_opposed == inverted)])
                })
            }
            (Vendor::Ecp5 | Vendor::Gowin, _) => false,
        }
    }

    /// Puts all the literals on their wires, if that is still possible.
    fn make_upright(&mut self, lits: &[Lit]) -> bool {
        let mark = self.polarity.mark();
        lits.iter().for_each(|&lit| self.polarity.tie(lit, Lit::ZERO));
        let is_upright = lits.iter().all(|&lit| self.polarity.phase(lit) == Lit::ZERO);
        if !is_upright {
            self.polarity.rewind(mark);
        }
        is_upright
    }
}

fn hold(table: Table, (variable, level): (usize, bool)) -> Table {
    let (low, high) = table::cofactors(table, variable);
    if level { high } else { low }
}
