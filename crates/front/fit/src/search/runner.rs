//! One family in the search: it is resized, and each of its models is compiled and judged.

use fastrand::Rng;
use nngen_spec::Spec;

use crate::learn::Learner;
use crate::lesson::{Exam, Lesson};
use crate::model::{Cut, Head, Model, Rule, Scores, Sum};
use crate::problem::{Cost, Error, Point, Problem};

/// How many times a finalist may be resized to come closer to the budget, and to get within it.
const LANDINGS: [usize; 2] = [3, 12];
/// The share of the budget that is close enough.
const CLOSE: f32 = 0.98;

/// A model that was compiled and judged.
pub struct Trial {
    pub spec: Spec,
    pub point: Point,
    pub risk: f64,
}

pub struct Judge<'a> {
    problem: &'a Problem,
    lesson: &'a Lesson,
    exam: &'a Exam,
    cost: Cost<'a>,
    /// The cells that every model takes, such as those of a board's shell. Budgets are counted from there.
    pub overhead: usize,
}

pub struct Runner<'a> {
    pub learner: Box<dyn Learner<'a> + 'a>,
    rng: Rng,
    /// The cells of its last model: by its own reckoning, and by the compiler's without the overhead.
    guess: f32,
    pub cells: f32,
    risk: f64,
    /// Whether it has stopped finding a use for more cells.
    pub is_sated: bool,
    /// It leaves the search if it is behind at so many cells or more.
    pub stamina: f32,
    pub trials: Vec<Trial>,
}

impl<'a> Judge<'a> {
    pub fn new(problem: &'a Problem, lesson: &'a Lesson, exam: &'a Exam, cost: Cost<'a>) -> Result<Self, Error> {
        // The least model passes on the top bit of an input.
        let feature = (0..problem.features.len()).min_by_key(|&port| problem.features[port].age).unwrap_or(0);
        let range = lesson.binned[feature].range;
        let cuts = vec![Cut { feature, at_least: range.low + (range.high - range.low) / 2 + 1 }];
        let rules = vec![Rule { cuts, table: 0b10, votes: vec![(lesson.outputs().min(2) - 1, 1)] }];
        let head = Head::Scores(Scores { sums: vec![Sum::default(); lesson.outputs()], rules, unit: 1.0 });
        let least = cost(&Model { hidden: Vec::new(), head }.to_spec(problem, lesson.scale)?);
        Ok(Self { problem, lesson, exam, cost, overhead: least.unwrap_or(1).saturating_sub(1) })
    }

    /// `None` if the model is a constant, or the compiler refuses it.
    fn trial(&self, model: &Model) -> Result<Option<Trial>, Error> {
        let ports = self.problem.columns.len();
        if !model.needed(ports)[..ports].contains(&true) {
            return Ok(None);
        }
        let spec = model.to_spec(self.problem, self.lesson.scale)?;
        Ok((self.cost)(&spec).map(|cells| {
            let (score, risk) = self.exam.judge(model);
            Trial { spec, point: Point { cells, score, model: model.in_words(ports) }, risk }
        }))
    }
}

impl<'a> Runner<'a> {
    pub fn new(learner: impl Learner<'a> + 'a, stamina: f32, rng: &mut Rng) -> Self {
        let (learner, rng, risk) = (Box::new(learner), rng.fork(), f64::INFINITY);
        Self { learner, rng, guess: 0.0, cells: 0.0, risk, is_sated: false, stamina, trials: Vec::new() }
    }

    /// The same runner with other luck.
    pub fn twin(&self, rng: &mut Rng) -> Self {
        Self { learner: self.learner.fork(), rng: rng.fork(), trials: Vec::new(), ..*self }
    }

    pub fn run(&mut self, judge: &Judge, cells: f32, work: f32) -> Result<(), Error> {
        // A small model says little about how the two reckonings will compare for a large one.
        let doubt = (cells - 1.5 * self.cells).max(0.0) / 4.0 + 1.0;
        let exchange = ((self.cells + doubt) / (self.guess + doubt)).clamp(0.25, 4.0);
        self.learner.resize(cells / exchange, work, &mut self.rng);
        let (model, guess) = self.learner.model();
        let Some(trial) = judge.trial(&model)? else {
            (self.guess, self.cells, self.risk) = (guess, guess, f64::INFINITY);
            return Ok(());
        };
        self.cells = trial.point.cells.saturating_sub(judge.overhead).max(1) as f32;
        self.is_sated = cells > 100.0 && self.cells < 0.4 * cells && trial.risk >= 0.9 * self.risk;
        (self.guess, self.risk) = (guess, trial.risk);
        self.trials.push(trial);
        Ok(())
    }

    /// Its risk, with about what it would lose by coming down to the budget.
    pub fn standing(&self, budget: f32) -> f64 {
        self.risk * f64::from((self.cells / budget).max(1.0).powf(0.4))
    }

    /// Trains on, and then comes as close to the budget as it can from below.
    pub fn finish(&mut self, judge: &Judge, budget: f32, work: f32) -> Result<(), Error> {
        let mut aim = budget * (1.0 + CLOSE) / 2.0;
        self.run(judge, aim, if self.is_sated { work / 4.0 } else { work })?;
        for landing in 0..LANDINGS[1] {
            let is_settled = self.cells >= CLOSE * budget - 1.0 || self.cells < 0.6 * budget || landing >= LANDINGS[0];
            if self.cells <= budget && is_settled {
                break;
            }
            aim *= if landing < LANDINGS[0] { 0.997 } else { 1.0 - 0.02 * (landing + 1 - LANDINGS[0]) as f32 };
            self.run(judge, aim, work / 16.0)?;
        }
        Ok(())
    }
}
