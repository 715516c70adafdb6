//! The scores on every row of the lesson, and what a change to them would do to the loss.
//!
//! For a quantity the loss is half the squared error. For classes it is the cross-entropy, plus a multiple of the
//! chance of a wrong answer, which keeps a small model from spending cells on rows that it cannot win.

use std::sync::Arc;

use itertools::{Itertools, izip};
use multiversion::multiversion;

use crate::lanes::{dot, exp, ln, sum};
use crate::lesson::Lesson;

/// The weight of the chance of a wrong answer.
const FOCUS: f32 = 2.0;
/// Rounding errors in the running sums are cleared after this many changes.
const CHANGES: usize = 64;

#[derive(Clone)]
pub struct Loss {
    /// A column for each output, as for the next two.
    targets: Arc<Vec<Vec<f32>>>,
    scores: Vec<Vec<f32>>,
    /// The exponential of each score, in a scale that is its row's own.
    odds: Vec<Vec<f32>>,
    /// The sum of each row's odds, and their sum weighted by its targets.
    total: Vec<f32>,
    right: Vec<f32>,
    changes: usize,
}

impl Loss {
    pub fn new(lesson: &Lesson, scores: Vec<Vec<f32>>) -> Self {
        let targets = Arc::new(lesson.answers.columns().into_iter().map(|column| column.to_vec()).collect());
        let (odds, total, right) = (scores.clone(), scores[0].clone(), scores[0].clone());
        let mut loss = Self { targets, scores, odds, total, right, changes: 0 };
        loss.refresh();
        loss
    }

    pub fn rows(&self) -> usize {
        self.total.len()
    }

    fn is_quantity(&self) -> bool {
        self.scores.len() == 1
    }

    fn refresh(&mut self) {
        if !self.is_quantity() {
            refresh(self);
        }
        self.changes = 0;
    }

    /// On each row, how fast the loss falls as the score rises, and about how much it curves.
    pub fn slopes(&self, output: usize) -> [Vec<f32>; 2] {
        slopes(self, output)
    }

    /// On each row, the loss saved if the votes are cast and not withheld. They are now cast where `holds` is 1.
    pub fn benefits(&self, votes: &[(usize, f32)], holds: &[f32]) -> Vec<f32> {
        let moves = votes.iter().map(|&(output, weight)| (output, [weight, -weight])).collect_vec();
        let mut benefits = savings(self, &moves, holds);
        izip!(&mut benefits, holds).for_each(|(benefit, holds)| *benefit *= 1.0 - 2.0 * holds);
        benefits
    }

    /// The loss saved by adding one amount to the score where `holds` is 0, and another where it is 1.
    pub fn saving(&self, output: usize, amounts: [f32; 2], holds: &[f32]) -> f32 {
        sum(&savings(self, &[(output, amounts)], holds))
    }

    /// Adds `base + step * level` to the score on each row.
    pub fn shift(&mut self, output: usize, base: f32, step: f32, levels: &[f32]) {
        shift(self, output, base, step, levels);
        self.changes += 1;
        if self.changes > CHANGES {
            self.refresh();
        }
    }

    /// Moves the score towards its best bias, and says how far.
    pub fn centre(&mut self, output: usize) -> f32 {
        let [slopes, curves] = self.slopes(output);
        let amount = (sum(&slopes) / (sum(&curves) + 1.0)).clamp(-0.5, 0.5);
        self.shift(output, amount, 0.0, &slopes);
        amount
    }

    /// Moves all scores towards their best scale, and gives the factor.
    pub fn rescale(&mut self) -> f32 {
        let (mut slope, mut curve) = (0.0, 1.0);
        let mut means = vec![0.0; self.rows()];
        if !self.is_quantity() {
            for (scores, odds) in izip!(&self.scores, &self.odds) {
                izip!(&mut means, scores, odds, &self.total)
                    .for_each(|(mean, s, odds, total)| *mean += s * odds / total);
            }
        }
        for (output, scores) in self.scores.iter().enumerate() {
            let [slopes, curves] = self.slopes(output);
            let leads = izip!(scores, &means).map(|(score, mean)| (score - mean).powi(2)).collect_vec();
            slope += dot(&slopes, scores);
            curve += dot(&curves, &leads) * if self.is_quantity() { 1.0 } else { 2.0 };
        }
        let factor = (1.0 + slope / curve).clamp(0.9, 1.1);
        self.scores.iter_mut().flatten().for_each(|score| *score *= factor);
        self.refresh();
        factor
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn refresh(loss: &mut Loss) {
    let mut greatest = loss.scores[0].clone();
    for scores in &loss.scores {
        for (greatest, &score) in izip!(&mut greatest, scores) {
            *greatest = if score > *greatest { score } else { *greatest };
        }
    }
    loss.total.fill(0.0);
    loss.right.fill(0.0);
    for (odds, scores, targets) in izip!(&mut loss.odds, &loss.scores, &*loss.targets) {
        for (odds, score, target, greatest, total, right) in
            izip!(odds, scores, targets, &greatest, &mut loss.total, &mut loss.right)
        {
            *odds = exp(score - greatest);
            *total += *odds;
            *right += target * *odds;
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn slopes(loss: &Loss, output: usize) -> [Vec<f32>; 2] {
    let (mut slopes, mut curves) = (loss.targets[output].clone(), vec![1.0; loss.rows()]);
    if loss.is_quantity() {
        for (slope, score) in izip!(&mut slopes, &loss.scores[0]) {
            *slope -= score;
        }
        return [slopes, curves];
    }
    let stiffness = 1.0 + 0.3 * FOCUS;
    for (slope, curve, odds, total, right) in
        izip!(&mut slopes, &mut curves, &loss.odds[output], &loss.total, &loss.right)
    {
        let (target, inverse) = (*slope, 1.0 / total);
        let chance = odds * inverse;
        *slope = target - chance + FOCUS * chance * (target - right * inverse);
        *curve = stiffness * (chance * (1.0 - chance)).abs();
    }
    [slopes, curves]
}

/// The loss that each row saves if each of the outputs moves by one of two amounts, as `holds` picks.
#[multiversion(targets("x86_64+avx2"))]
fn savings(loss: &Loss, moves: &[(usize, [f32; 2])], holds: &[f32]) -> Vec<f32> {
    let mut savings = vec![0.0; holds.len()];
    if let (true, &[(_, [off, on])]) = (loss.is_quantity(), moves) {
        for (saving, holds, target, score) in izip!(&mut savings, holds, &loss.targets[0], &loss.scores[0]) {
            let amount = off + holds * (on - off);
            *saving = amount * (target - score - 0.5 * amount);
        }
        return savings;
    }
    let (mut total, mut right) = (loss.total.clone(), loss.right.clone());
    for &(output, [off, on]) in moves {
        let growth = [off, on].map(|amount| exp(amount) - 1.0);
        for (saving, total, right, &holds, target, odds) in
            izip!(&mut savings, &mut total, &mut right, holds, &loss.targets[output], &loss.odds[output])
        {
            let more = odds * if holds > 0.0 { growth[1] } else { growth[0] };
            *saving += target * if holds > 0.0 { on } else { off };
            *total += more;
            *right += target * more;
        }
    }
    for (saving, total, right, old_total, old_right) in izip!(&mut savings, total, right, &loss.total, &loss.right) {
        let inverse = 1.0 / old_total;
        let ratio = at_least(total * inverse, 1e-6);
        *saving += FOCUS * inverse * (right / ratio - old_right) - ln(ratio);
    }
    savings
}

#[multiversion(targets("x86_64+avx2"))]
fn shift(loss: &mut Loss, output: usize, base: f32, step: f32, levels: &[f32]) {
    for (score, level) in izip!(&mut loss.scores[output], levels) {
        *score += base + step * level;
    }
    if loss.is_quantity() {
        return;
    }
    for (odds, total, right, level, target) in
        izip!(&mut loss.odds[output], &mut loss.total, &mut loss.right, levels, &loss.targets[output])
    {
        let new = at_least(*odds * exp(base + step * level), 1e-20);
        *total = at_least(*total - *odds, 0.0) + new;
        *right = at_least(*right - target * *odds, 0.0) + target * new;
        *odds = new;
    }
    // A large step cancels most digits of the running sums.
    if base.abs() + step.abs() > 5.0 {
        loss.changes += CHANGES / 2;
    }
}

/// Unlike `max`, this is one instruction.
#[inline(always)]
pub fn at_least(value: f32, least: f32) -> f32 {
    if value > least { value } else { least }
}
