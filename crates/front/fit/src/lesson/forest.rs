//! Extremely randomised trees, as one half of the teacher. Each answers for every row as it grows, and is never kept.

use fastrand::Rng;
use itertools::{Itertools, izip, partition};
use ndarray::Array2;
use rayon::prelude::*;

use super::Pool;

/// The trees are grown in this many tasks.
const GROVES: u64 = 4;
/// A node with fewer real rows is a leaf: for classes, and for a quantity.
const LEAST_TO_SPLIT: [usize; 2] = [3, 6];

/// The mean answer of about so many trees, for every row of the pool.
pub fn answers(pool: &Pool, trees: usize, seed: u64) -> Array2<f32> {
    let entries = pool.taught.rows().into_iter().map(|answer| {
        let output = answer.iter().position(|&value| value != 0.0).unwrap_or(0);
        (output, answer[output])
    });
    let (entries, each) = (entries.collect_vec(), trees.div_ceil(GROVES as usize));
    let columns =
        pool.binned.iter().filter(|binned| !binned.cuts.is_empty()).map(|binned| &binned.bins[..]).collect_vec();
    let grove = |at: u64| {
        let totals = Array2::zeros((pool.rows(), pool.taught.ncols()));
        let mut grower = Grower { columns: &columns, entries: &entries, totals, rng: Rng::with_seed(seed ^ at) };
        (0..each).for_each(|_| grower.grow(pool.rows()));
        grower.totals
    };
    let groves: Vec<_> = (0..GROVES).into_par_iter().map(grove).collect();
    groves.into_iter().reduce(|all, one| all + one).expect("there are groves") / (each * GROVES as usize) as f32
}

struct Grower<'a> {
    columns: &'a [&'a [u8]],
    /// For each real row, the one output that is not zero, and its value.
    entries: &'a [(usize, f32)],
    totals: Array2<f32>,
    rng: Rng,
}

impl Grower<'_> {
    fn grow(&mut self, rows: usize) {
        let (mut real, mut all) = ((0..self.entries.len() as u32).collect_vec(), (0..rows as u32).collect_vec());
        let mut pending = vec![(&mut real[..], &mut all[..])];
        while let Some((real, all)) = pending.pop() {
            let mut sums = vec![0.0; self.totals.ncols()];
            real.iter().map(|&row| self.entries[row as usize]).for_each(|(output, value)| sums[output] += value);
            if let Some((column, cut)) = self.split(real, &sums) {
                let [real, all] = [real, all].map(|rows| {
                    let below = partition(&mut *rows, |&row| column[row as usize] < cut);
                    rows.split_at_mut(below)
                });
                pending.extend([(real.0, all.0), (real.1, all.1)]);
                continue;
            }
            for (output, sum) in sums.into_iter().enumerate().filter(|&(_, sum)| sum != 0.0) {
                all.iter().for_each(|&row| self.totals[(row as usize, output)] += sum / real.len() as f32);
            }
        }
    }
}

impl<'a> Grower<'a> {
    /// The best of a few random cuts, each between two of the rows.
    fn split(&mut self, rows: &[u32], sums: &[f32]) -> Option<(&'a [u8], u8)> {
        let is_quantity = sums.len() == 1;
        if rows.len() < LEAST_TO_SPLIT[usize::from(is_quantity)]
            || rows.iter().map(|&row| self.entries[row as usize]).all_equal()
        {
            return None;
        }
        let wanted = (self.columns.len() as f32).sqrt() * if is_quantity { 4.0 } else { 2.0 };
        let draws = (0..20 * wanted as usize).filter_map(|_| {
            let column = self.columns[self.rng.usize(..self.columns.len())];
            let [a, b] = [(); 2].map(|()| column[rows[self.rng.usize(..rows.len())] as usize]);
            (a != b).then(|| (column, self.rng.u8(a.min(b) + 1..=a.max(b))))
        });
        let mut above = vec![0.0; sums.len()];
        let purities = draws.take(wanted as usize).map(|(column, cut)| {
            above.fill(0.0);
            let mut count = 0;
            for &row in rows {
                let ((output, value), is_above) = (self.entries[row as usize], u8::from(column[row as usize] >= cut));
                above[output] += value * f32::from(is_above);
                count += usize::from(is_above);
            }
            let (count, rest) = (count as f32, (rows.len() - count) as f32);
            let purity = izip!(&above, sums).map(|(above, sum)| above * above / count + (sum - above).powi(2) / rest);
            (purity.sum::<f32>(), (column, cut))
        });
        purities.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, split)| split)
    }
}
