//! Netlists of LUTs, carry chains and registers, and their Verilog.
//!
//! A circuit is put together as [`Logic`], which knows what an iCE40 cell can hold but has no pipeline registers.
//! A [`Schedule`] gives each net its stage, [`pack`] makes the cells of a [`Netlist`], and [`emit`] writes them.

mod logic;
mod netlist;
mod pack;
mod schedule;
pub mod table;
mod timing;
mod verilog;

pub use logic::{Lit, Logic, Lut, Mark, Net, Node, Polarity};
pub use netlist::{Cell, Kind, Netlist, Simulator, Wire};
pub use pack::pack;
pub use schedule::Schedule;
pub use timing::{Time, Timing};
pub use verilog::{Labels, emit};
