//! Takes every family up a ladder of budgets, and gives the rest of the work to the one that leads at the top.

use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;
use nngen_spec::Spec;
use rayon::prelude::*;

use crate::learn::{Learner, Network, OneTree, Votes};
use crate::lesson::{Exam, Lesson};
use crate::problem::{Error, Fitted, Options, Point, Problem, Teacher};

/// Each rung of the ladder has this many times the cells of the one below.
const RUNG: f32 = 2.5;
const LOWEST_RUNG: f32 = 10.0;
/// No iCE40 has this many cells, and a search of the usual length finds no use for more.
const HIGHEST_RUNG: f32 = 10_000.0;
/// The work of each family at the top of the ladder, and that of each of the two finalists, for 1,000 cells.
const HEAT: f32 = 3.0;
const FINAL: f32 = 6.0;
/// How many times a finalist is resized to come close to the budget, and how close is enough.
const LANDINGS: usize = 5;
const CLOSE: f32 = 0.98;
/// A larger model must cut the risk by this share to be worth its cells.
const WORTHWHILE: f64 = 0.01;

/// The cells of a spec's circuit, unless the compiler refuses it.
type Cost<'a> = &'a (dyn Fn(&Spec) -> Option<usize> + Sync);
/// Is told the share of the work that is done.
type Progress<'a> = &'a (dyn Fn(f32) + Sync);

/// The most accurate network that can be found for the table within the budget.
pub fn fit(problem: &Problem, options: &Options, cost: Cost, progress: Progress) -> Result<Fitted, Error> {
    search(problem, None, options, cost, progress)
}

/// The same, by imitating a model on and around the table's rows. The table's target only judges the result.
pub fn distil(
    problem: &Problem,
    teacher: &Teacher,
    options: &Options,
    cost: Cost,
    progress: Progress,
) -> Result<Fitted, Error> {
    search(problem, Some(teacher), options, cost, progress)
}

/// A model that was compiled and judged.
struct Trial {
    spec: Spec,
    point: Point,
    risk: f64,
}

struct Judge<'a> {
    problem: &'a Problem,
    lesson: &'a Lesson,
    exam: &'a Exam,
    cost: Cost<'a>,
}

/// A family on its way up the ladder.
struct Runner<'a> {
    learner: Box<dyn Learner<'a> + 'a>,
    rng: Rng,
    /// The compiler's cells for each that the family reckons with.
    exchange: f32,
    /// The real cells and the risk of its last model.
    cells: f32,
    risk: f64,
    /// Whether its last model left much of its budget unused.
    is_sated: bool,
    /// It leaves the race when it is behind at so many cells or more.
    stamina: f32,
    trials: Vec<Trial>,
}

fn search(
    problem: &Problem,
    teacher: Option<&Teacher>,
    options: &Options,
    cost: Cost,
    progress: Progress,
) -> Result<Fitted, Error> {
    let (mut rng, effort) = (Rng::with_seed(options.seed), options.effort as f32);
    progress(0.0);
    let t0 = std::time::Instant::now();
    let (lesson, exam) = Lesson::new(problem, teacher, effort, &mut rng)?;
    if crate::tune("DEBUG", 0.0) > 0.0 { eprintln!("lesson {:?}", t0.elapsed()); }
    let judge = Judge { problem, lesson: &lesson, exam: &exam, cost };
    let budget = (options.cells as f32).min(HIGHEST_RUNG);
    let work = |cells: f32| crate::tune("WORK", 1.0) * effort * (cells / 1000.0).sqrt().min(1.8) * (lesson.rows() as f32 / 65_536.0 / effort.sqrt()).min(1.0).sqrt();
    let lower = std::iter::successors(Some(budget / RUNG), |cells| Some(cells / RUNG));
    let mut ladder = lower.take_while(|&cells| cells >= LOWEST_RUNG).map(|cells| (cells, HEAT / 2.0 * work(cells))).collect_vec();
    ladder.reverse();
    ladder.push((budget.max(LOWEST_RUNG), HEAT * work(budget.max(LOWEST_RUNG))));

    let (mut done, all) = (HEAT * effort, ladder.iter().map(|rung| 2.0 * rung.1).sum::<f32>() + HEAT * effort + 1.5 * FINAL * work(budget));
    let (mut runners, mut trials) = (runners(&lesson, teacher, budget, work(budget), &mut rng), Vec::new());
    for &(cells, work) in &ladder {
        progress(done / all);
        let is_running = |runner: &&mut Runner| !runner.is_sated;
        runners.par_iter_mut().filter(is_running).try_for_each(|runner| runner.run(&judge, cells, work))?;
        trials.extend(runners.iter_mut().flat_map(|runner| runner.trials.drain(..)));
        runners.sort_by(|a, b| a.standing(cells).total_cmp(&b.standing(cells)));
        let lead = runners[0].standing(cells);
        runners.retain(|runner| cells < runner.stamina || runner.standing(cells) <= 1.15 * lead);
        done += 2.0 * work;
    }
    progress(done / all);
    // The second finalist is the runner-up if that is close, and else the leader with other luck.
    let is_close = runners.get(1).is_some_and(|second| second.standing(budget) < 1.05 * runners[0].standing(budget));
    if !is_close {
        let (learner, leader) = (runners[0].learner.fork(), &runners[0]);
        runners.insert(1, Runner { learner, rng: rng.fork(), trials: Vec::new(), ..*leader });
    }
    runners.truncate(crate::tune("FINALISTS", 2.0) as usize);
    runners.par_iter_mut().try_for_each(|runner| runner.finish(&judge, budget, FINAL * work(budget)))?;
    trials.extend(runners.into_iter().flat_map(|runner| runner.trials));
    progress(1.0);
    choose(trials, options.cells, exam.held_out_rows())
}

fn runners<'a>(lesson: &'a Lesson, teacher: Option<&Teacher>, budget: f32, work: f32, rng: &mut Rng) -> Vec<Runner<'a>> {
    let mut learners: Vec<(Box<dyn Learner>, f32)> = Vec::new();
    let only = crate::tune("ONLY", 15.0) as u32;
    if only & 1 > 0 {
    learners.push((Box::new(Votes::new(lesson)), f32::INFINITY));
    }
    if lesson.outputs() > 1 && only & 2 > 0 {
        learners.push((Box::new(OneTree::new(lesson)), 15.0 * lesson.outputs() as f32));
    }
    let inputs = Arc::new(lesson.standardised());
    let hidden = ((budget / crate::tune("PER", 30.0)) as usize).clamp(8, 64);
    if only & 4 > 0 {
    let network = match teacher.filter(|teacher| !teacher.layers.is_empty()) {
        Some(teacher) => Network::like(lesson, inputs.clone(), &teacher.layers),
        None => Network::new(lesson, inputs.clone(), &[hidden, hidden / 2][..crate::tune("LAYERS", 1.0) as usize], work / 2.0, rng),
    };
    learners.push((Box::new(network), f32::INFINITY));
    }
    if only & 8 > 0 {
    learners.push((Box::new(Network::new(lesson, inputs, &[], work / 8.0, rng)), 40.0 * lesson.outputs() as f32));
    }
    let runner = |(learner, stamina)| Runner {
        learner,
        rng: rng.fork(),
        exchange: 1.0,
        cells: 0.0,
        risk: f64::INFINITY,
        is_sated: false,
        stamina,
        trials: Vec::new(),
    };
    learners.into_iter().map(runner).collect()
}

impl Runner<'_> {
    fn run(&mut self, judge: &Judge, cells: f32, work: f32) -> Result<(), Error> {
        let t0 = std::time::Instant::now();
        self.learner.resize(cells / self.exchange, work, &mut self.rng);
        let t1 = t0.elapsed();
        let (model, guess) = self.learner.model();
        let ports = judge.problem.columns.len();
        if !model.needed(ports)[..ports].contains(&true) {
            (self.cells, self.risk) = (0.0, f64::INFINITY);
            return Ok(());
        }
        let spec = model.to_spec(judge.problem, judge.lesson.scale)?;
        let Some(real) = (judge.cost)(&spec) else {
            (self.cells, self.risk) = (2.0 * cells, f64::INFINITY);
            return Ok(());
        };
        let (score, risk) = judge.exam.judge(&model);
        if crate::tune("DEBUG", 0.0) > 0.0 {
            eprintln!("  {cells:.0}: guess {guess:.0} real {real} risk {risk:.4} {score:.4?} work {work:.2} {t1:.2?} +{:.2?} {}", t0.elapsed() - t1, model.in_words(ports));
        }
        self.is_sated = guess * self.exchange < 0.4 * cells && cells > 100.0 && risk > 0.9 * self.risk;
        (self.exchange, self.cells, self.risk) = ((real as f32 / guess).clamp(0.4, 2.5), real as f32, risk);
        self.trials.push(Trial { spec, point: Point { cells: real, score, model: model.in_words(ports) }, risk });
        Ok(())
    }

    /// Its risk, with what it would lose by coming down to the budget.
    fn standing(&self, budget: f32) -> f64 {
        self.risk * f64::from((self.cells / budget).max(1.0).sqrt())
    }

    /// Trains on, and then comes as close to the budget as it can from below.
    fn finish(&mut self, judge: &Judge, budget: f32, work: f32) -> Result<(), Error> {
        self.run(judge, budget * (1.0 + CLOSE) / 2.0, if self.is_sated { work / 4.0 } else { work })?;
        let mut aim = budget;
        for landing in 0..2 * LANDINGS {
            let is_done = self.cells >= CLOSE * budget - 1.0 || self.cells < 0.6 * budget || landing >= LANDINGS / 2;
            if self.cells <= budget && is_done {
                break;
            }
            aim *= if landing < LANDINGS { 0.992 } else { 0.95 };
            self.run(judge, aim, work / 16.0)?;
        }
        Ok(())
    }
}

fn choose(trials: Vec<Trial>, cells: usize, held_out_rows: usize) -> Result<Fitted, Error> {
    let smallest = trials.iter().map(|trial| trial.point.cells).min().ok_or(Error::NothingLearnt)?;
    let fitting = trials.into_iter().filter(|trial| trial.point.cells <= cells);
    let mut front: Vec<Trial> = Vec::new();
    for trial in fitting.sorted_by(|a, b| a.point.cells.cmp(&b.point.cells).then(a.risk.total_cmp(&b.risk))) {
        let pays = |last: &Trial| {
            let growth = (trial.point.cells as f64 / last.point.cells as f64).log2();
            trial.risk < last.risk * (1.0 - WORTHWHILE * growth)
        };
        if front.last().is_none_or(pays) {
            front.push(trial);
        }
    }
    let points = front.iter().map(|trial| trial.point.clone()).collect();
    let Trial { spec, point, .. } = front.pop().ok_or(Error::NothingFits { cells, smallest })?;
    Ok(Fitted { spec, chosen: point, held_out_rows, front: points })
}
