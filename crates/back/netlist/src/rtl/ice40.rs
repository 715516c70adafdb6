//! The parts of an iCE40 logic cell, as modules without any primitive. Each keeps its hierarchy, or ABC would
//! rearrange the logic around it and undo the packing.

use std::collections::BTreeMap;
use std::sync::Arc;

use nngen_rtl::{Expr, Module};

use super::expression::expression;
use super::wiring::Wiring;
use crate::table::{self, Table, VARIABLES};
use crate::{Function, Wire};

/// Each module has the output `y`, and then its inputs.
pub struct Cells {
    cut: Arc<Module>,
    carry: Arc<Module>,
    chain_luts: BTreeMap<Table, Arc<Module>>,
}

impl Cells {
    pub fn new() -> Self {
        let cut = cell("cut", "Ends a LUT, so that synthesis keeps it whole.", ["a"], |_, [a]| a);
        let description =
            "The carry out of a + b + c. Yosys may swap the operands of a sum, but not those of a difference.";
        let carry = cell("carry", description, ["a", "b", "c"], |module, [a, b, c]| {
            let (zero, one) = (Expr::truth(false), Expr::truth(true));
            module.wire("total", Expr::concat([c, a, zero]) - Expr::concat([one.clone(), !b, one])).top()
        });
        Self { cut, carry, chain_luts: BTreeMap::new() }
    }

    pub fn lut(&self, wiring: &mut Wiring, output: Wire, Function { inputs, table }: &Function) {
        let inputs = std::array::from_fn(|at| wiring.read(inputs.get(at).copied().unwrap_or(Wire::Constant(false))));
        wiring.instance(&self.cut, [wiring.read(output), expression(*table as Table, &inputs)]);
    }

    pub fn carry(&self, wiring: &mut Wiring, output: Wire, [a, b, c]: [Wire; 3]) {
        wiring.instance(&self.carry, [output, a, b, c].map(|wire| wiring.read(wire)));
    }

    pub fn chain_lut(&mut self, wiring: &mut Wiring, output: Wire, [e, a, b, c]: [Wire; 4], table: Table) {
        wiring.instance(self.chain_lut_module(table), [output, e, a, b, c].map(|wire| wiring.read(wire)));
    }

    fn chain_lut_module(&mut self, table: Table) -> &Arc<Module> {
        let description =
            "A LUT beside a carry. The top bit of total is a ^ b ^ c, and puts those on the carry's pins.";
        self.chain_luts.entry(table).or_insert_with(|| {
            cell(&format!("lut_{table:04x}"), description, ["e", "a", "b", "c"], |module, pins| {
                let [_, a, b, c] = pins.clone();
                let total = Expr::concat([c, Expr::truth(true), a]) - Expr::concat([Expr::constant(3, 2), !b]);
                through_adder(table, &pins, module.wire("total", total).top())
            })
        })
    }
}

fn cell<const INPUTS: usize>(
    name: &str,
    description: &str,
    inputs: [&str; INPUTS],
    function: impl FnOnce(&mut Module, [Expr; INPUTS]) -> Expr,
) -> Arc<Module> {
    let mut module = Module::new(name).described(description);
    module.keeps_hierarchy = true;
    let output = module.declare_output("y", 1);
    let inputs = inputs.map(|name| module.input(name, 1));
    let value = function(&mut module, inputs);
    module.assign(&output, value);
    Arc::new(module)
}

/// The table of `e, a, b, c`, with one of the last three recovered from their XOR. Yosys merges the expression into
/// the adder's own LUT, whose pins are fixed.
fn through_adder(table: Table, pins: &[Expr; 4], parity: Expr) -> Expr {
    let [_, a, b, c] = VARIABLES;
    let rewrite = |pin: usize| {
        let (mut arguments, mut variables) = (VARIABLES, pins.clone());
        (arguments[pin], variables[pin]) = (a ^ b ^ c, parity.clone());
        expression(table::compose(table, &arguments), &variables)
    };
    let rewritten = [3, 1, 2].into_iter().filter(|&pin| table::depends_on(table, pin)).map(rewrite);
    rewritten.min_by_key(|value| value.reads().len()).unwrap_or_else(|| rewrite(3))
}
