//! Who reads each node of the graph, and what follows from that: the layers, and the nodes that need no wires.

use itertools::Itertools;
use nngen_graph::{Graph, NodeId, Op};
use nngen_spec::{Int, Type};

pub struct Usage<'a> {
    graph: &'a Graph,
    readers: Vec<Vec<NodeId>>,
    /// The type of an output port that each node drives.
    ports: Vec<Option<Type>>,
    /// The nodes that have no wires, because their one reader does their work.
    inlined: Vec<bool>,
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
        let mut usage = Self { graph, readers, ports, inlined: vec![false; graph.nodes.len()] };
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
        let mut levels = vec![0; self.graph.nodes.len()];
        for id in self.graph.ids() {
            let operands = self.graph[id].op.operands().into_iter().filter(|&operand| operand < id);
            levels[id.index()] =
                operands.map(|operand| levels[operand.index()]).max().unwrap_or(0) + usize::from(self.shares(id));
        }
        let ids = self.graph.ids().filter(|&id| !self.is_inlined(id)).sorted_by_key(|id| levels[id.index()]);
        ids.chunk_by(|id| levels[id.index()]).into_iter().map(|(_, layer)| layer.collect()).collect()
    }

    pub fn shares(&self, id: NodeId) -> bool {
        match &self.graph[id].op {
            Op::Linear { terms, .. } => !terms.is_empty() && self.source(id) == id,
            op => matches!(op, Op::All(_) | Op::Multiply(..) | Op::Unique { .. }),
        }
    }

    /// The node that this one merely negates or offsets, or else itself.
    pub fn source(&self, id: NodeId) -> NodeId {
        match &self.graph[id].op {
            Op::Linear { terms, .. } if terms.len() == 1 && terms[0].1.sqr().is_one() => terms[0].0,
            _ => id,
        }
    }

    /// Marks the sums that an argmax rewrites, the sums that are really ORs, and the products that only those read.
    fn find_inlined(&mut self) {
        for id in self.graph.ids().rev() {
            let reader = self.only_reader(id);
            self.inlined[id.index()] = match self.graph[id].op {
                Op::Linear { .. } if self.is_disjunction(id) => true,
                Op::Linear { .. } => reader.is_some_and(|reader| matches!(self.graph[reader].op, Op::Argmax(_))),
                Op::All(_) => reader.is_some_and(|reader| self.is_inlined(reader) && self.is_tested(reader)),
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
