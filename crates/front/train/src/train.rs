//! From a table to a spec of one of the papers' kinds.

use itertools::Itertools;
use nngen_spec::quoted;
use nngen_table::Table;

use crate::Error;
use crate::attempt::{Attempt, Progress};
use crate::data::{self, Data};
use crate::encode::{Style, Target};
use crate::learn::Method;
use crate::plan::{Plan, Trained};

/// `progress` is told how many neurons are done, out of how many.
pub fn train(table: &mut Table, plan: &Plan, progress: Progress) -> Result<Trained, Error> {
    let is_blind = plan.from.is_some_and(|start| !start.has_all_rows());
    if is_blind && matches!(&plan.method, Method::KobylarzBradley(options) if options.compact || options.subsume) {
        let cause = "--compact and --subsume drop the terms that no known row needs";
        return Err(Error::Refused(format!("{cause}, and not all of this spec's rows are kept; leave them out")));
    }
    let mut data = data::read(table, &plan.columns, plan.from)?;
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
    match with_enough_bits(&data, plan, progress) {
        Err(_) if data.skip_incomplete() => with_enough_bits(&data, plan, progress),
        outcome => outcome,
    }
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
