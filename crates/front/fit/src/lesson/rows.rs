//! Holding rows out, and making rows up.

use fastrand::Rng;
use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::Range;
use crate::lanes::normal;
use crate::problem::{Error, Target};

const LEAST_ROWS: usize = 20;
/// One row in so many is held out: of a short table, and of a long one.
const HELD_OUT: [usize; 2] = [5, 10];
/// A table counts as long once it spares this many rows.
const ENOUGH_HELD_OUT: usize = 300;
const MOST_RUNS: usize = 50;
/// A neighbour is the nearest of so many random rows.
const TRIES: usize = 48;
/// The share of the way to a neighbour that a row is moved: its mean and deviation, and one more for each column.
const PULL: [f32; 2] = [0.1, 0.35];
const JITTER: f32 = 0.2;
/// How many made-up rows share a task and its random numbers.
const BATCH: usize = 2048;

/// The rows to learn from and those to judge on, each in random order.
pub fn hold_out(target: &Target, overlap: usize, rng: &mut Rng) -> Result<(Vec<usize>, Vec<usize>), Error> {
    let rows = target.rows();
    let is_constant = match target {
        Target::Classes { labels, .. } => labels.iter().all_equal(),
        Target::Quantity(values) => values.iter().all_equal(),
    };
    if rows < LEAST_ROWS {
        return Err(Error::TooFewRows { rows, least: LEAST_ROWS });
    } else if is_constant {
        return Err(Error::OneValue);
    }
    let every = (rows / ENOUGH_HELD_OUT).clamp(HELD_OUT[0], HELD_OUT[1]);
    let (mut taught, mut held_out) =
        if overlap == 0 { singly(target, every, rng)? } else { in_runs(rows, every, overlap)? };
    rng.shuffle(&mut taught);
    rng.shuffle(&mut held_out);
    Ok((taught, held_out))
}

/// Holds out the same share of each class, but never all of it.
fn singly(target: &Target, every: usize, rng: &mut Rng) -> Result<(Vec<usize>, Vec<usize>), Error> {
    let class = |&row: &usize| match target {
        Target::Classes { labels, .. } => labels[row],
        Target::Quantity(_) => 0,
    };
    let mut rows = (0..target.rows()).collect_vec();
    rng.shuffle(&mut rows);
    rows.sort_by_key(class);
    let classes = rows.chunk_by(|a, b| class(a) == class(b));
    let (mut taught, mut held_out) = (classes.clone().map(|rows| rows[0]).collect_vec(), Vec::new());
    for (at, &row) in classes.flat_map(|rows| &rows[1..]).enumerate() {
        if at % every == 0 { held_out.push(row) } else { taught.push(row) }
    }
    if held_out.is_empty() { Err(Error::NoRepeatedClass) } else { Ok((taught, held_out)) }
}

/// Holds out evenly spaced runs of a recording. The rows that share samples with a run are used for neither purpose.
fn in_runs(rows: usize, every: usize, overlap: usize) -> Result<(Vec<usize>, Vec<usize>), Error> {
    let least = LEAST_ROWS.max(HELD_OUT[0] * overlap);
    if rows < least {
        return Err(Error::TooShort { rows, least });
    }
    let period = rows / (rows / (2 * every * overlap)).clamp(1, MOST_RUNS);
    let (start, end) = ((period - period / every) / 2, (period + period / every) / 2);
    let taught = (0..rows).filter(|row| row % period + overlap < start || row % period >= end + overlap);
    Ok((taught.collect(), (0..rows).filter(|row| (start..end).contains(&(row % period))).collect()))
}

/// Real rows, towards which others are moved to make new ones. So made-up rows keep the local shape of the table.
pub struct Neighbours<'a> {
    columns: &'a [Vec<i64>],
    /// What makes each column's deviation 1.
    scales: Vec<f32>,
    /// The scaled rows, one after another.
    points: Vec<f32>,
    /// The least and greatest value of each column, and the step between its values.
    limits: Vec<(i64, i64, i64)>,
}

impl<'a> Neighbours<'a> {
    pub fn new(columns: &'a [Vec<i64>], moments: &[(f64, f64)], ranges: &[Range]) -> Self {
        let scales = moments.iter().map(|&(_, deviation)| 1.0 / deviation.max(0.3) as f32).collect_vec();
        let limits = izip!(columns, ranges).map(|(column, range)| {
            let (&least, &most) = column.iter().minmax().into_option().expect("there are rows");
            (least, most, range.step)
        });
        let mut neighbours = Self { columns, scales, points: Vec::new(), limits: limits.collect() };
        neighbours.points = (0..columns[0].len()).flat_map(|row| neighbours.point(columns, row)).collect();
        neighbours
    }

    fn point(&self, columns: &[Vec<i64>], row: usize) -> Vec<f32> {
        let scaled = izip!(columns, &self.scales, &self.limits);
        scaled.map(|(column, scale, limits)| (column[row] - limits.0) as f32 * scale).collect()
    }

    /// The columns, with rows made up around their own until there are `rows`.
    pub fn extended(&self, mut columns: Vec<Vec<i64>>, rows: usize, rng: &mut Rng) -> Vec<Vec<i64>> {
        let (real, seed) = (columns[0].len(), rng.u64(..));
        let batch = |first: usize| {
            let mut rng = Rng::with_seed(seed ^ first as u64);
            (first..rows.min(first + BATCH)).flat_map(|row| self.near(&columns, row % real, &mut rng)).collect_vec()
        };
        let batches: Vec<_> = (real..rows).into_par_iter().step_by(BATCH).map(batch).collect();
        for (value, port) in izip!(batches.into_iter().flatten(), (0..self.columns.len()).cycle()) {
            columns[port].push(value);
        }
        columns
    }

    /// A new row near the given one.
    fn near(&self, columns: &[Vec<i64>], row: usize, rng: &mut Rng) -> Vec<i64> {
        let (own, real) = (self.point(columns, row), self.columns[0].len());
        let distance = |other: usize| {
            let other = &self.points[other * own.len()..][..own.len()];
            izip!(&own, other).map(|(a, b)| (a - b) * (a - b)).sum::<f32>()
        };
        let tries = (real / 16).clamp(2, TRIES);
        let others = [(); 2].map(|()| {
            let drawn = (0..tries).map(|_| rng.usize(..real)).map(|other| (distance(other), other));
            let nearest = drawn.filter(|&(distance, _)| distance > 0.0).min_by(|a, b| a.0.total_cmp(&b.0));
            (nearest.map_or(0, |(_, other)| other), PULL[0] + PULL[1] * normal(rng))
        });
        let value = |(own, real, &(least, most, step)): (&Vec<i64>, &Vec<i64>, &(i64, i64, i64))| {
            let moves = others.map(|(other, share)| (real[other] - own[row]) as f32 * (share + JITTER * normal(rng)));
            let steps = ((moves[0] + moves[1]) / step as f32).round() as i64;
            own[row].saturating_add(steps.saturating_mul(step)).clamp(least, most)
        };
        izip!(columns, self.columns, &self.limits).map(value).collect()
    }
}
