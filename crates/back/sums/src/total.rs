//! A finished sum, with the record of its adders that a proof needs.

use nngen_netlist::Lit;

use crate::adder::Adder;

/// An adder as one sum uses it.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub adder: Adder,
    pub column: usize,
    /// With every input and output inverted.
    pub negated: bool,
}

/// The bits of a sum, lowest first, and the adders that lead to them.
#[derive(Clone, Debug, Default)]
pub struct Total {
    pub bits: Vec<Lit>,
    pub steps: Vec<Step>,
}

/// The sum whose total another starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parent {
    pub sum: usize,
    pub negated: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub total: Total,
    pub parent: Option<Parent>,
}
