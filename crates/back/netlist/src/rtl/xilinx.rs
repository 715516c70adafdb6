//! The 7 series' LUTs and CARRY4.

use itertools::Itertools;
use nngen_rtl::Expr;
use rustc_hash::{FxHashMap, FxHashSet};

use super::primitives::Primitive;
use super::wiring::Wiring;
use crate::chains::Chain;
use crate::{Function, Netlist, Wire};

pub struct Cells<'a> {
    /// For the output of a cell, the second output of its LUT and that one's function.
    partners: FxHashMap<Wire, (Wire, &'a Function)>,
    second_outputs: FxHashSet<Wire>,
}

impl<'a> Cells<'a> {
    pub fn new(netlist: &'a Netlist) -> Self {
        let luts: FxHashMap<Wire, _> =
            netlist.cells.iter().filter_map(|cell| Some((cell.output, cell.as_lut()?))).collect();
        let partners = netlist.partners.iter().map(|(&first, &second)| (first, (second, luts[&second]))).collect();
        Self { partners, second_outputs: netlist.partners.values().copied().collect() }
    }

    pub fn lut(&self, wiring: &mut Wiring, output: Wire, function: &Function) {
        if !self.second_outputs.contains(&output) {
            let (first, second) = (wiring.read(output), self.partner(wiring, output));
            lut(wiring, (first, function), second);
        }
    }

    pub fn chain(&self, wiring: &mut Wiring, chain: &Chain) {
        let zero = Expr::truth(false);
        // The first carry-in comes from the routing, and the others from the slice below.
        let mut carry_ins = [zero.clone(), wiring.read(chain.adders[0].1.carry_in)];
        for (slice, adders) in chain.adders.chunks(4).enumerate() {
            let [carries, sums] = ["co", "o"].map(|pin| wiring.module.bus(wiring.name_beside(adders[0].0, pin), 4));
            let (mut passes, mut gives) = (Vec::new(), Vec::new());
            for (at, &(carry, ref adder)) in adders.iter().enumerate() {
                passes.push(wiring.or_new(None, carry, "s"));
                let bypass = adder.bypass(slice + at > 0);
                gives.push(wiring.or_new(bypass, carry, "di"));
                let second = if bypass.is_some() {
                    self.partner(wiring, carry)
                } else {
                    Some((gives[at].clone(), &adder.generate))
                };
                lut(wiring, (passes[at].clone(), &adder.propagate), second);
                wiring.module.assign(&wiring.read(carry), carries.bit(at));
                adder.sum.into_iter().for_each(|sum| wiring.module.assign(&wiring.read(sum), sums.bit(at)));
            }
            let inputs = [gives, passes].map(|bits| Expr::concat(bits.into_iter().pad_using(4, |_| zero.clone())));
            let next = [carries.top(), zero.clone()];
            wiring.primitive(
                Primitive::Carry4,
                [[carries, sums], std::mem::replace(&mut carry_ins, next), inputs].into_iter().flatten(),
            );
        }
        if let (Some(tap), Some(&(last, _))) = (chain.tap, chain.adders.last()) {
            wiring.module.assign(&wiring.read(tap), wiring.read(last));
        }
    }

    fn partner(&self, wiring: &Wiring, output: Wire) -> Option<(Expr, &'a Function)> {
        self.partners.get(&output).map(|&(wire, function)| (wiring.read(wire), function))
    }
}

/// A LUT with one output, or with two.
fn lut(wiring: &mut Wiring, (output, function): (Expr, &Function), second: Option<(Expr, &Function)>) {
    let Some((second_output, second)) = second else {
        let pins = [output].into_iter().chain(function.inputs.iter().map(|&wire| wiring.read(wire))).collect_vec();
        return wiring.primitive(Primitive::XilinxLut { inputs: function.inputs.len(), table: function.table }, pins);
    };
    // With the sixth pin high, O6 is the upper half of the table.
    let inputs = function.inputs_with(second);
    let table = function.on_pins(&inputs) << 32 | second.on_pins(&inputs) >> 32;
    let inputs = inputs.into_iter().pad_using(6, |_| Wire::Constant(true)).map(|wire| wiring.read(wire));
    let pins = [output, second_output].into_iter().chain(inputs).collect_vec();
    wiring.primitive(Primitive::DualLut(table), pins);
}
