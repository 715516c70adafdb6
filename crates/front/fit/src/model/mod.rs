//! What every family learns: a model in whole numbers, made of parts that are cheap in cells.

mod neurons;
mod words;

use std::borrow::Cow;

use itertools::{Itertools, izip};

use crate::tree::Tree;

/// A score's bias counts in this fraction of a unit. The fraction breaks ties, which costs no cell.
pub const BIAS_STEPS: i64 = 16;

/// A port, or else a hidden neuron: these are numbered after the ports.
pub type Feature = usize;

#[derive(Clone, Debug)]
pub struct Model {
    /// Each reads only the ports and those before it. Some may be of no use.
    pub hidden: Vec<Hidden>,
    pub head: Head,
}

/// A sum, clamped to an unsigned number.
#[derive(Clone, Debug)]
pub struct Hidden {
    pub addends: Vec<Addend>,
    pub bias: i64,
    pub bits: u32,
}

/// `±floor(feature · 2^shift)`: one digit of a weight. The bits that it drops need no adders.
#[derive(Clone, Copy, Debug)]
pub struct Addend {
    pub feature: Feature,
    pub shift: i32,
    pub is_negative: bool,
}

/// Whether the feature is at least some value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cut {
    pub feature: Feature,
    pub at_least: i64,
}

#[derive(Clone, Debug)]
pub enum Head {
    /// Its leaves are classes.
    Tree(Tree<Cut, usize>),
    Scores(Scores),
}

/// A sum for each class, of which the first greatest wins; or one sum for a quantity.
#[derive(Clone, Debug)]
pub struct Scores {
    pub sums: Vec<Sum>,
    pub rules: Vec<Rule<Cut>>,
    /// What one unit of a sum is worth, in logits or in deviations of the quantity.
    pub unit: f32,
}

#[derive(Clone, Debug, Default)]
pub struct Sum {
    pub addends: Vec<Addend>,
    /// In [`BIAS_STEPS`].
    pub bias: i64,
}

/// Any function of up to four cuts, which is one LUT, and what it adds to some of the sums where it holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rule<C> {
    pub cuts: Vec<C>,
    /// Bit `m` is its value where cut `i` is bit `i` of `m`.
    pub table: u16,
    /// The index of a sum, and a power of two or its negative.
    pub votes: Vec<(usize, i32)>,
}

pub enum Answers {
    Classes(Vec<usize>),
    /// In deviations from the mean.
    Quantities(Vec<f32>),
}

impl Addend {
    pub fn of(self, value: i64) -> i64 {
        let size = if self.shift < 0 { value >> -self.shift } else { value << self.shift };
        if self.is_negative { size.wrapping_neg() } else { size }
    }
}

/// The sum on each row.
pub fn add_up(addends: &[Addend], bias: i64, features: &[impl AsRef<[i64]>]) -> Vec<i64> {
    let mut sums = vec![bias; features[0].as_ref().len()];
    for addend in addends {
        for (sum, &value) in izip!(&mut sums, features[addend.feature].as_ref()) {
            *sum = sum.wrapping_add(addend.of(value));
        }
    }
    sums
}

impl Hidden {
    pub fn values(&self, features: &[impl AsRef<[i64]>]) -> Vec<i64> {
        add_up(&self.addends, self.bias, features).into_iter().map(|sum| sum.clamp(0, (1 << self.bits) - 1)).collect()
    }
}

impl Model {
    pub fn cuts(&self) -> Vec<Cut> {
        match &self.head {
            Head::Tree(tree) => tree.tests().into_iter().copied().unique().collect(),
            Head::Scores(scores) => scores.rules.iter().flat_map(|rule| &rule.cuts).copied().unique().collect(),
        }
    }

    /// What the head adds up, besides its rules.
    fn addends(&self) -> Vec<Addend> {
        match &self.head {
            Head::Tree(_) => Vec::new(),
            Head::Scores(scores) => scores.sums.iter().flat_map(|sum| &sum.addends).copied().collect(),
        }
    }

    /// Whether the answer depends on each feature.
    pub fn needed(&self, ports: usize) -> Vec<bool> {
        let mut is_needed = vec![false; ports + self.hidden.len()];
        self.cuts().iter().for_each(|cut| is_needed[cut.feature] = true);
        self.addends().iter().for_each(|addend| is_needed[addend.feature] = true);
        for (at, hidden) in self.hidden.iter().enumerate().rev() {
            if is_needed[ports + at] {
                hidden.addends.iter().for_each(|addend| is_needed[addend.feature] = true);
            }
        }
        is_needed
    }

    /// A column for each feature; an empty one for a hidden neuron that is not needed.
    pub fn features<'a>(&self, ports: &'a [Vec<i64>]) -> Vec<Cow<'a, [i64]>> {
        let mut features = ports.iter().map(Cow::from).collect_vec();
        for (hidden, &is_needed) in izip!(&self.hidden, &self.needed(ports.len())[ports.len()..]) {
            features.push(if is_needed { hidden.values(&features) } else { Vec::new() }.into());
        }
        features
    }

    pub fn answers(&self, ports: &[Vec<i64>]) -> Answers {
        let (features, rows) = (self.features(ports), 0..ports[0].len());
        let scores = match &self.head {
            Head::Scores(scores) => scores,
            Head::Tree(tree) => {
                let class = |row: usize| *tree.leaf(|cut| features[cut.feature][row] >= cut.at_least);
                return Answers::Classes(rows.map(class).collect());
            }
        };
        match &scores.values(&features)[..] {
            [sum] => Answers::Quantities(sum.iter().map(|&sum| sum as f32 * scores.unit / BIAS_STEPS as f32).collect()),
            sums => Answers::Classes(rows.filter_map(|row| sums.iter().map(|sum| -sum[row]).position_min()).collect()),
        }
    }
}

impl Scores {
    /// A column for each sum, in [`BIAS_STEPS`].
    pub fn values(&self, features: &[Cow<[i64]>]) -> Vec<Vec<i64>> {
        let start = |sum: &Sum| {
            let whole = add_up(&sum.addends, 0, features).into_iter();
            whole.map(|whole| whole.wrapping_mul(BIAS_STEPS).wrapping_add(sum.bias)).collect_vec()
        };
        let mut sums = self.sums.iter().map(start).collect_vec();
        for rule in &self.rules {
            for row in 0..features[0].len() {
                let answers = rule.cuts.iter().rev().map(|cut| features[cut.feature][row] >= cut.at_least);
                if rule.table >> answers.fold(0, |case, answer| 2 * case + u8::from(answer)) & 1 == 1 {
                    rule.votes.iter().for_each(|&(sum, weight)| sums[sum][row] += BIAS_STEPS * i64::from(weight));
                }
            }
        }
        sums
    }
}
