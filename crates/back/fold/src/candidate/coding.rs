//! How weights are stored, and how their bits meet an operand's.
//!
//! A negative digit inverts the operand in place of subtracting it. That leaves every partial product positive, and a
//! constant excess that the accumulator's start makes up for.

use nngen_graph::width;
use nngen_spec::Int;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coding {
    /// Only ±1: one bit, set for -1.
    Sign,
    Unsigned(usize),
    /// This many bits of magnitude, then the sign.
    SignAndMagnitude(usize),
    TwosComplement(usize),
}

/// One partial product: the operand, perhaps inverted, times `2^place` if a bit of the weight enables it.
pub struct Digit {
    pub place: usize,
    pub enable: Option<usize>,
    pub invert: Invert,
}

#[derive(Clone, Copy)]
pub enum Invert {
    Never,
    Always,
    ByBit(usize),
}

impl Coding {
    pub fn of(weights: &[Vec<Int>], needs_zero: bool) -> Self {
        let all = || weights.iter().flatten();
        let (low, high) = (all().min().cloned().unwrap_or_default(), all().max().cloned().unwrap_or_default());
        let (bits, magnitude) = (width(&low, &high), width(&Int::ZERO, &high.max(-&low)));
        if low >= Int::ZERO {
            Self::Unsigned(bits)
        } else if magnitude == 1 && !needs_zero && !all().any(Int::is_zero) {
            Self::Sign
        } else if magnitude < bits {
            Self::SignAndMagnitude(magnitude)
        } else {
            Self::TwosComplement(bits)
        }
    }

    pub fn bits(self) -> usize {
        match self {
            Self::Sign => 1,
            Self::SignAndMagnitude(magnitude) => magnitude + 1,
            Self::Unsigned(bits) | Self::TwosComplement(bits) => bits,
        }
    }

    pub fn digits(self) -> Vec<Digit> {
        let digit = |place, invert| Digit { place, enable: Some(place), invert };
        match self {
            Self::Sign => vec![Digit { place: 0, enable: None, invert: Invert::ByBit(0) }],
            Self::Unsigned(bits) => (0..bits).map(|place| digit(place, Invert::Never)).collect(),
            Self::SignAndMagnitude(bits) => (0..bits).map(|place| digit(place, Invert::ByBit(bits))).collect(),
            Self::TwosComplement(bits) => (0..bits)
                .map(|place| digit(place, if place + 1 == bits { Invert::Always } else { Invert::Never }))
                .collect(),
        }
    }

    /// The number whose low bits are stored.
    pub fn encode(self, weight: &Int) -> Int {
        match self {
            Self::Sign => Int::from(*weight < Int::ZERO),
            Self::SignAndMagnitude(bits) if *weight < Int::ZERO => (Int::ONE << bits) - weight,
            Self::SignAndMagnitude(_) | Self::Unsigned(_) | Self::TwosComplement(_) => weight.clone(),
        }
    }

    /// How a weight is stored, for a comment.
    pub fn describe(self) -> String {
        match self {
            Self::Sign => "one bit, high for -1 and low for +1".to_owned(),
            Self::Unsigned(bits) => format!("{} without a sign", nngen_spec::counted(bits, "bit")),
            Self::SignAndMagnitude(bits) => {
                format!("{} of magnitude and then a sign", nngen_spec::counted(bits, "bit"))
            }
            Self::TwosComplement(bits) => format!("{bits} bits in two's complement"),
        }
    }

    /// The worth of the digits that invert the operand.
    pub fn excess(self, weight: &Int) -> Int {
        match self {
            _ if *weight >= Int::ZERO => Int::ZERO,
            Self::TwosComplement(bits) => Int::ONE << (bits - 1),
            Self::Sign | Self::SignAndMagnitude(_) | Self::Unsigned(_) => -weight,
        }
    }
}
