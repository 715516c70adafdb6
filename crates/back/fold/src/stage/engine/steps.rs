//! The control of an engine: which step it takes, and how far the earlier ones have come.

use std::collections::BTreeMap;

use nngen_blocks::{Count, Counter};
use nngen_rtl::{Expr, Module};

use super::shape::Shape;

pub struct Steps {
    pub step: Count,
    pub chunk: Count,
    /// Bit k - 1 of each tells of the step taken k cycles ago: whether it opened a pass, and whether it closed one.
    opened: Expr,
    closed: Expr,
    passes: usize,
    pass_counters: BTreeMap<usize, Expr>,
}

impl Steps {
    /// A step is taken on each cycle on which `runs` is high. Steps are followed for as long as these ages.
    pub fn new(module: &mut Module, shape: Shape, runs: &Expr, summed_at: usize, finished_at: usize) -> Self {
        let (step, chunk) =
            (Counter(shape.steps()).build(module, "step", runs), Counter(shape.chunks).build(module, "chunk", runs));
        module.comment(
            "Bit k - 1 tells of the step taken k cycles ago: whether it opened a pass, and whether it closed one.",
        );
        let opened =
            if shape.chunks > 1 { module.register("opened", summed_at) } else { Expr::truth(true).repeat(summed_at) };
        let (reset, closed) = (module.reset(), module.register("closed", finished_at));
        let opens = opened.as_signal().map(|_| opened.load(opened.shifted_up(&chunk.value.equals(0))));
        module.clocked(
            opens.into_iter().chain([closed.load(reset.select(0, closed.shifted_up(&(runs & &chunk.is_last))))]),
        );
        Self { step, chunk, opened, closed, passes: shape.passes, pass_counters: BTreeMap::new() }
    }

    pub fn opened(&self, age: usize) -> Expr {
        self.opened.bit(age - 1)
    }

    pub fn closed(&self, age: usize) -> Expr {
        self.closed.bit(age - 1)
    }

    /// The pass of the step taken this many cycles ago.
    pub fn pass(&mut self, module: &mut Module, age: usize) -> Expr {
        let (closes, passes) = (self.closed(age), self.passes);
        let count = || Counter(passes).build(module, &format!("pass_{age}_ago"), &closes).value;
        self.pass_counters.entry(age).or_insert_with(count).clone()
    }
}
