//! The parts.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::family::{ECP5, Family, GOWIN, ICE40, XC7};

const SPRAM_BITS: usize = 256 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&str")]
pub enum Part {
    Hx1k,
    #[default]
    Hx8k,
    Lp1k,
    Lp8k,
    Up5k,
    Lfe5u12f,
    Lfe5u25f,
    Lfe5u45f,
    Lfe5u85f,
    Gw1n1,
    Gw1nsr4c,
    Gw1nr9,
    Gw2a18,
    Gw2ar18,
    Xc7a15t,
    Xc7a35t,
    Xc7a50t,
    Xc7a100t,
    Xc7a200t,
    Xc7s25,
    Xc7s50,
    Xc7z010,
    Xc7z020,
}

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
        let block = self.family.block_ram.shapes.iter().map(|(depth, width)| depth * width).max().unwrap_or(0);
        (self.cells << self.family.lut_inputs) + self.rams * block + self.sprams * SPRAM_BITS
    }
}

#[derive(Debug, thiserror::Error)]
#[error("there is no part `{0}`; the known ones are {names}", names = Part::ALL.map(Part::name).join(", "))]
pub struct UnknownPart(String);

impl Part {
    #[rustfmt::skip]
    pub const ALL: [Part; 23] = {
        use Part::*;
        [
            Hx1k, Hx8k, Lp1k, Lp8k, Up5k,
            Lfe5u12f, Lfe5u25f, Lfe5u45f, Lfe5u85f,
            Gw1n1, Gw1nsr4c, Gw1nr9, Gw2a18, Gw2ar18,
            Xc7a15t, Xc7a35t, Xc7a50t, Xc7a100t, Xc7a200t, Xc7s25, Xc7s50, Xc7z010, Xc7z020,
        ]
    };

    pub fn target(self) -> Target {
        let (name, family, cells, rams, multipliers, slowness) = match self {
            Part::Hx1k => ("hx1k", &ICE40, 1280, 16, 0, 1.0),
            Part::Hx8k => ("hx8k", &ICE40, 7680, 32, 0, 1.0),
            Part::Lp1k => ("lp1k", &ICE40, 1280, 16, 0, 1.48),
            Part::Lp8k => ("lp8k", &ICE40, 7680, 32, 0, 1.48),
            Part::Up5k => ("up5k", &ICE40, 5280, 30, 8, 2.7),
            Part::Lfe5u12f => ("lfe5u-12f", &ECP5, 12_144, 32, 28, 1.0),
            Part::Lfe5u25f => ("lfe5u-25f", &ECP5, 24_288, 56, 28, 1.0),
            Part::Lfe5u45f => ("lfe5u-45f", &ECP5, 43_848, 108, 72, 1.0),
            Part::Lfe5u85f => ("lfe5u-85f", &ECP5, 83_640, 208, 156, 1.0),
            Part::Gw1n1 => ("gw1n-1", &GOWIN, 1152, 4, 0, 1.8),
            Part::Gw1nsr4c => ("gw1nsr-4c", &GOWIN, 4608, 10, 16, 1.8),
            Part::Gw1nr9 => ("gw1nr-9", &GOWIN, 8640, 26, 20, 1.8),
            Part::Gw2a18 => ("gw2a-18", &GOWIN, 20_736, 46, 48, 1.0),
            Part::Gw2ar18 => ("gw2ar-18", &GOWIN, 20_736, 46, 48, 1.0),
            Part::Xc7a15t => ("xc7a15t", &XC7, 10_400, 50, 45, 1.0),
            Part::Xc7a35t => ("xc7a35t", &XC7, 20_800, 100, 90, 1.0),
            Part::Xc7a50t => ("xc7a50t", &XC7, 32_600, 150, 120, 1.0),
            Part::Xc7a100t => ("xc7a100t", &XC7, 63_400, 270, 240, 1.0),
            Part::Xc7a200t => ("xc7a200t", &XC7, 134_600, 730, 740, 1.0),
            Part::Xc7s25 => ("xc7s25", &XC7, 14_600, 90, 80, 1.0),
            Part::Xc7s50 => ("xc7s50", &XC7, 32_600, 150, 120, 1.0),
            Part::Xc7z010 => ("xc7z010", &XC7, 17_600, 120, 80, 1.0),
            Part::Xc7z020 => ("xc7z020", &XC7, 53_200, 280, 220, 1.0),
        };
        let sprams = if self == Part::Up5k { 4 } else { 0 };
        Target { name, family, cells, rams, multipliers, sprams, slowness }
    }

    pub fn name(self) -> &'static str {
        self.target().name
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

/// In either case, since the data sheets use capitals.
impl FromStr for Part {
    type Err = UnknownPart;
    fn from_str(name: &str) -> Result<Self, UnknownPart> {
        let known = Part::ALL.into_iter().find(|part| part.name().eq_ignore_ascii_case(name));
        known.ok_or_else(|| UnknownPart(name.to_owned()))
    }
}

impl TryFrom<String> for Part {
    type Error = UnknownPart;
    fn try_from(name: String) -> Result<Self, UnknownPart> {
        name.parse()
    }
}

impl From<Part> for &'static str {
    fn from(part: Part) -> Self {
        part.name()
    }
}

/// As the data sheets write it: `UP5K`.
impl std::fmt::Display for Part {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(&self.name().to_uppercase())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_is_found_by_its_printed_name_and_an_unknown_one_lists_the_rest() {
        for part in Part::ALL {
            assert_eq!(part.to_string().parse::<Part>().unwrap(), part);
        }
        let message = "lfe5u-26f".parse::<Part>().unwrap_err().to_string();
        assert!(message.starts_with("there is no part `lfe5u-26f`") && message.contains("up5k, lfe5u-12f, lfe5u-25f"));
    }
}
