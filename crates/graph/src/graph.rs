//! The word-level graph. Every node is one integer; a bit is a node whose range lies within 0..=1.

use nngen_spec::{Int, SignalId};

#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// Operands come before their users, except the operand of a [`Op::Delay`].
    pub nodes: Vec<Node>,
    /// The value of each element of each output. A bipolar output is the bit on its wire.
    pub outputs: Vec<(SignalId, Vec<NodeId>)>,
}

/// An index into [`Graph::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    /// Bounds that hold on every sample. Only a [`Op::Linear`] without terms has equal bounds.
    pub low: Int,
    pub high: Int,
    /// The element of the spec that the node was made for.
    pub origin: (SignalId, usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The element `origin` of an input port. A bipolar input is the bit on its wire.
    Input,
    /// The operand one accepted sample ago.
    Delay {
        value: NodeId,
        initial: Int,
    },
    /// A sum with distinct operands and no zero weight. An operand is itself a sum only where that saves terms.
    Linear {
        terms: Vec<(NodeId, Int)>,
        constant: Int,
    },
    /// The bit `value >= threshold`.
    AtLeast {
        value: NodeId,
        threshold: Int,
    },
    /// The bit `value == constant`.
    Equals {
        value: NodeId,
        constant: Int,
    },
    /// The AND of two or more bits.
    All(Vec<Bit>),
    /// `floor(value / 2^shift)`, clamped to `low..=high`.
    Rescale {
        value: NodeId,
        shift: u32,
        low: Int,
        high: Int,
    },
    /// `base` below the first step, else the result of the last step whose threshold the value meets.
    /// Steps are `(threshold, result)`, by rising threshold.
    Steps {
        value: NodeId,
        base: Int,
        steps: Vec<(Int, Int)>,
    },
    Select {
        condition: Bit,
        then: NodeId,
        otherwise: NodeId,
    },
    Multiply(NodeId, NodeId),
    /// How many different states there are among `value + shift` and `reference`.
    Unique {
        states: Vec<(NodeId, Int)>,
        reference: Option<Int>,
    },
    /// The index of the first greatest operand.
    Argmax(Vec<NodeId>),
}

/// A node that is 0 or 1, or its complement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bit {
    pub node: NodeId,
    pub inverted: bool,
}

impl std::ops::Index<NodeId> for Graph {
    type Output = Node;
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }
}
