//! Types, and their widths, ranges and spelling.

use std::fmt;
use std::str::FromStr;

use dashu_int::ops::BitTest;

use crate::{Int, limits};

/// The type of one element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Unsigned(u32),
    Signed(u32),
    /// -1 or +1 on one wire, low for -1.
    Bipolar,
}

impl Type {
    pub const BIT: Self = Self::Unsigned(1);

    pub fn bits(self) -> u32 {
        match self {
            Self::Unsigned(bits) | Self::Signed(bits) => bits,
            Self::Bipolar => 1,
        }
    }

    pub fn low(self) -> Int {
        match self {
            Self::Unsigned(_) => Int::ZERO,
            Self::Signed(bits) => Int::NEG_ONE << (bits as usize - 1),
            Self::Bipolar => Int::NEG_ONE,
        }
    }

    pub fn high(self) -> Int {
        match self {
            Self::Bipolar => Int::ONE,
            Self::Unsigned(_) | Self::Signed(_) => self.low() + (Int::ONE << self.bits() as usize) - 1,
        }
    }

    pub fn contains(self, value: &Int) -> bool {
        self.low() <= *value && *value <= self.high() && !(self == Self::Bipolar && value.is_zero())
    }

    /// The narrowest type that holds the range, unsigned if it can be.
    pub fn narrowest(low: &Int, high: &Int) -> Self {
        let magnitude = |value: &Int| if *value < Int::ZERO { (!value).bit_len() } else { value.bit_len() } as u32;
        if *low < Int::ZERO {
            Self::Signed(magnitude(low).max(magnitude(high)) + 1)
        } else {
            Self::Unsigned(magnitude(high).max(1))
        }
    }

    pub(crate) fn check_width(self) -> Result<Self, String> {
        if (1..=limits::TYPE_BITS).contains(&self.bits()) {
            return Ok(self);
        }
        Err(format!("a type needs at least 1 bit, and the limit is {} bits", limits::TYPE_BITS))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::BIT => f.pad("bit"),
            Self::Unsigned(bits) => f.pad(&format!("u{bits}")),
            Self::Signed(bits) => f.pad(&format!("i{bits}")),
            Self::Bipolar => f.pad("bipolar"),
        }
    }
}

impl FromStr for Type {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let width = |sign| {
            let bits = parse_count(text.strip_prefix(sign)?)?;
            Some(u32::try_from(bits).unwrap_or(u32::MAX))
        };
        match (text, width('u'), width('i')) {
            ("bit", ..) => Ok(Self::BIT),
            ("bipolar", ..) => Ok(Self::Bipolar),
            (_, Some(bits), _) => Self::Unsigned(bits).check_width(),
            (_, _, Some(bits)) => Self::Signed(bits).check_width(),
            _ => Err(format!("unknown type {}: the types are bit, bipolar, uN and iN", crate::quoted(text))),
        }
    }
}

/// Reads digits. A count that is too great to hold comes out as the greatest, to be refused by its own limit.
pub(crate) fn parse_count(text: &str) -> Option<usize> {
    (!text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())).then(|| text.parse().unwrap_or(usize::MAX))
}
