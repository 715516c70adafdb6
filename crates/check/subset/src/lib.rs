//! Accepts only Verilog that simulators and synthesis must read alike.
//!
//! `verify` sees a file as Verilator does, and `prove` as Yosys does. Their verdicts hold for other readers only if
//! the file has one meaning. This is an allow-list: `lex` and `parse` know no other constructs than the harmless ones,
//! and `check` elaborates each module to rule out races, latches, loops and undefined values.

mod check;
mod lex;
mod parse;
mod syntax;
#[cfg(test)]
mod tests;
mod vhdl;

use rustc_hash::FxHashMap;
pub use vhdl::check_vhdl;

/// The parser and the checker recurse, to the depth that `parse` allows.
const STACK_BYTES: usize = 64 << 20;

/// The first thing found that is outside the subset.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {reason}")]
pub struct Refusal {
    pub line: u32,
    pub reason: String,
}

type Result<T> = std::result::Result<T, Refusal>;

fn refuse<T>(line: u32, reason: impl Into<String>) -> Result<T> {
    Err(Refusal { line, reason: reason.into() })
}

/// The width of each signal that a module declares outside its blocks, by the module's name and its own.
pub type Widths<'a> = FxHashMap<(&'a str, &'a str), u64>;

/// `models` are trusted modules that stand for a vendor's primitives.
pub fn check<'a>(verilog: &'a str, models: &'a str) -> Result<Widths<'a>> {
    std::thread::scope(|scope| {
        let work = || check::modules(&parse::modules(verilog)?, &parse::modules(models)?);
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        thread.expect("a thread can be started").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
