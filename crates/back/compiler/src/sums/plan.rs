//! One way to share adders among a group of sums, worked out before any logic is made.

use dashu_int::ops::{BitTest, UnsignedAbs};
use fastrand::Rng;
use itertools::{EitherOrBoth, Itertools};
use nngen_netlist::{Lit, Logic, Net};
use nngen_spec::Int;
use rustc_hash::FxHashMap;

use super::Sum;
use super::share::{Taste, share};
use super::slots::Slots;
use super::tree::{Distances, Parent};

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

/// The choices behind a plan.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub taste: Taste,
    /// How many parents deep a sum may be.
    pub depth: usize,
    pub toll: f32,
    /// Picks among the shortest signed-digit forms of each weight.
    pub recoding: u64,
    pub seed: u64,
}

impl Plan {
    pub fn new(logic: &Logic, sums: &[Sum], distances: Option<&Distances>, recipe: Recipe) -> Self {
        let mut rng = Rng::with_seed(recipe.seed);
        let tree = match distances {
            Some(distances) if recipe.depth > 0 => distances.tree(recipe.depth, recipe.toll, &mut rng),
            _ => (0..sums.len()).map(|sum| (sum, None)).collect(),
        };
        let mut constants = vec![Int::ZERO; sums.len()];
        let mut digits: Vec<(Source, u32, u32, bool)> = Vec::new();
        let mut recoded: FxHashMap<Int, (Vec<(usize, bool)>, Int)> = FxHashMap::default();
        for &(sum, parent) in &tree {
            let (terms, mut constant) = difference(sums, sum, parent);
            for (source, weight) in terms {
                let (recoded, offset) =
                    recoded.entry(weight).or_insert_with_key(|weight| recode(weight, recipe.recoding));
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
            share(&mut slots, recipe.taste, &mut rng);
            (wires, slots)
        };
        let batches = sources.chunks(size).map(batch).collect();
        Self { tree, batches, constants }
    }

    /// About how many cells the sums will take, less a constant.
    pub fn cost(&self) -> f32 {
        self.batches.iter().map(|(_, slots)| estimate(slots, self.tree.len())).sum()
    }
}

fn estimate(slots: &Slots, sums: usize) -> f32 {
    let column = |(at, bits): (usize, &Vec<Lit>)| bits.len() as f32 * if at == 0 { 1.3 } else { 1.2 };
    let heaps: f32 = (0..sums).flat_map(|sum| slots.heap(sum).iter().enumerate().map(column)).sum();
    let groups = slots.rows.chunk_by(|a, b| a.results[0].net() == b.results[0].net());
    let rows = groups.map(|rows| match rows {
        [row] if !row.rest.is_empty() => row.results.len() as f32 + if row.first[2].is_constant() { 0.0 } else { 0.4 },
        _ => 1.0 + rows.iter().map(|row| if row.uses.len() == 1 { 0.75 } else { 1.0 }).sum::<f32>(),
    });
    heaps + rows.sum::<f32>() + 0.8 * slots.inverters() as f32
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

/// The fewest signed powers of two that add up to the weight, as columns and signs. A negative digit takes the
/// inverted bit, and the second result makes up for that. The same odd part always gets the same digits.
fn recode(weight: &Int, recoding: u64) -> (Vec<(usize, bool)>, Int) {
    let mut digits = nngen_graph::signed_digits(weight);
    let odd = weight.unsigned_abs() >> weight.trailing_zeros().unwrap_or(0);
    let mut rng = Rng::with_seed(recoding ^ (0..16).map(|bit| u64::from(odd.bit(bit)) << bit).sum::<u64>());
    for at in (1..digits.len()).rev() {
        // 4 - 1 is 2 + 1, which needs no inverted bit.
        let ((low, low_sign), (high, sign)) = (digits[at - 1], digits[at]);
        if high == low + 2 && low_sign != sign && (recoding == 0 || rng.u8(..4) > 0) {
            (digits[at - 1].1, digits[at].0) = (sign, high - 1);
        }
    }
    let offset = digits.iter().filter(|digit| digit.1).map(|&(column, _)| Int::NEG_ONE << column).sum();
    (digits, offset)
}
