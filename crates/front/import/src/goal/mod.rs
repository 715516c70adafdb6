//! What the spec is to output, with the tail that only presents it taken off.

mod cut;
mod tail;

use itertools::Itertools;
pub use tail::Tail;

use crate::flow::{Flow, NodeId};
use crate::trace::{Class, Output, Traced};
use crate::{Error, Options};

pub enum Goal {
    Scores {
        outputs: Vec<(String, Vec<NodeId>)>,
        before_softmax: bool,
    },
    /// The first of the greatest scores. If there is only one, it is the class itself: 0 or 1.
    Class {
        scores: Vec<NodeId>,
        names: Option<Vec<String>>,
        /// What the model does to the scores before it compares them.
        tail: Tail,
        /// Whether the model itself gives the class.
        is_own: bool,
    },
}

impl Goal {
    pub fn new(traced: &mut Traced, options: &Options) -> Result<Goal, Error> {
        let mut outputs = wanted(traced, options)?;
        let (class, is_own) = match &mut outputs[..] {
            [(_, Output::Class(class))] => (class.clone(), true),
            [(_, Output::Scores(scores))] if options.classify => (Class { scores: scores.clone(), names: None }, false),
            _ => return scores(traced, outputs),
        };
        let (scores, tail) = match class.scores[..] {
            [score] => (vec![cut::single_score(traced, score)?], Tail::default()),
            _ => {
                let (scores, tail) = Tail::take_off(traced, class.scores)?;
                let either = cut::complementary(&mut traced.flow, &scores).filter(|_| !tail.can_merge(&traced.flow));
                either.map_or((scores, tail), |bit| (vec![bit], Tail::default()))
            }
        };
        Ok(Goal::Class { scores, names: class.names, tail, is_own })
    }

    pub fn nodes(&self) -> Vec<NodeId> {
        match self {
            Goal::Scores { outputs, .. } => outputs.iter().flat_map(|(_, scores)| scores).copied().collect(),
            Goal::Class { scores, .. } => scores.clone(),
        }
    }

    /// Whether only the order of the results matters, and not their values.
    pub fn ranks(&self) -> bool {
        match self {
            Goal::Scores { outputs, before_softmax } => *before_softmax && outputs.len() == 1,
            Goal::Class { .. } => true,
        }
    }
}

/// The outputs that the spec gives: the one that is named, or the one with a class, or else all.
fn wanted(traced: &mut Traced, options: &Options) -> Result<Vec<(String, Output)>, Error> {
    let mut all = std::mem::take(&mut traced.outputs);
    let heads = all.iter().map(|(name, _)| name.clone()).collect_vec();
    let ask = |problem: String| Error::Head { problem, heads: heads.clone() };
    let having =
        |test: fn(&Output) -> bool| all.iter().positions(|(_, found)| found.as_ref().is_ok_and(test)).collect_vec();
    let classes = having(|output| matches!(output, Output::Class(_)));
    let lists = having(|output| matches!(output, Output::Scores(scores) if scores.len() > 1));
    let is_traced = all.iter().all(|(_, output)| output.is_ok());
    let chosen = match (&options.head, &classes[..], &lists[..]) {
        _ if all.is_empty() => return Err(Error::Invalid("the model has no outputs".into())),
        (Some(head), ..) => Some(
            heads.iter().position(|name| name == head).ok_or_else(|| ask(format!("there is no output {head:?}")))?,
        ),
        (None, &[class], _) => Some(class),
        (None, [_, _, ..], _) => return Err(ask("several outputs give a class".into())),
        (None, [], _) if !options.classify || all.len() == 1 || !is_traced => None,
        (None, [], &[list]) => Some(list),
        (None, [], _) => return Err(ask("a class needs one output".into())),
    };
    if let Some(chosen) = chosen {
        all = vec![all.swap_remove(chosen)];
        if options.head.is_none() && heads.len() > 1 {
            let others = heads.iter().filter(|&name| *name != heads[chosen]).map(|name| format!("{name:?}")).join(", ");
            traced.notes.push(format!("The class is that of the output {:?}. Left out: {others}.", heads[chosen]));
        }
    }
    let has_others = all.iter().any(|(_, output)| output.is_ok());
    let explained = |error: Error| if has_others { ask(error.to_string()) } else { error };
    all.into_iter().map(|(name, output)| Ok((name, output.map_err(explained)?))).collect()
}

fn scores(traced: &Traced, outputs: Vec<(String, Output)>) -> Result<Goal, Error> {
    let (mut all, mut before_softmax) = (Vec::new(), false);
    for (name, Output::Scores(scores) | Output::Class(Class { scores, .. })) in outputs {
        let earlier = Tail::take_off_softmax(traced, &scores)?;
        before_softmax |= earlier.is_some();
        all.push((name, earlier.map_or(scores, |(earlier, _)| earlier)));
    }
    Ok(Goal::Scores { outputs: all, before_softmax })
}

/// The node that holds a score's own integer, if the score is that dequantized.
pub fn stored(flow: &Flow, score: NodeId) -> Option<NodeId> {
    let is_line = |&id: &NodeId| flow.map(id).is_some_and(|(_, op)| op.line().is_some());
    flow.lineage(score).take_while_inclusive(is_line).find(|&id| flow.nodes[id].ty.port().is_some())
}
