//! The functions at the end of a classifier that treat all scores alike.

use itertools::Itertools;

use crate::Error;
use crate::flow::{Flow, Kind, Node, NodeId, Op};
use crate::trace::Traced;

/// A quantizer after a softmax counts as part of it if it tells so many probabilities apart.
const FINE_LEVELS: usize = 100;

/// The scores before some functions, and the nodes that the first goes through from there.
type Stripped = (Vec<NodeId>, Vec<NodeId>);

/// As the nodes that the first score goes through.
#[derive(Clone, Default)]
pub struct Tail {
    /// Functions that rise strictly.
    pub before: Vec<NodeId>,
    /// A softmax, and what follows it. Empty if there is none.
    pub shares: Vec<NodeId>,
}

impl Tail {
    /// The earliest values that are in the same order as the scores, and what follows them.
    pub fn take_off(traced: &Traced, scores: Vec<NodeId>) -> Result<(Vec<NodeId>, Tail), Error> {
        let (scores, shares) = Self::take_off_softmax(traced, &scores)?.unwrap_or((scores, Vec::new()));
        let (scores, before) = take_off(&traced.flow, scores, Op::rises_strictly);
        Ok((scores, Tail { before, shares }))
    }

    /// If the nodes are all the results of a softmax, or those quantized: the scores that go into it, and the way from
    /// there.
    pub fn take_off_softmax(traced: &Traced, nodes: &[NodeId]) -> Result<Option<Stripped>, Error> {
        let flow = &traced.flow;
        let (shares, after) = take_off(flow, nodes.to_vec(), Op::never_falls);
        let Node { kind: Kind::Softmax { log, .. }, origin, .. } = flow.nodes[shares[0]] else { return Ok(None) };
        let score = |node: &Node| match node.kind {
            Kind::Softmax { score, .. } if node.origin == origin => Some(score),
            _ => None,
        };
        // One class's score says nothing without the others.
        let is_whole = flow.nodes.iter().filter_map(score).count() == shares.iter().unique().count();
        let scores: Option<Vec<_>> = shares.iter().map(|&id| score(&flow.nodes[id])).collect();
        let Some(scores) = scores.filter(|_| is_whole) else { return Ok(None) };

        let tail = Tail { before: Vec::new(), shares: [vec![shares[0]], after].concat() };
        let levels = || (0..=1024).map(|i| tail.shown(flow, f64::from(i) / 1024.0)).dedup().count();
        if let Some(merger) = tail.merger(flow).filter(|_| log || levels() < FINE_LEVELS) {
            let cause = "it makes different results of the softmax equal, and a circuit cannot compute those results; \
                         export the model without what follows the softmax";
            return Err(Error::Node { node: traced.operators[flow.nodes[merger].origin].clone(), cause: cause.into() });
        }
        Ok(Some((scores, tail.shares)))
    }

    /// The first node after the softmax that gives equal results for different probabilities.
    pub fn merger(&self, flow: &Flow) -> Option<NodeId> {
        self.shares.iter().copied().find(|&id| flow.map(id).is_some_and(|(_, op)| !op.rises_strictly()))
    }

    pub fn can_merge(&self, flow: &Flow) -> bool {
        self.merger(flow).is_some()
    }

    /// What the model makes of a probability.
    fn shown(&self, flow: &Flow, probability: f64) -> f64 {
        let step = |x, &id: &NodeId| flow.nodes[id].ty.store(flow.map(id).map_or(x, |(_, op)| op.apply(x)));
        self.shares.iter().fold(probability, step)
    }

    /// Whether the greatest of so many scores always shows as the greatest probability, if it leads by the gap.
    pub fn keeps_lead(&self, flow: &Flow, classes: usize, gap: f64) -> bool {
        let least = 1.0 / classes as f64;
        let probabilities = (0..=4096).map(|i| least.powf(1.0 - f64::from(i) / 4096.0));
        probabilities.tuple_windows().all(|(leader, next)| {
            let runner_up = (next * (-gap).exp()).min(1.0 - leader);
            self.shown(flow, leader) > self.shown(flow, runner_up)
        })
    }
}

/// Takes functions off the nodes for as long as all have the same one, and it passes the test. Also gives the
/// nodes that were taken off the first, in their order.
fn take_off(flow: &Flow, mut nodes: Vec<NodeId>, test: fn(&Op) -> bool) -> Stripped {
    let operands = |nodes: &[NodeId]| -> Option<Vec<NodeId>> {
        let (_, first) = flow.map(nodes[0]).filter(|(_, op)| test(op))?;
        nodes.iter().map(|&id| flow.map(id).filter(|(_, op)| *op == first).map(|(operand, _)| operand)).collect()
    };
    let mut taken = Vec::new();
    while let Some(earlier) = operands(&nodes) {
        taken.push(std::mem::replace(&mut nodes, earlier)[0]);
    }
    taken.reverse();
    (nodes, taken)
}
