//! A fixed-point table that decides, without error, whether an entropy meets a threshold.
//!
//! For `n` states with counts `c`, the entropy is `log2(n^n / Q) / n` where `Q = Π c^c`. It meets a threshold exactly
//! when the integer `Q` is at most some bound, so the table need only tell `log2(Q)` from the two sides of that bound.

use std::ops::ControlFlow;

use nngen_spec::{Int, Number};

use super::logarithm::{Logarithms, floor_exp2};
use super::{bits, number, ratio};

/// The most ways to split the states for which a table is checked on every one.
const MOST_PARTITIONS: u64 = 8_000_000;
/// Fractional bits of the logarithms that sort partitions into the two sides; sums of them fit an `i128`.
const FINE: usize = 100;

/// The entropy meets the threshold exactly when the sum of `entries[count]` over the different states is at most `cut`.
pub struct Table {
    pub entries: Vec<Int>,
    pub cut: Int,
}

/// The table for `states` states that take at most `kinds` different values, unless its entries would need more than
/// `most_bits` bits.
pub fn table(states: usize, kinds: usize, threshold: &Number, strict: bool, most_bits: usize) -> Option<Table> {
    let constant = |meets: bool| Table { entries: vec![Int::ZERO; states + 1], cut: Int::from(meets) - 1 };
    if *threshold < Number::ZERO || *threshold > Number::from(states) {
        return Some(constant(*threshold < Number::ZERO));
    }
    let (floor, is_exact) = floor_exp2(&self_power(states), &(-threshold * Number::from(states)));
    let bound = floor - Int::from(strict && is_exact);
    let (share, larger) = (states / kinds, states % kinds);
    let least = self_power(share + 1).pow(larger) * self_power(share).pow(kinds - larger);
    if bound < least || bound >= self_power(states) {
        return Some(constant(bound >= least));
    }
    if bound >= self_power(states - 1) {
        // Only states that are all alike fall short.
        return Some(Table { entries: (0..=states).map(|count| Int::from(count == states)).collect(), cut: Int::ZERO });
    }
    checked_table(states, kinds, &bound).or_else(|| {
        // `log2(bound + 1/2)` is over `1 / (2 bound + 2)` from any `log2(Q)`, and each entry is off by at most 1.
        let precision = bits(&bound) + 2 + bits(&Int::from(states + 2));
        (precision <= most_bits).then(|| precise_table(states, &bound, precision))
    })
}

fn self_power(count: usize) -> Int {
    Int::from(count).pow(count)
}

/// `c log2(c)` and `log2(bound + 1/2)`, each to within one unit of its last place.
fn precise_table(states: usize, bound: &Int, precision: usize) -> Table {
    const GUARD: usize = 64;
    let logarithms = Logarithms::new(precision + GUARD);
    let scaled_log2 = |value: Number, times: usize| {
        let (low, high) = logarithms.log2(&value);
        assert!(bits(&((high - &low) * times)) < GUARD, "the guard bits cover the error");
        (low * times + (Int::ONE << (GUARD - 1))) >> GUARD
    };
    let entries = (0..=states).map(|count| scaled_log2(count.max(1).into(), count)).collect();
    Table { entries, cut: scaled_log2(number(bound) + ratio(1, 2), 1) }
}

/// The coarsest table that is right on every partition, if there are few enough to try.
fn checked_table(states: usize, kinds: usize, bound: &Int) -> Option<Table> {
    if count_partitions(states, kinds) > MOST_PARTITIONS {
        return None;
    }
    let precise = precise_table(states, bound, FINE);
    let fine: Vec<i128> = precise.entries.iter().map(|entry| i128::try_from(entry).ok()).collect::<Option<_>>()?;
    let fine_cut = i128::try_from(&precise.cut).ok()?;
    let sum = |table: &[i128], counts: &[usize]| counts.iter().map(|&count| table[count]).sum::<i128>();
    let meets = |counts: &[usize]| match sum(&fine, counts) - fine_cut {
        margin if margin.unsigned_abs() > states as u128 + 1 => margin < 0,
        _ => counts.iter().map(|&count| self_power(count)).product::<Int>() <= *bound,
    };
    (1..=FINE + 4).rev().find_map(|dropped| {
        let coarse: Vec<i128> = fine.iter().map(|entry| (entry + (1 << (dropped - 1))) >> dropped).collect();
        let (mut cut, mut beyond) = (-1, i128::MAX);
        let outcome = each_partition(states, kinds, &mut Vec::new(), &mut |counts| {
            if meets(counts) {
                cut = cut.max(sum(&coarse, counts));
            } else {
                beyond = beyond.min(sum(&coarse, counts));
            }
            if cut < beyond { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        outcome.is_continue().then(|| Table { entries: coarse.into_iter().map(Int::from).collect(), cut: cut.into() })
    })
}

/// The ways to write `total` as a sum of at most `parts` counts.
fn count_partitions(total: usize, parts: usize) -> u64 {
    let mut ways = vec![0u64; total + 1];
    ways[0] = 1;
    for part in 1..=parts {
        for sum in part..=total {
            ways[sum] = ways[sum].saturating_add(ways[sum - part]);
        }
    }
    ways[total]
}

/// Visits each way to extend the falling list `counts` by at most `parts` counts that add up to `rest`.
fn each_partition(
    rest: usize,
    parts: usize,
    counts: &mut Vec<usize>,
    visit: &mut impl FnMut(&[usize]) -> ControlFlow<()>,
) -> ControlFlow<()> {
    if rest == 0 {
        return visit(counts);
    }
    for count in rest.div_ceil(parts)..=counts.last().map_or(rest, |&last| last.min(rest)) {
        counts.push(count);
        each_partition(rest - count, parts - 1, counts, visit)?;
        counts.pop();
    }
    ControlFlow::Continue(())
}
