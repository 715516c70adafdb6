//! What the parts of one family have in common.

#[derive(Debug, PartialEq)]
pub struct Family {
    pub name: &'static str,
    pub vendor: Vendor,
    pub lut_inputs: usize,
    /// Those that a design may have instances of, and so must not be named like.
    pub primitives: &'static [&'static str],
    pub block_ram: BlockRam,
    /// The widths of a multiplier's operands, in two's complement.
    pub multiplier: (usize, usize),
    pub delays: Delays,
    pub adders: AdderCosts,
}

/// Whose primitives and tools a family has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    Ice40,
    Ecp5,
    Gowin,
    Xilinx,
}

/// A block RAM with one port that reads and one that writes, and contents at power-up.
#[derive(Debug, PartialEq)]
pub struct BlockRam {
    /// Each depth and width that it can have.
    pub shapes: &'static [(usize, usize)],
}

/// What the pieces of a sum take, in cells. The search for shared adders knows a family only by these.
#[derive(Debug, PartialEq)]
pub struct AdderCosts {
    /// A LUT off the chains. Two that can share a cell count for less.
    pub lut: f32,
    /// What one more bit adds to a compressor tree, on average.
    pub heap_bit: f32,
    /// The cells that a carry chain takes besides one for each adder, on average.
    pub chain_ends: f32,
    /// What a carry-in that is not constant adds to that, on average.
    pub carry_in: f32,
    /// What an operand of the wrong polarity adds to a chain.
    pub inverter: f32,
}

/// In picoseconds, on the family's fastest part.
#[derive(Debug, PartialEq, Eq)]
pub struct Delays {
    /// Through a LUT.
    pub lut: u32,
    /// From an operand into the carry chain, and out again through the next cell's LUT.
    pub chain: u32,
    /// From one cell of a chain to the next, with a share of the step between tiles.
    pub link: u32,
    /// From the clock to a register's output, and a register's setup beyond its LUT.
    pub register: u32,
    /// From the clock to a block RAM's output.
    pub ram: u32,
    /// Along a wire between two cells of a small design.
    pub wire: u32,
}

pub static ICE40: Family = Family {
    name: "iCE40",
    vendor: Vendor::Ice40,
    lut_inputs: 4,
    primitives: &["SB_MAC16", "SB_SPRAM256KA", "SB_PLL40_CORE", "SB_PLL40_PAD"],
    block_ram: BlockRam { shapes: &[(2048, 2), (1024, 4), (512, 8), (256, 16)] },
    multiplier: (16, 16),
    delays: Delays { lut: 400, chain: 840, link: 150, register: 560, ram: 2250, wire: 750 },
    adders: AdderCosts { lut: 1.0, heap_bit: 1.25, chain_ends: 1.0, carry_in: 0.4, inverter: 1.0 },
};

/// A block of 18 kilobits, whose ninth bits exist only in its wider shapes.
const RAM_18K: BlockRam = BlockRam { shapes: &[(16384, 1), (8192, 2), (4096, 4), (2048, 9), (1024, 18), (512, 36)] };

/// Speed grade 6, which the ULX3S has.
pub static ECP5: Family = Family {
    name: "ECP5",
    vendor: Vendor::Ecp5,
    lut_inputs: 4,
    primitives: &["LUT4", "CCU2C", "EHXPLLL"],
    block_ram: RAM_18K,
    multiplier: (18, 18),
    delays: Delays { lut: 240, chain: 950, link: 36, register: 530, ram: 5300, wire: 750 },
    adders: AdderCosts { lut: 1.0, heap_bit: 1.3, chain_ends: 2.5, carry_in: 0.0, inverter: 0.0 },
};

/// The delays are the GW2A's.
pub static GOWIN: Family = Family {
    name: "Gowin",
    vendor: Vendor::Gowin,
    lut_inputs: 4,
    primitives: &["LUT1", "LUT2", "LUT3", "LUT4", "ALU", "rPLL"],
    block_ram: RAM_18K,
    multiplier: (18, 18),
    delays: Delays { lut: 500, chain: 1000, link: 35, register: 300, ram: 2100, wire: 450 },
    adders: AdderCosts { lut: 1.0, heap_bit: 1.25, chain_ends: 1.5, carry_in: 0.0, inverter: 0.0 },
};

/// Speed grade 1. A RAM is half of a block of 36 kilobits.
pub static XC7: Family = Family {
    name: "7 series",
    vendor: Vendor::Xilinx,
    lut_inputs: 6,
    primitives: &["LUT1", "LUT2", "LUT3", "LUT4", "LUT5", "LUT6", "LUT6_2", "CARRY4"],
    block_ram: RAM_18K,
    multiplier: (25, 18),
    delays: Delays { lut: 150, chain: 800, link: 30, register: 520, ram: 2000, wire: 600 },
    adders: AdderCosts { lut: 0.5, heap_bit: 0.6, chain_ends: 0.0, carry_in: 0.0, inverter: 0.0 },
};
