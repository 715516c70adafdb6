//! One full adder, in each of the ways that the cells allow.

use std::ops::BitXor;

use nngen_netlist::table::{Table, majority};
use nngen_netlist::{Lit, Logic};

/// A bit that waits to be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bit {
    pub lit: Lit,
    /// Nothing else reads it, so the LUT that makes it may be changed.
    pub is_private: bool,
    /// A LUT of three inputs reads it too, and could share the cell that feeds it into a chain as the carry-in.
    pub is_free_carry_in: bool,
}

impl Bit {
    pub fn shared(lit: Lit) -> Self {
        Self { lit, is_private: false, is_free_carry_in: false }
    }

    pub fn private(lit: Lit) -> Self {
        Self { is_private: true, ..Self::shared(lit) }
    }

    /// The result of a new LUT. If that came out as a bare operand, the operand's chain cell may not be changed.
    pub fn of_new_lut(logic: &Logic, lit: Lit) -> Self {
        Self { is_private: logic[lit.net()].as_lut().is_some_and(|lut| logic.is_free(lut)), ..Self::shared(lit) }
    }

    /// If the bit is a chain's carry, this ends the chain.
    pub fn as_wire(self, logic: &mut Logic) -> Self {
        if logic.is_carry(self.lit) { Self::private(logic.tap(self.lit)) } else { self }
    }

    /// How many other bits its LUT could XOR in for nothing, in this stage.
    pub fn spare_inputs(self, logic: &Logic, stage: u32) -> usize {
        if self.is_private && logic.time(self.lit).stage == stage { logic.room(self.lit) } else { 0 }
    }
}

/// The fact that the inputs add up to `sum + 2 * carry`. In the top column of a sum it holds modulo 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Adder {
    pub inputs: [Lit; 4],
    pub sum: Lit,
    pub carry: Lit,
}

impl Adder {
    pub(crate) fn new([a, b, c]: [Lit; 3], sum: Lit, carry: Lit) -> Self {
        Self { inputs: [a, b, c, Lit::ZERO], sum, carry }
    }

    /// A LUT for the sum and one for the carry.
    pub(crate) fn in_two_luts(logic: &mut Logic, lits: [Lit; 3]) -> Self {
        let sum = logic.lut(lits, |[a, b, c]| a ^ b ^ c);
        Self::new(lits, sum, logic.lut(lits, |[a, b, c]| majority(a, b, c)))
    }

    /// A LUT for the carry alone, if the operands' own LUTs have the inputs and the time to form the sum. The carry's
    /// LUT reads the sum, which is therefore not private.
    pub(crate) fn in_one_lut(logic: &mut Logic, mut bits: [Bit; 3], stage: u32) -> Option<Self> {
        let lits = bits.map(|bit| bit.lit);
        let wires = lits.iter().filter(|lit| !lit.is_constant()).count();
        if lits[0].net() == lits[1].net() || lits[..2].iter().any(|lit| lit.net() == lits[2].net()) {
            return None;
        }
        bits.sort_by_key(|bit| (bit.spare_inputs(logic, stage).min(wires - 1), logic.time(bit.lit)));
        let [u, v, w] = bits.map(|bit| bit.lit);
        let mark = logic.mark();
        let (sum, carry) = if bits[2].spare_inputs(logic, stage) >= wires - 1 {
            let sum = logic.widen(w, &[u, v], Table::bitxor);
            (sum, logic.lut([u, v, sum], |[u, v, sum]| majority(u, v, sum ^ u ^ v)))
        } else if bits[1].spare_inputs(logic, stage) > 0 {
            let pair = logic.widen(v, &[u], Table::bitxor);
            let sum = logic.widen(w, &[pair], Table::bitxor);
            (sum, logic.lut([u, pair, sum], |[u, pair, sum]| majority(u, pair ^ u, sum ^ pair)))
        } else {
            return None;
        };
        if logic.time(sum).max(logic.time(carry)).stage > stage {
            logic.rewind(mark);
            return None;
        }
        Some(Self::new(lits, sum, carry))
    }

    /// No LUT for the carry, if one of the operands' own has the inputs and the time. The sum must stay unread.
    pub(crate) fn with_free_carry(logic: &mut Logic, bits: [Bit; 3], stage: u32) -> Option<Self> {
        let wires = bits.iter().filter(|bit| !bit.lit.is_constant()).count();
        let hosts = (0..3).filter(|&at| bits[at].spare_inputs(logic, stage) >= (wires - 1).max(1));
        let host = hosts.max_by_key(|&at| logic.time(bits[at].lit))?;
        let (lits @ [own, u, v], mark) = ([0, 1, 2].map(|at| bits[(host + at) % 3].lit), logic.mark());
        let carry = logic.widen_to(own, &[u, v], |own, others| majority(own, others[0], others[1]));
        if logic.time(carry).stage > stage || [u, v].iter().any(|lit| lit.net() == own.net()) {
            logic.rewind(mark);
            return None;
        }
        Some(Self::new(lits, logic.lut(lits, |[a, b, c]| a ^ b ^ c), carry))
    }

    /// A LUT for the carry, and a sum that is the XOR of two nets, for a chain to absorb. The first bit's LUT must
    /// have a spare input.
    pub(crate) fn with_narrow_sum(logic: &mut Logic, lits @ [widened, u, v]: [Lit; 3]) -> Self {
        let pair = logic.widen(widened, &[u], Table::bitxor);
        let sum = logic.lut([pair, v], |[pair, v]| pair ^ v);
        Self::new(lits, sum, logic.lut([u, v, pair], |[u, v, pair]| majority(u, v, pair ^ u)))
    }

    /// One cell of a chain that absorbs the LUT of the second input, if it can.
    pub(crate) fn absorbing(logic: &mut Logic, lits @ [a, b, carry]: [Lit; 3], stage: u32) -> Option<Self> {
        logic.absorbing_adder(a, b, carry, stage).map(|(sum, carry)| Self::new(lits, sum, carry))
    }

    /// One cell of a chain. The carry goes on to the next cell, or has to be tapped.
    pub(crate) fn in_chain(logic: &mut Logic, lits @ [a, b, carry]: [Lit; 3], stage: u32) -> Self {
        let (sum, carry) = logic.chain_adder(a, b, carry, stage);
        Self::new(lits, sum, carry)
    }
}
