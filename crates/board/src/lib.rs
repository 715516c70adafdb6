//! iCE40 boards, the serial shell and the bitstream build.

mod board;

pub use board::{Board, BoardError, Oscillator, Pin, PinGroup, PllInput, SerialPins};
