//! Values that travel down the pipeline.

use nngen_rtl::{Expr, Module};

/// A bit in every stage from its first to its last.
pub struct Stages {
    first: usize,
    bits: Expr,
}

impl Stages {
    /// The bit is that of the first stage. The later ones are cleared while the engine is `stopped`.
    pub fn new(module: &mut Module, name: &str, bit: Expr, [first, last]: [usize; 2], stopped: &Expr) -> Self {
        if bit == Expr::truth(false) {
            return Self { first, bits: Expr::zeros(last + 1 - first) };
        }
        let line = module.register(name, last - first);
        module.note(
            &line,
            if last == first + 1 { format!("in stage {last}") } else { format!("in stages {} to {last}", first + 1) },
        );
        module.clocked([line.load(stopped.select(0, line.shifted_up(&bit)))]);
        Self { first, bits: Expr::concat([bit, line]) }
    }

    pub fn at(&self, stage: usize) -> Expr {
        self.bits.bit(stage - self.first)
    }
}

/// A value of one stage, in a later one. Each register is named after its stage.
pub fn carried(module: &mut Module, name: &str, value: Expr, [from, to]: [usize; 2]) -> Expr {
    (from + 1..=to).fold(value, |value, stage| module.delayed(&format!("{name}_{stage}"), value))
}

/// The same number as a signed one of this width, which is greater if it has no sign yet.
pub fn widened(value: &Expr, width: usize) -> Expr {
    value.resize(width).signed()
}

/// Whether one number is greater than another, from one carry chain. Yosys would add a test for equality to a `>`.
pub fn exceeds(module: &mut Module, name: &str, one: &Expr, other: &Expr) -> Expr {
    let width =
        [one, other].map(|value| value.width() + usize::from(!value.ty().is_signed)).into_iter().fold(0, usize::max)
            + 1;
    !module.wire(name, widened(one, width) + !widened(other, width)).top()
}
