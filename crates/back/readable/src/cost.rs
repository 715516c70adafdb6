//! Rough cells and depths, fitted to what Yosys and nextpnr make of this style on the HX8K.

use nngen_target::{Part, Timing};

/// Synthesis regroups this logic freely, which leaves its wires as short as those of a design of this many cells.
const AS_IF_CELLS: usize = 64;

pub fn timing(part: Part) -> Timing {
    Timing::unclocked(part.family(), AS_IF_CELLS)
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub cells: f64,
    /// Levels of LUTs, and links of a carry chain, on the longest path.
    luts: f64,
    links: usize,
}

impl Cost {
    /// A sum of operands that have `bits` bits in all.
    pub fn adder(operands: usize, bits: usize, width: usize) -> Cost {
        let cells = 1.7 * bits.saturating_sub(width) as f64 + 0.5 * width as f64;
        Cost { cells, luts: (operands.max(2) as f64).log2() + 0.3, links: width }
    }

    /// A product that adds up `rows` copies of `bits` bits.
    pub fn multiplier(rows: usize, bits: usize, width: usize) -> Cost {
        if rows < 2 || bits < 2 { Cost::default() } else { Cost::adder(rows, rows * bits, width) }
    }

    /// An order comparison of operands that have `bits` bits in all.
    pub fn comparator(bits: usize, width: usize) -> Cost {
        if bits <= 4 { Cost::gates(bits, 1) } else { Cost { cells: 0.8 * bits as f64, luts: 1.5, links: width } }
    }

    /// `width` trees of LUTs, each with this many inputs.
    pub fn gates(inputs: usize, width: usize) -> Cost {
        let cells = inputs.saturating_sub(1).div_ceil(3) * width;
        Cost { cells: cells as f64, luts: ((inputs.max(1) as f64).log2() / 2.0).ceil(), links: 0 }
    }

    pub fn register(width: usize) -> Cost {
        Cost { cells: width as f64, ..Cost::default() }
    }

    /// This logic and then the next.
    pub fn then(self, next: Cost) -> Cost {
        Cost { cells: self.cells + next.cells, luts: self.luts + next.luts, links: self.links + next.links }
    }

    /// This many copies side by side.
    pub fn times(self, copies: usize) -> Cost {
        if copies == 0 { Cost::default() } else { Cost { cells: self.cells * copies as f64, ..self } }
    }

    pub fn has_logic(self) -> bool {
        self.luts > 0.0
    }

    /// In picoseconds.
    pub fn delay(self, timing: Timing) -> u32 {
        (self.luts * f64::from(timing.lut())) as u32 + self.links as u32 * timing.link()
    }
}
