//! Rules that vote. A rule is one LUT on four cuts, and a vote is one bit for the adders, so this is a boosted forest
//! cut to the size of the iCE40's cell.
//!
//! New rules are added where the loss is steepest, every rule is refitted in turn to what the others leave, and those
//! that save the least for their cells are dropped.

mod loss;
mod refit;
mod rewire;

use fastrand::Rng;
use itertools::{Itertools, izip};

use self::loss::Loss;
use self::rewire::{Wiring, holds};
use super::catalogue::{Catalogue, Key};
use super::{Learner, cells_to_choose};
use crate::lesson::Lesson;
use crate::model::{BIAS_STEPS, Head, Model, Rule, Scores, Sum};

/// The cells that it takes to add one bit.
const ADDER: f32 = 1.1;
/// The rows times the rules that are refitted, for one unit of work, and what a refit takes besides.
const VISITS: f32 = 7.8e7;
const OVERHEAD: f32 = 16_000.0;
/// How many more users a new cut is expected to find.
const HOPE: f32 = 1.0;
/// The old rules that are refitted for each new one.
const REFITS: usize = 4;
/// The refits in a wave for each cell, and the share by which the first wave exceeds the budget.
const WAVE: f32 = 1.5;
const SWELL: f32 = 0.25;

#[derive(Clone)]
struct Voter {
    rule: Rule<Key>,
    /// The loss that it saved when it was last refitted, and its mean value on the rows that matter.
    worth: (f32, f32),
}

/// A network whose sums the votes are added to.
#[derive(Clone)]
struct Base {
    sums: Vec<Sum>,
    cells: f32,
    /// A vote of 1 is this many of its units.
    vote: i32,
}

#[derive(Clone)]
pub struct Votes<'a> {
    catalogue: Catalogue<'a>,
    loss: Loss,
    voters: Vec<Voter>,
    biases: Vec<f32>,
    base: Option<Base>,
    /// What a vote of 1 adds to a score.
    unit: f32,
    /// The loss that a cell is worth.
    price: f32,
    /// For each output, what its last new rules saved for each cell.
    promise: Vec<f32>,
    /// How many times a rule has been refitted.
    refits: usize,
}

impl<'a> Votes<'a> {
    pub fn new(lesson: &'a Lesson) -> Self {
        let outputs = lesson.outputs();
        let mut votes = Self {
            catalogue: Catalogue::new(lesson, HOPE),
            loss: Loss::new(lesson, vec![vec![0.0; lesson.rows()]; outputs]),
            voters: Vec::new(),
            biases: vec![0.0; outputs],
            base: None,
            unit: [0.5, 1.0, 2.0][outputs.min(3) - 1],
            price: 0.0,
            promise: vec![lesson.rows() as f32; outputs],
            refits: 0,
        };
        (0..8).for_each(|_| votes.centre());
        votes
    }

    /// Rules that mend what a network of so many cells gets wrong. They may cut its hidden neurons too.
    pub fn upon(lesson: &'a Lesson, network: Model, cells: f32) -> Option<Self> {
        let Head::Scores(scores) = &network.head else { return None };
        let (mut votes, features) = (Self::new(lesson), network.features(&lesson.columns));
        let step = scores.unit / BIAS_STEPS as f32;
        let sums =
            scores.values(&features).into_iter().map(|sums| sums.into_iter().map(|sum| sum as f32 * step).collect());
        let vote = 1 << (votes.unit / 2.0 / scores.unit).log2().clamp(0.0, 12.0) as u32;
        votes.loss = Loss::new(lesson, sums.collect());
        votes.biases.fill(0.0);
        votes.unit = scores.unit * vote as f32;
        votes.base = Some(Base { sums: scores.sums.clone(), cells, vote });
        votes.catalogue.adopt(network.hidden, features);
        Some(votes)
    }

    /// The outputs that get votes. Of two classes, only the difference matters.
    fn outputs(&self) -> std::ops::Range<usize> {
        usize::from(self.biases.len() == 2)..self.biases.len()
    }

    fn votes(&self) -> impl Iterator<Item = (usize, i32)> {
        self.voters.iter().flat_map(|voter| &voter.rule.votes).copied()
    }

    /// How many units each sum spans.
    fn spans(&self) -> Vec<f32> {
        let mut spans = vec![if self.base.is_some() { 100.0 } else { 0.0 }; self.biases.len()];
        self.votes().for_each(|(output, weight)| spans[output] += weight.abs() as f32);
        spans
    }

    fn cells(&self) -> f32 {
        let tables = self.voters.iter().filter(|voter| voter.rule.cuts.len() > 1).count();
        let adders = ADDER * self.votes().count() as f32;
        let rest =
            self.base.as_ref().map_or_else(|| 1.0 + cells_to_choose(self.spans().into_iter()), |base| base.cells);
        self.catalogue.cells + tables as f32 + adders + rest
    }

    /// The loss that a rule saves for each of its cells.
    fn thrift(&self, Voter { rule, worth }: &Voter) -> f32 {
        worth.0 / (Wiring::charge(&rule.cuts, &self.catalogue, &rule.cuts) + ADDER * rule.votes.len().max(1) as f32)
    }

    fn recount(&mut self) {
        self.catalogue.recount(self.voters.iter().flat_map(|voter| &voter.rule.cuts).copied());
    }

    fn centre(&mut self) {
        self.outputs().for_each(|output| self.biases[output] += self.loss.centre(output));
    }

    /// A cell is never worth less than this, so a model that has learnt everything stops growing.
    fn least_price(&self) -> f32 {
        self.loss.rows() as f32 * if self.biases.len() == 1 { 1e-8 } else { 1e-6 }
    }

    fn weakest(&self) -> Option<usize> {
        self.voters.iter().map(|voter| self.thrift(voter)).position_min_by(f32::total_cmp)
    }

    /// Drops the weakest rules until the rest fit, and any that are not worth a cell.
    fn prune(&mut self, cells: f32, rng: &mut Rng) {
        let mut checked = Vec::new();
        while let Some(at) = self.weakest() {
            if self.cells() <= cells && self.thrift(&self.voters[at]) > self.least_price() {
                return;
            }
            // Its worth may be out of date.
            if !checked.contains(&at) && self.voters[at].worth.0 > 0.0 {
                self.refit(at, rng);
                checked.push(at);
                continue;
            }
            let Voter { rule, worth: (_, mean) } = self.voters.remove(at);
            let holds = holds(&self.catalogue, &rule.cuts, rule.table);
            for (output, weight) in self.weights(&rule) {
                self.loss.shift(output, weight * mean, -weight, &holds);
                self.biases[output] += weight * mean;
            }
            self.recount();
            checked.clear();
        }
    }

    /// Refits the biases and the unit, and halves the unit if a large model has few votes heavier than it.
    fn settle(&mut self) {
        self.centre();
        let factor = self.loss.rescale();
        self.unit *= factor;
        self.biases.iter_mut().for_each(|bias| *bias *= factor);
        let (votes, lightest) = (self.votes().count(), self.votes().filter(|vote| vote.1.abs() == 1).count());
        let most = if self.biases.len() == 1 { 0.25 } else { 0.7 };
        let least = if self.biases.len() == 1 { 0 } else { 16 * self.outputs().len() };
        let can_halve = self.base.as_ref().map_or(self.unit > 1e-3, |base| base.vote > 1);
        if can_halve && votes > least && lightest as f32 > most * votes as f32 {
            self.base.iter_mut().for_each(|base| base.vote /= 2);
            self.unit /= 2.0;
            self.voters.iter_mut().flat_map(|voter| &mut voter.rule.votes).for_each(|vote| vote.1 *= 2);
        }
    }
}

impl<'a> Learner<'a> for Votes<'a> {
    fn resize(&mut self, cells: f32, work: f32, rng: &mut Rng) {
        let refits = work * VISITS / (self.loss.rows() as f32 + OVERHEAD);
        // The size swells and shrinks in waves, so that new rules can settle in before they are judged.
        let waves = (refits / cells / WAVE).floor();
        let (mut turn, mut settled) = (rng.usize(..1 << 20), 0);
        self.refits = 0;
        while (self.refits as f32) < refits {
            let phase = (self.refits as f32 / refits / 0.9).min(1.0);
            let swell = SWELL * (1.0 - 0.6 * phase) * (phase * waves * std::f32::consts::PI).sin().abs();
            let room = cells * (1.0 + swell);
            self.recruit(rng);
            self.prune(room, rng);
            let is_far_short = self.cells() < 0.9 * cells;
            for _ in 0..if is_far_short { 1 } else { REFITS }.min(self.voters.len()) {
                turn += 1;
                self.refit(turn % self.voters.len(), rng);
            }
            if self.refits > settled + self.voters.len().min(300).max(8 * self.outputs().len()) {
                self.settle();
                settled = self.refits;
            }
        }
        self.prune(cells, rng);
        (0..3).for_each(|_| self.centre());
    }

    fn model(&self) -> (Model, f32) {
        let vote = self.base.as_ref().map_or(1, |base| base.vote);
        let rule = |Voter { rule, .. }: &Voter| Rule {
            cuts: rule.cuts.iter().map(|&key| self.catalogue.cut(key)).collect(),
            table: rule.table,
            votes: rule.votes.iter().map(|&(output, weight)| (output, weight * vote)).collect(),
        };
        let unit = self.unit / vote as f32;
        let mut sums =
            self.base.as_ref().map_or_else(|| vec![Sum::default(); self.biases.len()], |base| base.sums.clone());
        izip!(&mut sums, &self.biases)
            .for_each(|(sum, bias)| sum.bias += (bias / unit * BIAS_STEPS as f32).round() as i64);
        let head = Head::Scores(Scores { sums, rules: self.voters.iter().map(rule).collect(), unit });
        (Model { hidden: self.catalogue.hidden.clone(), head }, self.cells())
    }

    fn fork(&self) -> Box<dyn Learner<'a> + 'a> {
        Box::new(self.clone())
    }
}
