//! The word-level graph. Every node is one integer; a bit is a node whose range lies within 0..=1.

use nngen_spec::{Int, Number, Ref, SignalId, Type};

#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// What the nodes are made for.
    pub signals: Vec<Signal>,
    /// In rising order, which is that of the ports.
    pub inputs: Vec<SignalId>,
    /// Operands come before their users, except the operand of a [`Op::Delay`].
    pub nodes: Vec<Node>,
    /// The value of each element of each output. A bipolar output is the bit on its wire.
    pub outputs: Vec<(SignalId, Vec<NodeId>)>,
    /// The values of neurons, and the past of any signal, as far as the nodes hold them.
    pub values: Vec<Value>,
}

/// A port, or a layer.
#[derive(Clone, Debug)]
pub struct Signal {
    pub name: String,
    /// In words, for comments.
    pub kind: String,
    pub is_vector: bool,
    pub len: usize,
    /// That of its port, if it has one.
    pub ty: Type,
}

/// An element of the spec, as `gain * Σ weight * node + offset`.
#[derive(Clone, Debug)]
pub struct Value {
    pub element: Ref,
    pub terms: Vec<(NodeId, Int)>,
    pub gain: Number,
    pub offset: Number,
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
    /// The element of a signal that the node was made for.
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

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Graph {
    pub fn signal(&self, id: SignalId) -> &Signal {
        &self.signals[id.0]
    }

    /// Whether any node holds the past.
    pub fn has_state(&self) -> bool {
        self.nodes.iter().any(|node| matches!(node.op, Op::Delay { .. }))
    }

    /// Every node, in order.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    /// Drops the nodes that no output depends on.
    pub(crate) fn prune(&mut self) {
        let mut live = vec![false; self.nodes.len()];
        let mut pending: Vec<NodeId> = self.outputs.iter().flat_map(|(_, nodes)| nodes).copied().collect();
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut live[id.index()], true) {
                pending.extend(self[id].op.operands());
            }
        }
        let renumbered: Vec<NodeId> =
            live.iter().scan(0, |next, &live| Some(NodeId(std::mem::replace(next, *next + u32::from(live))))).collect();
        self.values.retain(|value| value.terms.iter().all(|(id, _)| live[id.index()]));
        let mut live = live.into_iter();
        self.nodes.retain(|_| live.next() == Some(true));
        let operands = self.nodes.iter_mut().flat_map(|node| node.op.operands_mut());
        let held = self.values.iter_mut().flat_map(|value| &mut value.terms).map(|(id, _)| id);
        for id in operands.chain(held).chain(self.outputs.iter_mut().flat_map(|(_, nodes)| nodes)) {
            *id = renumbered[id.index()];
        }
    }
}

impl Node {
    /// Whether the node can be negative, and so is held in two's complement.
    pub fn is_signed(&self) -> bool {
        self.low < Int::ZERO
    }

    /// The fewest bits that hold every value; at least one.
    pub fn width(&self) -> usize {
        crate::width(&self.low, &self.high)
    }

    pub fn is_bit(&self) -> bool {
        !self.is_signed() && self.high <= Int::ONE
    }

    pub fn as_constant(&self) -> Option<&Int> {
        (self.low == self.high).then_some(&self.low)
    }
}

/// Lists an op's operands by shared or by mutable reference.
macro_rules! operands {
    ($op:expr, $iter:ident) => {
        match $op {
            Op::Input => vec![],
            Op::Delay { value, .. }
            | Op::AtLeast { value, .. }
            | Op::Equals { value, .. }
            | Op::Rescale { value, .. }
            | Op::Steps { value, .. } => vec![value],
            Op::Linear { terms: pairs, .. } | Op::Unique { states: pairs, .. } => {
                pairs.$iter().map(|(node, _)| node).collect()
            }
            Op::All(bits) => bits.$iter().map(|Bit { node, .. }| node).collect(),
            Op::Select { condition: Bit { node, .. }, then, otherwise } => vec![node, then, otherwise],
            Op::Multiply(left, right) => vec![left, right],
            Op::Argmax(scores) => scores.$iter().collect(),
        }
    };
}

impl Op {
    /// The nodes that the op reads, that of a [`Op::Delay`] included.
    pub fn operands(&self) -> Vec<NodeId> {
        let operands: Vec<&NodeId> = operands!(self, iter);
        operands.into_iter().copied().collect()
    }

    fn operands_mut(&mut self) -> Vec<&mut NodeId> {
        operands!(self, iter_mut)
    }
}
