//! A bit heap: the bits of a sum, sorted into columns by weight.

use nngen_netlist::Lit;

use crate::adder::Bit;

#[derive(Clone, Debug)]
pub struct Heap {
    pub columns: Vec<Vec<Bit>>,
    /// A bit for each column.
    pub constant: Vec<bool>,
    /// How many low bits of the total nothing reads.
    pub unneeded: usize,
    /// Whether its adders may use carry chains.
    pub chains: bool,
    /// Whether the total stays in carry-save form: two rows of bits and one of constants. That takes full adders only,
    /// and needs an empty top column.
    pub is_carry_save: bool,
}

impl Heap {
    /// Moves the constants among the bits of a column into the heap's own.
    pub(super) fn absorb_constants(&mut self, column: usize, bits: &mut Vec<Bit>) {
        for _ in bits.extract_if(.., |bit| bit.lit.is_constant()).filter(|bit| bit.lit == Lit::ONE) {
            self.constant[column..].iter_mut().find_map(|bit| (!std::mem::replace(bit, !*bit)).then_some(()));
        }
    }

    /// Adds the column's constant to one of its bits, which takes no cell: `x + 1` is `!x`, carry `x`.
    pub(super) fn add_one(&mut self, column: usize, bit: &mut Bit, is_unread: bool) {
        if self.constant[column]
            && !self.is_carry_save
            && let Some(next) = self.columns.get_mut(column + 1)
        {
            next.push(Bit { is_private: bit.is_private && is_unread, ..*bit });
            (*bit, self.constant[column]) = (Bit::shared(!bit.lit), false);
        }
    }

    /// How many bits a column has when the heap is compressed.
    pub(super) fn final_height(&self) -> usize {
        1 + usize::from(self.is_carry_save)
    }

    /// The rows of a compressed heap, one after another.
    pub(super) fn rows(&self) -> Vec<Lit> {
        let row = |row: usize| self.columns.iter().map(move |column| column.get(row).map_or(Lit::ZERO, |bit| bit.lit));
        let constant = self.constant.iter().copied();
        if self.is_carry_save {
            row(0).chain(row(1)).chain(constant.map(Lit::from)).collect()
        } else {
            row(0).zip(constant).map(|(lit, constant)| lit ^ constant).collect()
        }
    }
}
