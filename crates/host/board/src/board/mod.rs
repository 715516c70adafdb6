//! What a board is: its part, clock, pins and programmer.

mod pin;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use nngen_design::Part;
use serde::{Deserialize, Serialize};

pub use self::pin::Pin;
use crate::family::{Family, gowin_die};

macro_rules! built_in {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../constraints/", $name, ".toml")))),*] };
}

const BUILT_IN: [(&str, &str); 10] = built_in!(
    "icebreaker",
    "icestick",
    "hx8k-breakout",
    "go-board",
    "alchitry-cu",
    "upduino3",
    "tinyfpga-bx",
    "ulx3s",
    "tang-nano-9k",
    "tang-nano-20k"
);
/// The ULX3S is also sold with these parts.
const OTHER_ULX3S: [(&str, Part); 3] =
    [("ulx3s-12f", Part::Lfe5u12f), ("ulx3s-25f", Part::Lfe5u25f), ("ulx3s-45f", Part::Lfe5u45f)];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Board {
    /// By default, the file's stem.
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub title: String,
    pub note: Option<String>,
    pub part: Part,
    #[serde(deserialize_with = "pin::package")]
    pub package: String,
    /// A command, to which the bitstream's path is added.
    #[serde(default)]
    pub programmer: Vec<String>,
    /// Pins that every design must drive high.
    #[serde(default)]
    pub high: Vec<Pin>,
    /// Whether programming takes the serial port away until the board is plugged in again.
    #[serde(default)]
    pub needs_replug: bool,
    pub clock: Oscillator,
    pub serial: Option<SerialPins>,
    pub spi: Option<SpiPins>,
    #[serde(default)]
    pub leds: PinGroup,
    #[serde(default)]
    pub buttons: PinGroup,
    /// The pins of an ECP5 or a Gowin part that work at 1.8 V. The rest work at 3.3 V.
    #[serde(default)]
    pub pins_1v8: Vec<Pin>,
    pub flash: Option<Flash>,
}

/// An SPI flash that the design can read, for its weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Flash {
    pub select: Pin,
    pub clock: Pin,
    pub mosi: Pin,
    pub miso: Pin,
    /// Its write protection and its hold, where they reach the FPGA.
    #[serde(default)]
    pub high: Vec<Pin>,
    /// The address of the weights.
    pub offset: u32,
    /// A command that writes there, to which the path of the weights is added.
    #[serde(default)]
    pub programmer: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Oscillator {
    /// `internal` stands for the UP5K's own oscillator.
    pub pin: Pin,
    pub mhz: f64,
    pub pll: Option<PllInput>,
}

/// How the oscillator reaches the PLL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PllInput {
    /// Straight from the PLL's own pin.
    Pad,
    /// Through the fabric.
    Core,
}

/// Named from the FPGA's side: `rx` is its input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SerialPins {
    pub rx: Pin,
    pub tx: Pin,
}

/// For `--interface spi`, on which the FPGA is the peripheral.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SpiPins {
    pub cs: Pin,
    pub mosi: Pin,
    pub miso: Pin,
    pub sck: Pin,
    pub irq: Option<Pin>,
}

impl fmt::Display for SpiPins {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "CS {}, MOSI {}, MISO {}, SCK {}", self.cs, self.mosi, self.miso, self.sck)?;
        self.irq.iter().try_for_each(|pin| write!(f, ", IRQ {pin}"))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PinGroup {
    pub pins: Vec<Pin>,
    #[serde(default)]
    pub active_low: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum BoardError {
    #[error("there is no board called `{0}`; choose {names}, or give the path of a .toml file", names = names())]
    Unknown(String),
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: std::io::Error },
    #[error(transparent)]
    Toml(nngen_spec::Error),
    #[error("{}: {cause}", path.display())]
    Invalid { path: PathBuf, cause: String },
}

fn names() -> String {
    Board::built_in().iter().map(|board| &board.name).join(", ")
}

impl Board {
    pub fn built_in() -> Vec<Board> {
        let parse = |(name, text): &(&str, &str)| Board::parse(text, name.as_ref()).expect("built-in boards are valid");
        let mut boards = Vec::new();
        for board in BUILT_IN.iter().map(parse) {
            let others = OTHER_ULX3S.iter().filter(|(name, _)| name.starts_with(&board.name));
            boards.push(board.clone());
            boards.extend(others.map(|&(name, part)| Board { name: name.into(), part, ..board.clone() }));
        }
        boards
    }

    /// A built-in board by its name, or the user's own by its path.
    pub fn find(name: &str) -> Result<Board, BoardError> {
        let plain = |name: &str| name.replace(['-', '_'], "").to_lowercase();
        if let Some(board) = Self::built_in().into_iter().find(|board| plain(&board.name) == plain(name)) {
            return Ok(board);
        }
        let path = Path::new(name);
        if path.extension().is_none() && !path.is_file() {
            return Err(BoardError::Unknown(name.to_owned()));
        }
        let text = std::fs::read_to_string(path).map_err(|cause| BoardError::Read { path: path.into(), cause })?;
        Self::parse(&text, path)
    }

    pub fn parse(text: &str, path: &Path) -> Result<Board, BoardError> {
        let invalid = |cause| BoardError::Invalid { path: path.into(), cause };
        let mut board: Board =
            toml::from_str(text).map_err(|error| BoardError::Toml(nngen_spec::explain_toml(text, path, &error)))?;
        if board.name.is_empty() {
            board.name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        }
        board.check().map_err(invalid)?;
        Ok(board)
    }

    fn check(&self) -> Result<(), String> {
        let (mhz, part) = (self.clock.mhz, self.part);
        match Family::of(part) {
            None => {
                return Err(format!(
                    "no open tools here build for the {part}; `nngen compile --part` writes its Verilog"
                ));
            }
            Some(Family::Gowin) if gowin_die(part).is_none() => {
                return Err(format!("nextpnr does not know the {part}"));
            }
            Some(Family::Gowin) if [Part::Gw1n1, Part::Gw1nsr4c].contains(&part) && self.clock.pll.is_some() => {
                return Err(format!("nngen cannot set the PLL of the {part}; leave out `pll`"));
            }
            Some(Family::Ice40 | Family::Ecp5 | Family::Gowin) => {}
        }
        if self.flash.as_ref().is_some_and(|flash| flash.offset >= (1 << 24) - (1 << 20)) {
            return Err("`flash.offset` must leave a megabyte below 16 MiB, where addresses of three bytes end".into());
        }
        if !(0.1..=275.0).contains(&mhz) {
            return Err(format!("`clock.mhz` is {mhz}; give the oscillator's frequency in MHz, from 0.1 to 275"));
        }
        if self.clock.is_internal() {
            if self.part != Part::Up5k || ![48.0, 24.0, 12.0, 6.0].contains(&mhz) {
                return Err("only the up5k has an internal oscillator, and it gives 48, 24, 12 or 6 MHz".into());
            }
            if self.clock.pll == Some(PllInput::Pad) {
                return Err("the internal oscillator has no pad; write `pll = \"core\"`".into());
            }
        }
        let serial = self.serial.iter().flat_map(|serial| [&serial.rx, &serial.tx]);
        let spi = self.spi.iter().flat_map(|spi| [&spi.cs, &spi.mosi, &spi.miso, &spi.sck].into_iter().chain(&spi.irq));
        // No design has both lines, so they may share pins.
        for (line, mut pins) in [("serial", serial.collect::<Vec<_>>()), ("spi", spi.collect())] {
            pins.extend(self.high.iter().chain(self.flash.iter().flat_map(Flash::pins)).chain([&self.clock.pin]));
            if let Some((_, pin)) = pins.iter().enumerate().find(|&(at, pin)| pins[..at].contains(pin)) {
                return Err(format!("pin {pin} is used twice among `clock`, `{line}`, `high` and `flash`"));
            }
        }
        Ok(())
    }

    /// Whether a bitstream for one suits the other.
    pub fn is_wired_like(&self, other: &Board) -> bool {
        let wiring = |board| {
            let Board { part, package, high, clock, serial, spi, .. }: &Board = board;
            (part, package, high, clock, serial, spi)
        };
        wiring(self) == wiring(other)
    }

    /// # Panics
    /// If the board was not checked, and has a part that cannot be built for.
    pub fn family(&self) -> Family {
        Family::of(self.part).expect("the board was checked")
    }

    pub fn part_name(&self) -> String {
        self.part.to_string().to_lowercase()
    }
}

impl Flash {
    pub fn pins(&self) -> impl Iterator<Item = &Pin> {
        [&self.select, &self.clock, &self.mosi, &self.miso].into_iter().chain(&self.high)
    }
}

impl Oscillator {
    pub fn is_internal(&self) -> bool {
        Pin::new("internal").as_ref() == Some(&self.pin)
    }
}
