//! Takes every family up a ladder of budgets, and gives the rest of the work to the one that leads at the top.

mod runner;

use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;
use rayon::prelude::*;

use self::runner::{Judge, Runner, Trial};
use crate::learn::{Network, OneTree, Votes};
use crate::lesson::Lesson;
use crate::model::Head;
use crate::problem::{Cost, Error, Fitted, Options, Point, Problem, Progress, Teacher};

/// Each rung of the ladder has this many times the cells of the one below.
const RUNG: f32 = 2.5;
const LOWEST_RUNG: f32 = 10.0;
/// No iCE40 has this many cells, and a search of the usual length finds no use for more.
const HIGHEST_RUNG: f32 = 10_000.0;
/// The work for 1,000 cells: of each family on a lower rung and on the top one, and of each of the two finalists.
const WARM_UP: f32 = 1.2;
const HEAT: f32 = 2.5;
const FINAL: f32 = 6.0;
/// With this many times the leader's risk, a family is: close enough to be a finalist, behind, and of no use as the
/// base of a mixture.
const CLOSE: f64 = 1.05;
const BEHIND: f64 = 1.15;
const FAR_BEHIND: f64 = 1.3;
/// A network starts with a hidden neuron for every so many cells, and for each output.
const CELLS_A_NEURON: f32 = 30.0;
/// Twice the cells must cut the risk by this share to be worth it.
const WORTHWHILE: f64 = 0.01;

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

fn search(
    problem: &Problem,
    teacher: Option<&Teacher>,
    options: &Options,
    cost: Cost,
    progress: Progress,
) -> Result<Fitted, Error> {
    let (mut rng, effort) = (Rng::with_seed(options.seed), options.effort as f32);
    progress(0.0);
    let (lesson, exam) = Lesson::new(problem, teacher, effort, &mut rng)?;
    let judge = Judge::new(problem, &lesson, &exam, cost)?;
    if options.cells <= judge.overhead {
        return Err(Error::NothingFits { cells: options.cells, smallest: judge.overhead + 1 });
    }
    let budget = ((options.cells - judge.overhead) as f32).min(HIGHEST_RUNG);
    let work = |cells: f32| lesson.work * (cells / 1000.0).clamp(0.01, 1.2).sqrt();
    let lower = itertools::iterate(budget / RUNG, |cells| cells / RUNG).take_while(|&cells| cells >= LOWEST_RUNG);
    let mut ladder = lower.map(|cells| (cells, WARM_UP * work(cells))).collect_vec();
    ladder.reverse();
    ladder.push((budget, HEAT * work(budget)));

    // The teacher takes about as long as a heat, and a rung about twice its work.
    let mut done = HEAT * lesson.work;
    let all = done + ladder.iter().map(|(_, work)| 2.0 * work).sum::<f32>() + 1.3 * FINAL * work(budget);
    progress(done / all);
    let (mut runners, mut trials) = (starters(&lesson, teacher, budget, work(budget), &mut rng), Vec::new());
    for &(cells, work) in &ladder {
        if cells == budget {
            runners.extend(mixture(&lesson, &runners, budget / RUNG, &mut rng));
        }
        let running = runners.par_iter_mut().with_max_len(1).filter(|runner| !runner.is_sated);
        running.try_for_each(|runner| runner.run(&judge, cells, work))?;
        trials.extend(runners.iter_mut().flat_map(|runner| runner.trials.drain(..)));
        runners.sort_by(|a, b| a.standing(cells).total_cmp(&b.standing(cells)));
        let lead = runners[0].standing(cells);
        runners.retain(|runner| cells < runner.stamina || runner.standing(cells) <= BEHIND * lead);
        done += 2.0 * work;
        progress(done / all);
    }
    if runners.get(1).is_none_or(|second| second.standing(budget) > CLOSE * runners[0].standing(budget)) {
        runners.insert(1, runners[0].twin(&mut rng));
    }
    runners.truncate(2);
    runners.par_iter_mut().try_for_each(|runner| runner.finish(&judge, budget, FINAL * work(budget)))?;
    trials.extend(runners.into_iter().flat_map(|runner| runner.trials));
    progress(1.0);
    choose(trials, options.cells, exam.held_out_rows())
}

fn starters<'a>(
    lesson: &'a Lesson,
    teacher: Option<&Teacher>,
    budget: f32,
    work: f32,
    rng: &mut Rng,
) -> Vec<Runner<'a>> {
    let (inputs, outputs) = (Arc::new(lesson.standardised()), lesson.outputs() as f32);
    let hidden = (budget / CELLS_A_NEURON + outputs).clamp(12.0, 64.0) as usize;
    let votes = Runner::new(Votes::new(lesson), f32::INFINITY, rng);
    let network = match teacher.filter(|teacher| !teacher.layers.is_empty()) {
        Some(teacher) => Network::like(lesson, inputs.clone(), &teacher.layers),
        None => Network::new(lesson, inputs.clone(), &[hidden], work / 2.0, rng),
    };
    let mut runners = vec![votes, Runner::new(network, f32::INFINITY, rng)];
    runners.push(Runner::new(Network::new(lesson, inputs, &[], work / 8.0, rng), 100.0 * outputs, rng));
    runners.extend((lesson.outputs() > 1).then(|| Runner::new(OneTree::new(lesson), 10.0 * outputs, rng)));
    runners
}

/// Votes upon the best network of the rung below the top. The runners are in the order of their standing there.
fn mixture<'a>(lesson: &'a Lesson, runners: &[Runner<'a>], rung: f32, rng: &mut Rng) -> Option<Runner<'a>> {
    let lead = runners[0].standing(rung);
    let mut hopeful =
        runners.iter().filter(|runner| runner.standing(rung) < FAR_BEHIND * lead && runner.cells < 2.0 * rung);
    let votes = hopeful.find_map(|runner| match runner.learner.model().0 {
        model if matches!(&model.head, Head::Scores(scores) if scores.rules.is_empty()) => {
            Votes::upon(lesson, model, runner.cells)
        }
        _ => None,
    });
    votes.map(|votes| Runner::new(votes, f32::INFINITY, rng))
}

/// The models that fit and that no smaller one is as good as, of which the last is the answer.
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
    let points: Vec<Point> = front.iter().map(|trial| trial.point.clone()).collect();
    let Trial { spec, point, .. } = front.pop().ok_or(Error::NothingFits { cells, smallest })?;
    Ok(Fitted { spec, chosen: point, held_out_rows, front: points })
}
