//! Counts how often each state occurs, in the way that takes the fewest cells.

use std::collections::BTreeMap;

use itertools::Itertools;
use nngen_spec::{Int, Number};

use crate::Excess;
use crate::build::{Builder, Form};
use crate::math::{bits, size};

/// The most cells, roughly, that one layer may spend on its statistic.
pub const MOST_CELLS: usize = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    /// One count for each value that a state can take: for narrow states.
    ByValue,
    /// Each state against those before it: for a few wide states.
    Pairwise,
    /// Neighbours after a sorting network: for many wide states.
    Sorted,
}

/// By value, `count` states equal `state`. Otherwise `state` is the `count`th of those that equal it.
pub struct Tally {
    pub state: Form,
    pub count: Form,
}

/// The cheapest method for one of a layer's `rows`.
pub fn method(builder: &Builder, states: &[Form], rows: usize) -> Result<Method, Excess> {
    let n = states.len();
    let (low, high) = span(builder, states);
    let width = bits(&(high - low));
    let values = states.iter().map(|state| builder.count_values(state)).fold(0, usize::saturating_add);
    let depth = bits(&n.into());
    let costs = [
        (values.saturating_mul(3), Method::ByValue),
        (n * (n - 1) / 2 * (2 + width), Method::Pairwise),
        (n * depth * depth * (1 + width), Method::Sorted),
    ];
    let (cells, method) = costs.into_iter().min().expect("there are three methods");
    if cells.saturating_mul(rows) > MOST_CELLS { Err(Excess::Comparisons { limit: MOST_CELLS }) } else { Ok(method) }
}

/// The least and greatest value that any state can take.
pub fn span(builder: &Builder, states: &[Form]) -> (Int, Int) {
    let ranges = states.iter().map(|state| builder.range(state));
    ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).expect("a discrete neuron has a state")
}

/// Bounds on how many different states there are; exact if the states are independent and take every value in range.
pub fn unique_range(builder: &Builder, states: &[Form]) -> (usize, usize) {
    let ranges = states.iter().map(|state| builder.range(state)).sorted().collect_vec();
    // The fewest values that meet every range, and the size of the ranges' union.
    let (mut fewest, mut covered) = (0, Int::ZERO);
    let (mut shared_until, mut covered_until) = (&ranges[0].0 - Int::ONE, &ranges[0].0 - Int::ONE);
    for (low, high) in ranges {
        fewest += usize::from(low > shared_until);
        shared_until = if low > shared_until { high.clone() } else { shared_until.min(high.clone()) };
        if high > covered_until {
            covered += &high - covered_until.max(low - 1);
            covered_until = high;
        }
    }
    (fewest, size(&covered).min(states.len()))
}

pub fn tally(builder: &mut Builder, states: &[Form], method: Method) -> Vec<Tally> {
    match method {
        Method::ByValue => {
            let mut hits: BTreeMap<Number, Vec<Form>> = BTreeMap::new();
            for state in states {
                let low = builder.core_range(state).0;
                for value in (0..builder.count_values(state)).map(|step| state.at(&(&low + step))) {
                    let hit = builder.equals(state, &value);
                    hits.entry(value).or_default().push(hit);
                }
            }
            let tally = |(value, hits)| Tally { state: Form::constant(value), count: builder.share(&Form::sum(&hits)) };
            hits.into_iter().map(tally).collect()
        }
        Method::Pairwise => {
            let tally = |(index, state): (usize, &Form)| {
                let twins = states[..index].iter().map(|earlier| same(builder, state, earlier)).collect_vec();
                Tally { state: state.clone(), count: builder.share(&Form::sum(&twins).plus(&Number::ONE)) }
            };
            states.iter().enumerate().map(tally).collect()
        }
        Method::Sorted => {
            let sorted = sort(builder, states);
            let mut counts = vec![Form::constant(1)];
            for repeats in repeats(builder, &sorted) {
                let before = builder.select(&repeats, &counts[counts.len() - 1], &Form::constant(0));
                counts.push(builder.share(&before).plus(&Number::ONE));
            }
            sorted.into_iter().zip(counts).map(|(state, count)| Tally { state, count }).collect()
        }
    }
}

/// For each state but the first, whether it equals the one before.
pub fn repeats(builder: &mut Builder, states: &[Form]) -> Vec<Form> {
    states.iter().tuple_windows().map(|(a, b)| same(builder, a, b)).collect()
}

fn same(builder: &mut Builder, left: &Form, right: &Form) -> Form {
    builder.equals(&left.minus(right), &Number::ZERO)
}

/// Batcher's odd-even merge sort.
pub fn sort(builder: &mut Builder, states: &[Form]) -> Vec<Form> {
    let mut states = states.to_vec();
    for level in 0..bits(&(states.len() - 1).into()) {
        for gap in (0..=level).rev().map(|power| 1 << power) {
            for left in 0..states.len().saturating_sub(gap) {
                let right = left + gap;
                let is_paired = (left & gap == 0) == (gap == 1 << level);
                if is_paired && left >> (level + 1) == right >> (level + 1) {
                    (states[left], states[right]) = builder.order(&states[left], &states[right]);
                }
            }
        }
    }
    states
}
