//! Weighted sums of bits, with as many adders in common as can be found.
//!
//! A `plan` arranges the sums in a `tree` and lets them `share` rows of adders; `build` makes those rows, and
//! compresses what is left of each sum, its `heap`.

mod adder;
mod build;
mod column;
mod heap;
mod plan;
mod share;
mod slots;
mod tree;

use fastrand::Rng;
use itertools::Itertools;
use nngen_netlist::{Lit, Logic, Net};
use nngen_spec::Int;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub use self::adder::Adder;
use self::plan::{Plan, Recipe};
use self::share::Taste;
use self::tree::Distances;
pub use self::tree::Parent;
use crate::cost::cheapest;
use crate::effort::Budget;

/// The most sums that share adders, which keeps the time linear.
const GROUP: usize = 64;

/// `Σ weight * net + constant`, which is known to lie in `0..2^width`.
#[derive(Clone, Debug, Default)]
pub struct Sum {
    /// By rising net.
    pub terms: Vec<(Net, Int)>,
    pub constant: Int,
    pub width: usize,
    /// How many low bits of the total nothing reads.
    pub unneeded: usize,
    /// The nets that nothing else reads.
    pub private: Vec<Net>,
    pub section: u32,
}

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
    for members in groups(sums) {
        let group = members.iter().map(|&sum| sums[sum].clone()).collect_vec();
        for (&sum, mut outcome) in members.iter().zip(add_up_group(logic, &group, budget)) {
            outcome.parent.iter_mut().for_each(|parent| parent.sum = members[parent.sum]);
            outcomes[sum] = outcome;
        }
    }
    outcomes
}

fn add_up_group(logic: &mut Logic, sums: &[Sum], budget: Budget) -> Vec<Outcome> {
    let distances = Distances::of(sums);
    let terms: usize = sums.iter().map(|sum| sum.terms.len()).sum();
    let plan =
        |seed| Plan::new(logic, sums, distances.as_ref(), recipe(seed, logic.timing.is_clocked(), budget.chains));
    let count = budget.plans.min(terms as u64).max(1 + u64::from(distances.is_some()));
    let mut plans: Vec<(f32, Plan)> = (0..count).into_par_iter().map(plan).map(|plan| (plan.cost(), plan)).collect();
    plans.sort_by(|a, b| a.0.total_cmp(&b.0));
    let results = |outcomes: &Vec<Outcome>| {
        outcomes.iter().zip(sums).flat_map(|(outcome, sum)| &outcome.total.bits[sum.unneeded..]).copied().collect()
    };
    let finalists = plans.iter().take(budget.finalists);
    if std::env::var("DBG").is_ok() {
        for (c, p) in plans.iter().take(budget.finalists) {
            let m = logic.mark();
            let o = build::build(logic, sums, p, budget);
            let r: Vec<Lit> = results(&o);
            eprintln!(
                "plan {c:.0} real {:.0} rows {} {:.2?}",
                crate::cost::cost(logic, m, &r),
                p.batches.first().map_or(0, |b| b.1.rows.len()),
                p.recipe
            );
            logic.rewind(m);
        }
    }
    cheapest(logic, finalists, |logic, (_, plan)| build::build(logic, sums, plan, budget), results)
}

pub fn knob(name: &str, default: f32) -> f32 {
    std::env::var(name).ok().and_then(|v| v.parse().ok()).unwrap_or(default)
}

/// The first two recipes are those that do best on average, without a tree and with one.
fn recipe(seed: u64, is_clocked: bool, chains: bool) -> Recipe {
    let mut rng = Rng::with_seed(seed);
    let mut around =
        |typical: f32, spread: f32| if seed < 2 { typical } else { typical + spread * (2.0 * rng.f32() - 1.0) };
    let taste = Taste {
        chains,
        bit: around(knob("BIT", 1.25), 0.1),
        feed: around(knob("FEED", 0.4), 0.4),
        inverter: around(knob("INV", 0.5), 0.5),
        thrift: around(knob("THRIFT", 0.6), 0.35),
        variant: around(knob("VAR", 1.5), 0.8),
        crowding: around(knob("CROWD", 0.002), 0.002),
        depth: if is_clocked { around(knob("DEPTH", 0.1), 0.1) } else { 0.0 },
        noise: around(knob("NOISE", 0.03), 0.03),
        neighbours: knob("NB", 32.0) as usize,
    };
    let depth = if seed % 2 == 0 {
        0
    } else if is_clocked {
        1 + seed as usize / 2 % 3
    } else {
        usize::MAX
    };
    Recipe {
        taste,
        depth,
        toll: around(knob("TOLL", 1.5), 1.0),
        recoding: if seed % 4 < 2 { 0 } else { seed << 16 },
        seed,
    }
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
    let component = nngen_graph::components(&links);
    let sorted = (0..sums.len()).sorted_by_key(|&sum| component[sum]).collect_vec();
    let connected = sorted.chunk_by(|&a, &b| component[a] == component[b]);
    connected.flat_map(|sums| sums.chunks(sums.len().div_ceil(sums.len().div_ceil(GROUP)))).map(Vec::from).collect()
}
