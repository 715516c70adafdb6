//! The answers for every row of the pool: from the user's model, or from a forest and a network far too large to build.

use fastrand::Rng;
use itertools::{Itertools, izip};
use ndarray::{Array2, ArrayView2, Axis, concatenate, s};
use rayon::prelude::*;

use super::{Pool, forest, standardised};
use crate::lanes::normal;
use crate::mlp::{self, Adam, Mlp};
use crate::problem::{Error, Teacher};

const TREES: f32 = 100.0;
/// The real rows that all the trees together may grow on, times the root of the columns.
const FOREST_WORK: f32 = 8e6;
const HIDDEN: [usize; 2] = [128, 64];
const BATCH: usize = 128;
const RATE: f32 = 0.006;
const DECAY: f32 = 0.1;
/// The noise on its inputs, in deviations: for classes, and for a quantity.
const NOISE: [f32; 2] = [0.05, 0.01];
/// The weights that the network's training may visit, for all its rows together.
const NETWORK_WORK: f32 = 1e10;
const MOST_EPOCHS: f32 = 150.0;
/// How often the network is judged as it trains.
const CHECKS: usize = 12;
/// How many rows the network answers at a time.
const CHUNK: usize = 1024;

pub fn given(pool: &Pool, teacher: &Teacher, (mean, deviation): (f64, f64)) -> Result<Array2<f32>, Error> {
    let answer = |row: usize| (teacher.answer)(&pool.columns.iter().map(|column| column[row]).collect_vec());
    let outputs: Vec<f32> = (0..pool.rows()).into_par_iter().flat_map_iter(answer).collect();
    if !outputs.iter().all(|output| output.is_finite()) {
        return Err(Error::NotFinite);
    }
    let outputs = Array2::from_shape_vec((pool.rows(), pool.taught.ncols()), outputs);
    let outputs = outputs.expect("a teacher gives a number for each output");
    Ok(mlp::answers(outputs.mapv(|output| ((f64::from(output) - mean) / deviation) as f32)))
}

pub fn trained(pool: &Pool, effort: f32, rng: &mut Rng) -> Array2<f32> {
    let work_of_a_tree = pool.taught.nrows() as f32 * (pool.columns.len() as f32).sqrt();
    let trees = (TREES.min(FOREST_WORK / work_of_a_tree) * effort.sqrt()).max(8.0) as usize;
    let seed = rng.u64(..);
    let (forest, network) = rayon::join(|| forest::answers(pool, trees, seed), || network(pool, effort, rng));
    let blend = |share: f32, rows: std::ops::Range<usize>| {
        &forest.slice(s![rows.clone(), ..]) * share + &network.slice(s![rows, ..]) * (1.0 - share)
    };
    // Between blends that do about as well, the even one is the safest.
    let error = |share: f32| {
        let doubt = 2.0 * (share - 0.5).powi(2) / (pool.held_out.nrows() as f32).sqrt();
        squared_error(blend(share, pool.held_out_rows()).view(), pool) * (1.0 + doubt)
    };
    let shares = (0..=10).map(|tenths| tenths as f32 / 10.0);
    let share = shares.min_by(|&a, &b| error(a).total_cmp(&error(b))).expect("there are blends");
    blend(share, 0..pool.rows())
}

fn squared_error(answers: ArrayView2<f32>, pool: &Pool) -> f32 {
    izip!(answers, &pool.held_out).map(|(answer, right)| (answer - right).powi(2)).sum()
}

/// The answers of a network, stopped where it did best on the held-out rows.
fn network(pool: &Pool, effort: f32, rng: &mut Rng) -> Array2<f32> {
    let inputs = |rows| standardised(&pool.columns, &pool.moments, rows);
    let (taught, held_out) = (inputs(0..pool.taught.nrows()), inputs(pool.held_out_rows()));
    let mut mlp = Mlp::random(&[taught.ncols(), HIDDEN[0], HIDDEN[1], pool.taught.ncols()], rng);
    let rows = (NETWORK_WORK * effort / mlp.weights() as f32).min(MOST_EPOCHS * taught.nrows().max(1000) as f32);
    let steps = (rows as usize / BATCH).max(CHECKS);
    let noise = NOISE[usize::from(pool.taught.ncols() == 1)];
    let (mut adam, mut best) = (Adam::new(&mlp), (f32::INFINITY, mlp.clone()));
    for left in (0..steps).rev() {
        let batch = (0..BATCH).map(|_| rng.usize(..taught.nrows())).collect_vec();
        let inputs = taught.select(Axis(0), &batch).mapv_into(|input| input + noise * normal(rng));
        let gradient = mlp.gradient(inputs, pool.taught.select(Axis(0), &batch).view());
        let rate = RATE * (left + 1) as f32 / steps as f32;
        let kept = 1.0 - DECAY * rate;
        // A weight that nothing holds up must not decay into a subnormal number, which is slow.
        adam.step(&mut mlp, &gradient, rate, |_, weights, _| weights.mapv_inplace(|weight| weight * kept + 1e-12));
        if left % (steps / CHECKS) == 0 {
            let error = squared_error(mlp.answers(held_out.clone()).view(), pool);
            // A later network has settled more, so it wins a near tie.
            if error < 1.03 * best.0 {
                best = (error.min(best.0), mlp.clone());
            }
        }
    }
    let chunk = |first: usize| best.1.answers(inputs(first..pool.rows().min(first + CHUNK)));
    let chunks: Vec<_> = (0..pool.rows()).into_par_iter().step_by(CHUNK).map(chunk).collect();
    concatenate(Axis(0), &chunks.iter().map(|chunk| chunk.view()).collect_vec()).expect("the chunks are alike")
}
