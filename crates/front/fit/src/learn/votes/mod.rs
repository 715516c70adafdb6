//! Rules that vote. A rule is one LUT on four cuts, and a vote is one bit for the adders, so this is a boosted forest
//! cut to the size of the iCE40's cell.
//!
//! New rules are added where the loss is steepest, every rule is refitted in turn to what the others leave, and those
//! that save the least for their cells are dropped.

mod loss;
mod rewire;

use fastrand::Rng;
use itertools::{Itertools, izip};

use self::loss::Loss;
use self::rewire::{Wiring, holds};
use super::catalogue::{Catalogue, Key};
use super::{Learner, cells_to_choose};
use crate::lanes::{dot, sum};
use crate::lesson::Lesson;
use crate::model::{BIAS_STEPS, Head, Model, Rule, Scores, Sum};

/// The cells that it takes to add one bit.
const ADDER: f32 = 1.1;
/// The most that a vote may be worth, in logits or deviations.
const HEAVIEST: f32 = 10.0;
/// The rows times the rules that are refitted, for one unit of work.
const VISITS: f32 = 6e7;

#[derive(Clone)]
struct Voter {
    rule: Rule<Key>,
    /// The loss that it saved when it was last refitted, and its mean value on the rows that matter.
    worth: (f32, f32),
}

#[derive(Clone)]
pub struct Votes<'a> {
    catalogue: Catalogue<'a>,
    loss: Loss,
    voters: Vec<Voter>,
    biases: Vec<f32>,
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
            catalogue: Catalogue::new(lesson, crate::tune("HOPE", 1.0)),
            loss: Loss::new(lesson, vec![vec![0.0; lesson.rows()]; outputs]),
            voters: Vec::new(),
            biases: vec![0.0; outputs],
            unit: [0.5, 1.0, 2.0][outputs.min(3) - 1],
            price: 0.0,
            promise: vec![lesson.rows() as f32; outputs],
            refits: 0,
        };
        (0..8).for_each(|_| votes.centre());
        votes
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
        let mut spans = vec![0.0; self.biases.len()];
        self.votes().for_each(|(output, weight)| spans[output] += weight.abs() as f32);
        spans
    }

    fn cells(&self) -> f32 {
        let tables = self.voters.iter().filter(|voter| voter.rule.cuts.len() > 1).count();
        let adders = ADDER * self.votes().count() as f32;
        1.0 + self.catalogue.cells + tables as f32 + adders + cells_to_choose(self.spans().into_iter())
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

    fn weights(&self, rule: &Rule<Key>) -> Vec<(usize, f32)> {
        rule.votes.iter().map(|&(output, weight)| (output, weight as f32 * self.unit)).collect()
    }

    /// Gives a rule better cuts and a better table, and looks at some of its votes again.
    fn refit(&mut self, at: usize, rng: &mut Rng) {
        self.refits += 1;
        let rule = self.voters[at].rule.clone();
        if rule.votes.is_empty() {
            self.voters[at].worth.0 = 0.0;
            return;
        }
        let (weights, mut now) = (self.weights(&rule), holds(&self.catalogue, &rule.cuts, rule.table));
        let benefits = self.loss.benefits(&weights, &now);
        let wiring = Wiring::new(&self.catalogue, rule.cuts.clone(), &benefits);
        let wiring = wiring.improved(&mut self.catalogue, &benefits, self.price, rng);
        let (table, worth) = (wiring.table(), wiring.worth());
        if (&wiring.cuts, table) != (&rule.cuts, rule.table) {
            let before = std::mem::replace(&mut now, holds(&self.catalogue, &wiring.cuts, table));
            let changes = izip!(&now, before).map(|(now, before)| now - before).collect_vec();
            weights.iter().for_each(|&(output, weight)| self.loss.shift(output, 0.0, weight, &changes));
        }
        self.voters[at] = Voter { rule: Rule { cuts: wiring.cuts, table, ..rule }, worth };
        self.recount();
        let others = rng.choose_multiple(self.outputs(), 2).into_iter();
        for output in others.chain([weights[rng.usize(..weights.len())].0]).unique() {
            self.reweigh(at, output, &now);
        }
    }

    /// Gives a rule its best vote for one output, with the bias that goes with it.
    fn reweigh(&mut self, at: usize, output: usize, holds: &[f32]) {
        let [slopes, curves] = self.loss.slopes(output);
        let (inside, votes) = (dot(&curves, holds), &self.voters[at].rule.votes);
        let share = inside / (sum(&curves) + 1e-9);
        let (slope, curve) = (dot(&slopes, holds) - share * sum(&slopes), inside * (1.0 - share));
        let old = votes.iter().find(|vote| vote.0 == output).map_or(0, |vote| vote.1);
        // A rule's only vote is paid for by the rule's worth. A heavy one makes its sum wider.
        let is_alone = votes.iter().all(|vote| vote.0 == output);
        let widening = if self.biases.len() > 2 { 3.0 } else { 1.5 } / (self.spans()[output] + 4.0);
        let toll = |weight: i32| {
            self.price * (ADDER * f32::from(weight != 0 && !is_alone) + widening * weight.abs() as f32)
        };
        let step = |weight: i32| (weight - old) as f32 * self.unit;
        let sizes = (0..20).map(|power| 1 << power).filter(|&size| size == 1 || size as f32 * self.unit < HEAVIEST);
        let weights = sizes.flat_map(|size| [size, -size]).chain((!is_alone).then_some(0));
        let guess = |weight: i32| step(weight) * (slope - 0.5 * step(weight) * curve) - toll(weight) + toll(old);
        let hopeful = weights.filter(|&weight| guess(weight) > 0.0).sorted_by(|&a, &b| guess(b).total_cmp(&guess(a)));
        let amounts = |weight: i32| [-share, 1.0 - share].map(|level| level * step(weight));
        let pays = |&weight: &i32| self.loss.saving(output, amounts(weight), holds) > toll(weight) - toll(old);
        let Some(weight) = hopeful.take(3).find(pays) else { return };
        let (base, step) = (amounts(weight)[0], step(weight));
        self.loss.shift(output, base, step, holds);
        self.biases[output] += base;
        let votes = &mut self.voters[at].rule.votes;
        votes.retain(|vote| vote.0 != output);
        votes.extend((weight != 0).then_some((output, weight)));
    }

    /// Adds a rule along the slope of an output that has been paying well.
    fn recruit(&mut self, rng: &mut Rng) {
        let draws = self.outputs().map(|output| (output, self.promise[output] * rng.f32().powi(2)));
        let (output, _) = draws.max_by(|a, b| a.1.total_cmp(&b.1)).expect("there is an output");
        let [slopes, _] = self.loss.slopes(output);
        // Starting from a cut that is there already leads to other rules than the greedy one.
        let known = rng.choice(&self.voters).and_then(|voter| rng.choice(&voter.rule.cuts)).filter(|_| rng.bool());
        let start = Wiring::new(&self.catalogue, known.into_iter().copied().collect(), &slopes);
        let wiring = start.improved(&mut self.catalogue, &slopes, self.price / self.unit, rng);
        let rule = Rule { table: wiring.table(), cuts: wiring.cuts, votes: Vec::new() };
        let (at, holds) = (self.voters.len(), holds(&self.catalogue, &rule.cuts, rule.table));
        self.voters.push(Voter { rule, worth: (0.0, 0.0) });
        self.recount();
        self.refits += 1;
        self.reweigh(at, output, &holds);
        if self.voters[at].rule.votes.is_empty() {
            // Even the least vote is too heavy for so broad a rule, so it starts from nothing, and is narrowed.
            let rule = &mut self.voters[at].rule;
            (rule.table, rule.votes) = (0, vec![(output, if rng.bool() { 1 } else { -1 })]);
        }
        self.refit(at, rng);
        let thrift = self.thrift(&self.voters[at]);
        self.promise[output] = thrift.max(0.3 * self.promise[output].min(10.0 * self.price));
        let pull = if self.price == 0.0 { 1.0 } else { (4.0 / self.voters.len() as f32).clamp(0.05, 0.4) };
        self.price += pull * (crate::tune("PRICE", 1.0) * thrift - self.price);
        self.price = self.price.max(self.least_price());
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
        let most = if self.biases.len() == 1 { 0.25 } else { crate::tune("LIGHT", 0.7) };
        let least = if self.biases.len() == 1 { 0 } else { crate::tune("FINE", 16.0) as usize * self.outputs().len() };
        if votes > least && lightest as f32 > most * votes as f32 && self.unit > 1e-3 {
            self.unit /= 2.0;
            self.voters.iter_mut().flat_map(|voter| &mut voter.rule.votes).for_each(|vote| vote.1 *= 2);
        }
    }
}

impl<'a> Learner<'a> for Votes<'a> {
    fn resize(&mut self, cells: f32, work: f32, rng: &mut Rng) {
        let refits = work * VISITS / (self.loss.rows() as f32 + 16_000.0) * 1.3;
        // The size swells and shrinks in waves, so that new rules can settle in before they are judged.
        let waves = (refits / cells / crate::tune("WAVE", 1.5)).floor();
        let (mut turn, mut settled) = (rng.usize(..1 << 20), 0);
        self.refits = 0;
        while (self.refits as f32) < refits {
            let phase = (self.refits as f32 / refits / 0.9).min(1.0);
            let swell = crate::tune("SWELL", 0.25) * (1.0 - 0.6 * phase) * (phase * waves * std::f32::consts::PI).sin().abs();
            let room = cells * (1.0 + swell);
            self.recruit(rng);
            self.prune(room, rng);
            let is_far_short = self.cells() < 0.9 * cells;
            for _ in 0..if is_far_short { 1 } else { crate::tune("REFITS", 4.0) as usize }.min(self.voters.len()) {
                turn += 1;
                self.refit(turn % self.voters.len(), rng);
            }
            if self.refits > settled + self.voters.len().clamp(8 * self.outputs().len(), 300.max(8 * self.outputs().len())) {
                self.settle();
                settled = self.refits;
            }
        }
        self.prune(cells, rng);
        (0..3).for_each(|_| self.centre());
    }

    fn model(&self) -> (Model, f32) {
        let rule = |Voter { rule, .. }: &Voter| Rule {
            cuts: rule.cuts.iter().map(|&key| self.catalogue.cut(key)).collect(),
            table: rule.table,
            votes: rule.votes.clone(),
        };
        let sum = |bias: &f32| Sum { addends: Vec::new(), bias: (bias / self.unit * BIAS_STEPS as f32).round() as i64 };
        let (sums, rules) = (self.biases.iter().map(sum).collect(), self.voters.iter().map(rule).collect());
        let head = Head::Scores(Scores { sums, rules, unit: self.unit });
        (Model { hidden: self.catalogue.hidden.clone(), head }, self.cells())
    }

    fn fork(&self) -> Box<dyn Learner<'a> + 'a> {
        Box::new(self.clone())
    }
}
