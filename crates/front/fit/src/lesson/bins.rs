//! The values at which a column may be cut. A comparison with a round number reads few bits, and so is cheap.

use std::collections::BinaryHeap;

use itertools::{Itertools, izip};
use ndarray::{Array1, Array2};
use nngen_spec::Type;

pub const BINS: usize = 64;
/// How many cuts go where the target changes most, however dear they are.
const TELLING_CUTS: usize = 12;

/// The values that some wires can hold.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub low: i64,
    pub high: i64,
    pub step: i64,
}

#[derive(Clone)]
pub struct Binned {
    pub range: Range,
    /// Rising, and fewer than [`BINS`].
    pub cuts: Vec<i64>,
    /// For each row, how many of the cuts it meets.
    pub bins: Vec<u8>,
}

impl Range {
    pub fn of(ty: Type) -> Self {
        let [low, high] = [ty.low(), ty.high()].map(|end| i64::try_from(end).expect("the type is narrow enough"));
        Self { low, high, step: if ty == Type::Bipolar { 2 } else { 1 } }
    }

    pub fn bits(self) -> u32 {
        ((self.high - self.low) / self.step).max(1).ilog2() + 1
    }

    /// About how many cells it takes to compare with the value: a LUT reads four bits, and each further one three.
    pub fn cells_to_compare(self, value: i64) -> f32 {
        let place = ((value - self.low) / self.step).max(1);
        let read = self.bits().saturating_sub(place.trailing_zeros());
        // All small cuts of a wide column share the test of its high bits.
        match read.min(place.ilog2() + 3 - place.trailing_zeros()) {
            0 | 1 => 0.0,
            2 => 0.8,
            read => (read - 1).div_ceil(3) as f32 - 0.05 * (2 - (read + 1) % 3) as f32,
        }
    }

    /// The roundest number that is above one value, and at most another.
    fn roundest(self, below: i64, above: i64) -> i64 {
        let places = ((below - self.low) ^ (above - self.low)).ilog2();
        self.low + ((above - self.low) >> places << places)
    }
}

impl Binned {
    pub fn new(column: &[i64], range: Range, cuts: Vec<i64>) -> Self {
        let bins = column.iter().map(|value| cuts.partition_point(|cut| cut <= value) as u8).collect();
        Self { range, cuts, bins }
    }

    /// Chooses the cuts from the first rows, which have these right answers.
    pub fn learnt(column: &[i64], range: Range, answers: &Array2<f32>) -> Self {
        let order = (0..answers.nrows()).sorted_by_key(|&row| column[row]).collect_vec();
        let sorted = order.iter().map(|&row| column[row]).collect_vec();
        let telling = divide(&sorted, TELLING_CUTS, |start, end| {
            let (gain, at) = best_division(&sorted[start..end], &order[start..end], answers)?;
            Some((gain, range.roundest(sorted[start + at - 1], sorted[start + at])))
        });
        let round = divide(&sorted, BINS, |start, end| {
            let (least, most) = (sorted[start], sorted[end - 1]);
            (least < most).then(|| ((end - start) as f32 * ((most - least) as f32).sqrt(), range.roundest(least, most)))
        });
        Self::new(column, range, telling.into_iter().chain(round).unique().take(BINS - 1).sorted().collect())
    }
}

/// Cuts the sorted values again and again, always where it is most urgent. `best` gives the urgency and the cut for
/// a run of them.
fn divide(sorted: &[i64], most: usize, best: impl Fn(usize, usize) -> Option<(f32, i64)>) -> Vec<i64> {
    // The bits of a positive float sort like the float.
    let entry = |start, end| best(start, end).map(|(urgency, cut)| (urgency.to_bits(), cut, start, end));
    let (mut queue, mut cuts) = (BinaryHeap::from_iter(entry(0, sorted.len())), Vec::new());
    while let Some((_, cut, start, end)) = queue.pop().filter(|_| cuts.len() < most) {
        let middle = sorted.partition_point(|&value| value < cut);
        queue.extend(entry(start, middle).into_iter().chain(entry(middle, end)));
        cuts.push(cut);
    }
    cuts
}

/// The most squared error that one division of the rows saves, and how many rows lie below it.
fn best_division(values: &[i64], rows: &[usize], answers: &Array2<f32>) -> Option<(f32, usize)> {
    let total = rows.iter().fold(Array1::zeros(answers.ncols()), |total, &row| total + answers.row(row));
    let (mut below, count) = (Array1::<f32>::zeros(answers.ncols()), rows.len() as f32);
    let gains = (1..rows.len()).filter_map(|at| {
        below += &answers.row(rows[at - 1]);
        let share = at as f32 / count;
        let lead =
            || izip!(&below, &total).map(|(below, total): (_, &f32)| (below - share * total).powi(2)).sum::<f32>();
        (values[at - 1] < values[at]).then(|| (lead() / (count * share * (1.0 - share)), at))
    });
    gains.max_by(|a, b| a.0.total_cmp(&b.0))
}
