//! The serial protocol, and the host's end of the line.

mod line;
mod memory;
mod port;
pub mod protocol;
mod session;

use std::path::PathBuf;

pub use line::{Clock, Dtr, Line};
pub use port::Port;
pub use session::Session;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot open the serial port {}: {cause}; {hint}", path.display())]
    Open { path: PathBuf, cause: std::io::Error, hint: String },
    #[error("the serial port {} failed ({cause}); was the cable unplugged?", path.display())]
    Lost { path: PathBuf, cause: std::io::Error },
    #[error("the serial port {} cannot be set to {baud} baud: {cause}", path.display())]
    Baud { path: PathBuf, baud: u32, cause: std::io::Error },
    #[error(
        "no answer from {} at {rates}; check the port, that the board was programmed (`nngen flash`), \
         and that --baud is what it was built with", path.display()
    )]
    Silent { path: PathBuf, rates: String },
    #[error(
        "the board holds a stale bitstream: its design is {found:016x}, and this spec's is {expected:016x}; \
         run `nngen flash` with this spec"
    )]
    Stale { found: u64, expected: u64 },
    #[error("the board holds stale weights, those of another spec; run `nngen flash` with this one, or `nngen load`")]
    StaleWeights,
    #[error("the weights in the board's flash are missing, damaged or for another circuit; run `nngen flash` again")]
    DamagedWeights,
    #[error("gave up at row {row} after {tries} tries, the last because {cause}; check the cable, or lower --baud")]
    Unreliable { row: usize, tries: usize, cause: &'static str },
    #[error("row {row}: the board answered {found}, more than once, where the reference gives {expected}")]
    Mismatch { row: usize, found: String, expected: String },
}
