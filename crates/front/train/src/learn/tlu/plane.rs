//! Integer weights with their best threshold.

use itertools::Itertools;
use nngen_spec::Number;

use crate::learn::lesson::Example;
use crate::learn::split;

pub struct Plane {
    pub weights: Vec<i64>,
    /// It fires where the sum is at least this.
    pub threshold: i128,
    pub errors: usize,
}

impl Plane {
    fn new(weights: Vec<i64>, examples: &[Example]) -> Self {
        let sums = examples.iter().map(|example| sum(&weights, example)).collect_vec();
        let split::Split { errors, below, above } = split::best(split::levels(&sums, examples).iter());
        let threshold = match (below, above) {
            (Some(below), Some(above)) => (below + above + 1).div_euclid(2),
            _ => above.unwrap_or(below.unwrap_or(0) + 1),
        };
        Self { weights, threshold, errors }
    }

    /// The coarsest rounding of the weights that fits every example, with each then as small as still fits.
    pub fn separating(weights: &[Number], examples: &[Example]) -> Option<Self> {
        // Failures are mostly the same few examples, so they are kept at the front.
        let mut order = examples.to_vec();
        let mut weights = roundings(weights, 1 << 62, 16).find(|weights| separates(weights, &mut order))?;
        let mut shrunk = true;
        for _ in 0..8 {
            if !std::mem::take(&mut shrunk) {
                break;
            }
            for input in 0..weights.len() {
                let mut step = weights[input];
                while step != 0 && weights[input] != 0 {
                    weights[input] -= step;
                    match separates(&weights, &mut order) {
                        true => shrunk = true,
                        false => weights[input] += step,
                    }
                    step /= 2;
                }
            }
        }
        Some(Self::new(weights, examples))
    }

    /// The rounding of the weights with the fewest errors, and the coarsest of those.
    pub fn nearest(weights: &[Number], examples: &[Example]) -> Self {
        Self::separating(weights, examples).unwrap_or_else(|| {
            let planes = roundings(weights, 1 << 10, 3).map(|weights| Self::new(weights, examples));
            planes.min_by_key(|plane| plane.errors).expect("zero is one rounding")
        })
    }

    /// A random walk over the weights that never adds errors, and ends at its last gain.
    pub fn improved(self, examples: &[Example], seed: u64) -> Self {
        const WORK: usize = 60_000_000;
        let mut rng = fastrand::Rng::with_seed(seed);
        let size: usize = examples.iter().map(|example| example.pattern.len() + 20).sum();
        let mut walker = self.weights.iter().map(|weight| weight * 2).collect_vec();
        let mut best = self;
        for _ in 0..(WORK / size.max(1)).min(1000 * walker.len()) {
            let (mut weights, input) = (walker.clone(), rng.usize(..walker.len()));
            let reach = 1 + (weights[input].abs() / 4).min(256);
            weights[input] += rng.i64(1..=reach) * if rng.bool() { 1 } else { -1 };
            let plane = Self::new(weights, examples);
            if plane.errors <= best.errors {
                walker.clone_from(&plane.weights);
            }
            if plane.errors < best.errors {
                best = plane;
            }
        }
        best
    }
}

fn sum(weights: &[i64], example: &Example) -> i128 {
    example.pattern.iter().map(|&(input, value)| i128::from(weights[input as usize]) * i128::from(value)).sum()
}

/// Whether some threshold fits every example. If not, moves the two that show it to the front.
fn separates(weights: &[i64], examples: &mut [Example]) -> bool {
    let (mut least_on, mut most_off) = ((i128::MAX, 0), (i128::MIN, 0));
    for (place, example) in examples.iter().enumerate() {
        match (example.fires, (sum(weights, example), place)) {
            (true, this) => least_on = least_on.min(this),
            (false, this) => most_off = most_off.max(this),
        }
        if least_on.0 <= most_off.0 {
            examples[..=least_on.1.min(most_off.1)].rotate_right(1);
            examples[..=place].rotate_right(1);
            return false;
        }
    }
    true
}

/// The weights rounded so that the largest is 0, 1, 2 and so on up to `most`, growing by a `fineness`th at a time.
fn roundings(weights: &[Number], most: i64, fineness: i64) -> impl Iterator<Item = Vec<i64>> {
    let largest = weights.iter().map(|weight| weight.clone().max(-weight)).max().filter(|largest| !largest.is_zero());
    let shares =
        weights.iter().map(|weight| largest.as_ref().map_or(Number::ZERO, |largest| weight / largest)).collect_vec();
    let sizes =
        std::iter::successors(Some(0), move |size| Some(size + 1 + size / fineness).filter(|&size| size <= most));
    sizes.map(move |size| {
        shares.iter().map(|share| i64::try_from((share * Number::from(size)).round()).unwrap_or(0)).collect()
    })
}
