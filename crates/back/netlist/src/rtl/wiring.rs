//! A module that is being filled with a netlist's cells.

use std::sync::Arc;

use nngen_rtl::{Expr, Module};
use rustc_hash::FxHashMap;

use super::primitives::Primitive;
use crate::Wire;

pub struct Wiring {
    pub module: Module,
    pub wires: FxHashMap<Wire, Expr>,
    pub prefix: String,
    pub primitives: FxHashMap<Primitive, Arc<Module>>,
}

impl Wiring {
    pub fn read(&self, wire: Wire) -> Expr {
        self.wires[&wire].clone()
    }

    /// The wire, or where there is none, a new one for a pin of the cell that drives `beside`.
    pub fn or_new(&mut self, wire: Option<Wire>, beside: Wire, pin: &str) -> Expr {
        match wire {
            Some(wire) => self.read(wire),
            None => self.module.net(self.name_beside(beside, pin), false),
        }
    }

    pub fn name_beside(&self, wire: Wire, suffix: &str) -> String {
        format!("{}_{suffix}", name(&self.prefix, wire))
    }

    /// An instance that is named after its first output. Its outputs come before its inputs.
    pub fn instance(&mut self, module: &Arc<Module>, pins: impl IntoIterator<Item = Expr>) {
        let pins: Vec<Expr> = pins.into_iter().collect();
        self.module.cell(format!("{}_i", self.module.name_of(&pins[0])), module, pins);
    }

    pub fn primitive(&mut self, primitive: Primitive, pins: impl IntoIterator<Item = Expr>) {
        let module = self.primitives.entry(primitive).or_insert_with(|| Arc::new(primitive.module())).clone();
        self.instance(&module, pins);
    }
}

pub fn name(prefix: &str, wire: Wire) -> String {
    match wire {
        Wire::Constant(_) => unreachable!("no cell drives a constant"),
        Wire::Net(net, 0) => format!("{prefix}{}", net.0),
        Wire::Net(net, depth) => format!("{prefix}{}_q{depth}", net.0),
        Wire::Buffer(net, depth) => format!("{prefix}{}_d{depth}", net.0),
        Wire::Feed(net) => format!("{prefix}{}_in", net.0),
    }
}
