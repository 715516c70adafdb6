//! What can go wrong between a spec and a running board.

use std::path::PathBuf;

use itertools::Itertools;

use crate::Usage;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Tool(#[from] nngen_tools::Error),
    #[error(transparent)]
    Compile(#[from] nngen_driver::Error),
    #[error("the core failed verification: {0}")]
    Verify(Box<nngen_verify::Error>),
    #[error("{board} has a {mhz} MHz clock and no PLL; ask for {mhz} MHz or less")]
    NoPll { board: String, mhz: f64 },
    #[error("{board} has no serial pins; add `serial = {{ rx = PIN, tx = PIN }}` to its file, or use --pins")]
    NoSerial { board: String },
    #[error("{board} has no SPI pins; add `spi = {{ cs = PIN, mosi = PIN, miso = PIN, sck = PIN }}` to its file")]
    NoSpi { board: String },
    #[error("{board} has no programmer; add one to its file, such as `programmer = [\"iceprog\"]`")]
    NoProgrammer { board: String },
    #[error(
        "{board} has no flash that a design can read, which its weights need; a board's file names one under `[flash]`"
    )]
    NoFlash { board: String },
    #[error("{} has its weights built in; build and flash it with --reloadable first", .0.display())]
    NotReloadable(PathBuf),
    #[error("this spec has other shapes than {} was built for: {difference}; run `nngen flash`", bitstream.display())]
    OtherShape { bitstream: PathBuf, difference: String },
    #[error("Yosys builds from Verilog; leave out --language, or use `nngen compile --board` for the core in VHDL")]
    Vhdl,
    #[error("--interface {interface} cannot be wired to {wiring}; leave it out, or use `nngen compile`")]
    Interface { interface: &'static str, wiring: &'static str },
    #[error("a clock of {mhz:.3} MHz cannot make {baud} baud; {advice}")]
    Baud { baud: u32, mhz: f64, advice: String },
    #[error("{place}: {problem}")]
    Pins { place: String, problem: String },
    #[error("this does not fit {board}, whose {part} has {} cells, beside the {around} that connect it and the few that placement needs free: {cause}", part.cells())]
    NoRoom { board: String, part: nngen_design::Part, around: usize, cause: Box<nngen_driver::Error> },
    #[error(
        "this does not fit {board}: it could not be placed with {usage}, and no smaller core was found; try a larger board"
    )]
    Unplaced { board: String, usage: Usage },
    #[error("timing is missed: {reached:.1} MHz after routing, for a clock of {wanted:.1} MHz{}; \
             ask for a slower --clock, or leave it out", limited_by(.limiting_loop))]
    Timing { reached: f64, wanted: f64, limiting_loop: Vec<String> },
    #[error("nextpnr stalled on each of {seeds} seeds; try a larger --interval or board")]
    Stalled { seeds: u32 },
    #[error("nextpnr refused the design: {0}")]
    Refused(String),
    #[error("{}: {problem}; run `nngen build` again", path.display())]
    Record { path: PathBuf, problem: String },
    #[error("this bitstream was built with --pins or a bus, and has no serial line")]
    NoShell,
    #[error("the simulated board stopped: {0}")]
    Simulation(#[from] std::io::Error),
    #[error("{cause}\nlogs: {}", logs.iter().map(|log| log.display()).format(", "))]
    Logged { cause: Box<Error>, logs: Vec<PathBuf> },
}

impl Error {
    /// Whether the design is at fault, and not the tools or the request.
    pub(crate) fn is_the_designs(&self) -> bool {
        match self {
            Error::Logged { cause, .. } => cause.is_the_designs(),
            other => matches!(
                other,
                Error::NoRoom { .. }
                    | Error::Unplaced { .. }
                    | Error::Timing { .. }
                    | Error::Stalled { .. }
                    | Error::Verify(_)
            ),
        }
    }
}

fn limited_by(signals: &[String]) -> String {
    match signals {
        [] => String::new(),
        _ => format!(", as the loop through {} must close in one cycle", signals.join(", ")),
    }
}
