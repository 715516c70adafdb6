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
        let next = if self.0 == 2 { !&value } else { &value + 1 };
        // An iCE40's flip-flop is cleared only while it is enabled, so these forms need no logic besides.
        if self.0.is_power_of_two() {
            module.clocked([when(&reset | step, [value.load(reset.select(0, next))])]);
            return Count { is_last: value.all(), value };
        }
        // This shares the cell of its comparison, and keeps that out of the paths that start here.
        let is_last = module.register(&format!("{name}_is_last"), 1);
        let loads = [value.load((&reset | &is_last).select(0, next)), is_last.load(!&reset & value.equals(self.0 - 2))];
        module.clocked([when(reset | step, loads)]);
        Count { value, is_last }
    }
}
