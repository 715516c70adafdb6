//! Verilog expressions for strings of bits.

use std::rc::Rc;

use itertools::Itertools;

/// Tools limit the length of a number and of a line.
const LITERAL_BITS: usize = 1024;
const PARTS_A_LINE: usize = 8;

/// Some bits of a named wire, or zeros.
#[derive(Clone, Debug)]
pub struct Wires {
    /// The name and its whole width.
    source: Option<(Rc<str>, usize)>,
    low: usize,
    pub bits: usize,
}

impl Wires {
    pub fn named(name: &str, bits: usize) -> Self {
        Self { source: Some((name.into(), bits)), low: 0, bits }
    }

    pub fn zeros(bits: usize) -> Self {
        Self { source: None, low: 0, bits }
    }

    pub fn slice(&self, low: usize, bits: usize) -> Self {
        Self { source: self.source.clone(), low: self.low + low, bits }
    }

    /// The low bits, or all of them with zeros above.
    pub fn resized(&self, bits: usize) -> [Self; 2] {
        [self.slice(0, bits.min(self.bits)), Self::zeros(bits.saturating_sub(self.bits))]
    }

    fn text(&self) -> String {
        match &self.source {
            None => literal(&vec![false; self.bits]),
            Some((name, whole)) if *whole == self.bits => name.to_string(),
            Some((name, _)) if self.bits == 1 => format!("{name}[{}]", self.low),
            Some((name, _)) => format!("{name}[{}:{}]", self.low + self.bits - 1, self.low),
        }
    }
}

/// The parts side by side, the first lowest.
pub fn join(parts: impl IntoIterator<Item = Wires>) -> String {
    let merge = |low: Wires, high: Wires| {
        let adjoin = low.source == high.source && (low.source.is_none() || low.low + low.bits == high.low);
        if adjoin { Ok(Wires { bits: low.bits + high.bits, ..low }) } else { Err((low, high)) }
    };
    braces(parts.into_iter().filter(|part| part.bits > 0).coalesce(merge).map(|part| part.text()).collect())
}

/// The parts side by side, with the marked bits inverted.
pub fn join_inverting(parts: impl IntoIterator<Item = Wires>, inverted: &[bool]) -> String {
    if inverted.contains(&true) { format!("{} ^ {}", join(parts), literal(inverted)) } else { join(parts) }
}

/// A number from its bits, the first lowest.
pub fn literal(bits: &[bool]) -> String {
    let digit = |bits: &[bool]| bits.iter().rev().fold(0, |digit, &bit| 2 * digit + u32::from(bit));
    let piece = |bits: &[bool]| {
        let digits: String = bits.chunks(4).rev().filter_map(|bits| char::from_digit(digit(bits), 16)).collect();
        format!("{}'h{}", bits.len(), if bits.contains(&true) { &digits } else { "0" })
    };
    braces(bits.chunks(LITERAL_BITS).map(piece).collect())
}

fn braces(mut parts: Vec<String>) -> String {
    parts.reverse();
    let text = parts.chunks(PARTS_A_LINE).map(|line| line.join(", ")).join(",\n            ");
    if parts.len() > 1 { format!("{{{text}}}") } else { text }
}
