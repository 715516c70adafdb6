//! Nets, and the nodes that drive them.

use std::ops::{BitXor, Not};

use arrayvec::ArrayVec;

use crate::table::Table;

/// One bit, named by the index of the node that drives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Net(pub u32);

impl Net {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn lit(self) -> Lit {
        Lit(self.0 << 1)
    }
}

/// A net or its complement. Net 0 is the constant 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lit(u32);

impl Lit {
    pub const ZERO: Lit = Lit(0);
    pub const ONE: Lit = Lit(1);

    pub fn net(self) -> Net {
        Net(self.0 >> 1)
    }

    pub fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn is_constant(self) -> bool {
        self.0 < 2
    }
}

impl From<bool> for Lit {
    fn from(value: bool) -> Lit {
        Lit(value.into())
    }
}

impl Not for Lit {
    type Output = Lit;
    fn not(self) -> Lit {
        Lit(self.0 ^ 1)
    }
}

impl BitXor<bool> for Lit {
    type Output = Lit;
    fn bitxor(self, invert: bool) -> Lit {
        Lit(self.0 ^ u32::from(invert))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    Zero,
    Input,
    /// `next`, one accepted sample ago. Only here may a node read a later one.
    State {
        next: Lit,
        initial: bool,
    },
    Lut(Lut),
    /// The majority of two operands and a carry-in. Only the next cell of the chain can read it: as its own
    /// carry-in, and in one LUT.
    Carry {
        inputs: [Lit; 3],
        /// Whether the cell also does the work of the second operand's LUT.
        absorbs: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lut {
    /// In rising order.
    pub inputs: ArrayVec<Net, 4>,
    pub table: Table,
    /// The carry whose cell the LUT shares, if that carry is ever used.
    pub cell: Option<Net>,
}

impl Node {
    /// The nets that the node reads, constants aside.
    pub fn reads(&self) -> ArrayVec<Net, 4> {
        let nets = |lits: &[Lit]| lits.iter().filter(|lit| !lit.is_constant()).map(|lit| lit.net()).collect();
        match self {
            Node::Zero | Node::Input => ArrayVec::new(),
            Node::State { next, .. } => nets(&[*next]),
            Node::Lut(lut) => lut.inputs.clone(),
            Node::Carry { inputs, .. } => nets(inputs),
        }
    }

    pub fn as_carry(&self) -> Option<[Lit; 3]> {
        if let Node::Carry { inputs, .. } = self { Some(*inputs) } else { None }
    }

    /// The net whose LUT this cell absorbs.
    pub fn absorbed(&self) -> Option<Net> {
        if let Node::Carry { inputs, absorbs: true } = self { Some(inputs[1].net()) } else { None }
    }

    pub fn as_lut(&self) -> Option<&Lut> {
        if let Node::Lut(lut) = self { Some(lut) } else { None }
    }
}
