//! From the word-level graph to logic, a layer at a time, so that the sums and the gates of a layer can share.

mod argmax;
mod compare;
mod decision;
mod factor;
mod gates;
mod polynomial;
mod unique;
mod word;

use dashu_int::ops::BitTest;
use itertools::Itertools;
use nngen_graph::{Graph, NodeId, Op};
use nngen_netlist::table::select;
use nngen_netlist::{Lit, Logic, Mark, Time, Timing};
use nngen_spec::{Int, Spec, Type};

use self::compare::Rescale;
pub use self::unique::unique_size;
use self::word::Layout;
pub use self::word::Word;
use crate::effort::{Budget, node_size};
use crate::progress;
use crate::sums::{Form, Outcome, Sum, add_up};

/// State in a loop seems to arrive this many stages late, so that a sum adds everything else before it enters the loop.
const LOOP_LEAD: u32 = 32;

/// A circuit, and how it came about.
#[derive(Clone, Debug)]
pub struct Lowered {
    pub logic: Logic,
    /// The wires of each node of the graph. A score that only an argmax reads has none.
    pub words: Vec<Word>,
    /// Every sum that was built, and the node that it is for. Parents are indices into this list.
    pub sums: Vec<(NodeId, Sum, Outcome)>,
}

pub fn lower(spec: &Spec, graph: &Graph, timing: Timing, budget: Budget) -> Lowered {
    let mut readers = vec![Vec::new(); graph.nodes.len()];
    for id in graph.ids() {
        graph[id].op.operands().into_iter().sorted().dedup().for_each(|operand| readers[operand.index()].push(id));
    }
    let mut ports = vec![None; graph.nodes.len()];
    for (signal, elements) in &graph.outputs {
        elements.iter().for_each(|id| ports[id.index()] = spec.port_type(*signal));
    }
    let words = vec![Word::default(); graph.nodes.len()];
    let mut lowering = Lowering {
        spec,
        graph,
        budget,
        readers,
        ports,
        logic: Logic::new(timing),
        words,
        sums: Vec::new(),
        latest: 0,
        inlined: vec![false; graph.nodes.len()],
    };
    lowering.find_inlined();
    let mut mark = lowering.logic.mark();
    let layers = lowering.layers();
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
    spec: &'a Spec,
    graph: &'a Graph,
    budget: Budget,
    readers: Vec<Vec<NodeId>>,
    /// The type of an output port that each node drives.
    ports: Vec<Option<Type>>,
    /// The nodes that have no wires, because their one reader does their work.
    inlined: Vec<bool>,
    logic: Logic,
    words: Vec<Word>,
    sums: Vec<(NodeId, Sum, Outcome)>,
    /// The last stage of anything built so far.
    latest: u32,
}

impl Lowering<'_> {
    /// The nodes in an order of work. In each layer, those that share come first and read only earlier layers.
    fn layers(&self) -> Vec<Vec<NodeId>> {
        let mut levels = vec![0; self.graph.nodes.len()];
        for id in self.graph.ids() {
            let operands = self.graph[id].op.operands().into_iter().filter(|&operand| operand < id);
            levels[id.index()] =
                operands.map(|operand| levels[operand.index()]).max().unwrap_or(0) + usize::from(self.shares(id));
        }
        let ids = self.graph.ids().filter(|&id| !self.is_inlined(id)).sorted_by_key(|id| levels[id.index()]);
        ids.chunk_by(|id| levels[id.index()]).into_iter().map(|(_, layer)| layer.collect()).collect()
    }

    fn shares(&self, id: NodeId) -> bool {
        match &self.graph[id].op {
            Op::Linear { terms, .. } => !terms.is_empty() && self.source(id) == id,
            op => matches!(op, Op::All(_) | Op::Multiply(..) | Op::Unique { .. }),
        }
    }

    /// The node that this one merely negates or offsets, or else itself.
    fn source(&self, id: NodeId) -> NodeId {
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

    fn is_inlined(&self, id: NodeId) -> bool {
        self.inlined[id.index()]
    }

    fn is_tested(&self, id: NodeId) -> bool {
        matches!(self.graph[self.readers[id.index()][0]].op, Op::AtLeast { .. })
    }

    fn only_reader(&self, id: NodeId) -> Option<NodeId> {
        self.readers[id.index()].iter().exactly_one().ok().copied().filter(|_| self.ports[id.index()].is_none())
    }

    fn enter(&mut self, id: NodeId) {
        self.logic.section = self.section(id);
    }

    fn section(&self, id: NodeId) -> u32 {
        self.graph[id].origin.0.0 as u32
    }

    /// `previous` marks the start of the layer before.
    fn layer(&mut self, nodes: &[NodeId], previous: Mark) {
        let (shared, others): (Vec<NodeId>, Vec<NodeId>) = nodes.iter().partition(|&&id| self.shares(id));
        let (products, sums): (Vec<NodeId>, Vec<NodeId>) =
            shared.iter().partition(|&&id| matches!(self.graph[id].op, Op::All(_)));
        let gate = |&id: &NodeId| {
            let Op::All(bits) = &self.graph[id].op else { unreachable!("a product is an AND") };
            self.enter(id);
            (self.logic.section, bits.iter().map(|&bit| self.bit(bit)).collect())
        };
        let gates = products.iter().map(gate).collect();
        for (id, lit) in products.iter().zip(gates::all_of_each(&mut self.logic, gates, self.budget.trials)) {
            self.words[id.index()] = Word::bit(lit);
        }
        progress::step(0.9, || self.add_up(sums));
        // Decisions on the layer's sums are settled before anything reads them.
        let is_decision = |&id: &NodeId| match self.graph[id].op {
            Op::AtLeast { value, .. } | Op::Equals { value, .. } => self.shares(self.source(value)),
            _ => self.shares(self.source(id)),
        };
        let (decisions, others): (Vec<NodeId>, Vec<NodeId>) = others.into_iter().partition(is_decision);
        decisions.iter().for_each(|&id| self.words[id.index()] = self.word(id));
        self.shrink_decisions(&decisions, previous);
        others.iter().for_each(|&id| self.words[id.index()] = self.word(id));
        let times = nodes.iter().flat_map(|id| &self.words[id.index()].bits).map(|&lit| self.logic.time(lit).stage);
        self.latest = times.fold(self.latest, u32::max);
    }

    /// What each of the sums, products of words and counters adds up.
    fn forms(&mut self, nodes: &[NodeId]) -> Vec<Form> {
        let mut forms = self.unique_counts(nodes);
        for (&id, form) in nodes.iter().zip(&mut forms) {
            self.enter(id);
            match &self.graph[id].op {
                Op::Linear { terms, constant } => {
                    form.constant = constant.clone();
                    for (term, weight) in terms {
                        self.words[term.index()].add_to(form, weight, self.only_reader(*term).is_some());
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
        for (form, &id) in self.forms(&nodes).into_iter().zip(&nodes) {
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
            Op::AtLeast { threshold, .. } => Some(Layout::around(threshold, &node.low, &node.high).only_top()),
            Op::Rescale { shift, .. } => {
                Some(Rescale::new(node, *shift, &self.graph[reader].low, &self.graph[reader].high).input)
            }
            Op::Delay { .. } | Op::Select { .. } => Some(self.plain_layout(reader)),
            Op::Linear { terms, constant }
                if self.source(reader) == id && self.source(id) == id && !self.is_inlined(reader) =>
            {
                let Layout { offset, width, unneeded } = self.layout(reader);
                let offset = offset - constant;
                let offset = if terms[0].1.is_one() { offset } else { Int::ONE - (Int::ONE << width) - offset };
                Some(Layout { offset, width, unneeded })
            }
            _ => None,
        };
        let layout =
            self.ports[id.index()].map(port_layout).or_else(|| self.readers[id.index()].iter().find_map(wanted));
        let layout = layout.unwrap_or_else(|| Layout::spanning(node.low.clone(), &node.high));
        Layout { unneeded: if self.only_reader(id).is_some() { layout.unneeded } else { 0 }, ..layout }
    }

    /// Two's complement, or unsigned where the node is never negative.
    fn plain_layout(&self, id: NodeId) -> Layout {
        Layout::port(self.graph[id].width(), self.graph[id].is_signed())
    }

    /// The node's bits in a layout that holds all its values.
    fn laid_out(&mut self, id: NodeId, layout: &Layout) -> Vec<Lit> {
        let word = &self.words[id.index()];
        if word.offset == layout.offset {
            return word.bits.iter().copied().pad_using(layout.width, |_| Lit::ZERO).take(layout.width).collect();
        }
        let mut form = Form::default();
        word.add_to(&mut form, &Int::ONE, false);
        let sums = vec![layout.sum(form, self.logic.section)];
        let outcomes = add_up(&mut self.logic, &sums, Budget { chains: self.budget.chains, ..Budget::LEAST });
        let bits = outcomes[0].total.bits.clone();
        self.record(vec![id], sums, outcomes);
        bits
    }

    fn bit(&mut self, bit: nngen_graph::Bit) -> Lit {
        self.laid_out(bit.node, &Layout::port(1, false))[0] ^ bit.inverted
    }

    /// A node that shares nothing.
    fn word(&mut self, id: NodeId) -> Word {
        self.enter(id);
        let (node, words) = (&self.graph[id], &self.words);
        match &node.op {
            Op::Input => {
                let ty = self.spec.port_type(node.origin.0).expect("an input has a type");
                let bits = (0..ty.bits()).map(|_| self.logic.input(Time::default())).collect();
                Word::from_wires(bits, matches!(ty, Type::Signed(_)))
            }
            Op::Delay { value, initial } => {
                let times = words[value.index()].bits.iter().map(|&lit| self.logic.time(lit).stage);
                let lead = if self.logic.timing.is_clocked() { LOOP_LEAD } else { 0 };
                let stage = if *value < id { times.max().unwrap_or(0) } else { self.latest + lead };
                let bits = (0..node.width()).map(|bit| self.logic.state(initial.bit(bit), stage)).collect();
                Word::from_wires(bits, node.is_signed())
            }
            Op::Linear { terms, constant } => match &terms[..] {
                [(term, sign)] => words[term.index()].mapped(sign, constant),
                _ => Word { bits: Vec::new(), offset: constant.clone() },
            },
            Op::AtLeast { value, .. } if self.is_inlined(*value) => Word::bit(self.any_of(*value)),
            Op::AtLeast { value, .. } | Op::Equals { value, .. } => {
                Word::bit(compare::test(&mut self.logic, &node.op, &words[value.index()]))
            }
            Op::Rescale { value, shift, .. } => {
                let rescale = Rescale::new(&self.graph[*value], *shift, &node.low, &node.high);
                let bits = self.laid_out(*value, &rescale.input);
                rescale.apply(&mut self.logic, &bits)
            }
            Op::Steps { value, base, steps } => self.steps(id, *value, base, steps),
            Op::Select { condition, then, otherwise } => {
                let (condition, layout) = (self.bit(*condition), self.plain_layout(id));
                let [then, otherwise] = [then, otherwise].map(|&value| self.laid_out(value, &layout));
                let choose = |(a, b)| self.logic.lut([condition, a, b], |[condition, a, b]| select(condition, a, b));
                Word { bits: then.into_iter().zip(otherwise).map(choose).collect(), offset: layout.offset }
            }
            Op::Argmax(operands) => self.argmax(id, operands),
            Op::All(_) | Op::Multiply(..) | Op::Unique { .. } => unreachable!("these are built with their layer"),
        }
    }

    fn steps(&mut self, id: NodeId, value: NodeId, base: &Int, steps: &[(Int, Int)]) -> Word {
        let (word, node) = (&self.words[value.index()], &self.graph[value]);
        let spanning = || Layout::spanning(self.graph[id].low.clone(), &self.graph[id].high);
        let layout = self.ports[id.index()].map_or_else(spanning, port_layout);
        let passed = steps.partition_point(|(threshold, _)| *threshold <= node.low);
        let first = passed.checked_sub(1).map_or(base, |last| &steps[last].1) - &layout.offset;
        let reachable = steps[passed..].iter().take_while(|(threshold, _)| *threshold <= node.high);
        let steps =
            reachable.map(|(threshold, result)| (threshold - &word.offset, result - &layout.offset)).collect_vec();
        let range = [&node.low, &node.high].map(|end| end - &word.offset);
        let bit = |place: usize| {
            let mut now = first.bit(place);
            let flips = steps.iter().filter(|(_, result)| std::mem::replace(&mut now, result.bit(place)) != now);
            let edges = flips.map(|(threshold, _)| threshold.clone()).collect_vec();
            compare::flips(&mut self.logic, &word.bits, first.bit(place), &edges, range.each_ref())
        };
        Word { bits: (0..layout.width).map(bit).collect(), offset: layout.offset }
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
            let layout = port_layout(self.spec.port_type(*signal).expect("an output has a type"));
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
