//! What the parts of one family have in common.

#[derive(Debug, PartialEq)]
pub struct Family {
    pub name: &'static str,
    pub vendor: Vendor,
    pub lut_inputs: usize,
    pub block_ram: BlockRam,
    pub delays: Delays,
}

/// Whose primitives and tools a family has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    Ice40,
}

/// A block RAM with one port that reads and one that writes, and contents at power-up.
#[derive(Debug, PartialEq)]
pub struct BlockRam {
    /// Each depth and width that it can have.
    pub shapes: &'static [(usize, usize)],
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
    block_ram: BlockRam { shapes: &[(2048, 2), (1024, 4), (512, 8), (256, 16)] },
    delays: Delays { lut: 400, chain: 840, link: 150, register: 560, ram: 2250, wire: 750 },
};
