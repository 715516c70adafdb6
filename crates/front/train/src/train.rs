//! From a table to a spec of one of the papers' kinds.

use itertools::Itertools;
use nngen_spec::{counted, quoted};
use nngen_table::Table;

use crate::Error;
use crate::attempt::{Attempt, Progress};
use crate::data::{self, Data, Reading};
use crate::encode::{Style, Target};
use crate::learn::{Method, kb};
use crate::plan::{Budget, Plan, Trained};

/// `progress` is told how many neurons are done, out of how many.
pub fn train(table: &mut Table, plan: &Plan, progress: Progress) -> Result<Trained, Error> {
    let is_blind = plan.from.is_some_and(|start| !start.has_all_rows());
    if is_blind && matches!(&plan.method, Method::KobylarzBradley(options) if options.compact || options.subsume) {
        let cause = "--compact and --subsume drop the terms that no known row needs";
        return Err(Error::Refused(format!("{cause}, and not all of this spec's rows are kept; leave them out")));
    }
    let mut data = data::read(table, &plan.columns, plan.from, plan.clamp)?;
    if is_blind {
        let note = "not all of the spec's rows are kept, so they are not tested again, and new rows may overrule them";
        data.notes.push(note.into());
    }
    if let Some(target) = data.targets.iter().find(|target| plan.from.is_none() && target.is_quantity()) {
        return Err(data.error(format!(
            "the target {} is a quantity, with {} different numbers, and this kind learns only classes; give --cells N in \
             place of --kind, or pass the column to --categorical if each number is a class",
            quoted(&target.title()),
            target.values.iter().filter(|value| !value.is_blank()).count(),
        )));
    }
    // A number that was filled in is a guess, which must not be what makes a table unlearnable.
    let trained = match with_enough_bits(&data, plan, progress) {
        Err(_) if data.skip_incomplete() => with_enough_bits(&data, plan, progress),
        outcome => outcome,
    };
    let fitting = trained.and_then(|trained| match plan.budget {
        Some(budget) => within(budget, trained, &data, plan, progress),
        None => Ok(trained),
    });
    fitting.map_err(|error| error.with_notes(&data.notes))
}

/// The first that fits: what was asked for, or else what a thriftier plan gives.
fn within(budget: Budget, asked: Trained, data: &Data, plan: &Plan, progress: Progress) -> Result<Trained, Error> {
    let thrifty = thriftier(data, plan).into_iter().filter_map(|(plan, options)| {
        let mut trained = with_enough_bits(data, &plan, progress).ok()?;
        trained.notes.push(format!("it took {options} to fit the budget"));
        Some(trained)
    });
    let mut smallest = None;
    for trained in [asked].into_iter().chain(thrifty) {
        let cells = (budget.cost)(&trained.spec);
        if cells.is_some_and(|cells| cells <= budget.cells) {
            return Ok(Trained { cells, ..trained });
        }
        smallest = smallest.into_iter().chain(cells).min();
    }
    let found = smallest.map_or_else(String::new, |cells| format!("; the smallest that was found takes {cells}"));
    let remedy = if plan.allow_errors { "leave" } else { "pass --allow-errors to try coarser numbers, or leave" };
    let cells = counted(budget.cells, "cell");
    Err(data.error(format!("no network of this kind fits in {cells}{found}; {remedy} out --kind to search all models")))
}

/// Plans that give ever smaller circuits, as a rule, each with the options that it adds.
fn thriftier<'a>(data: &Data, plan: &Plan<'a>) -> Vec<(Plan<'a>, String)> {
    let (mut plans, mut plan, mut added) = (Vec::new(), plan.clone(), "");
    if let Method::KobylarzBradley(options @ kb::Options { compact: false, .. }) = &mut plan.method
        && plan.from.is_none_or(|start| start.has_all_rows())
    {
        (options.compact, added) = (true, "--compact and ");
        plans.push((plan.clone(), "--compact".into()));
    }
    if plan.bits.is_none() && plan.from.is_none() && data.inputs.iter().any(|column| column.reading == Reading::Numbers)
    {
        plans.extend(
            [8, 6, 4, 3, 2, 1].map(|bits| (Plan { bits: Some(bits), ..plan.clone() }, format!("{added}--bits {bits}"))),
        );
    }
    plans
}

/// Rounding the numbers can be what makes a table unlearnable, so it is tried again with more bits.
fn with_enough_bits(data: &Data, plan: &Plan, progress: Progress) -> Result<Trained, Error> {
    let targets: Vec<_> = data.targets.iter().map(|column| Target::new(data, column, plan.from)).try_collect()?;
    let mut styles = styles(plan).into_iter().peekable();
    loop {
        let attempt = Attempt::new(plan, data, &targets, styles.next().expect("another style was there"))?;
        match attempt.run(progress) {
            Err(Error::Unlearnable(_)) if attempt.is_lossy() && styles.peek().is_some() => {}
            Err(Error::Unlearnable(problem)) => {
                return Err(Error::Unlearnable(format!("{}: {problem}{}", data.file, attempt.rounding())));
            }
            outcome => return outcome,
        }
    }
}

fn styles(plan: &Plan) -> Vec<Style> {
    let integers = |bits: u32, whole_bits: u32| Style::Integers { bits, whole_bits };
    match (&plan.method, plan.bits) {
        (Method::KobylarzBradley(_), bits) => vec![Style::Thresholds(bits.map(|bits| bits as usize))],
        (_, Some(bits)) => vec![integers(bits, bits)],
        (Method::Tlu(_), None) => [8, 12, 16, 30].map(|bits| integers(bits, 31)).into(),
        (Method::Discrete(_), None) => [3, 5, 8, 12].map(|bits| integers(bits, bits.max(8))).into(),
    }
}
