//! What the compiler tells the proof checker about a circuit.
//!
//! All of it is hints, and the checker believes none: a wrong certificate can only make a proof fail.

use nngen_spec::{Int, Number, Ref};

#[derive(Clone, Debug, Default)]
pub struct Certificate {
    /// A model of the circuit without its pipeline registers. It keeps the nets that packing has merged away.
    pub nodes: Vec<Node>,
    /// The model's output bits, in port order.
    pub outputs: Vec<Lit>,
    /// The Verilog's wires, by name.
    pub wires: Vec<(String, Lit)>,
    pub sums: Vec<Sum>,
    /// Where the model holds the spec's values, present and past.
    pub values: Vec<(Ref, Value)>,
}

/// A net or its complement. A net is the index of the node that drives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lit {
    pub net: u32,
    pub inverted: bool,
}

/// Only a state may read a later net.
#[derive(Clone, Debug)]
pub enum Node {
    Zero,
    /// This bit of the input ports laid end to end.
    Input(usize),
    /// `next`, one accepted sample ago.
    State {
        next: Lit,
        initial: bool,
    },
    /// Up to four inputs, of which the first is the lowest bit of the table's row number.
    Lut {
        inputs: Vec<Lit>,
        table: u16,
    },
}

/// `Σ weight * lit + constant`.
#[derive(Clone, Debug, Default)]
pub struct Value {
    pub terms: Vec<(Lit, Number)>,
    pub constant: Number,
}

/// The claim that `total`, lowest bit first, is `Σ weight * lit + constant` as far as its bits reach.
#[derive(Clone, Debug)]
pub struct Sum {
    pub terms: Vec<(Lit, Int)>,
    pub constant: Int,
    pub total: Vec<Lit>,
    /// The adders that turn the one into the other.
    pub steps: Vec<Step>,
}

/// The claim that the inputs add up to `sum + 2 * carry`; in the top column, only modulo 2.
#[derive(Clone, Debug)]
pub struct Step {
    pub inputs: Vec<Lit>,
    pub sum: Lit,
    pub carry: Lit,
    pub column: usize,
    /// Whether the adder's bits count negatively.
    pub negated: bool,
}
