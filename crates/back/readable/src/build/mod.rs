//! Turns each node of the graph into wires.

mod choices;
mod gates;
mod sums;
mod unique;

use itertools::Itertools;
use nngen_graph::{Graph, Node, NodeId, Op};
use nngen_rtl::{Expr, Namer};
use nngen_spec::{Int, SignalId};
use rustc_hash::FxHashMap;

use crate::circuit::{Circuit, Drive, Wire};
use crate::cost::Cost;
use crate::word::{Word, type_of};

type Range = (Int, Int);

/// A pipeline gets fewer operands on each wire, so that registers fit between the levels of a tree.
pub fn build(graph: &Graph, is_pipelined: bool) -> Circuit {
    let (names, circuit, words, shared) = Default::default();
    let mut builder = Builder { graph, names, is_pipelined, circuit, words, shared, origin: (SignalId(0), 0) };
    for node in &graph.nodes {
        builder.origin = node.origin;
        let word = builder.node(node);
        builder.words.push(word);
    }
    let Builder { mut circuit, words, .. } = builder;
    // A register's operand can come after it.
    for (node, word) in graph.nodes.iter().zip(&words) {
        if let (Op::Delay { value, initial }, Some(id)) = (&node.op, word.wire) {
            circuit.wires[id].drive = Drive::Past { value: words[value.index()].clone(), initial: initial.clone() };
        }
    }
    let elements = |nodes: &Vec<NodeId>| nodes.iter().map(|node| words[node.index()].clone()).collect();
    circuit.outputs = graph.outputs.iter().map(|(_, nodes)| elements(nodes)).collect();
    circuit.words = words;
    circuit.trace();
    circuit
}

struct Builder<'a> {
    graph: &'a Graph,
    names: Namer,
    is_pipelined: bool,
    circuit: Circuit,
    /// The value of each node so far.
    words: Vec<Word>,
    /// Wires that several neurons may use, by expression.
    shared: FxHashMap<Expr, Word>,
    /// The element of the spec that new wires are for.
    origin: (SignalId, usize),
}

impl Builder<'_> {
    fn node(&mut self, node: &Node) -> Word {
        let range = (node.low.clone(), node.high.clone());
        match &node.op {
            Op::Input => self.input(node),
            // Its operand may come later.
            Op::Delay { initial, .. } => {
                let drive = Drive::Past { value: Word::constant(0), initial: initial.clone() };
                self.push(format!("{}_prev", self.stem()), range, drive, Cost::register(node.width()))
            }
            Op::Linear { terms, constant } => {
                let terms = terms.iter().map(|(id, weight)| (self.word(*id), weight.clone())).collect_vec();
                self.linear(&terms, constant)
            }
            Op::AtLeast { value, threshold } => self.at_least("fires", *value, threshold),
            Op::Equals { value, constant } => self.equals("fires", *value, constant),
            Op::All(bits) => {
                let literals = bits.iter().map(|bit| (self.word(bit.node), bit.inverted)).collect();
                self.gate("and", gates::Gate::And, literals)
            }
            Op::Rescale { value, shift, .. } => self.rescale(&self.word(*value), *shift as usize, range),
            Op::Steps { value, base, steps } => self.table(&self.word(*value), base, steps, range),
            Op::Select { condition, then, otherwise } => {
                let (then, otherwise) = if condition.inverted { (otherwise, then) } else { (then, otherwise) };
                self.select("choice", &self.word(condition.node), &self.word(*then), &self.word(*otherwise), range)
            }
            Op::Multiply(left, right) => self.multiply(&self.word(*left), &self.word(*right), range),
            Op::Unique { states, reference } => {
                let states = states.iter().map(|(id, shift)| (self.word(*id), shift.clone()));
                let reference = reference.iter().map(|state| (Word::constant(0), state.clone()));
                let count = self.unique(&reference.chain(states).collect_vec());
                self.narrowed("distinct", count, range)
            }
            Op::Argmax(scores) => {
                let index = self.argmax(scores.iter().map(|id| self.word(*id)).collect());
                self.narrowed("winner", index, range)
            }
        }
    }

    fn input(&mut self, node: &Node) -> Word {
        let is_vector = self.graph.signal(node.origin.0).is_vector;
        let needs_wire = node.is_signed() || is_vector && !node.is_bit();
        let name = self.stem() + if needs_wire && !is_vector { "_signed" } else { "" };
        self.push(name, (node.low.clone(), node.high.clone()), Drive::Port { needs_wire }, Cost::default())
    }

    fn word(&self, id: NodeId) -> Word {
        self.words[id.index()].clone()
    }

    /// What the names of the origin's wires start with.
    fn stem(&self) -> String {
        let signal = self.graph.signal(self.origin.0);
        if signal.is_vector { format!("{}_{}", signal.name, self.origin.1) } else { signal.name.clone() }
    }

    fn push(&mut self, name: String, (low, high): Range, drive: Drive, cost: Cost) -> Word {
        let word = Word { wire: Some(self.circuit.wires.len()), low, high };
        let name = self.names.fresh(&name);
        self.circuit.wires.push(Wire { name, word: word.clone(), drive, origin: self.origin, cost, formula: None });
        word
    }

    /// A wire named after the origin and its role there.
    fn wire(&mut self, role: &str, range: Range, expression: Expr, cost: Cost) -> Word {
        self.push(format!("{}_{role}", self.stem()), range, Drive::Logic(expression), cost)
    }

    /// A wire named after the one that it is derived from, which is made once for all neurons.
    fn derived(&mut self, from: usize, role: &str, range: Range, expression: Expr, cost: Cost) -> Word {
        if let Some(word) = self.shared.get(&expression) {
            return word.clone();
        }
        // Names would grow without end along a chain of derived wires.
        let source = &self.circuit.wires[from].name;
        let stem = if source.len() > 64 { self.stem() } else { source.clone() };
        let word = self.push(format!("{stem}_{role}"), range, Drive::Logic(expression.clone()), cost);
        self.shared.insert(expression, word.clone());
        word
    }

    /// The same value on a wire with the range that the graph has proved.
    fn narrowed(&mut self, role: &str, word: Word, range: Range) -> Word {
        let expression = word.to(type_of(&range.0, &range.1));
        self.wire(role, range, expression, Cost::default())
    }
}

/// A number as part of a name.
fn spelled(value: &Int) -> String {
    let text = value.to_string().replace('-', "minus_");
    if text.len() > 12 { "constant".to_owned() } else { text }
}
