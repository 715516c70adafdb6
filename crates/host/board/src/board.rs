//! What a board is: its part, clock, pins and programmer.

use std::fmt;
use std::path::{Path, PathBuf};

use nngen_design::Part;
use serde::{Deserialize, Deserializer, Serialize, de};

macro_rules! built_in {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../constraints/", $name, ".toml")))),*] };
}

const BUILT_IN: [(&str, &str); 7] =
    built_in!("icebreaker", "icestick", "hx8k-breakout", "go-board", "alchitry-cu", "upduino3", "tinyfpga-bx");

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
    #[serde(deserialize_with = "word")]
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

/// A pin or ball of the package: letters and digits only.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Pin(String);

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
    BUILT_IN.map(|(name, _)| name).join(", ")
}

impl Board {
    pub fn built_in() -> Vec<Board> {
        let parse = |(name, text): &(&str, &str)| Board::parse(text, name.as_ref()).expect("built-in boards are valid");
        BUILT_IN.iter().map(parse).collect()
    }

    /// A built-in board by its name, or the user's own by its path.
    pub fn find(name: &str) -> Result<Board, BoardError> {
        if let Some(board) = Self::built_in().into_iter().find(|board| board.name.eq_ignore_ascii_case(name)) {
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
        let mhz = self.clock.mhz;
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
            pins.extend(self.high.iter().chain([&self.clock.pin]));
            if let Some((_, pin)) = pins.iter().enumerate().find(|&(at, pin)| pins[..at].contains(pin)) {
                return Err(format!("pin {pin} is used twice among `clock`, `{line}` and `high`"));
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

    /// The part as nextpnr spells it.
    pub fn part_name(&self) -> String {
        self.part.to_string().to_lowercase()
    }
}

impl Oscillator {
    pub fn is_internal(&self) -> bool {
        self.pin.0 == "INTERNAL"
    }
}

impl Pin {
    pub fn new(text: &str) -> Option<Pin> {
        is_word(text).then(|| Pin(text.to_uppercase()))
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl<'de> Deserialize<'de> for Pin {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(deserializer)? {
            toml::Value::Integer(number) => Pin::new(&number.to_string()),
            toml::Value::String(text) => Pin::new(&text),
            _ => None,
        }
        .ok_or_else(|| de::Error::custom("a pin is a number, such as 35, or a ball, such as \"J3\""))
    }
}

/// These go into scripts and constraint files as they are.
fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric())
}

fn word<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let text = String::deserialize(deserializer)?;
    is_word(&text).then(|| text.to_lowercase()).ok_or_else(|| de::Error::custom("expected a name such as \"sg48\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_in_constraints_is_built_in() {
        let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/constraints")).unwrap();
        assert_eq!(files.count(), Board::built_in().len());
    }

    #[test]
    fn a_file_from_windows_is_the_same_board() {
        let (name, text) = BUILT_IN[0];
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(Board::parse(&saved, name.as_ref()).unwrap(), Board::find("iCEBreaker").unwrap());
    }

    #[test]
    fn mistakes_are_named() {
        for (from, to, message) in [
            ("mhz = 12", "mhz = 12000000", "in MHz"),
            ("mhz = 12", "mhz = nan", "in MHz"),
            ("rx = 6", "rx = 35", "pin 35 is used twice"),
            ("rx = 6", "rx = \"6 7\"", "my.toml:7:"),
            ("sg48", "sg48; ls", "my.toml:3:"),
            ("up5k", "up6k", "expected one of"),
            ("serial", "uart", "unknown field `uart`"),
            ("pin = 35, mhz = 12", "pin = \"internal\", mhz = 10", "48, 24, 12 or 6"),
        ] {
            let error = Board::parse(&BUILT_IN[0].1.replace(from, to), "my.toml".as_ref()).unwrap_err().to_string();
            let names_the_file = error.starts_with("my.toml: ") || error.contains("\n --> my.toml:");
            assert!(names_the_file && error.contains(message), "{error}");
        }
    }
}
