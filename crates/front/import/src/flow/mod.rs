//! What a model computes for one sample: weighted sums, pools, and functions of one value.
//!
//! A node is one number, or one channel of a feature map: a number at each of its places, all computed alike. So a
//! filter's weights, and whatever follows its sum, are held once.

mod bounds;
mod evaluate;
mod forest;
mod formula;
mod op;
pub mod rescale;
mod types;
mod window;

use std::ops::Range;
use std::sync::Arc;

pub use evaluate::Values;
pub use forest::{Forest, Question, Tree};
use nngen_spec::{Signal, Type};
pub use op::{Binary, Curve, Formula, Line, Op, Steps};
pub use types::DataType;
pub use window::Window;

pub type NodeId = usize;

/// Every node comes after the nodes whose present value it reads. The inputs come first.
#[derive(Default)]
pub struct Flow {
    pub nodes: Vec<Node>,
    pub inputs: Vec<Input>,
}

pub struct Input {
    pub name: String,
    pub elements: Range<NodeId>,
    /// Of one sample.
    pub shape: Vec<usize>,
    /// Whether the port is a vector even if it has one element.
    pub is_vector: bool,
    /// Where the model states it.
    pub ty: Option<Type>,
    /// What the model puts for each element that is missing.
    pub fill: Vec<Option<f64>>,
}

impl Input {
    pub fn signal(&self, name: String, ty: Type) -> Signal {
        match self.shape[..] {
            [1, ref map @ ..] if (2..=3).contains(&map.len()) && self.elements.len() > 1 => {
                Signal::shaped_input(name, ty, map)
            }
            _ => Signal::input(name, ty, Some(self.elements.len()).filter(|&count| count > 1 || self.is_vector)),
        }
    }
}

pub struct Node {
    pub kind: Kind,
    /// The type that the result is rounded to.
    pub ty: DataType,
    /// The index of the model's operator that this is part of.
    pub origin: usize,
    /// Where its places lie among the values of all nodes.
    pub places: Range<usize>,
}

/// One element of a tensor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Known(f64),
    /// A node, and one of its places.
    Live(NodeId, u32),
}

pub enum Kind {
    Input,
    /// What a node of one place held for the sample before.
    Past {
        of: NodeId,
        initial: f64,
    },
    /// Place by place. `learned` tells a matrix product from the sum of two tensors.
    Sum {
        terms: Vec<(NodeId, f64)>,
        bias: f64,
        learned: bool,
    },
    Filter(Box<Filter>),
    Pool(NodeId, Arc<Window>, Pooling),
    /// A number or a channel, put together from the places of others.
    Gather {
        cells: Vec<Cell>,
        shape: Vec<usize>,
    },
    Map(NodeId, Op),
    /// One of its scores.
    Forest(Arc<Forest>, usize),
    /// The share of one score in a softmax, or its logarithm. Only the order of these is ever used.
    Softmax {
        score: NodeId,
        log: bool,
    },
}

/// One output channel of a convolution.
pub struct Filter {
    pub channels: Arc<[NodeId]>,
    pub window: Arc<Window>,
    /// What the padding reads.
    pub pad: f64,
    /// For each tap, one for each channel.
    pub weights: Vec<f64>,
    pub bias: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pooling {
    Max,
    /// Padding counts as this value, or not at all.
    Mean(Option<f64>),
    /// Only without padding.
    Total,
}

impl Kind {
    /// The nodes that it reads, now or for the sample before.
    pub fn operands(&self) -> Vec<NodeId> {
        let live = |cell: &Cell| if let Cell::Live(id, _) = *cell { Some(id) } else { None };
        match self {
            Kind::Input => Vec::new(),
            Kind::Sum { terms, .. } => terms.iter().map(|&(operand, _)| operand).collect(),
            Kind::Filter(filter) => filter.channels.to_vec(),
            Kind::Forest(forest, _) => forest.ranks.clone(),
            Kind::Gather { cells, .. } => cells.iter().filter_map(live).collect(),
            Kind::Past { of: id, .. } | Kind::Pool(id, ..) | Kind::Map(id, _) | Kind::Softmax { score: id, .. } => {
                vec![*id]
            }
        }
    }
}

impl Flow {
    pub fn push(&mut self, kind: Kind, ty: DataType, origin: usize) -> NodeId {
        let count = match &kind {
            Kind::Input | Kind::Past { .. } | Kind::Forest(..) | Kind::Softmax { .. } => 1,
            Kind::Sum { terms, .. } => terms.first().map_or(1, |&(operand, _)| self.places(operand)),
            Kind::Filter(filter) => filter.window.count(),
            Kind::Pool(_, window, _) => window.count(),
            Kind::Gather { cells, .. } => cells.len(),
            Kind::Map(operand, _) => self.places(*operand),
        };
        let start = self.values();
        self.nodes.push(Node { kind, ty, origin, places: start..start + count });
        self.nodes.len() - 1
    }

    /// How many places all nodes have together.
    pub fn values(&self) -> usize {
        self.nodes.last().map_or(0, |node| node.places.end)
    }

    pub fn places(&self, id: NodeId) -> usize {
        self.nodes[id].places.len()
    }

    pub fn input_width(&self) -> usize {
        self.inputs.last().map_or(0, |input| input.elements.end)
    }

    /// The node's operand and function, if it is a function of one value.
    pub fn map(&self, id: NodeId) -> Option<(NodeId, &Op)> {
        if let Kind::Map(operand, op) = &self.nodes[id].kind { Some((*operand, op)) } else { None }
    }

    /// The node, the one of which it is a function, and so on.
    pub fn lineage(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| Some(self.map(id)?.0))
    }

    /// The node as a line of the earliest node of which it is one.
    pub fn as_line(&self, mut id: NodeId) -> (NodeId, Line) {
        let mut line = Line::IDENTITY;
        while let Some((operand, Some(earlier))) = self.map(id).map(|(operand, op)| (operand, op.line())) {
            (id, line) = (operand, earlier.then(line));
        }
        (id, line)
    }

    /// For each node, how often it is read on the way to these.
    pub fn uses(&self, results: &[NodeId]) -> Vec<usize> {
        let (mut uses, mut pending) = (vec![0; self.nodes.len()], results.to_vec());
        while let Some(id) = pending.pop() {
            uses[id] += 1;
            if uses[id] == 1 {
                pending.extend(self.nodes[id].kind.operands());
            }
        }
        uses
    }
}
