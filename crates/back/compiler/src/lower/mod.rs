//! From the word-level graph to logic, a layer at a time, so that the sums and the gates of a layer can share.

mod argmax;
mod compare;
mod decision;
mod factor;
mod gates;
mod polynomial;
mod rebuild;
mod share;
mod single;
mod tree;
mod unique;
mod usage;
mod word;

use itertools::Itertools;
use nngen_graph::{Graph, NodeId, Op};
use nngen_netlist::{Lit, Logic, Mark, Timing};
use nngen_spec::{Int, Type};

use self::compare::Rescale;
use self::usage::Usage;
use self::word::Layout;
pub use self::word::Word;
use crate::effort::Budget;
use crate::progress;
use crate::size::node_size;
use crate::sums::{Form, Outcome, Sum, add_up};

/// A circuit, and how it came about.
#[derive(Clone, Debug)]
pub struct Lowered {
    pub logic: Logic,
    /// The wires of each node of the graph. A score that only an argmax reads has none.
    pub words: Vec<Word>,
    /// Every sum that was built, and the node that it is for. Parents are indices into this list.
    pub sums: Vec<(NodeId, Sum, Outcome)>,
}

pub fn lower(graph: &Graph, timing: Timing, budget: Budget) -> Lowered {
    let (usage, words) = (Usage::of(graph), vec![Word::default(); graph.nodes.len()]);
    let mut lowering = Lowering { graph, usage, budget, logic: Logic::new(timing), words, sums: Vec::new(), latest: 0 };
    let mut mark = lowering.logic.mark();
    let layers = lowering.usage.layers();
    lowering.budget.rewiring /= (layers.len() as u64 / 3).max(1);
    let work = |layer: &[NodeId]| layer.iter().map(|&id| 1 + node_size(graph, &graph[id])).sum::<usize>();
    let mut left: usize = layers.iter().map(|layer| work(layer)).sum();
    for layer in layers {
        let previous = std::mem::replace(&mut mark, lowering.logic.mark());
        progress::step(work(&layer) as f32 / left as f32, || lowering.layer(&layer, previous));
        left -= work(&layer);
    }
    lowering.finish()
}

struct Lowering<'a> {
    graph: &'a Graph,
    budget: Budget,
    usage: Usage<'a>,
    logic: Logic,
    words: Vec<Word>,
    sums: Vec<(NodeId, Sum, Outcome)>,
    /// The last stage of anything built so far.
    latest: u32,
}

impl Lowering<'_> {
    fn enter(&mut self, id: NodeId) {
        self.logic.section = self.section(id);
    }

    fn section(&self, id: NodeId) -> u32 {
        self.graph[id].origin.0.0 as u32
    }

    /// `previous` marks the start of the layer before.
    fn layer(&mut self, nodes: &[NodeId], previous: Mark) {
        let (shared, others): (Vec<NodeId>, Vec<NodeId>) = nodes.iter().partition(|&&id| self.usage.shares(id));
        let (trees, shared): (Vec<NodeId>, Vec<NodeId>) = shared.iter().partition(|&&id| self.usage.is_tree(id));
        self.trees(&trees);
        let (products, sums): (Vec<NodeId>, Vec<NodeId>) =
            shared.iter().partition(|&&id| matches!(self.graph[id].op, Op::All(_)));
        let gate = |&id: &NodeId| {
            let Op::All(bits) = &self.graph[id].op else { unreachable!("a product is an AND") };
            self.enter(id);
            (self.logic.section, bits.iter().map(|&bit| self.bit(bit)).collect())
        };
        let gates = products.iter().map(gate).collect();
        for (id, lit) in products.iter().zip(share::all_of_each(&mut self.logic, gates, self.budget.trials)) {
            self.words[id.index()] = Word::bit(lit);
        }
        progress::step(0.9, || self.add_up(sums));
        // Decisions on the layer's sums are settled before anything reads them.
        let is_decision = |&id: &NodeId| match self.graph[id].op {
            Op::AtLeast { value, .. } | Op::Equals { value, .. } => self.usage.shares(self.usage.source(value)),
            _ => self.usage.shares(self.usage.source(id)),
        };
        let (decisions, others): (Vec<NodeId>, Vec<NodeId>) = others.into_iter().partition(is_decision);
        decisions.iter().for_each(|&id| self.words[id.index()] = self.word(id));
        self.shrink_decisions(&decisions, previous);
        others.iter().for_each(|&id| self.words[id.index()] = self.word(id));
        let times = nodes.iter().flat_map(|id| &self.words[id.index()].bits).map(|&lit| self.logic.time(lit).stage);
        self.latest = times.fold(self.latest, u32::max);
    }

    /// What each of the sums, products of words and counters adds up.
    fn forms(&mut self, nodes: &[NodeId], chains: bool) -> Vec<Form> {
        let mut forms = self.unique_counts(nodes, chains);
        for (&id, form) in nodes.iter().zip(&mut forms) {
            self.enter(id);
            match &self.graph[id].op {
                Op::Linear { terms, constant } => {
                    form.constant = constant.clone();
                    for (term, weight) in terms {
                        self.words[term.index()].add_to(form, weight, self.usage.only_reader(*term).is_some());
                    }
                }
                Op::Multiply(a, b) => *form = product(&mut self.logic, &self.words[a.index()], &self.words[b.index()]),
                _ => {}
            }
        }
        forms
    }

    fn add_up(&mut self, nodes: Vec<NodeId>) {
        let mut sums = Vec::new();
        for (form, &id) in self.forms(&nodes, true).into_iter().zip(&nodes) {
            let layout = self.layout(id);
            sums.push(layout.sum(form, self.section(id)));
            self.words[id.index()].offset = layout.offset;
        }
        let outcomes = add_up(&mut self.logic, &sums, self.budget);
        for (id, outcome) in nodes.iter().zip(&outcomes) {
            self.words[id.index()].bits = outcome.total.bits.clone();
        }
        self.record(nodes, sums, outcomes);
    }

    fn record(&mut self, nodes: Vec<NodeId>, sums: Vec<Sum>, mut outcomes: Vec<Outcome>) {
        outcomes.iter_mut().flat_map(|outcome| &mut outcome.parent).for_each(|parent| parent.sum += self.sums.len());
        self.sums.extend(itertools::izip!(nodes, sums, outcomes));
    }

    /// The layout of a sum that leaves its first reader the least to do.
    fn layout(&self, id: NodeId) -> Layout {
        let node = &self.graph[id];
        let wanted = |&reader: &NodeId| match &self.graph[reader].op {
            // Thresholds that a trainer chose to be round stay so only if the sum keeps its own offset.
            Op::AtLeast { .. } if self.usage.readers(id).len() > 1 && self.usage.only_trees_read(reader) => {
                Some(Layout::spanning(node.low.clone(), &node.high))
            }
            Op::AtLeast { threshold, .. } => Some(Layout::around(threshold, &node.low, &node.high).only_top()),
            Op::Rescale { shift, .. } => {
                Some(Rescale::new(node, *shift, &self.graph[reader].low, &self.graph[reader].high).input)
            }
            Op::Delay { .. } | Op::Select { .. } => Some(self.plain_layout(reader)),
            Op::Linear { terms, constant }
                if self.usage.source(reader) == id && self.usage.source(id) == id && !self.usage.is_inlined(reader) =>
            {
                let Layout { offset, width, unneeded } = self.layout(reader);
                let offset = offset - constant;
                let offset = if terms[0].1.is_one() { offset } else { Int::ONE - (Int::ONE << width) - offset };
                Some(Layout { offset, width, unneeded })
            }
            _ => None,
        };
        let layout = self.usage.port(id).map(port_layout).or_else(|| self.usage.readers(id).iter().find_map(wanted));
        let layout = layout.unwrap_or_else(|| Layout::spanning(node.low.clone(), &node.high));
        Layout { unneeded: if self.usage.only_reader(id).is_some() { layout.unneeded } else { 0 }, ..layout }
    }

    /// Two's complement, or unsigned where the node is never negative.
    fn plain_layout(&self, id: NodeId) -> Layout {
        Layout::port(self.graph[id].width(), self.graph[id].is_signed())
    }

    /// The node's bits in a layout that holds all its values.
    fn laid_out(&mut self, id: NodeId, layout: &Layout) -> Vec<Lit> {
        self.laid_out_with(id, layout, true)
    }

    /// `chains` says whether a change of offset may use a carry chain.
    fn laid_out_with(&mut self, id: NodeId, layout: &Layout, chains: bool) -> Vec<Lit> {
        let word = &self.words[id.index()];
        if word.offset == layout.offset {
            return word.bits.iter().copied().pad_using(layout.width, |_| Lit::ZERO).take(layout.width).collect();
        }
        let mut form = Form::default();
        word.add_to(&mut form, &Int::ONE, false);
        let sums = vec![layout.sum(form, self.logic.section)];
        let outcomes = add_up(&mut self.logic, &sums, Budget { chains, ..Budget::LEAST });
        let bits = outcomes[0].total.bits.clone();
        self.record(vec![id], sums, outcomes);
        bits
    }

    fn bit(&mut self, bit: nngen_graph::Bit) -> Lit {
        self.laid_out(bit.node, &Layout::port(1, false))[0] ^ bit.inverted
    }

    /// The node's value as the wires of a register or a port.
    fn wires(&mut self, id: NodeId, layout: &Layout) -> Vec<Lit> {
        Word::from_wires(self.laid_out(id, layout), !layout.offset.is_zero()).bits
    }

    fn finish(mut self) -> Lowered {
        for id in self.graph.ids() {
            if let Op::Delay { value, .. } = self.graph[id].op {
                self.enter(id);
                let layout = self.plain_layout(id);
                for (state, next) in self.wires(id, &layout).into_iter().zip(self.wires(value, &layout)) {
                    self.logic.connect(state, next);
                }
            }
        }
        for (signal, elements) in &self.graph.outputs {
            self.logic.section = signal.0 as u32;
            let layout = port_layout(self.graph.signal(*signal).ty);
            for &id in elements {
                self.wires(id, &layout).into_iter().for_each(|lit| self.logic.output(lit));
            }
        }
        Lowered { logic: self.logic, words: self.words, sums: self.sums }
    }
}

fn port_layout(ty: Type) -> Layout {
    Layout::port(ty.bits() as usize, matches!(ty, Type::Signed(_)))
}

/// A product as the sum of the ANDs of its bits.
fn product(logic: &mut Logic, a: &Word, b: &Word) -> Form {
    let mut form = Form::constant(-&a.offset * &b.offset);
    a.add_to(&mut form, &b.offset, false);
    b.add_to(&mut form, &a.offset, false);
    for ((i, &x), (j, &y)) in a.bits.iter().enumerate().cartesian_product(b.bits.iter().enumerate()) {
        form.add_bit(logic.lut([x, y], |[x, y]| x & y), Int::ONE << (i + j), true);
    }
    form
}
