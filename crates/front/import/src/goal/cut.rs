//! Two classes from one value.

use crate::Error;
use crate::flow::{Curve, DataType, Flow, Kind, Line, NodeId, Op};
use crate::trace::Traced;

/// How far a quantizer may carry a probability past 0 or 1.
const SLACK: f64 = 0.02;

/// A new node: whether the score is above 1/2, if it is a probability by its making, and otherwise above 0.
pub fn single_score(traced: &mut Traced, score: NodeId) -> Result<NodeId, Error> {
    let flow = &mut traced.flow;
    let (low, high) = flow.bounds()[score];
    let is_squashed = |id| flow.map(id).is_some_and(|(_, op)| matches!(op, Op::Curve(Curve::Sigmoid | Curve::Tanh)));
    let cut = if (-SLACK..0.5).contains(&low) && high > 0.5 && high <= 1.0 + SLACK {
        0.5
    } else if high > 0.0 && (low < 0.0 || (low == 0.0 && !flow.lineage(score).any(is_squashed))) {
        0.0
    } else {
        return Err(Error::Invalid(format!(
            "its one score lies from {} to {}, so it is neither a probability nor a value with a sign; leave out \
             --classify, or end the model in a comparison",
            low as f32, high as f32
        )));
    };
    traced.notes.push(format!("The class is 1 where the model's score is above {cut}."));
    Ok(is_positive(flow, score, Line::plus(-cut)))
}

/// A new node for the class, if there are two scores and both are lines of one value, as p and 1 - p are.
pub fn complementary(flow: &mut Flow, scores: &[NodeId]) -> Option<NodeId> {
    let &[no, yes] = scores else { return None };
    let ((source, no), (same, yes)) = (flow.as_line(no), flow.as_line(yes));
    let lead = Line { unit: yes.unit - no.unit, offset: yes.offset - no.offset };
    (source == same).then(|| is_positive(flow, source, lead))
}

/// A new node: whether that line of this node is above zero.
fn is_positive(flow: &mut Flow, id: NodeId, line: Line) -> NodeId {
    let origin = flow.nodes[id].origin;
    let ops = [Op::Mul(line.unit), Op::Add(line.offset), Op::above(0.0)];
    ops.into_iter().fold(id, |id, op| flow.push(Kind::Map(id, op), DataType::Double, origin))
}
