//! Scalar graphs as straight-line C. Graphs that differ only in their constants share one body, with tables.

use dashu_int::ops::Abs;
use itertools::Itertools;
use nngen_graph::{Bit, Graph, Node, NodeId, Op};
use nngen_layers::Range;
use nngen_spec::Int;

use crate::code::{Code, Counter, Integer, index, magnitude};
use crate::error::Fault;

/// An op without its constants, and those in the order in which it is printed.
fn split(op: &Op) -> (Op, Vec<Int>) {
    let (mut op, mut constants) = (op.clone(), Vec::new());
    let mut take = |constant: &mut Int| constants.push(std::mem::take(constant));
    match &mut op {
        Op::Linear { terms, constant } => terms.iter_mut().map(|(_, weight)| weight).chain([constant]).for_each(take),
        Op::AtLeast { threshold: constant, .. } | Op::Equals { constant, .. } => take(constant),
        Op::Rescale { shift, low, high, .. } => {
            [&mut std::mem::take(shift).into(), low, high].into_iter().for_each(take)
        }
        Op::Unique { states, reference } => states.iter_mut().map(|(_, shift)| shift).chain(reference).for_each(take),
        Op::Steps { base, steps, .. } => {
            take(base);
            steps
                .drain(..)
                .for_each(|(mut threshold, mut result)| [&mut threshold, &mut result].into_iter().for_each(&mut take));
        }
        Op::Input | Op::Delay { .. } | Op::All(_) | Op::Select { .. } | Op::Multiply(..) | Op::Argmax(_) => {}
    }
    (op, constants)
}

/// What graphs must have in common to share a body.
pub fn skeleton(graph: &Graph) -> (Vec<Op>, Vec<NodeId>) {
    let outputs = graph.outputs.iter().flat_map(|(_, nodes)| nodes).copied().collect();
    (graph.nodes.iter().map(|node| split(&node.op).0).collect(), outputs)
}

/// No value on the way to a node's is further from zero than this.
fn bound(graph: &Graph, node: &Node) -> Int {
    let reach = |node: &Node| magnitude(&Range::new(node.low.clone(), node.high.clone()));
    let inner = match &node.op {
        Op::Linear { terms, constant } => {
            terms.iter().map(|(id, weight)| weight.abs() * reach(&graph[*id])).sum::<Int>() + constant.abs()
        }
        Op::Unique { states, reference } => {
            let states = states.iter().map(|(id, shift)| shift.abs() + reach(&graph[*id]));
            states.chain(reference.iter().map(Abs::abs)).max().unwrap_or_default()
        }
        Op::Input
        | Op::Delay { .. }
        | Op::AtLeast { .. }
        | Op::Equals { .. }
        | Op::All(_)
        | Op::Rescale { .. }
        | Op::Steps { .. }
        | Op::Select { .. }
        | Op::Multiply(..)
        | Op::Argmax(_) => Int::ZERO,
    };
    inner.max(reach(node))
}

pub fn variable(id: NodeId) -> String {
    format!("v{}", id.0)
}

fn truth(bit: &Bit) -> String {
    format!("{}{}", if bit.inverted { "!" } else { "" }, variable(bit.node))
}

/// Graphs with one skeleton, of which `member` says the one to compute.
pub struct Routine<'a> {
    pub graphs: &'a [&'a Graph],
    pub member: Counter,
}

impl Routine<'_> {
    /// Declares a [`variable`] for each node. `outside` gives the value of an input or of a register.
    pub fn write(&self, code: &mut Code, mut outside: impl FnMut(&Node) -> String) -> Result<(), Fault> {
        let bounds = self.graphs.iter().flat_map(|graph| graph.nodes.iter().map(|node| bound(graph, node)));
        let ty = Integer::computing(&bounds.max().unwrap_or_default())?;
        for id in self.graphs[0].ids() {
            let value = self.value(code, id, ty, &mut outside)?;
            code.line(format!("const {ty} {} = ({ty})({value});", variable(id)));
        }
        Ok(())
    }

    /// The expression for a node, after the statements that it needs.
    fn value(
        &self,
        code: &mut Code,
        id: NodeId,
        ty: Integer,
        outside: &mut impl FnMut(&Node) -> String,
    ) -> Result<String, Fault> {
        let constants = self.graphs.iter().map(|graph| split(&graph[id].op).1).collect_vec();
        let mut constant = |stem: &str, at: usize| {
            code.lookup(stem, &constants.iter().map(|constants| &constants[at]).collect_vec(), self.member)
        };
        let node = &self.graphs[0][id];
        Ok(match &node.op {
            Op::Input | Op::Delay { .. } => outside(node),
            Op::Linear { terms, .. } => {
                let mut parts = Vec::new();
                for (at, (term, _)) in terms.iter().enumerate() {
                    let is_one = constants.iter().all(|constants| constants[at].is_one());
                    let weight = if is_one { String::new() } else { format!("({ty}){} * ", constant("weight", at)?) };
                    parts.push(weight + &variable(*term));
                }
                if parts.is_empty() || !constants.iter().all(|constants| constants[terms.len()].is_zero()) {
                    parts.push(format!("({ty}){}", constant("offset", terms.len())?));
                }
                parts.chunks(4).map(|line| line.join(" + ")).join("\n    + ")
            }
            Op::AtLeast { value, .. } => format!("{} >= ({ty}){}", variable(*value), constant("threshold", 0)?),
            Op::Equals { value, .. } => format!("{} == ({ty}){}", variable(*value), constant("match", 0)?),
            Op::All(bits) => bits.iter().map(truth).join(" && "),
            Op::Rescale { value, .. } => {
                let (shift, low, high) = (constant("shift", 0)?, constant("low", 1)?, constant("high", 2)?);
                format!("{}_rescale({}, {shift}, {low}, {high})", code.prefix, variable(*value))
            }
            Op::Steps { value, .. } => self.steps(code, id, *value, ty, &constants)?,
            Op::Select { condition, then, otherwise } => {
                format!("{} ? {} : {}", truth(condition), variable(*then), variable(*otherwise))
            }
            Op::Multiply(left, right) => format!("{} * {}", variable(*left), variable(*right)),
            Op::Unique { states, reference } => {
                let values =
                    states.iter().map(|(state, _)| variable(*state)).chain(reference.iter().map(|_| "0".into()));
                let shifted =
                    values.enumerate().map(|(at, value)| Ok(format!("{value} + ({ty}){}", constant("shift", at)?)));
                let shifted = shifted.collect::<Result<Vec<_>, _>>()?;
                call_with_list(code, "count_distinct", id, &shifted)
            }
            Op::Argmax(scores) => {
                call_with_list(code, "argmax", id, &scores.iter().copied().map(variable).collect_vec())
            }
        })
    }

    /// A binary search. Members with fewer steps repeat their last.
    fn steps(
        &self,
        code: &mut Code,
        id: NodeId,
        value: NodeId,
        ty: Integer,
        constants: &[Vec<Int>],
    ) -> Result<String, Fault> {
        let count = constants.iter().map(|constants| constants.len() / 2).max().unwrap_or(0);
        let mut table = |stem: &str, first: usize, length: usize| {
            let rows = constants.iter().map(|constants| {
                let mut row = constants[first..].iter().step_by(2);
                row.clone().chain(row.next_back().into_iter().cycle()).take(length).collect_vec()
            });
            let rows = rows.collect_vec();
            let (kept, step) = if rows.iter().all_equal() { (1, 0) } else { (rows.len(), length) };
            Ok((code.integers(stem, &rows[..kept].concat())?, step))
        };
        let ((thresholds, threshold_step), (results, result_step)) =
            (table("thresholds", 1, count)?, table("results", 0, count + 1)?);
        let (met, middle) =
            (format!("met{}", id.0), index(&[(self.member, threshold_step), (Counter::named("middle"), 1)], 0));
        code.line(format!("int32_t {met} = 0;"));
        code.block(format!("for (int32_t end = {count}; {met} < end;)"), |code| {
            code.line(format!("const int32_t middle = ({met} + end) / 2;"));
            code.line(format!(
                "if ({} >= ({ty}){thresholds}[{middle}]) {met} = middle + 1;\nelse end = middle;",
                variable(value)
            ));
        });
        Ok(format!("{results}[{} + {met}]", index(&[(self.member, result_step)], 0)))
    }
}

fn call_with_list(code: &mut Code, function: &str, id: NodeId, values: &[String]) -> String {
    let lines = values.chunks(8).map(|line| line.join(", ")).join(",\n    ");
    code.line(format!("const int64_t list{}[] = {{{lines}}};", id.0));
    format!("{}_{function}(list{}, {})", code.prefix, id.0, values.len())
}

/// The functions that routines call.
pub fn write_helpers(code: &mut Code) {
    let comment = "Divides by a power of two, rounding down, and clamps. C leaves the shift of a negative number open.";
    code.function(comment, "int64_t", "rescale(int64_t value, int32_t shift, int64_t low, int64_t high)", |code| {
        code.line("if (shift > 63) shift = 63;\nvalue = value < 0 ? ~(~value >> shift) : value >> shift;");
        code.line("return value < low ? low : value > high ? high : value;");
    });
    code.function("The index of the first greatest value.", "int32_t", "argmax(const int64_t *values, int32_t count)", |code| {
        code.line("int32_t best = 0;\nfor (int32_t at = 1; at < count; at++) best = values[at] > values[best] ? at : best;");
        code.line("return best;");
    });
    code.function(
        "How many values differ.",
        "int32_t",
        "count_distinct(const int64_t *values, int32_t count)",
        |code| {
            code.line("int32_t distinct = 0;");
            code.block("for (int32_t at = 0; at < count; at++)", |code| {
                code.line("int32_t first = 0;\nwhile (values[first] != values[at]) first++;\ndistinct += first == at;");
            });
            code.line("return distinct;");
        },
    );
}
