//! The wires of a finished circuit, and functions of as many of them as any family's LUT reads.

use arrayvec::ArrayVec;
use itertools::Itertools;

use crate::Net;
use crate::table::Table;

pub const MOST_INPUTS: usize = 6;

/// The table of each input.
const INPUTS: [u64; MOST_INPUTS] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wire {
    Constant(bool),
    /// A net, the way up that it is built, behind this many pipeline registers.
    Net(Net, u32),
    /// The carry-in of the chain that starts with this carry.
    Feed(Net),
    /// The input of the register that drives `Net` with the same fields.
    Buffer(Net, u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// All different, and none a constant.
    pub inputs: ArrayVec<Wire, MOST_INPUTS>,
    /// Bit `m` is the value where input `i` is bit `i` of `m`.
    pub table: u64,
}

impl Function {
    pub fn new(inputs: impl IntoIterator<Item = Wire>, table: Table) -> Self {
        Self { inputs: inputs.into_iter().collect(), table: u64::from(table) * 0x0001_0001_0001_0001 }
    }

    /// The wire's value, or its complement.
    pub fn literal(wire: Wire, inverted: bool) -> Self {
        match wire {
            Wire::Constant(value) => Self { inputs: ArrayVec::new(), table: constant(value != inverted) },
            Wire::Net(..) | Wire::Feed(_) | Wire::Buffer(..) => {
                Self { inputs: [wire].into_iter().collect(), table: INPUTS[0] ^ constant(inverted) }
            }
        }
    }

    /// The wire that this is, if it needs no logic.
    pub fn as_wire(&self) -> Option<Wire> {
        match self.inputs[..] {
            [] => Some(Wire::Constant(self.table != 0)),
            [wire] if self.table == INPUTS[0] => Some(wire),
            _ => None,
        }
    }

    pub fn value(&self, input: impl Fn(Wire) -> bool) -> bool {
        self.apply(|wire| constant(input(wire))) != 0
    }

    /// The table for a LUT that has the inputs on these pins.
    pub fn on_pins(&self, pins: &[Wire]) -> u64 {
        self.apply(|wire| INPUTS[pins.iter().position(|&pin| pin == wire).expect("each input has a pin")])
    }

    /// The inputs of this and of the other.
    pub fn inputs_with(&self, other: &Function) -> ArrayVec<Wire, { 2 * MOST_INPUTS }> {
        self.inputs.iter().chain(other.inputs.iter().filter(|wire| !self.inputs.contains(wire))).copied().collect()
    }

    pub fn xor(&self, other: &Function) -> Function {
        let inputs = self.inputs_with(other);
        Self { table: self.on_pins(&inputs) ^ other.on_pins(&inputs), inputs: inputs.into_iter().collect() }
    }

    /// The function with its input `wire` computed by `inner`, unless that takes more than `limit` inputs.
    pub fn inline(&self, wire: Wire, inner: &Function, limit: usize) -> Option<Function> {
        let mut inputs = self.inputs_with(inner);
        inputs.retain(|input| *input != wire);
        (inputs.len() <= limit).then(|| {
            let pin = |input: Wire| inputs.iter().find_position(|&&pin| pin == input).map(|(at, _)| INPUTS[at]);
            let table = self.apply(|input| pin(input).unwrap_or_else(|| inner.on_pins(&inputs)));
            Self { inputs: inputs.into_iter().collect(), table }
        })
    }

    /// The table, given the table of each input.
    fn apply(&self, input: impl Fn(Wire) -> u64) -> u64 {
        let mut values: ArrayVec<u64, 64> =
            (0..1 << self.inputs.len()).map(|row| constant(self.table >> row & 1 == 1)).collect();
        for (at, &wire) in self.inputs.iter().enumerate().rev() {
            let table = input(wire);
            (0..1 << at).for_each(|row| values[row] = table & values[row + (1 << at)] | !table & values[row]);
        }
        values[0]
    }
}

fn constant(value: bool) -> u64 {
    if value { u64::MAX } else { 0 }
}
