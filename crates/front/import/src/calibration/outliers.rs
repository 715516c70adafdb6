//! Rows with a value so far from the others that covering it would leave no steps for them.

use itertools::Itertools;
use nngen_spec::{counted, listed};

use super::Sample;

/// A value is far if the gap before it is so many times the span of the values on the near side.
const GAP: f64 = 8.0;
/// At most one row in so many is an outlier at either end of a column, though one always can be.
const RARE: usize = 20;
/// Fewer rows than this say nothing of what is usual.
const ENOUGH_ROWS: usize = 10;

/// Whether each row is an outlier, and a note if any is.
pub fn outliers(sample: &Sample) -> (Vec<bool>, Option<String>) {
    let count = sample.lines.len();
    if count < ENOUGH_ROWS {
        return (vec![false; count], None);
    }
    let rare = (count / RARE).max(1);
    // Each column's least and greatest values, from the inside out.
    let tails = |input: usize| {
        let mut column = sample.rows().map(|row| row[input]).collect_vec();
        column.sort_unstable_by(f64::total_cmp);
        [column[..=rare].iter().rev().copied().collect_vec(), column[count - 1 - rare..].to_vec()]
    };
    let tails = (0..sample.sources.len()).map(tails).collect_vec();
    let span = |[low, high]: &[Vec<f64>; 2]| high[0] - low[0];
    // A column that is nearly always one value, as a corner pixel or a rare flag is, is measured by the others.
    let widest = tails.iter().map(|tails| tails[1][0].abs().max(span(tails))).fold(1.0, f64::max);
    let limits = |tails: &[Vec<f64>; 2]| {
        let span = span(tails);
        tails.each_ref().map(|tail| {
            let usual = if span > 0.0 { span } else { widest };
            let is_near = |&(near, next): &(&f64, &f64)| (next - near).abs() <= GAP * (usual + (near - tail[0]).abs());
            *tail.iter().tuple_windows().take_while(is_near).last().map_or(&tail[0], |(_, last)| last)
        })
    };
    let limits = tails.iter().map(limits).collect_vec();
    let far = |row: &[f64]| row.iter().zip(&limits).position(|(value, [low, high])| !(low..=high).contains(&value));
    let found = sample.rows().map(far).collect_vec();
    // If many rows have such a value, the columns simply have long tails.
    let places = found.iter().flatten().count();
    if places == 0 || places > 2 * rare {
        return (vec![false; count], None);
    }
    let describe = |((input, row), line): ((&Option<usize>, &[f64]), &usize)| {
        input.map(|input| format!("line {line} ({} in column {:?})", row[input], sample.column_name(input)))
    };
    let which = listed(found.iter().zip(sample.rows()).zip(&sample.lines).filter_map(describe), ", ", 3);
    let note = format!(
        "{}: left out {} with an outlier, which the ports will saturate: {which}.",
        sample.table.name,
        counted(places, "row")
    );
    (found.iter().map(Option::is_some).collect(), Some(note))
}
