//! Trees that read the ports, and give the model's outputs.

use std::sync::Arc;

use itertools::Itertools;
use nngen_fit::{Answer, Test};
use nngen_spec::{Number, Ref, Source};

use super::chain::{Chain, thresholds};
use super::outputs::{classes, scaled};
use super::units::Role;
use super::{Lowering, Part, lattice};
use crate::flow::{Forest, Kind, Line, NodeId, Question, Tree};
use crate::goal::Goal;
use crate::{Error, decimal};

/// Leaves without a common step are held to so many parts of the greatest. That is nearly all of a float's digits, and
/// keeps whole every share of a leaf of up to 16 rows, so that a forest's tied votes stay tied.
const PARTS: f64 = 720_720.0 * 4.0;

/// A feature's rank, as a staircase over a port.
struct Feature {
    port: Ref,
    /// The rank is `sign` times the sum of `first` and the number of `steps` that the port meets or exceeds.
    sign: i64,
    first: i64,
    steps: Vec<i64>,
    range: (i64, i64),
}

impl Feature {
    /// The values of the port from the first up to the last, where the answer is yes.
    fn yes(&self, &Question { rank, exactly, .. }: &Question) -> (i64, i64) {
        let start = |level: i64| match usize::try_from(level - self.first - 1) {
            Ok(index) => self.steps.get(index).copied().unwrap_or(self.range.1 + 1),
            Err(_) => self.range.0,
        };
        let level = self.sign * rank as i64;
        let from = if self.sign > 0 || exactly { start(level) } else { self.range.0 };
        (from, if self.sign < 0 || exactly { start(level + 1) - 1 } else { self.range.1 })
    }
}

impl Lowering<'_> {
    /// If the goal is the scores of one forest, adds its neurons and gives the output's lines.
    pub(super) fn forest(&mut self, names: &[String]) -> Result<Option<Vec<Line>>, Error> {
        let (flow, mut scores) = (&self.model.flow, Vec::new());
        for id in self.model.goal.nodes() {
            let (source, nodes) = self.history(id)?;
            match (&flow.nodes[source].kind, Chain { flow, source, nodes: &nodes }.line()) {
                (Kind::Forest(forest, index), Some(line)) => scores.push((source, forest, *index, line)),
                _ => return Ok(None),
            }
        }
        let (id, forest) = (scores[0].0, scores[0].1);
        let (name, is_class) = (&names[0], matches!(self.model.goal, Goal::Class { .. }));
        let is_whole = scores.iter().map(|score| score.2).eq(0..forest.base.len());
        let is_plain = |(_, own, _, line): &(_, &Arc<Forest>, _, Line)| {
            Arc::ptr_eq(own, forest) && (!is_class || *line == Line::IDENTITY)
        };
        if !is_whole || names.len() > 1 || !scores.iter().all(is_plain) {
            return Ok(None);
        }

        let features: Vec<Feature> = forest.ranks.iter().map(|&rank| self.feature(rank)).try_collect()?;
        let (unit, greatest) = self.leaf_step(forest, is_class, id);
        let count = |value: f64| match lattice::whole(2.0 * value / greatest, 2.0 * value / greatest) {
            Some(halves) => halves / 2.0 * (greatest / unit).round(),
            None => (value / unit).round(),
        };
        let count = |value: f64| decimal::exact(if is_class { count(value) } else { count(value).round() });
        let trees = forest.trees.iter().map(|tree| convert(tree, &features, &count)).collect::<Option<_>>();
        let trees =
            trees.ok_or_else(|| self.fault(id, "it tests a feature for a value that several of the port's share"))?;
        let (answer, base, decode, lines) = match &self.model.goal {
            Goal::Class { names, .. } => {
                let base = forest.base.iter().map(|&base| count(base)).collect();
                (Answer::Class, base, classes(name, names), vec![Line::IDENTITY])
            }
            Goal::Scores { .. } => {
                let lines = forest
                    .base
                    .iter()
                    .zip(&scores)
                    .map(|(&offset, score)| Line { unit, offset }.then(score.3))
                    .collect_vec();
                (Answer::Scores, vec![Number::ZERO; lines.len()], scaled(&lines), lines)
            }
        };
        let output = nngen_fit::Forest { trees, base }.add_to(&mut self.network, name, answer);
        if let Source::Neuron { decode: own, .. } = &mut self.network.signals[output.0].source {
            *own = decode;
        }
        self.network.outputs.push(output);
        Ok(Some(lines))
    }

    fn feature(&self, rank: NodeId) -> Result<Feature, Error> {
        let (source, nodes) = self.history(rank)?;
        let chain = Chain { flow: &self.model.flow, source, nodes: &nodes };
        let value = self.values[source].as_ref().filter(|_| chain.ops().all(|op| op.is_monotone()));
        let found = value.and_then(|value| Some((&self.units[value.as_wire()?], value.line)));
        let Some((&super::Unit { role: Role::Input(port), range, .. }, line)) = found else {
            return Err(self.fault(rank, "trees are supported only on the model's inputs, as they are or scaled"));
        };
        let at = |port: i64| chain.apply(line.at(port as f64)).round();
        let sign = if at(range.0) > at(range.1) { -1 } else { 1 };
        let level = |port: i64| sign as f64 * at(port);
        Ok(Feature { port, sign, first: level(range.0) as i64, steps: thresholds(level, range.0, range.1), range })
    }

    /// What the leaves are counted in, and the greatest of them. They are rounded only if bits are asked for.
    fn leaf_step(&mut self, forest: &Forest, is_class: bool, id: NodeId) -> (f64, f64) {
        let leaves = forest.leaves();
        let greatest = leaves.iter().fold(f64::MIN_POSITIVE, |greatest, leaf| leaf.abs().max(greatest));
        let calibration = self.model.options.calibration.as_ref();
        let is_asked = calibration.is_some_and(|asked| asked.precision.is_some() || asked.agreement.is_some());
        let has_sums = forest.trees.len() > 1 || !is_class;
        let unit = lattice::unit(leaves.iter().copied(), 4096.0).unwrap_or_else(|| {
            let rounded = (is_asked && has_sums).then(|| self.round_off(Part::Weights(self.origin(id)))).flatten();
            greatest / rounded.map_or(PARTS, |(bits, _)| f64::from((1 << (bits - 1)) - 1).max(1.0))
        });
        (unit, greatest)
    }
}

/// `None` if a question has no test on the port.
fn convert(tree: &Tree, features: &[Feature], count: &impl Fn(f64) -> Number) -> Option<nngen_fit::Tree> {
    let (question, yes, no) = match tree {
        Tree::Leaf(values) => return Some(nngen_fit::Tree::Leaf(values.iter().copied().map(count).collect())),
        Tree::Split { test, yes, no } => (test, yes, no),
    };
    let feature = &features[question.feature];
    let (test, sides) = match (feature.yes(question), feature.range) {
        ((from, to), _) if from > to => return convert(no, features, count),
        (span, range) if span == range => return convert(yes, features, count),
        ((from, to), (_, high)) if to == high => (Test::AtLeast(feature.port, from.into()), [yes, no]),
        ((from, to), (low, _)) if from == low => (Test::AtLeast(feature.port, (to + 1).into()), [no, yes]),
        ((from, to), _) if from == to => (Test::Equals(feature.port, from.into()), [yes, no]),
        _ => return None,
    };
    let [yes, no] = sides.map(|side| convert(side, features, count).map(Box::new));
    Some(nngen_fit::Tree::Split { test, yes: yes?, no: no? })
}
