//! Where to split a column of numbers into bits, each of which says that the number is at least some threshold.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::data::{Column, Data};

/// A column with no more values than this is cut between every two.
const FEW_VALUES: usize = 8;

/// The codes at which a column's first bits switch on: `most` of them that share out its rows evenly, or by default
/// all if they are few.
pub fn first(column: &Column, most: Option<usize>) -> Vec<usize> {
    let values = column.values.len();
    match most {
        Some(most) if values > most + 1 => {
            let codes = column.codes.iter().sorted_unstable().collect_vec();
            (1..=most).map(|part| (*codes[part * codes.len() / (most + 1)] as usize).max(1)).dedup().collect()
        }
        None if values > FEW_VALUES => Vec::new(),
        _ => (1..values).collect(),
    }
}

/// Yields, as (column, code), the cut that parts the most pairs of rows that share a group but differ in their targets,
/// until no cut parts any. So rows that differ stay apart, with few bits.
pub fn parting<'a>(
    data: &'a Data,
    columns: &[usize],
    groups: &[u32],
) -> impl Iterator<Item = (usize, usize)> + use<'a> {
    // Here a row is a place among the examples.
    let answers =
        numbered(data.examples.iter().map(|&row| data.targets.iter().map(|target| target.codes[row]).collect_vec()));
    let mut groups = groups.to_vec();
    let order = |(&column, age): (&usize, usize)| {
        let codes = data.examples.iter().map(|&row| data.inputs[column].codes[row - age]).collect_vec();
        let order = (0..codes.len()).sorted_by_key(|&row| codes[row]).collect_vec();
        (column, codes, order)
    };
    let mut orders = columns.iter().cartesian_product(0..data.window.length).map(order).collect_vec();
    std::iter::from_fn(move || {
        // A kind is the rows of one group that have one answer.
        let kinds = numbered(groups.iter().zip(&answers));
        let (group_sizes, kind_sizes) = (sizes(&groups), sizes(&kinds));
        let rivals = |row: usize| group_sizes[groups[row] as usize] - kind_sizes[kinds[row] as usize];
        let mut best = (0, 0, 0);
        for (place, (_, codes, order)) in orders.iter_mut().enumerate() {
            order.retain(|&row| rivals(row) > 0);
            let (mut groups_below, mut kinds_below) = (vec![0; group_sizes.len()], vec![0; kind_sizes.len()]);
            let mut parted = 0;
            for (&row, &next) in order.iter().tuple_windows() {
                let (group, kind) = (&mut groups_below[groups[row] as usize], &mut kinds_below[kinds[row] as usize]);
                parted += rivals(row) - 2 * (*group - *kind);
                (*group, *kind) = (*group + 1, *kind + 1);
                if codes[row] != codes[next] && parted > best.0 {
                    best = (parted, place, (codes[row] + codes[next]).div_ceil(2));
                }
            }
        }
        let (parted, place, cut) = best;
        let (column, codes, _) = &orders[place];
        groups = numbered(groups.iter().zip(codes).map(|(group, &code)| (group, code >= cut)));
        (parted > 0).then_some((*column, cut as usize))
    })
}

/// Numbers the distinct keys from 0, in the order that they come.
fn numbered<K: Eq + std::hash::Hash>(keys: impl Iterator<Item = K>) -> Vec<u32> {
    let mut numbers = FxHashMap::default();
    keys.map(|key| {
        let next = numbers.len() as u32;
        *numbers.entry(key).or_insert(next)
    })
    .collect()
}

fn sizes(numbers: &[u32]) -> Vec<i64> {
    let mut sizes = vec![0; numbers.iter().max().map_or(0, |&last| last as usize + 1)];
    numbers.iter().for_each(|&number| sizes[number as usize] += 1);
    sizes
}
