//! Queues in flip-flops.

use nngen_rtl::{Expr, Memory, Module, Storage, when};
use nngen_target::{Cost, Family};

use crate::Counter;

/// First in, first out. It has no flags: its user knows that it never runs over or dry.
#[derive(Clone, Copy, Debug)]
pub struct Queue {
    pub depth: usize,
    pub width: usize,
}

impl Queue {
    pub fn cost(self, family: &Family) -> Cost {
        let enables = Cost::cells(if self.depth > 1 { self.depth } else { 0 });
        Cost::cells(self.depth * self.width)
            + family.multiplexer(self.depth, self.width)
            + Counter(self.depth).cost() * 2
            + enables
    }

    /// The oldest word, from the cycle after its `push` to that of its `pop`.
    pub fn build(self, module: &mut Module, name: &str, push: &Expr, newest: Expr, pop: &Expr) -> Expr {
        let Self { depth, width } = self;
        if depth == 1 {
            let entry = module.register(name, width);
            module.clocked([when(push, [entry.load(newest)])]);
            return entry;
        }
        let entries =
            Memory { name: format!("{name}_entries"), width, depth, storage: Storage::Logic, ..Memory::default() };
        let entries = module.memory(entries);
        let tail = Counter(depth).build(module, &format!("{name}_tail"), push).value;
        let head = Counter(depth).build(module, &format!("{name}_head"), pop).value;
        module.clocked([when(push, [entries.write(tail, newest)])]);
        module.wire(name, entries.read(head))
    }
}
