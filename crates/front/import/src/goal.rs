//! What the spec is to output, with the tail that only presents it taken off.

use itertools::Itertools;

use crate::Error;
use crate::flow::{Flow, Kind, Line, Node, NodeId, Op};
use crate::trace::Output;

pub enum Goal {
    Scores {
        outputs: Vec<(String, Vec<NodeId>)>,
        before_softmax: bool,
    },
    /// The first of the greatest scores. If there is only one, it is the class itself: 0 or 1.
    Class {
        scores: Vec<NodeId>,
        names: Option<Vec<String>>,
    },
}

impl Goal {
    pub fn new(flow: &mut Flow, outputs: Vec<(String, Result<Output, Error>)>, classify: bool) -> Result<Goal, Error> {
        let mut all = Vec::new();
        for (name, output) in outputs {
            match output {
                Ok(Output::Class { scores, names }) => {
                    return Ok(Goal::Class { scores: deciders(flow, scores), names });
                }
                Ok(Output::Scores(scores)) => all.push(Ok((name, scores))),
                Err(error) => all.push(Err(error)),
            }
        }
        let mut outputs: Vec<_> = all.into_iter().try_collect()?;
        match &outputs[..] {
            [] => Err(Error::Invalid("the model has no outputs".into())),
            [(_, scores)] if classify => Ok(Goal::Class { scores: deciders(flow, scores.clone()), names: None }),
            _ if classify => Err(Error::Invalid(format!("a class needs one output, but there are {}", outputs.len()))),
            _ => {
                let mut before_softmax = false;
                for (_, scores) in &mut outputs {
                    if let Some(earlier) = behind_softmax(flow, scores) {
                        (*scores, before_softmax) = (earlier, true);
                    }
                }
                Ok(Goal::Scores { outputs, before_softmax })
            }
        }
    }

    pub fn nodes(&self) -> Vec<NodeId> {
        match self {
            Goal::Scores { outputs, .. } => outputs.iter().flat_map(|(_, scores)| scores).copied().collect(),
            Goal::Class { scores, .. } => scores.clone(),
        }
    }
}

/// The operands of these nodes, if all apply the same function and it passes the test.
fn operands(flow: &Flow, nodes: &[NodeId], test: impl Fn(&Op) -> bool) -> Option<Vec<NodeId>> {
    let (_, first) = flow.map(nodes[0]).filter(|(_, op)| test(op))?;
    nodes.iter().map(|&id| flow.map(id).filter(|(_, op)| *op == first).map(|(operand, _)| operand)).collect()
}

/// The scores that go into a softmax, if these nodes are its results, or those quantized.
fn behind_softmax(flow: &Flow, nodes: &[NodeId]) -> Option<Vec<NodeId>> {
    let rises = |op: &Op| op.line().is_none_or(|line| line.unit > 0.0);
    let shares = std::iter::successors(Some(nodes.to_vec()), |nodes| operands(flow, nodes, rises)).last()?;
    let origin = flow.nodes[shares[0]].origin;
    let is_share = |node: &&Node| node.origin == origin && matches!(node.kind, Kind::Softmax(_));
    // One class's score says nothing without the others.
    if !is_share(&&flow.nodes[shares[0]])
        || flow.nodes.iter().filter(is_share).count() != shares.iter().unique().count()
    {
        return None;
    }
    let score = |&id: &NodeId| match flow.nodes[id].kind {
        Kind::Softmax(score) if flow.nodes[id].origin == origin => Some(score),
        _ => None,
    };
    shares.iter().map(score).collect()
}

/// The earliest values that pick the same class.
fn deciders(flow: &mut Flow, mut scores: Vec<NodeId>) -> Vec<NodeId> {
    if let [score] = scores[..] {
        // A probability is cut at one half, which is where its logit is zero.
        let earlier = std::iter::successors(Some(score), |&id| flow.map(id).map(|(operand, _)| operand));
        let probability = earlier.filter_map(|id| flow.map(id)).any(|(_, op)| *op == Op::Sigmoid);
        let offset = if probability { -0.5 } else { 0.0 };
        return vec![is_positive(flow, score, Line::plus(offset))];
    }
    let keeps_order =
        |op: &Op| matches!(op, Op::Sigmoid | Op::Tanh | Op::Leaky(_)) || op.line().is_some_and(|line| line.unit > 0.0);
    while let Some(earlier) = behind_softmax(flow, &scores).or_else(|| operands(flow, &scores, keeps_order)) {
        scores = earlier;
    }
    // A binary classifier may give both p and 1 - p.
    if let [no, yes] = scores[..] {
        let ((source, no), (same, yes)) = (as_line(flow, no), as_line(flow, yes));
        if source == same {
            return vec![is_positive(flow, source, Line { unit: yes.unit - no.unit, offset: yes.offset - no.offset })];
        }
    }
    scores
}

/// The node as a line of the earliest node of which it is one.
fn as_line(flow: &Flow, mut id: NodeId) -> (NodeId, Line) {
    let mut line = Line::IDENTITY;
    while let Some((operand, Some(earlier))) = flow.map(id).map(|(operand, op)| (operand, op.line())) {
        (id, line) = (operand, earlier.then(line));
    }
    (id, line)
}

/// A new node: whether that line of this node is above zero.
fn is_positive(flow: &mut Flow, id: NodeId, line: Line) -> NodeId {
    let (id, line) = match flow.map(id) {
        // The order is taken before the sigmoid, whose rounding would merge small scores with zero.
        Some((logit, Op::Sigmoid)) if line.solve(0.0) == 0.5 => (logit, Line { offset: 0.0, ..line }),
        _ => (id, line),
    };
    let (ty, origin) = (crate::onnx::DataType::Double, flow.nodes[id].origin);
    let ops = [Op::Mul(line.unit), Op::Add(line.offset), Op::Count([f64::MIN_POSITIVE].into())];
    ops.into_iter().fold(id, |id, op| flow.push(Kind::Map(id, op), ty, origin))
}
