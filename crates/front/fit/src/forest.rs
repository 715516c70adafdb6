//! Trees that were trained elsewhere, as neurons with exactly their thresholds and leaves.

use itertools::{Itertools, izip};
use nngen_spec::{Dense, Finish, Int, Network, Neuron, Number, Ref, Score, SignalId, Sums};

use crate::tree::{Test, Tree};
use crate::writer::Writer;

/// Trees whose leaves add up to some scores.
#[derive(Clone, Debug, PartialEq)]
pub struct Forest {
    /// Each leaf has a value for each score.
    pub trees: Vec<Tree>,
    /// What each score starts from.
    pub base: Vec<Number>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The index of the first greatest score.
    Class,
    /// The sums themselves. As an output they must be whole numbers, or be given a type.
    Scores,
}

impl Forest {
    /// Adds the forest's neurons. The last is called `name`, and gives the answer.
    pub fn add_to(&self, network: &mut Network, name: &str, answer: Answer) -> SignalId {
        let mut writer = Writer::new(network, name);
        let trees = self.trees.iter().map(|tree| reachable(tree, &writer, &mut Vec::new())).collect_vec();
        let neuron = match (answer, &trees[..]) {
            (Answer::Class, [tree]) => {
                let class = |leaf: &Vec<Number>| {
                    izip!(leaf, &self.base).map(|(value, base)| -(value + base)).position_min().unwrap_or(0)
                };
                writer.classifier(&tree.map(&mut Test::clone, &class), self.base.len())
            }
            (Answer::Class, _) => {
                let score = |(at, (votes, bias)): (usize, (Vec<Ref>, Number))| {
                    let addends = votes.into_iter().map(|vote| (vote, Number::ONE)).collect();
                    (format!("score {at}"), Writer::sum(addends, bias))
                };
                let scores = self.votes(&trees, &mut writer, true).into_iter().enumerate().map(score).collect_vec();
                Neuron::Argmax(scores.into_iter().map(|(name, sum)| writer.neuron(&name, sum)).collect())
            }
            (Answer::Scores, _) => {
                let (votes, bias): (Vec<_>, Vec<_>) = self.votes(&trees, &mut writer, false).into_iter().unzip();
                let mut inputs = votes.concat();
                if inputs.is_empty() {
                    inputs.push(writer.neuron("zero", Writer::sum(Vec::new(), Number::ZERO)));
                }
                let row = |own: &Vec<Ref>| {
                    inputs.iter().map(|input| u8::from(own.binary_search(input).is_ok()).into()).collect()
                };
                let sums = Sums { weights: votes.iter().map(row).collect(), inputs, bias };
                Neuron::Dense(Dense { sums, finish: Finish::identity(self.base.len()) })
            }
        };
        writer.output(neuron).signal
    }

    /// For each score, a neuron for each tree that changes it, and a constant. Where only the difference of two
    /// scores `matters`, the second takes all of it, which halves the sums.
    fn votes(&self, trees: &[Tree], writer: &mut Writer, only_difference_matters: bool) -> Vec<(Vec<Ref>, Number)> {
        let is_duel = only_difference_matters && self.base.len() == 2;
        let mut scores = self.base.iter().map(|base| (Vec::new(), base.clone())).collect_vec();
        for ((at, tree), score) in trees.iter().enumerate().cartesian_product(0..scores.len()) {
            let value = |leaf: &Vec<Number>| if is_duel { &leaf[score] - &leaf[0] } else { leaf[score].clone() };
            match tree.map(&mut Test::clone, &value) {
                Tree::Leaf(constant) => scores[score].1 += constant,
                tree @ Tree::Split { .. } => {
                    let neuron = Neuron::Score(Score { terms: writer.terms(&tree), finish: Finish::identity(1) });
                    let name = if scores.len() > 2 { format!("tree {at} for {score}") } else { format!("tree {at}") };
                    scores[score].0.push(writer.neuron(&name, neuron));
                }
            }
        }
        scores
    }
}

/// The tree without the splits that an input's type or the `path` to them decides.
fn reachable<'a>(tree: &'a Tree, writer: &Writer, path: &mut Vec<(&'a Test, bool)>) -> Tree {
    let Tree::Split { test, yes, no } = tree else { return tree.clone() };
    if let Some(answer) = decided(test, writer, path) {
        return reachable(if answer { yes } else { no }, writer, path);
    }
    let [yes, no] = [(yes, true), (no, false)].map(|(side, answer)| {
        path.push((test, answer));
        let side = reachable(side, writer, path);
        path.pop();
        side
    });
    Tree::split(test.clone(), yes, no)
}

fn decided(test: &Test, writer: &Writer, path: &[(&Test, bool)]) -> Option<bool> {
    let (Test::AtLeast(input, value) | Test::Equals(input, value)) = test;
    let ty = writer.type_of(*input)?;
    let (mut low, mut high) = (ty.low(), ty.high());
    for &(earlier, answer) in path {
        match (earlier, answer) {
            _ if earlier == test => return Some(answer),
            (Test::AtLeast(other, _) | Test::Equals(other, _), _) if other != input => {}
            (Test::AtLeast(_, edge), true) => low = low.max(edge.clone()),
            (Test::AtLeast(_, edge), false) => high = high.min(edge - Int::ONE),
            (Test::Equals(_, only), true) => (low, high) = (only.clone(), only.clone()),
            (Test::Equals(..), false) => {}
        }
    }
    match test {
        Test::AtLeast(..) => (*value <= low || *value > high).then(|| *value <= low),
        Test::Equals(..) => (*value < low || *value > high || low == high).then(|| *value == low),
    }
}
