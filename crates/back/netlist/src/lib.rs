//! Netlists of LUTs, carry chains and registers, and their RTL.
//!
//! A circuit is put together as [`Logic`], which knows what a family's cell can hold but has no pipeline registers.
//! A [`Schedule`] gives each net its stage, [`pack`] makes the cells of a [`Netlist`], and [`to_rtl`] instantiates them.

mod chains;
pub mod cost;
mod function;
mod logic;
mod netlist;
mod pack;
mod rtl;
mod schedule;
mod simulate;
pub mod table;

pub use chains::Joint;
pub use function::{Function, Wire};
pub use logic::{Lit, Logic, Lut, Mark, Net, Node, Polarity};
pub use netlist::{Cell, Kind, MuxAdder, Netlist};
pub use nngen_target::{Time, Timing};
pub use pack::pack;
pub use rtl::{Labels, to_rtl};
pub use schedule::Schedule;
pub use simulate::Simulator;
