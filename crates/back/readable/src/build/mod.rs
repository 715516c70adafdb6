//! Turns each node of the graph into wires.

mod choices;
mod gates;
mod sums;
mod unique;

use itertools::Itertools;
use nngen_design::{Namer, Port, Ports};
use nngen_graph::{Graph, Node, NodeId, Op};
use nngen_spec::{Int, Neuron, SignalId, Spec};
use rustc_hash::FxHashMap;

use crate::circuit::{Circuit, Drive, Wire};
use crate::cost::Cost;
use crate::word::Word;

type Range = (Int, Int);

/// A pipeline gets fewer operands on each wire, so that registers fit between the levels of a tree.
pub fn build(spec: &Spec, graph: &Graph, ports: &Ports, names: &mut Namer, is_pipelined: bool) -> Circuit {
    let inputs: FxHashMap<SignalId, &Port> = spec.inputs().iter().copied().zip(&ports.inputs).collect();
    let mut builder = Builder {
        spec,
        graph,
        names,
        is_pipelined,
        circuit: Circuit::default(),
        words: Vec::new(),
        shared: FxHashMap::default(),
        origin: (SignalId(0), 0),
    };
    for node in &graph.nodes {
        builder.origin = node.origin;
        let word = if node.op == Op::Input { builder.input(node, inputs[&node.origin.0]) } else { builder.node(node) };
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
    circuit.trace();
    circuit
}

struct Builder<'a> {
    spec: &'a Spec,
    graph: &'a Graph,
    names: &'a mut Namer,
    is_pipelined: bool,
    circuit: Circuit,
    /// The value of each node so far.
    words: Vec<Word>,
    /// Wires that several neurons may use, by expression.
    shared: FxHashMap<String, Word>,
    /// The element of the spec that new wires are for.
    origin: (SignalId, usize),
}

impl Builder<'_> {
    fn node(&mut self, node: &Node) -> Word {
        let range = (node.low.clone(), node.high.clone());
        let verdict = match self.spec.signal(node.origin.0).as_neuron() {
            Some(Neuron::Tlu(_) | Neuron::KobylarzBradley(_)) => "fires",
            _ => "test",
        };
        match &node.op {
            Op::Input => unreachable!("an input comes from its port"),
            Op::Delay { .. } => self.wire("prev", range, String::new(), Cost::register(node.width())),
            Op::Linear { terms, constant } => {
                let terms = terms.iter().map(|(id, weight)| (self.word(*id), weight.clone())).collect_vec();
                self.linear(&terms, constant)
            }
            Op::AtLeast { value, threshold } => self.at_least(verdict, *value, threshold),
            Op::Equals { value, constant } => self.equals(verdict, *value, constant),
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

    fn input(&mut self, node: &Node, port: &Port) -> Word {
        let (range, element) = ((node.low.clone(), node.high.clone()), port.element(node.origin.1));
        let is_usable = !node.is_signed() && (node.is_bit() || port.elements == 1);
        if is_usable {
            let stem = self.stem();
            return self.push(stem, range, Drive::Port(element), Cost::default());
        }
        let stem = self.stem() + if self.spec.signal(node.origin.0).is_vector { "" } else { "_signed" };
        let name = self.names.fresh(&stem);
        self.push(name, range, Drive::Logic(element), Cost::default())
    }

    fn word(&self, id: NodeId) -> Word {
        self.words[id.index()].clone()
    }

    /// What the names of the origin's wires start with.
    fn stem(&self) -> String {
        let signal = self.spec.signal(self.origin.0);
        if signal.is_vector { format!("{}_{}", signal.name, self.origin.1) } else { signal.name.clone() }
    }

    fn push(&mut self, name: String, (low, high): Range, drive: Drive, cost: Cost) -> Word {
        let word = Word { wire: Some(self.circuit.wires.len()), low, high };
        self.circuit.wires.push(Wire { name, word: word.clone(), drive, origin: self.origin, cost, note: Vec::new() });
        word
    }

    /// A wire named after the origin and its role there.
    fn wire(&mut self, role: &str, range: Range, expression: String, cost: Cost) -> Word {
        let name = self.names.fresh(&format!("{}_{role}", self.stem()));
        self.push(name, range, Drive::Logic(expression), cost)
    }

    /// A wire named after the one that it is derived from, which is made once for all neurons.
    fn derived(&mut self, from: usize, role: &str, range: Range, expression: String, cost: Cost) -> Word {
        if let Some(word) = self.shared.get(&expression) {
            return word.clone();
        }
        // Names would grow without end along a chain of derived wires.
        let source = &self.circuit.wires[from].name;
        let stem = if source.len() > 64 { self.stem() } else { source.clone() };
        let name = self.names.fresh(&format!("{stem}_{role}"));
        let word = self.push(name, range, Drive::Logic(expression.clone()), cost);
        self.shared.insert(expression, word.clone());
        word
    }

    /// The same value on a wire with the range that the graph has proved.
    fn narrowed(&mut self, role: &str, word: Word, range: Range) -> Word {
        let expression = word.resized(nngen_graph::width(&range.0, &range.1));
        self.wire(role, range, expression, Cost::default())
    }

    /// Puts a comment above a wire.
    fn explain(&mut self, word: &Word, note: Vec<String>) {
        if let Some(id) = word.wire {
            self.circuit.wires[id].note = note;
        }
    }
}

/// A number as part of a name.
fn spelled(value: &Int) -> String {
    let text = value.to_string().replace('-', "minus_");
    if text.len() > 12 { "constant".to_owned() } else { text }
}
