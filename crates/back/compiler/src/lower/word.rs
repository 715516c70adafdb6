//! Integers on wires.

use dashu_int::ops::BitTest;
use nngen_netlist::Lit;
use nngen_spec::Int;

use crate::sums::{Form, Sum};

/// `offset + Σ 2^i * bits[i]`. Two's complement is the case where the offset is `-2^top` and the top bit is inverted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word {
    pub bits: Vec<Lit>,
    pub offset: Int,
}

impl Word {
    pub fn bit(lit: Lit) -> Self {
        Self { bits: vec![lit], offset: Int::ZERO }
    }

    /// `sign * self + constant` on the same wires, where the sign is 1 or -1.
    pub fn mapped(&self, sign: &Int, constant: &Int) -> Self {
        let is_negated = *sign < Int::ZERO;
        let offset =
            if is_negated { Int::ONE - (Int::ONE << self.bits.len()) - &self.offset } else { self.offset.clone() };
        Self { bits: self.bits.iter().map(|&lit| lit ^ is_negated).collect(), offset: offset + constant }
    }

    /// Adds `weight` times the value to the form.
    pub fn add_to(&self, form: &mut Form, weight: &Int, is_private: bool) {
        form.constant += &self.offset * weight;
        self.bits.iter().enumerate().for_each(|(place, &lit)| form.add_bit(lit, weight << place, is_private));
    }

    /// The wires of a port or a register, read as two's complement if `signed`.
    pub fn from_wires(mut bits: Vec<Lit>, signed: bool) -> Self {
        let offset = Layout::port(bits.len(), signed).offset;
        bits.last_mut().into_iter().for_each(|top| *top = *top ^ signed);
        Self { bits, offset }
    }
}

/// How a reader wants a value on wires.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub offset: Int,
    pub width: usize,
    /// How many low bits it ignores.
    pub unneeded: usize,
}

impl Layout {
    /// From `offset`, in the fewest bits that reach `high`.
    pub fn spanning(offset: Int, high: &Int) -> Self {
        Self { width: (high - &offset).bit_len(), offset, unneeded: 0 }
    }

    pub fn port(width: usize, signed: bool) -> Self {
        Self { offset: if signed { Int::NEG_ONE << (width - 1) } else { Int::ZERO }, width, unneeded: 0 }
    }

    /// The top bit says whether a value in `low..=high` is at least `threshold`.
    pub fn around(threshold: &Int, low: &Int, high: &Int) -> Self {
        let reach = (threshold - low - Int::ONE).max(high - threshold).max(Int::ZERO).bit_len();
        Self { offset: threshold - (Int::ONE << reach), width: reach + 1, unneeded: 0 }
    }

    /// The sum whose total is the form's value in this layout.
    pub fn sum(&self, mut form: Form, section: u32) -> Sum {
        form.constant -= &self.offset;
        form.into_sum(self.width, self.unneeded, section)
    }

    pub fn only_top(self) -> Self {
        Self { unneeded: self.width - 1, ..self }
    }
}
