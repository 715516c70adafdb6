//! Tries several ways to build a layer's sums, and keeps the cheapest.

use itertools::Itertools;
use nngen_netlist::cost::{cheapest, cost};
use nngen_netlist::{Lit, Logic};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::classes::{Class, classes, condense};
use crate::effort::Effort;
use crate::form::Sum;
use crate::plan::{Distances, Plan, Strategy};
use crate::total::{Outcome, Step};
use crate::{build, progress};

/// The most sums that share adders, which keeps the time linear.
const GROUP: usize = 64;
/// How many plans are held at a time.
const AT_ONCE: u64 = 32;
/// How many times more trees the winning plan gets than each finalist.
const POLISH: u64 = 10;
/// In a hurry, a plan loses a place for each level of shared rows beyond this.
const SHALLOW: usize = 2;

pub fn add_up(logic: &mut Logic, sums: &[Sum], effort: impl Into<Effort>) -> Vec<Outcome> {
    let (effort, mut outcomes) = (effort.into(), vec![Outcome::default(); sums.len()]);
    let groups = groups(sums);
    for (done, members) in groups.iter().enumerate() {
        let group = members.iter().map(|&sum| sums[sum].clone()).collect_vec();
        let built = progress::step(1.0 / (groups.len() - done) as f32, || add_up_group(logic, &group, effort));
        for (&sum, mut outcome) in members.iter().zip(built) {
            outcome.parent.iter_mut().for_each(|parent| parent.sum = members[parent.sum]);
            outcomes[sum] = outcome;
        }
    }
    outcomes
}

/// Classes do not always beat shared rows, so with any effort to spare both are built.
fn add_up_group(logic: &mut Logic, sums: &[Sum], effort: Effort) -> Vec<Outcome> {
    let classes = if effort.chains { classes(sums) } else { Vec::new() };
    let choices = [&classes[..], &[]].into_iter().take(1 + usize::from(!classes.is_empty() && effort.plans > 1));
    let build = |logic: &mut Logic, classes: &[Class]| {
        if classes.is_empty() {
            return best_plan(logic, sums, effort);
        }
        let (condensed, steps) = condense(logic, sums, classes, effort.trials);
        let mut outcomes = progress::step(0.4, || best_plan(logic, &condensed, effort));
        for (outcome, own) in outcomes.iter_mut().zip(&steps) {
            // A parent's total comes with the parent's classes condensed already.
            let theirs = outcome.parent.into_iter().flat_map(|parent| {
                steps[parent.sum].iter().map(move |&step| Step { negated: step.negated == parent.negated, ..step })
            });
            outcome.total.steps.extend(own.iter().copied().chain(theirs));
        }
        outcomes
    };
    cheapest(logic, choices, build, |outcomes| needed_bits(outcomes, sums))
}

fn needed_bits(outcomes: &[Outcome], sums: &[Sum]) -> Vec<Lit> {
    outcomes.iter().zip(sums).flat_map(|(outcome, sum)| &outcome.total.bits[sum.unneeded..]).copied().collect()
}

fn best_plan(logic: &mut Logic, sums: &[Sum], effort: Effort) -> Vec<Outcome> {
    let plans = progress::step(0.6, || finalists(logic, sums, effort));
    // A tree's delay depends more on its choices than its cells do.
    let trials = if logic.timing.is_hurried() { effort.trials } else { effort.trials.div_ceil(2) };
    let mark = logic.mark();
    let price = |&(done, plan): &(usize, &Plan)| {
        let share = 0.5 / (plans.len() - done) as f32;
        let outcomes = progress::step(share, || build::build(logic, sums, plan, Effort { trials, ..effort }));
        let price = cost(logic, mark, &needed_bits(&outcomes, sums));
        logic.rewind(mark);
        price.to_bits()
    };
    let best = if plans.len() > 1 { plans.iter().enumerate().min_by_key(price).map_or(0, |(at, _)| at) } else { 0 };
    let trials = if effort.trials > 1 { POLISH * trials } else { 1 };
    build::build(logic, sums, &plans[best], Effort { trials, ..effort })
}

/// The plans that promise the fewest cells.
fn finalists(logic: &Logic, sums: &[Sum], effort: Effort) -> Vec<Plan> {
    let distances = Distances::of(sums);
    let terms: usize = sums.iter().map(|sum| sum.terms.len()).sum();
    let count = effort.plans.min((terms * terms) as u64 / 16).max(1 + u64::from(distances.is_some()));
    let plan = |seed| {
        let strategy = Strategy::new(seed, logic.timing, effort);
        let plan = Plan::new(logic, sums, distances.as_ref(), strategy);
        // A plan's cost leaves out its delay, and the registers that a deep one needs. So each depth has its own race.
        let race = match logic.timing {
            timing if timing.is_hurried() => plan.depth() as usize,
            timing if timing.is_clocked() && distances.is_some() => strategy.tree_depth,
            _ => 0,
        };
        (race, plan.cost(&logic.timing.family.adders), plan)
    };
    let mut best: Vec<(usize, f32, Plan)> = Vec::new();
    for first in (0..count).step_by(AT_ONCE as usize) {
        let seeds = first..count.min(first + AT_ONCE);
        let share = (seeds.end - first) as f32 / (count - first) as f32;
        progress::step(share, || best.par_extend(seeds.into_par_iter().map(plan)));
        best.sort_by(|a, b| a.1.total_cmp(&b.1));
        let places =
            (0..best.len()).map(|at| best[..at].iter().filter(|other| other.0 == best[at].0).count()).collect_vec();
        let handicap = |race: usize| if logic.timing.is_hurried() { race.saturating_sub(SHALLOW) } else { 0 };
        let ranked = places.into_iter().zip(best).sorted_by_key(|(place, (race, ..))| place + handicap(*race));
        best = ranked.take(effort.finalists).map(|(_, plan)| plan).collect();
    }
    best.into_iter().map(|(.., plan)| plan).collect()
}

/// The sums that have nets in common, in groups of bounded size.
fn groups(sums: &[Sum]) -> Vec<Vec<usize>> {
    let mut links = vec![Vec::new(); sums.len()];
    let mut last_reader = FxHashMap::default();
    for (at, sum) in sums.iter().enumerate() {
        for other in sum.terms.iter().filter_map(|(net, _)| last_reader.insert(*net, at)).dedup() {
            links[at].push(other);
            links[other].push(at);
        }
    }
    let component = nngen_layers::components(&links);
    let sorted = (0..sums.len()).sorted_by_key(|&sum| component[sum]).collect_vec();
    let connected = sorted.chunk_by(|&a, &b| component[a] == component[b]);
    connected.flat_map(|sums| sums.chunks(sums.len().div_ceil(sums.len().div_ceil(GROUP)))).map(Vec::from).collect()
}
