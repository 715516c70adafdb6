//! The moves that improve one rule, and the making of a new one.

use fastrand::Rng;
use itertools::{Itertools, izip};

use super::rewire::{Wiring, holds};
use super::{ADDER, Voter, Votes};
use crate::lanes::{dot, sum};
use crate::learn::catalogue::Key;
use crate::model::Rule;

/// The most that a vote may be worth, in logits or deviations.
const HEAVIEST: f32 = 10.0;

impl Votes<'_> {
    pub(super) fn weights(&self, rule: &Rule<Key>) -> Vec<(usize, f32)> {
        rule.votes.iter().map(|&(output, weight)| (output, weight as f32 * self.unit)).collect()
    }

    /// Gives a rule better cuts and a better table, and looks at some of its votes again.
    pub(super) fn refit(&mut self, at: usize, rng: &mut Rng) {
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
        let toll =
            |weight: i32| self.price * (ADDER * f32::from(weight != 0 && !is_alone) + widening * weight.abs() as f32);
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
    pub(super) fn recruit(&mut self, rng: &mut Rng) {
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
        self.price += pull * (thrift - self.price);
        self.price = self.price.max(self.least_price());
    }
}
