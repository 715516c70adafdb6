//! Learning rules, which nudge real weights one example at a time.

use itertools::Itertools;
use nngen_spec::exact_float;

use super::options::{Options, Rule};
use super::plane::Plane;
use super::space::{Space, dot};
use crate::learn::lesson::Example;
use crate::learn::split;

/// By default there are as many epochs as read about this many values.
const WORK: usize = 100_000_000;

/// Keeps the weights of the epoch with the fewest errors, and rounds them.
pub fn train(examples: &[Example], width: usize, options: &Options, seed: u64) -> Plane {
    let space = Space::<f64>::new(examples, width);
    let size: usize = space.points.iter().map(|point| point.len() + 20).sum();
    let epochs = options.epochs.unwrap_or((WORK / size.max(1)).clamp(50, 20_000));
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut order = (0..examples.len()).collect_vec();
    let mut weights = vec![0.0; space.dimensions()];
    let mut best = (usize::MAX, weights.clone());
    let mean_weight = examples.iter().map(|example| example.weight as f64).sum::<f64>() / examples.len() as f64;
    for epoch in 0..epochs {
        rng.shuffle(&mut order);
        for &index in &order {
            let point = &space.points[index];
            let length: f64 = point.iter().map(|(_, value)| value * value).sum();
            let margin = dot(point, &weights);
            // What the sigmoid's output still lacks, in the direction of the target.
            let shortfall = || 1.0 / (1.0 + margin.exp());
            let step = match options.rule {
                Rule::Perceptron => options.rate.unwrap_or(1.0) * f64::from(margin <= 0.0),
                Rule::WidrowHoff => options.rate.unwrap_or(0.5) * (1.0 - margin) / length,
                Rule::Delta => options.rate.unwrap_or(8.0) * shortfall().powi(2) * (1.0 - shortfall()) / length,
                // Where no exact fit exists, logistic regression is the start of the best fit.
                Rule::Exact => {
                    let rate = 4.0 * (1.0 - epoch as f64 / epochs as f64).powi(2);
                    rate * shortfall() * (examples[index].weight as f64 / mean_weight).min(8.0) / length
                }
            };
            point.iter().for_each(|&(input, value)| weights[input] += step * value);
        }
        if !weights.iter().all(|weight| weight.abs() < 1e100) {
            break;
        }
        let signed =
            |(point, example): (&Vec<_>, &Example)| dot(point, &weights) * if example.fires { 1.0 } else { -1.0 };
        // Sums that differ only by rounding error would not stay apart in integers.
        let sums = space.points.iter().zip(examples).map(signed).map(|sum| (sum * 1e9).round()).collect_vec();
        let errors = split::best(split::levels(&sums, examples).iter()).errors;
        if errors < best.0 {
            best = (errors, weights.clone());
        }
        if errors == 0 {
            break;
        }
    }
    let weights = space.unscaled(&best.1).into_iter().map(|weight| exact_float(weight).unwrap_or_default());
    Plane::nearest(&weights.collect_vec(), examples)
}
