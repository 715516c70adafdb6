//! How weights are written in bits.

use std::fmt;

use nngen_rtl::Expr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alphabet {
    /// One bit, low for -1 and high for +1.
    Signs,
    /// One bit, for 0 or 1.
    Bits,
    /// Two's complement.
    Signed(usize),
}

impl Alphabet {
    /// The narrowest first. The last holds every weight.
    pub const ALL: [Self; 5] = [Self::Signs, Self::Bits, Self::Signed(2), Self::Signed(4), Self::Signed(8)];

    pub fn bits(self) -> usize {
        match self {
            Self::Signs | Self::Bits => 1,
            Self::Signed(bits) => bits,
        }
    }

    pub fn holds(self, weight: i8) -> bool {
        match self {
            Self::Signs => matches!(weight, -1 | 1),
            Self::Bits => matches!(weight, 0 | 1),
            Self::Signed(bits) => matches!(weight >> (bits - 1), -1 | 0),
        }
    }

    pub fn encode(self, weight: i8) -> u8 {
        match self {
            Self::Signs | Self::Bits => u8::from(weight > 0),
            Self::Signed(bits) => weight.cast_unsigned() & (u8::MAX >> (8 - bits)),
        }
    }

    /// The weight that these wires stand for, as a signed number of at least two bits.
    pub fn decode(self, wires: &Expr) -> Expr {
        match self {
            Self::Signs => Expr::concat([Expr::truth(true), !wires]).signed(),
            Self::Bits => wires.resize(2).signed(),
            Self::Signed(_) => wires.signed(),
        }
    }
}

impl fmt::Display for Alphabet {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Signs => formatter.write_str("1 bit (low for -1)"),
            Self::Bits => formatter.write_str("1 bit"),
            Self::Signed(bits) => write!(formatter, "{bits} signed bits"),
        }
    }
}
