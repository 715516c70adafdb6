//! Weighted sums of bits, with as many adders in common as can be found.
//!
//! Alike bits are first condensed by `classes`. A `plan` arranges the sums in a `tree` and lets them `share` rows of
//! adders; `build` makes those rows, and compresses what is left of each sum, its `heap`.

mod adder;
mod build;
mod classes;
mod column;
mod form;
mod heap;
mod plan;
mod share;
mod slots;
mod tree;

use fastrand::Rng;
use itertools::Itertools;
use nngen_netlist::{Lit, Logic};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub use self::adder::Adder;
use self::classes::{Class, classes, condense};
pub use self::form::{Form, Sum};
use self::plan::{Plan, Recipe};
use self::share::Taste;
use self::tree::Distances;
pub use self::tree::Parent;
use crate::cost::cheapest;
use crate::effort::Budget;
use crate::progress;

/// The most sums that share adders, which keeps the time linear.
const GROUP: usize = 64;
/// How many plans are held at a time.
const AT_ONCE: u64 = 32;

/// An adder as one sum uses it.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub adder: Adder,
    pub column: usize,
    /// With every input and output inverted.
    pub negated: bool,
}

/// The bits of a sum, lowest first, and the adders that lead to them.
#[derive(Clone, Debug, Default)]
pub struct Total {
    pub bits: Vec<Lit>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub total: Total,
    pub parent: Option<Parent>,
}

pub fn add_up(logic: &mut Logic, sums: &[Sum], budget: Budget) -> Vec<Outcome> {
    let mut outcomes = vec![Outcome::default(); sums.len()];
    let groups = groups(sums);
    for (done, members) in groups.iter().enumerate() {
        let group = members.iter().map(|&sum| sums[sum].clone()).collect_vec();
        let built = progress::step(1.0 / (groups.len() - done) as f32, || add_up_group(logic, &group, budget));
        for (&sum, mut outcome) in members.iter().zip(built) {
            outcome.parent.iter_mut().for_each(|parent| parent.sum = members[parent.sum]);
            outcomes[sum] = outcome;
        }
    }
    outcomes
}

fn add_up_group(logic: &mut Logic, sums: &[Sum], budget: Budget) -> Vec<Outcome> {
    let classes = if budget.chains { classes(sums) } else { Vec::new() };
    let choices = [&classes[..], &[]].into_iter().take(1 + usize::from(!classes.is_empty() && budget.plans > 1));
    let build = |logic: &mut Logic, classes: &[Class]| {
        if classes.is_empty() {
            return best_plan(logic, sums, budget);
        }
        let (condensed, steps) = condense(logic, sums, classes, budget.trials);
        let mut outcomes = progress::step(0.4, || best_plan(logic, &condensed, budget));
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

fn best_plan(logic: &mut Logic, sums: &[Sum], budget: Budget) -> Vec<Outcome> {
    let plans = progress::step(0.6, || finalists(logic, sums, budget));
    let build = |logic: &mut Logic, (done, plan): (usize, &Plan)| {
        progress::step(1.0 / (plans.len() + 1 - done) as f32, || build::build(logic, sums, plan, budget))
    };
    cheapest(logic, plans.iter().enumerate(), build, |outcomes| needed_bits(outcomes, sums))
}

/// The plans that promise the fewest cells.
fn finalists(logic: &Logic, sums: &[Sum], budget: Budget) -> Vec<Plan> {
    let distances = Distances::of(sums);
    let terms: usize = sums.iter().map(|sum| sum.terms.len()).sum();
    let count = budget.plans.min((terms * terms) as u64 / 16).max(1 + u64::from(distances.is_some()));
    let plan = |seed| {
        let recipe = recipe(seed, logic.timing.is_clocked(), budget);
        let plan = Plan::new(logic, sums, distances.as_ref(), recipe);
        // A plan's cost leaves out the registers, which a deep tree needs more of. So each depth has its own race.
        (if logic.timing.is_clocked() && distances.is_some() { recipe.depth } else { 0 }, plan.cost(), plan)
    };
    let mut best: Vec<(usize, f32, Plan)> = Vec::new();
    for first in (0..count).step_by(AT_ONCE as usize) {
        let seeds = first..count.min(first + AT_ONCE);
        let share = (seeds.end - first) as f32 / (count - first) as f32;
        progress::step(share, || best.par_extend(seeds.into_par_iter().map(plan)));
        best.sort_by(|a, b| a.1.total_cmp(&b.1));
        let places =
            (0..best.len()).map(|at| best[..at].iter().filter(|other| other.0 == best[at].0).count()).collect_vec();
        let ranked = places.into_iter().zip(best).sorted_by_key(|(place, _)| *place);
        best = ranked.take(budget.finalists).map(|(_, plan)| plan).collect();
    }
    best.into_iter().map(|(.., plan)| plan).collect()
}

/// The first two recipes are those that do best on average, without a tree and with one.
fn recipe(seed: u64, is_clocked: bool, budget: Budget) -> Recipe {
    let mut rng = Rng::with_seed(seed);
    let mut around =
        |typical: f32, spread: f32| if seed < 2 { typical } else { typical + spread * (2.0 * rng.f32() - 1.0) };
    let taste = Taste {
        chains: budget.chains,
        bit: around(1.25, 0.1),
        feed: around(0.4, 0.4),
        inverter: around(0.5, 0.5),
        thrift: around(0.6, 0.35),
        variant: around(1.5, 0.8),
        crowding: around(0.002, 0.002),
        depth: if is_clocked { around(0.1, 0.1) } else { 0.0 },
        noise: around(0.03, 0.03),
        neighbours: if budget.plans > 1 { 32 } else { 16 },
    };
    let depth = if seed.is_multiple_of(2) {
        0
    } else if is_clocked {
        [1, 2, 5][seed as usize / 2 % 3]
    } else {
        usize::MAX
    };
    Recipe { taste, depth, toll: around(1.5, 1.0), recoding: if seed % 4 < 2 { 0 } else { seed << 16 }, seed }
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
