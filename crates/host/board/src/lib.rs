//! Boards, the serial shell and the bitstream build.
//!
//! A [`Target`] is a [`Board`] with the user's options. [`choose`] picks the core and clock for it, [`build`] takes
//! them to a bitstream, and a [`Programmer`] or a [`Simulation`] runs that.

mod board;
mod build;
mod choice;
mod choose;
mod clock;
mod error;
mod family;
mod flash;
mod pll;
mod simulate;
mod top;
mod usage;

pub use board::{Board, BoardError, Flash, Oscillator, Pin, PinGroup, PllInput, SerialPins, SpiPins};
pub use build::{Built, Event, Record, build, reload};
pub use choice::Choice;
pub use choose::{Target, choose};
pub use clock::Clocking;
pub use error::Error;
pub use family::Family;
pub use flash::Programmer;
pub use pll::Pll;
pub use simulate::{Fault, Model, Simulation};
pub use top::{Pcf, Wiring, shell_cells};
pub use usage::Usage;
