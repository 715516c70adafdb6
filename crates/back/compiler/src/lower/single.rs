//! The nodes that share nothing with others, each built on its own.

use dashu_int::ops::BitTest;
use itertools::Itertools;
use nngen_graph::{NodeId, Op};
use nngen_netlist::Time;
use nngen_netlist::table::select;
use nngen_spec::{Int, Type};

use super::compare::{self, Rescale};
use super::word::{Layout, Word};
use super::{Lowering, port_layout};

/// State in a loop seems to arrive this many stages late, so that a sum adds everything else before it enters the loop.
const LOOP_LEAD: u32 = 32;

impl Lowering<'_> {
    pub(super) fn word(&mut self, id: NodeId) -> Word {
        self.enter(id);
        let (node, words) = (&self.graph[id], &self.words);
        match &node.op {
            Op::Input => {
                let ty = self.graph.signal(node.origin.0).ty;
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
            Op::AtLeast { value, .. } if self.usage.is_inlined(*value) => Word::bit(self.any_of(*value)),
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
        let layout = self.usage.port(id).map_or_else(spanning, port_layout);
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
}
