//! The parts.

use serde::{Deserialize, Serialize};

use crate::Family;
use crate::family::ICE40;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    Hx1k,
    #[default]
    Hx8k,
    Lp1k,
    Lp8k,
    Up5k,
}

const SPRAM_BITS: usize = 256 << 10;

/// What a part has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    /// As `--part` takes it.
    pub name: &'static str,
    pub family: &'static Family,
    /// Each is a LUT with its carry and its flip-flop.
    pub cells: usize,
    pub rams: usize,
    pub multipliers: usize,
    /// Large RAMs of one port, which start empty.
    pub sprams: usize,
    /// How many times longer a path takes than the family's delays say.
    pub slowness: f64,
}

impl Target {
    /// All that it can store: in LUTs, in block RAM and in large RAMs.
    pub fn bits(self) -> usize {
        let (depth, width) = self.family.block_ram.shapes[0];
        (self.cells << self.family.lut_inputs) + self.rams * depth * width + self.sprams * SPRAM_BITS
    }
}

impl Part {
    pub const ALL: [Part; 5] = [Part::Hx1k, Part::Hx8k, Part::Lp1k, Part::Lp8k, Part::Up5k];

    pub fn target(self) -> Target {
        let ice40 = |name, cells, rams, slowness| Target {
            name,
            family: &ICE40,
            cells,
            rams,
            multipliers: 0,
            sprams: 0,
            slowness,
        };
        match self {
            Part::Hx1k => ice40("hx1k", 1280, 16, 1.0),
            Part::Hx8k => ice40("hx8k", 7680, 32, 1.0),
            Part::Lp1k => ice40("lp1k", 1280, 16, 1.48),
            Part::Lp8k => ice40("lp8k", 7680, 32, 1.48),
            Part::Up5k => Target { multipliers: 8, sprams: 4, ..ice40("up5k", 5280, 30, 2.7) },
        }
    }

    pub fn family(self) -> &'static Family {
        self.target().family
    }

    pub fn cells(self) -> usize {
        self.target().cells
    }

    pub fn rams(self) -> usize {
        self.target().rams
    }

    pub fn slowness(self) -> f64 {
        self.target().slowness
    }
}

/// As the data sheets write it: `UP5K`.
impl std::fmt::Display for Part {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(&self.target().name.to_uppercase())
    }
}
