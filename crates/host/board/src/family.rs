//! The families that open tools can build for, and what those tools call things.

use std::path::Path;

use nngen_target::{Part, Vendor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Ice40,
    Ecp5,
    Gowin,
}

/// The lines of nextpnr's table of utilisation.
pub(crate) struct Resources {
    pub cells: &'static str,
    pub rams: &'static str,
    pub multipliers: &'static str,
}

impl Family {
    pub fn of(part: Part) -> Option<Self> {
        match part.family().vendor {
            Vendor::Ice40 => Some(Family::Ice40),
            Vendor::Ecp5 => Some(Family::Ecp5),
            Vendor::Gowin => Some(Family::Gowin),
            Vendor::Xilinx => None,
        }
    }

    /// The extension of its bitstreams.
    pub fn bitstream(self) -> &'static str {
        match self {
            Family::Ice40 => "bin",
            Family::Ecp5 => "bit",
            Family::Gowin => "fs",
        }
    }

    pub fn is_bitstream(path: &Path) -> bool {
        let families = [Family::Ice40, Family::Ecp5, Family::Gowin];
        path.extension().is_some_and(|extension| families.iter().any(|family| extension == family.bitstream()))
    }

    /// The extension of its files of pins.
    pub(crate) fn constraints(self) -> &'static str {
        match self {
            Family::Ice40 => "pcf",
            Family::Ecp5 => "lpf",
            Family::Gowin => "cst",
        }
    }

    pub(crate) fn resources(self) -> Resources {
        let (cells, rams, multipliers) = match self {
            Family::Ice40 => ("ICESTORM_LC", "ICESTORM_RAM", "ICESTORM_DSP"),
            Family::Ecp5 => ("TRELLIS_COMB", "DP16KD", "MULT18X18D"),
            Family::Gowin => ("LUT4", "BSRAM", "MULT18X18"),
        };
        Resources { cells, rams, multipliers }
    }
}

/// What Apicula calls the die of a Gowin part.
pub(crate) fn gowin_die(part: Part) -> Option<&'static str> {
    let dies = [
        (Part::Gw1n1, "GW1N-1"),
        (Part::Gw1nsr4c, "GW1NS-4"),
        (Part::Gw1nr9, "GW1N-9C"),
        (Part::Gw2a18, "GW2A-18C"),
        (Part::Gw2ar18, "GW2A-18C"),
    ];
    dies.into_iter().find(|&(other, _)| other == part).map(|(_, die)| die)
}
