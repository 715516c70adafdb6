//! Who reads each node of the graph, and what follows from that: the layers, and the nodes that need no wires.

use itertools::Itertools;
use nngen_graph::{Graph, NodeId, Op};
use nngen_spec::{Int, Type};
use rustc_hash::FxHashSet;

pub struct Usage<'a> {
    graph: &'a Graph,
    readers: Vec<Vec<NodeId>>,
    /// The type of an output port that each node drives.
    ports: Vec<Option<Type>>,
    /// The nodes that have no wires, because their one reader does their work.
    inlined: Vec<bool>,
    /// The choices between constants, and between such choices.
    trees: Vec<bool>,
}

impl<'a> Usage<'a> {
    pub fn of(graph: &'a Graph) -> Self {
        let mut readers = vec![Vec::new(); graph.nodes.len()];
        for id in graph.ids() {
            graph[id].op.operands().into_iter().sorted().dedup().for_each(|operand| readers[operand.index()].push(id));
        }
        let mut ports = vec![None; graph.nodes.len()];
        for (signal, elements) in &graph.outputs {
            elements.iter().for_each(|id| ports[id.index()] = Some(graph.signal(*signal).ty));
        }
        let mut trees: Vec<bool> = Vec::new();
        for node in &graph.nodes {
            let is_side = |side: NodeId| trees[side.index()] || graph[side].as_constant().is_some();
            trees.push(matches!(node.op, Op::Select { then, otherwise, .. } if is_side(then) && is_side(otherwise)));
        }
        let mut usage = Self { graph, readers, ports, inlined: vec![false; graph.nodes.len()], trees };
        usage.find_inlined();
        usage
    }

    pub fn readers(&self, id: NodeId) -> &[NodeId] {
        &self.readers[id.index()]
    }

    pub fn port(&self, id: NodeId) -> Option<Type> {
        self.ports[id.index()]
    }

    /// The nodes in an order of work. In each layer, those that share come first and read only earlier layers.
    pub fn layers(&self) -> Vec<Vec<NodeId>> {
        // The trees that read no other wait for the last of them, so that all can share their comparators.
        let (earliest, mut follows_a_tree) = (self.levels(0), vec![false; self.graph.nodes.len()]);
        for id in self.graph.ids() {
            let is_late = |&operand: &NodeId| {
                follows_a_tree[operand.index()] || self.is_tree(operand) && !self.is_side(operand, id)
            };
            follows_a_tree[id.index()] = self.graph[id].op.operands().iter().any(is_late);
        }
        let first_trees = self.graph.ids().filter(|&id| self.is_tree(id) && !follows_a_tree[id.index()]);
        let levels = self.levels(first_trees.map(|id| earliest[id.index()]).max().unwrap_or(0));
        let ids = self.graph.ids().filter(|&id| !self.is_inlined(id)).sorted_by_key(|id| levels[id.index()]);
        ids.chunk_by(|id| levels[id.index()]).into_iter().map(|(_, layer)| layer.collect()).collect()
    }

    /// The layer of each node, if no tree comes before the given one.
    fn levels(&self, first_for_trees: usize) -> Vec<usize> {
        let mut levels = vec![0; self.graph.nodes.len()];
        for id in self.graph.ids() {
            let operands = self.graph[id].op.operands().into_iter();
            let operands = operands.filter(|&operand| operand < id);
            let after = operands
                .map(|operand| levels[operand.index()] + usize::from(self.shares(id) && !self.is_side(operand, id)));
            let least = if self.is_tree(id) { first_for_trees } else { usize::from(self.shares(id)) };
            levels[id.index()] = after.fold(least, usize::max);
        }
        levels
    }

    pub fn is_tree(&self, id: NodeId) -> bool {
        self.trees[id.index()]
    }

    /// Whether the reader is a tree that has the node below it, and does not test it.
    fn is_side(&self, id: NodeId, reader: NodeId) -> bool {
        self.is_tree(reader) && matches!(self.graph[reader].op, Op::Select { condition, .. } if condition.node != id)
    }

    pub fn only_trees_read(&self, id: NodeId) -> bool {
        self.port(id).is_none() && self.readers(id).iter().all(|&reader| self.is_tree(reader))
    }

    pub fn shares(&self, id: NodeId) -> bool {
        match &self.graph[id].op {
            Op::Linear { terms, .. } => !terms.is_empty() && self.source(id) == id,
            op => self.is_tree(id) || matches!(op, Op::All(_) | Op::Multiply(..) | Op::Unique { .. }),
        }
    }

    /// The node that this one merely negates or offsets, or else itself.
    pub fn source(&self, id: NodeId) -> NodeId {
        match &self.graph[id].op {
            Op::Linear { terms, .. } if terms.len() == 1 && terms[0].1.sqr().is_one() => terms[0].0,
            _ => id,
        }
    }

    /// Marks the sums that an argmax rewrites, the sums that are really ORs, the products that only those read, and
    /// the branches of trees that are no neuron's value.
    fn find_inlined(&mut self) {
        let values: FxHashSet<NodeId> =
            self.graph.values.iter().flat_map(|value| &value.terms).map(|term| term.0).collect();
        for id in self.graph.ids().rev() {
            let reader = self.only_reader(id);
            self.inlined[id.index()] = match self.graph[id].op {
                Op::Linear { .. } if self.is_disjunction(id) => true,
                Op::Linear { .. } => reader.is_some_and(|reader| matches!(self.graph[reader].op, Op::Argmax(_))),
                Op::All(_) => reader.is_some_and(|reader| self.is_inlined(reader) && self.is_tested(reader)),
                Op::Select { .. } if self.port(id).is_none() && !values.contains(&id) => {
                    self.readers(id).iter().all(|&reader| self.is_side(id, reader))
                }
                _ => false,
            };
        }
    }

    pub fn is_inlined(&self, id: NodeId) -> bool {
        self.inlined[id.index()]
    }

    fn is_tested(&self, id: NodeId) -> bool {
        matches!(self.graph[self.readers[id.index()][0]].op, Op::AtLeast { .. })
    }

    pub fn only_reader(&self, id: NodeId) -> Option<NodeId> {
        self.readers[id.index()].iter().exactly_one().ok().copied().filter(|_| self.ports[id.index()].is_none())
    }

    /// Whether the node is a sum of bits that its only reader tests for any one of them.
    fn is_disjunction(&self, id: NodeId) -> bool {
        let reader = self.only_reader(id).map(|reader| &self.graph[reader].op);
        let (Op::Linear { terms, constant }, Some(Op::AtLeast { threshold, .. })) = (&self.graph[id].op, reader) else {
            return false;
        };
        let needed = threshold - constant;
        let is_enough = |(term, weight): &(NodeId, Int)| self.graph[*term].is_bit() && *weight >= needed;
        needed > Int::ZERO && terms.len() > 1 && terms.iter().all(is_enough)
    }
}
