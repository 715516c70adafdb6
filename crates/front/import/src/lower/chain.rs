//! A run of functions, and the places where its result steps.
//!
//! This is the one mechanism behind batch normalization, scales, activations and rounding modes: the run is evaluated
//! as the model evaluates it, rounding errors included, and searched for the first input that reaches each level.

use itertools::Itertools;

use super::lattice::whole;
use crate::flow::{Flow, Line, NodeId, Op};

/// The most sums that are tried one by one, for a function whose turns are not known.
const MAX_TRIED: i64 = 1 << 16;

/// Nodes that each apply a function to the one before; the first applies it to `source`.
#[derive(Clone, Copy)]
pub struct Chain<'a> {
    pub flow: &'a Flow,
    pub source: NodeId,
    pub nodes: &'a [NodeId],
}

/// A chain's result as `line.at(level)`, for an integer level.
pub struct Levels<'a> {
    /// Up to the last function that gives an integer. If empty, the chain's integer input stands for that.
    pub head: Chain<'a>,
    /// The level is that integer, clamped to this.
    pub clamp: (f64, f64),
    pub line: Line,
}

impl<'a> Chain<'a> {
    pub fn ops(self) -> impl DoubleEndedIterator<Item = &'a Op> + ExactSizeIterator {
        self.nodes.iter().map(move |&id| self.flow.map(id).expect("a chain is made of functions").1)
    }

    pub fn end(self) -> NodeId {
        self.nodes.last().copied().unwrap_or(self.source)
    }

    pub fn origin(self) -> usize {
        self.flow.nodes[self.end()].origin
    }

    pub fn split(self, at: usize) -> (Self, Self) {
        let head = Chain { nodes: &self.nodes[..at], ..self };
        (head, Chain { source: head.end(), nodes: &self.nodes[at..], ..self })
    }

    /// Splits after the last function that passes the test.
    pub fn split_after(self, test: impl Fn(&Op) -> bool) -> (Self, Self) {
        self.split(self.ops().rposition(test).map_or(0, |last| last + 1))
    }

    /// Splits at the end of the operator that the function at this index is a step of.
    pub fn split_after_node(self, index: usize) -> (Self, Self) {
        let origin = |id: NodeId| self.flow.nodes[id].origin;
        self.split(index + self.nodes[index..].partition_point(|&id| origin(id) == origin(self.nodes[index])))
    }

    pub fn without_last(self) -> Self {
        self.split(self.nodes.len() - 1).0
    }

    /// Splits after as much as one neuron may take: up to a rescaling, or all but the last lines.
    pub fn split_after_neuron(self) -> Option<(Self, Self)> {
        let rescaling = self.ops().position(|op| matches!(op, Op::Rescale(_)));
        Some(self.split(rescaling.or(self.ops().rposition(|op| op.line().is_none()))? + 1))
    }

    /// Where a quantizer ends, if a function that turns comes after it.
    pub fn quantizer_before_turn(self) -> Option<usize> {
        let (before, _) = self.split(self.ops().position(|op| !op.is_monotone())?);
        let (quantizer, rest) = before.split_after_node(before.ops().rposition(Op::is_step)?);
        Some(quantizer.nodes.len() + rest.ops().take_while(|op| matches!(op, Op::Clip(..))).count())
    }

    /// The source and each node, with its value.
    pub fn values(self, x: f64) -> impl Iterator<Item = (NodeId, f64)> + use<'a> {
        let steps = std::iter::once((self.source, &Op::Store)).chain(self.nodes.iter().copied().zip(self.ops()));
        steps.scan(x, move |x, (id, op)| {
            *x = self.flow.nodes[id].ty.store(op.apply(*x));
            Some((id, *x))
        })
    }

    pub fn apply(self, x: f64) -> f64 {
        self.values(x).fold(x, |_, (_, value)| value)
    }

    /// Whether the two give the same result for every operand.
    pub fn matches(self, other: Chain) -> bool {
        let same_type = |(&a, &b): (&NodeId, &NodeId)| self.flow.nodes[a].ty == self.flow.nodes[b].ty;
        self.ops().eq(other.ops()) && self.nodes.iter().zip(other.nodes).all(same_type)
    }

    /// Integers n of the range, with its ends, between which the chain only rises or only falls with `input.at(n)`.
    pub fn breaks(self, input: Line, (low, high): (i64, i64)) -> Result<Vec<i64>, &'static str> {
        let mut breaks = vec![low, high];
        for (index, op) in self.ops().enumerate() {
            let turns = match op.turns() {
                Some(turns) => turns,
                None if high - low <= MAX_TRIED => return Ok((low..=high).collect()),
                None => return Err("this function rises and falls too often for so wide a sum; quantize its operand"),
            };
            let operand = |sum: i64| self.split(index).0.apply(input.at(sum as f64));
            let crossing = |((from, to), &turn): ((i64, i64), &f64)| {
                let side = operand(from) >= turn;
                thresholds(|sum| f64::from((operand(sum) >= turn) != side), from, to)
            };
            let found =
                breaks.iter().copied().tuple_windows().cartesian_product(&turns).flat_map(crossing).collect_vec();
            breaks =
                breaks.into_iter().chain(found.into_iter().flat_map(|sum| [sum - 1, sum])).sorted().dedup().collect();
        }
        Ok(breaks)
    }

    pub fn line(self) -> Option<Line> {
        self.ops().try_fold(Line::IDENTITY, |line, op| Some(line.then(op.line()?)))
    }

    /// `None` if the results are not evenly spaced. The input is `input.at(n)`, for an integer n within `range`.
    pub fn levels(self, input: Line, range: (f64, f64)) -> Option<Levels<'a>> {
        let (head, tail) = self.split_after(Op::is_step);
        let (mut line, (low, high)) = match head.nodes {
            [] => (input, range),
            _ if !head.ops().all(Op::is_monotone) => (Line::IDENTITY, (f64::NEG_INFINITY, f64::INFINITY)),
            _ => (Line::IDENTITY, sorted(head.apply(input.at(range.0)), head.apply(input.at(range.1)))),
        };
        let mut clamp = (f64::NEG_INFINITY, f64::INFINITY);
        for op in tail.ops() {
            match *op {
                Op::Clip(least, greatest) if line.unit != 0.0 => {
                    let bound = |value: f64| {
                        let level = line.solve(value);
                        whole(level, level.abs() + (line.offset / line.unit).abs()).unwrap_or(level)
                    };
                    let (from, to) = sorted(bound(least.min(greatest)), bound(greatest));
                    // A bound between two levels matters only if it can be reached.
                    if (from != from.floor() && from > low) || (to != to.ceil() && to < high) {
                        return None;
                    }
                    let clip = |level: f64| level.max(from.floor()).min(to.ceil());
                    clamp = (clip(clamp.0), clip(clamp.1));
                }
                _ => line = line.then(op.line()?),
            }
        }
        Some(Levels { head, clamp, line })
    }
}

impl Levels<'_> {
    pub fn at(&self, x: f64) -> f64 {
        self.head.apply(x).max(self.clamp.0).min(self.clamp.1)
    }

    /// The level in real numbers, without the rounding errors of the model's types.
    pub fn ideal(&self, x: f64) -> f64 {
        self.head.ops().fold(x, |x, op| op.apply(x)).max(self.clamp.0).min(self.clamp.1)
    }

    /// The least and greatest level for any input at all; infinite where nothing limits it.
    pub fn extremes(&self) -> (f64, f64) {
        sorted(self.at(f64::NEG_INFINITY), self.at(f64::INFINITY))
    }

    /// Whether the two give the same level for every input.
    pub fn matches(&self, other: &Levels) -> bool {
        self.clamp == other.clamp && self.head.matches(other.head)
    }
}

fn sorted(a: f64, b: f64) -> (f64, f64) {
    (a.min(b), a.max(b))
}

/// For each level after the first, the least integer in `low..=high` at which a rising function reaches it.
pub fn thresholds(level: impl Fn(i64) -> f64, low: i64, high: i64) -> Vec<i64> {
    let mut found = Vec::new();
    let mut spans = vec![((low, level(low)), (high, level(high)))];
    while let Some((from, to)) = spans.pop() {
        if from.0.abs_diff(to.0) <= 1 || to.1 <= from.1 {
            found.extend(std::iter::repeat_n(to.0, (to.1 - from.1) as usize));
        } else {
            let middle = from.0.midpoint(to.0);
            let middle = (middle, level(middle).max(from.1).min(to.1));
            spans.extend([(middle, to), (from, middle)]);
        }
    }
    found
}
