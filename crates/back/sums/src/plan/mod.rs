//! One way to share adders among a group of sums, worked out before any logic is made.
//!
//! The `spanning` tree decides which sums start from another's total. Each weight that is left becomes `csd` digits,
//! each digit puts a wire in one of the `slots`, and `cse` takes out the adders that several slots have in common.

mod csd;
mod cse;
mod scoring;
mod slots;
mod spanning;
mod strategy;

use fastrand::Rng;
use itertools::{EitherOrBoth, Itertools};
use nngen_netlist::{Lit, Logic, Net};
use nngen_spec::Int;
use nngen_target::AdderCosts;
use rustc_hash::FxHashMap;

use self::csd::{Recoded, recode};
pub use self::slots::{Place, Row, Slots};
pub use self::spanning::Distances;
pub use self::strategy::Strategy;
use crate::form::Sum;
use crate::total::Parent;

/// Wires are shared in batches of this many, which keeps the time linear.
const BATCH: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    Net(Net),
    /// A bit of a parent's total.
    Total {
        sum: usize,
        bit: usize,
    },
}

#[derive(Clone, Debug)]
pub struct Plan {
    /// The sums, parents first.
    pub tree: Vec<(usize, Option<Parent>)>,
    /// Each batch, with where its first wires come from.
    pub batches: Vec<(Vec<(Net, Source)>, Slots)>,
    /// What each sum adds to the bits that it starts with.
    pub constants: Vec<Int>,
}

impl Plan {
    pub fn new(logic: &Logic, sums: &[Sum], distances: Option<&Distances>, strategy: Strategy) -> Self {
        let mut rng = Rng::with_seed(strategy.seed);
        let mut tree: Vec<_> = match distances {
            Some(distances) if strategy.tree_depth > 0 => {
                distances.tree(strategy.tree_depth, strategy.parent_overhead, &mut rng)
            }
            _ => (0..sums.len()).map(|sum| (sum, None)).collect(),
        };
        if logic.timing.is_hurried() {
            // The slowest sum comes first. The others then know how long they may take, and save cells with that.
            tree.sort_by_key(|&(sum, _)| std::cmp::Reverse((sums[sum].width, sums[sum].terms.len())));
        }
        let mut constants = vec![Int::ZERO; sums.len()];
        let mut digits: Vec<(Source, u32, u32, bool)> = Vec::new();
        let mut recoded: FxHashMap<Int, Recoded> = FxHashMap::default();
        for &(sum, parent) in &tree {
            let (terms, mut constant) = difference(sums, sum, parent);
            for (source, weight) in terms {
                let Recoded { digits: recoded, offset } =
                    recoded.entry(weight).or_insert_with_key(|weight| recode(weight, strategy.recoding));
                digits.extend(recoded.iter().map(|&(column, negative)| (source, sum as u32, column as u32, negative)));
                constant += &*offset;
            }
            constants[sum] = constant;
        }
        digits.sort_unstable();
        let sources = digits.chunk_by(|a, b| a.0 == b.0).collect_vec();
        let size = sources.len().div_ceil(sources.len().div_ceil(BATCH).max(1)).max(1);
        let batch = |sources: &[&[(Source, u32, u32, bool)]]| {
            let mut slots = Slots::new(sums.iter().map(|sum| sum.width).collect());
            let mut phases = FxHashMap::default();
            let mut wires = Vec::new();
            for digits in sources {
                let (wire, source) = (slots.wire(0), digits[0].0);
                if let Source::Net(net) = source {
                    let phase = logic.polarity().phase(net.lit());
                    let like = *phases.entry(phase.net()).or_insert(wire.lit() ^ phase.is_inverted());
                    slots.tie(wire, like ^ phase.is_inverted(), logic.inverter(net.lit()).is_some());
                }
                for &(_, sum, column, negative) in *digits {
                    slots.put(sum as usize, column as usize, wire.lit() ^ negative);
                }
                wires.push((wire, source));
            }
            cse::eliminate(&mut slots, strategy.scoring, &mut rng);
            (wires, slots)
        };
        let batches = sources.chunks(size).map(batch).collect();
        Self { tree, batches, constants }
    }

    /// The most shared rows on one path.
    pub fn depth(&self) -> u32 {
        let depths =
            self.batches.iter().flat_map(|(_, slots)| slots.rows.iter().map(|row| slots.depth(row.results[0].net())));
        depths.max().unwrap_or(0)
    }

    /// About how many cells the sums will take, less a constant.
    pub fn cost(&self, costs: &AdderCosts) -> f32 {
        self.batches.iter().map(|(_, slots)| estimate(slots, self.tree.len(), costs)).sum()
    }
}

fn estimate(slots: &Slots, sums: usize, costs: &AdderCosts) -> f32 {
    // No chain arrives in the lowest column, so its bits cost a little more.
    let column =
        |(at, bits): (usize, &Vec<Lit>)| bits.len() as f32 * costs.heap_bit * if at == 0 { 1.04 } else { 0.96 };
    let heaps: f32 = (0..sums).flat_map(|sum| slots.heap(sum).iter().enumerate().map(column)).sum();
    let with_one_sum = slots.rows.chunk_by(|a, b| a.results[0].net() == b.results[0].net());
    let rows = with_one_sum.map(|rows| match rows {
        [row] if !row.rest.is_empty() => {
            let carry_in = if row.first[2].is_constant() { 0.0 } else { costs.carry_in };
            (row.rest.len() + 1) as f32 + costs.chain_ends + carry_in
        }
        // A carry that is used once brings its heap a spare input.
        _ => costs.lut * (1.0 + rows.iter().map(|row| if row.uses.len() == 1 { 0.75 } else { 1.0 }).sum::<f32>()),
    });
    heaps + rows.sum::<f32>() + 0.8 * costs.inverter * slots.inverters() as f32
}

/// The terms and the constant of a sum, once its parent's total is one of its terms.
fn difference(sums: &[Sum], sum: usize, parent: Option<Parent>) -> (Vec<(Source, Int)>, Int) {
    let own = sums[sum].terms.iter().map(|(net, weight)| (Source::Net(*net), weight.clone()));
    let Some(parent) = parent else { return (own.collect(), sums[sum].constant.clone()) };
    let (base, sign) = (&sums[parent.sum], if parent.negated { Int::NEG_ONE } else { Int::ONE });
    let theirs = base.terms.iter().map(|(net, weight)| (Source::Net(*net), -&sign * weight));
    let terms = own.merge_join_by(theirs, |a, b| a.0.cmp(&b.0)).map(|term| match term {
        EitherOrBoth::Both((source, a), (_, b)) => (source, a + b),
        EitherOrBoth::Left(term) | EitherOrBoth::Right(term) => term,
    });
    let total = (0..base.width).map(|bit| (Source::Total { sum: parent.sum, bit }, &sign << bit));
    (terms.chain(total).collect(), &sums[sum].constant - &sign * &base.constant)
}
