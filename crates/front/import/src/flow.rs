//! What a model computes for one sample, number by number: weighted sums, and monotone functions of one value.

use std::rc::Rc;

use nngen_spec::{Rounding, Signal, Type};

use crate::onnx::DataType;

pub type NodeId = usize;

/// Every node comes after the nodes that it reads.
#[derive(Default)]
pub struct Flow {
    pub nodes: Vec<Node>,
    pub inputs: Vec<Input>,
}

pub struct Input {
    pub name: String,
    pub elements: std::ops::Range<NodeId>,
    /// Where the model states it.
    pub ty: Option<Type>,
}

impl Input {
    pub fn signal(&self, name: String, ty: Type) -> Signal {
        Signal::input(name, ty, Some(self.elements.len()).filter(|&count| count > 1))
    }
}

pub struct Node {
    pub kind: Kind,
    /// The type that the result is rounded to.
    pub ty: DataType,
    /// The index of the ONNX node that this is an element of.
    pub origin: usize,
}

pub enum Kind {
    Input,
    /// `learned` tells a matrix product from the sum of two tensors.
    Sum {
        terms: Vec<(NodeId, f64)>,
        bias: f64,
        learned: bool,
    },
    Map(NodeId, Op),
    /// The share of one score in a softmax. Only the order of these is ever used.
    Softmax(NodeId),
}

/// A function that never rises or never falls.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// Nothing but the rounding to the node's type.
    Store,
    Add(f64),
    Mul(f64),
    Div(f64),
    Clip(f64, f64),
    Round(Rounding),
    Sign,
    /// How many of these, in ascending order, the value meets or exceeds.
    Count(Rc<[f64]>),
    Leaky(f64),
    Sigmoid,
    Tanh,
}

impl Op {
    pub fn apply(&self, x: f64) -> f64 {
        match *self {
            Op::Store => x,
            Op::Add(addend) => x + addend,
            Op::Mul(factor) => x * factor,
            Op::Div(divisor) => x / divisor,
            Op::Clip(low, high) => x.max(low).min(high),
            Op::Round(rounding) => round(x, rounding),
            Op::Sign => f64::from(i8::from(x > 0.0) - i8::from(x < 0.0)),
            Op::Count(ref thresholds) => thresholds.partition_point(|&threshold| threshold <= x) as f64,
            Op::Leaky(slope) => x * if x < 0.0 { slope } else { 1.0 },
            Op::Sigmoid => 1.0 / (1.0 + (-x).exp()),
            Op::Tanh => x.tanh(),
        }
    }

    pub fn line(&self) -> Option<Line> {
        match *self {
            Op::Store => Some(Line::IDENTITY),
            Op::Add(offset) => Some(Line::plus(offset)),
            Op::Mul(unit) => Some(Line { unit, offset: 0.0 }),
            Op::Div(divisor) => Some(Line { unit: 1.0 / divisor, offset: 0.0 }),
            _ => None,
        }
    }

    /// Whether every result is an integer.
    pub fn is_step(&self) -> bool {
        matches!(self, Op::Round(_) | Op::Sign | Op::Count(_))
    }
}

fn round(x: f64, rounding: Rounding) -> f64 {
    match rounding {
        Rounding::HalfEven => x.round_ties_even(),
        Rounding::HalfUp => (x + 0.5).floor(),
        Rounding::HalfAwayFromZero => x.round(),
        Rounding::HalfTowardZero => (x.abs() - 0.5).ceil().copysign(x),
        Rounding::Floor => x.floor(),
        Rounding::Ceiling => x.ceil(),
        Rounding::AwayFromZero => x.abs().ceil().copysign(x),
        Rounding::TowardZero => x.trunc(),
    }
}

/// `x * unit + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    pub unit: f64,
    pub offset: f64,
}

impl Line {
    pub const IDENTITY: Line = Line { unit: 1.0, offset: 0.0 };

    pub fn plus(offset: f64) -> Line {
        Line { unit: 1.0, offset }
    }

    pub fn at(self, x: f64) -> f64 {
        x * self.unit + self.offset
    }

    pub fn solve(self, y: f64) -> f64 {
        (y - self.offset) / self.unit
    }

    pub fn then(self, next: Line) -> Line {
        Line { unit: self.unit * next.unit, offset: next.at(self.offset) }
    }
}

impl Flow {
    pub fn push(&mut self, kind: Kind, ty: DataType, origin: usize) -> NodeId {
        self.nodes.push(Node { kind, ty, origin });
        self.nodes.len() - 1
    }

    /// The node's operand and function, if it is a function of one value.
    pub fn map(&self, id: NodeId) -> Option<(NodeId, &Op)> {
        match &self.nodes[id].kind {
            Kind::Map(operand, op) => Some((*operand, op)),
            _ => None,
        }
    }

    /// For each node, how often it is read on the way to these.
    pub fn uses(&self, results: &[NodeId]) -> Vec<usize> {
        let mut uses = vec![0; self.nodes.len()];
        results.iter().for_each(|&id| uses[id] += 1);
        for (id, node) in self.nodes.iter().enumerate().rev() {
            match &node.kind {
                _ if uses[id] == 0 => {}
                Kind::Input => {}
                Kind::Sum { terms, .. } => terms.iter().for_each(|&(operand, _)| uses[operand] += 1),
                Kind::Map(operand, _) | Kind::Softmax(operand) => uses[*operand] += 1,
            }
        }
        uses
    }

    /// Every node's value for one row of inputs.
    pub fn evaluate(&self, row: &[f64]) -> Vec<f64> {
        let mut values: Vec<f64> = Vec::with_capacity(self.nodes.len());
        for (id, node) in self.nodes.iter().enumerate() {
            values.push(node.ty.store(match &node.kind {
                Kind::Input => row[id],
                Kind::Sum { terms, bias, .. } => terms.iter().map(|&(x, w)| values[x] * w).sum::<f64>() + bias,
                Kind::Map(operand, op) => op.apply(values[*operand]),
                Kind::Softmax(score) => values[*score],
            }));
        }
        values
    }
}
