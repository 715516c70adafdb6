//! What each op means, as a plain interpreter.

use itertools::Itertools;
use nngen_spec::{Int, SignalId};

use crate::{Bit, Graph, NodeId, Op};

/// Runs a graph one sample at a time.
pub struct Evaluator<'a> {
    graph: &'a Graph,
    /// Every node's value on the last sample; empty before the first.
    values: Vec<Int>,
}

impl<'a> Evaluator<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Evaluator { graph, values: Vec::new() }
    }

    /// The value of every node on the next sample. `input` gives the wire value of an element of an input.
    pub fn step(&mut self, input: impl Fn(SignalId, usize) -> Int) -> &[Int] {
        let mut values: Vec<Int> = Vec::with_capacity(self.graph.nodes.len());
        for node in &self.graph.nodes {
            let of = |id: &NodeId| &values[id.index()];
            let holds = |bit: &Bit| of(&bit.node).is_zero() == bit.inverted;
            let value = match &node.op {
                Op::Input => input(node.origin.0, node.origin.1),
                Op::Delay { value, initial } => self.values.get(value.index()).unwrap_or(initial).clone(),
                Op::Linear { terms, constant } => {
                    terms.iter().map(|(node, weight)| of(node) * weight).sum::<Int>() + constant
                }
                Op::AtLeast { value, threshold } => Int::from(of(value) >= threshold),
                Op::Equals { value, constant } => Int::from(of(value) == constant),
                Op::All(bits) => Int::from(bits.iter().all(holds)),
                Op::Rescale { value, shift, low, high } => {
                    (of(value) >> *shift as usize).clamp(low.clone(), high.clone())
                }
                Op::Steps { value, base, steps } => {
                    let met = steps.partition_point(|(threshold, _)| threshold <= of(value));
                    steps[..met].last().map_or(base, |(_, result)| result).clone()
                }
                Op::Select { condition, then, otherwise } => {
                    of(if holds(condition) { then } else { otherwise }).clone()
                }
                Op::Multiply(left, right) => of(left) * of(right),
                Op::Unique { states, reference } => {
                    let states = states.iter().map(|(node, shift)| of(node) + shift);
                    Int::from(states.chain(reference.clone()).unique().count())
                }
                Op::Argmax(scores) => Int::from(scores.iter().map(|id| -of(id)).position_min().unwrap_or(0)),
            };
            values.push(value);
        }
        self.values = values;
        &self.values
    }
}
