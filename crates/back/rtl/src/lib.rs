//! The register-transfer level: typed modules on one clock, which print as Verilog or VHDL and can be simulated.
//!
//! Nothing widens or narrows by itself. The operands of an operator have one width, which is also the result's, and a
//! plain integer takes the type of the other operand. A wrong width is a fault of the generator, so it panics.
//!
//! ```
//! use nngen_rtl::{Language, Module, Simulator, when};
//!
//! let mut module = Module::new("counter");
//! let (reset, step) = (module.reset(), module.input("step", 1));
//! let count = module.register("count", 4);
//! module.clocked([when(reset, [count.load(0)]).or_when(step, [count.load(&count + 1)])]);
//! module.output("is_nine", count.equals(9));
//! assert!(Language::Verilog.print(&module, "").contains("assign is_nine = count == 4'd9;"));
//!
//! let mut simulator = Simulator::new(&module, 0);
//! simulator.reset();
//! simulator.set("step", 1_u8);
//! (0..9).for_each(|_| simulator.tick());
//! assert!(simulator.is_high("is_nine"));
//! ```

mod expr;
mod language;
mod module;
mod names;
mod operators;
mod print;
mod simulate;
mod splice;
mod statement;
#[cfg(test)]
mod tests;
mod wiring;

pub use expr::{Expr, SignalId, Type, index_bits};
pub use language::Language;
pub use module::{Memory, MemoryRef, Module, Outputs, Storage};
pub use names::Namer;
pub use operators::Operand;
pub use simulate::Simulator;
pub use statement::{Statement, when};

/// An integer of any size.
pub type Int = dashu_int::IBig;
/// A string of bits of any length, as an unsigned number.
pub type Bits = dashu_int::UBig;
