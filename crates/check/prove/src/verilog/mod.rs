//! The Verilog as Yosys reads it: from its `modules` to one flat `netlist`, to a `circuit` of gates and registers, and
//! to what that does with one sample, its `stages`.

mod circuit;
mod modules;
mod netlist;
mod stages;

pub use self::circuit::Circuit;
pub use self::modules::Modules;
pub use self::stages::{Role, unpipeline};
