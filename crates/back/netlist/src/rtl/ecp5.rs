//! The ECP5's LUT4 and CCU2C. An unused pin of a CCU2C is tied high, which takes no wire.

use itertools::Itertools;

use super::primitives::Primitive;
use super::wiring::Wiring;
use crate::chains::Chain;
use crate::{Function, MuxAdder, Wire};

const HIGH: Wire = Wire::Constant(true);
/// Rows of a table that pin D, being high, never picks. Synthesis would wire past a half whose table is all 0, and so
/// cut its chain.
const UNUSED_ROWS: u16 = 0x00f0;

/// One half of a CCU2C.
struct Half {
    pins: [Wire; 4],
    table: u16,
    sum: Option<Wire>,
    carry: Option<Wire>,
}

pub fn lut(wiring: &mut Wiring, output: Wire, function: &Function) {
    let pins = function.inputs.iter().copied().pad_using(4, |_| Wire::Constant(false));
    let pins = [output].into_iter().chain(pins).map(|wire| wiring.read(wire)).collect_vec();
    wiring.primitive(Primitive::Ecp5Lut(function.table as u16), pins);
}

pub fn chain(wiring: &mut Wiring, chain: &Chain) {
    let halves = chain.adders.iter().map(|(carry, adder)| half(*carry, adder)).collect_vec();
    let padding = Half { pins: [HIGH; 4], table: UNUSED_ROWS, sum: None, carry: None };
    let mut carry_in = wiring.read(chain.adders[0].1.carry_in);
    for pair in halves.chunks(2) {
        let name = pair[0].carry.expect("only the padding has no carry");
        let pair = [&pair[0], pair.get(1).unwrap_or(&padding)];
        let carry_out = wiring.or_new(pair[1].carry, name, "co");
        let sums = [wiring.or_new(pair[0].sum, name, "s0"), wiring.or_new(pair[1].sum, name, "s1")];
        let inputs = pair.iter().flat_map(|half| half.pins).map(|wire| wiring.read(wire));
        let pins = [carry_out.clone()].into_iter().chain(sums).chain([carry_in]).chain(inputs).collect_vec();
        wiring.primitive(Primitive::Ccu2c { tables: pair.map(|half| half.table), injected: [false; 2] }, pins);
        carry_in = carry_out;
    }
    if let Some(tap) = chain.tap {
        wiring.module.assign(&wiring.read(tap), carry_in);
    }
}

/// The table's first four bits are `generate`. With three inputs, pin D is high and leaves those bits free. With four,
/// the construction has seen to it that they are right in some order of the pins.
fn half(carry: Wire, MuxAdder { propagate, generate, sum, .. }: &MuxAdder) -> Half {
    let others = propagate.inputs.iter().copied().filter(|wire| !generate.inputs.contains(wire)).collect_vec();
    let arranged = |others: Vec<&Wire>| {
        let wires = generate.inputs.iter().chain(others).copied().collect_vec();
        let (passes, gives) = (propagate.on_pins(&wires) as u16, generate.on_pins(&wires) as u16 & 0xf);
        let pins = std::array::from_fn(|at| wires.get(at).copied().unwrap_or(HIGH));
        (wires.len() < 4 || passes & 0xf == gives).then_some(Half {
            pins,
            table: if passes == 0 { UNUSED_ROWS } else { passes & !0xf } | gives,
            sum: *sum,
            carry: Some(carry),
        })
    };
    others.iter().permutations(others.len()).find_map(arranged).expect("an absorbed LUT fits its cell")
}
