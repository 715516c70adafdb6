//! Counters that wrap.

use nngen_rtl::{Expr, Module, index_bits, when};
use nngen_target::Cost;

/// Counts from 0 to one less than this, and starts again.
#[derive(Clone, Copy, Debug)]
pub struct Counter(pub usize);

pub struct Count {
    pub value: Expr,
    pub is_last: Expr,
}

impl Counter {
    pub fn cost(self) -> Cost {
        if self.0 > 1 { Cost::counter(index_bits(self.0)) } else { Cost::default() }
    }

    /// It moves on every cycle on which `step` is high, and a reset clears it. A count of one takes no logic.
    pub fn build(self, module: &mut Module, name: &str, step: &Expr) -> Count {
        if self.0 <= 1 {
            return Count { value: Expr::zeros(1), is_last: Expr::truth(true) };
        }
        let (reset, value) = (module.reset(), module.register(name, index_bits(self.0)));
        // A flip-flop shares the cell of the comparison, and keeps that out of the paths that start here.
        let is_last = if self.0 == 2 { value.clone() } else { module.register(&format!("{name}_is_last"), 1) };
        let clears = if self.0.is_power_of_two() { reset.clone() } else { &reset | &is_last };
        let will_be_last = (self.0 > 2).then(|| is_last.load(!&reset & value.equals(self.0 - 2)));
        // An iCE40's flip-flop is cleared only while it is enabled, so this form needs no logic besides.
        module
            .clocked([when(reset | step, [value.load(clears.select(0, &value + 1))].into_iter().chain(will_be_last))]);
        Count { value, is_last }
    }
}
