//! Values, and their Verilog at an explicit width.

use std::fmt;

use nngen_spec::Int;

/// In an expression, a wire's index stands between two of these, as its name depends on the stage that reads it.
pub const MARK: char = '`';

/// A wire or a constant, with its range.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Word {
    pub wire: Option<usize>,
    pub low: Int,
    pub high: Int,
}

impl Word {
    pub fn constant(value: impl Into<Int>) -> Word {
        let value = value.into();
        Word { wire: None, low: value.clone(), high: value }
    }

    pub fn width(&self) -> usize {
        nngen_graph::width(&self.low, &self.high)
    }

    pub fn is_signed(&self) -> bool {
        self.low < Int::ZERO
    }

    pub fn is_bit(&self) -> bool {
        !self.is_signed() && self.width() == 1
    }

    /// The bits that are not constant.
    pub fn live_bits(&self) -> usize {
        self.wire.map_or(0, |_| self.width())
    }

    /// The value extended or cut to exactly `width` bits.
    pub fn resized(&self, width: usize) -> String {
        self.bits(0, width)
    }

    /// The value times `2^shift`, in exactly `width` bits.
    pub fn shifted(&self, shift: usize, width: usize) -> String {
        if shift == 0 {
            return self.resized(width);
        }
        let mut parts = if shift < width { self.parts(0, width - shift) } else { Vec::new() };
        parts.push(format!("{}'b0", shift.min(width)));
        concatenation(parts)
    }

    /// Exactly `width` bits of the value, from bit `first` up.
    pub fn bits(&self, first: usize, width: usize) -> String {
        concatenation(self.parts(first, width))
    }

    fn parts(&self, first: usize, width: usize) -> Vec<String> {
        if self.wire.is_none() {
            return vec![literal(&(&self.low >> first), width, self.is_signed())];
        }
        let own = self.width();
        let slice = |low: usize, count: usize| match count {
            _ if count == own => self.to_string(),
            1 => format!("{self}[{low}]"),
            _ => format!("{self}[{}:{low}]", low + count - 1),
        };
        let kept = own.saturating_sub(first).min(width);
        let padding = match width - kept {
            0 => return vec![slice(first, kept)],
            1 if self.is_signed() => slice(own - 1, 1),
            extra if self.is_signed() => format!("{{{extra}{{{}}}}}", slice(own - 1, 1)),
            extra => format!("{extra}'b0"),
        };
        if kept == 0 { vec![padding] } else { vec![padding, slice(first, kept)] }
    }

    /// Like [`Self::resized`], for an operator whose operands must agree on being signed.
    pub fn cast(&self, width: usize, signed: bool) -> String {
        match self.wire {
            None => literal(&self.low, width, signed),
            Some(_) if !signed || self.is_signed() && width == self.width() => self.resized(width),
            Some(_) => format!("$signed({})", self.resized(width)),
        }
    }
}

impl fmt::Display for Word {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.wire {
            Some(id) => write!(out, "{MARK}{id}{MARK}"),
            None => out.write_str(&self.resized(self.width())),
        }
    }
}

fn concatenation(parts: Vec<String>) -> String {
    if parts.len() == 1 { parts.concat() } else { format!("{{{}}}", parts.join(", ")) }
}

/// The value, modulo `2^width`.
pub fn literal(value: &Int, width: usize, signed: bool) -> String {
    let minus = if *value < Int::ZERO { "-" } else { "" };
    let magnitude = (value * value.signum()) & ((Int::ONE << width) - Int::ONE);
    let sign = if signed { "s" } else { "" };
    match width {
        1 => format!("1'{sign}b{magnitude}"),
        // Icarus cuts very long decimals short.
        257.. => format!("{minus}{width}'{sign}h{magnitude:x}"),
        _ => format!("{minus}{width}'{sign}d{magnitude}"),
    }
}

/// The wires that an expression reads.
pub fn wires_in(expression: &str) -> impl Iterator<Item = usize> {
    expression.split(MARK).skip(1).step_by(2).map(|id| id.parse().expect("marks surround an index"))
}

/// The expression with a name for each wire.
pub fn with_names<'a>(expression: &'a str, name: impl Fn(usize) -> &'a str) -> String {
    let mut names = wires_in(expression).map(name);
    expression.split(MARK).step_by(2).flat_map(|text| [text, names.next().unwrap_or("")]).collect()
}
