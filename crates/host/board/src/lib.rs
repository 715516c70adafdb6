//! iCE40 boards, the serial shell and the bitstream build.
//!
//! A [`Target`] is a [`Board`] with the user's options. [`choose`] picks the core and clock for it, [`build`] takes
//! them to a bitstream, and a [`Programmer`] or a [`Simulation`] runs that.

mod board;
mod build;
mod choose;
mod clock;
mod error;
mod flash;
mod simulate;
mod top;

pub use board::{Board, BoardError, Oscillator, Pin, PinGroup, PllInput, SerialPins, SpiPins};
pub use build::{Built, Event, Record, Usage, build};
pub use choose::{Choice, FASTEST_MHZ, Target, choose};
pub use clock::{Clocking, Pll};
pub use error::Error;
pub use flash::Programmer;
pub use simulate::{Fault, Model, Simulation};
pub use top::{Pcf, Wiring, shell_cells};
