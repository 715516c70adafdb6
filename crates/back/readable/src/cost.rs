//! Rough cells and delays, fitted to what Yosys and nextpnr make of this style on the HX8K.

use nngen_design::Part;

/// From a register's clock to its output, and the next one's setup.
const REGISTER_NS: f64 = 1.6;
/// A LUT and the route to it.
const LUT_NS: f64 = 1.2;
const CARRY_NS: f64 = 0.13;

#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub cells: f64,
    pub ns: f64,
}

impl Cost {
    /// A sum of operands that have `bits` bits in all.
    pub fn adder(operands: usize, bits: usize, width: usize) -> Cost {
        let cells = 1.7 * bits.saturating_sub(width) as f64 + 0.5 * width as f64;
        let levels = (operands.max(2) as f64).log2();
        Cost { cells, ns: LUT_NS * (levels + 0.3) + CARRY_NS * width as f64 }
    }

    /// A product that adds up `rows` copies of `bits` bits.
    pub fn multiplier(rows: usize, bits: usize, width: usize) -> Cost {
        if rows < 2 || bits < 2 { Cost::default() } else { Cost::adder(rows, rows * bits, width) }
    }

    /// An order comparison of operands that have `bits` bits in all.
    pub fn comparator(bits: usize, width: usize) -> Cost {
        if bits <= 4 {
            Cost::gates(bits, 1)
        } else {
            Cost { cells: 0.8 * bits as f64, ns: 1.5 * LUT_NS + CARRY_NS * width as f64 }
        }
    }

    /// `width` trees of LUTs, each with this many inputs.
    pub fn gates(inputs: usize, width: usize) -> Cost {
        let cells = inputs.saturating_sub(1).div_ceil(3) * width;
        Cost { cells: cells as f64, ns: LUT_NS * ((inputs.max(1) as f64).log2() / 2.0).ceil() }
    }

    pub fn register(width: usize) -> Cost {
        Cost { cells: width as f64, ns: 0.0 }
    }

    /// This logic and then the next.
    pub fn then(self, next: Cost) -> Cost {
        Cost { cells: self.cells + next.cells, ns: self.ns + next.ns }
    }

    /// This many copies side by side.
    pub fn times(self, copies: usize) -> Cost {
        Cost { cells: self.cells * copies as f64, ns: if copies == 0 { 0.0 } else { self.ns } }
    }
}

/// The clock that a stage with this much logic reaches, to a tenth.
pub fn mhz(logic_ns: f64, part: Part) -> f64 {
    (1e4 / ((logic_ns.max(LUT_NS) + REGISTER_NS) * part.slowness())).floor().max(1.0) / 10.0
}

/// How much logic fits into a cycle.
pub fn logic_ns(mhz: f64, part: Part) -> f64 {
    1e3 / (mhz * part.slowness()) - REGISTER_NS
}
