//! Gowin's LUTs and ALU.

use itertools::Itertools;

use super::primitives::{ADD_OR_SUBTRACT, Primitive};
use super::wiring::Wiring;
use crate::chains::Chain;
use crate::{Function, MuxAdder, Wire};

const ALU: Primitive = Primitive::Alu { mode: ADD_OR_SUBTRACT };

pub fn lut(wiring: &mut Wiring, output: Wire, Function { inputs, table }: &Function) {
    let pins = [&output].into_iter().chain(inputs).map(|&wire| wiring.read(wire)).collect_vec();
    wiring.primitive(Primitive::GowinLut { inputs: inputs.len(), table: *table }, pins);
}

pub fn chain(wiring: &mut Wiring, chain: &Chain) {
    for &(carry, ref adder) in &chain.adders {
        let outputs = [wiring.read(carry), wiring.or_new(adder.sum, carry, "s")];
        let inputs = [adder.carry_in].into_iter().chain(operands(adder)).map(|wire| wiring.read(wire)).collect_vec();
        wiring.primitive(ALU, outputs.into_iter().chain(inputs));
    }
}

/// `I0`, which is `generate`, and the two pins whose XNOR is the other operand.
fn operands(adder: &MuxAdder) -> [Wire; 3] {
    let first = adder.generate.as_wire().expect("the first operand lies like the carry");
    if adder.propagate.as_wire() == Some(Wire::Constant(false)) {
        return [first, first, Wire::Constant(true)];
    }
    let second = adder.propagate.xor(&adder.generate);
    let is_inverted = second.value(|_| false);
    match adder.propagate.inputs.iter().copied().filter(|&wire| wire != first).collect_vec()[..] {
        [wire] => [first, wire, Wire::Constant(!is_inverted)],
        [u, v] if is_inverted => [first, u, v],
        _ => unreachable!("an ALU absorbs only an XNOR"),
    }
}
