//! What a weight costs, and what precision it deserves, at a given price of a cell.
//!
//! Each signed digit of a weight adds a shifted copy of its input, cut off at the unit of the sum. Doubling that unit
//! saves a cell for each digit and quadruples the rounding noise, so the curvature of the loss fixes the best unit.

use fastrand::Rng;
use itertools::{Itertools, izip};
use ndarray::{Array1, Array2, Axis};

use crate::lanes::normal;
use crate::learn::cells_to_choose;
use crate::mlp::{Mlp, answers};

/// The best unit's square, times the curvature, over the price: 12 / ln 2.
const BALANCE: f32 = 17.3;
/// The loss from cutting off one digit's low bits, in cells.
const NOISE: f32 = BALANCE / 24.0;
/// A digit is charged only this share of its cells, since the penalty has weeded the weights already.
const LENIENCE: f32 = 0.7;
const MOST_DIGITS: usize = 4;
const WIDEST_HIDDEN: f32 = 20.0;

/// A whole number that a layer reads.
#[derive(Clone, Copy, Debug)]
pub struct Word {
    /// What 1 stands for in the float network.
    pub unit: f32,
    /// In those units.
    pub deviation: f32,
    pub bits: i32,
}

/// The signed digits for a weight that is in units of its sum, for each unit of the word. A digit is a shift, and
/// whether it is negative; each must save more loss than its cells are worth.
pub fn digits(weight: f32, word: Word) -> impl Iterator<Item = (i32, bool)> {
    let mut rest = weight;
    let next = move || {
        let shift = ((rest.abs() / 1.5).log2().ceil().max(-99.0) as i32).min(62 - word.bits);
        let after = rest - (shift as f32).exp2().copysign(rest);
        let saved = BALANCE / 2.0 * word.deviation.powi(2) * (rest * rest - after * after);
        let digit = (shift, rest < 0.0);
        rest = after;
        (word.bits + shift > 0 && saved > LENIENCE * (cells(shift, word) + NOISE)).then_some(digit)
    };
    std::iter::from_fn(next).take(MOST_DIGITS)
}

pub fn value(digits: impl Iterator<Item = (i32, bool)>) -> f32 {
    digits.map(|(shift, is_negative)| (shift as f32).exp2() * if is_negative { -1.0 } else { 1.0 }).sum()
}

fn cells(shift: i32, word: Word) -> f32 {
    (word.bits + shift.min(0)) as f32
}

/// What a sample of rows says of the sums of one layer.
pub struct Survey {
    /// The best unit of each.
    pub units: Vec<f32>,
    /// The deviation and the greatest value of each, after its ReLU.
    pub spreads: Vec<(f32, f32)>,
}

impl Survey {
    pub fn of(mlp: &Mlp, inputs: Array2<f32>, price: f32, rng: &mut Rng) -> Vec<Self> {
        let values = mlp.forward(inputs);
        // Noise with the covariance of the loss's curvature, which the layers carry back to each sum.
        let mut noise = answers(values[mlp.layers.len()].clone());
        for mut row in noise.rows_mut() {
            let draws = row.mapv(|chance| normal(rng) * if row.len() > 1 { chance.sqrt() } else { 1.0 });
            let common = if row.len() > 1 { draws.sum() } else { 0.0 };
            row.zip_mut_with(&draws, |chance, draw| *chance = draw - *chance * common);
        }
        let survey = |(at, slopes, outputs): (usize, Array2<f32>, &Array2<f32>)| {
            let mut curves = slopes.mapv(|slope| slope * slope).mean_axis(Axis(0)).expect("there are rows");
            if at == mlp.layers.len() {
                // Scores are compared, so they share a unit.
                curves = Array1::from_elem(curves.len(), curves.sum() / curves.len() as f32);
            }
            let greatest = outputs.fold_axis(Axis(0), 0.0, |&most, &value| value.max(most));
            let spreads = izip!(outputs.std_axis(Axis(0), 0.0), greatest);
            let units = curves.iter().map(|curve| (BALANCE * price / (curve + 1e-12)).sqrt());
            Self { units: units.collect(), spreads: spreads.collect() }
        };
        izip!(1.., mlp.backward(&values, noise), &values[1..]).map(survey).collect()
    }

    /// The layer's results. The rare greatest values are clamped where that saves a bit.
    pub fn words(&self) -> Vec<Word> {
        let word = |(&unit, &(deviation, most)): (&f32, &(f32, f32))| {
            let bits = (0.75 * most / unit + 1.0).log2().ceil().clamp(1.0, WIDEST_HIDDEN) as i32;
            Word { unit, deviation: deviation / unit, bits }
        };
        izip!(&self.units, &self.spreads).map(word).collect()
    }
}

/// The words that each layer reads.
pub fn operands(ports: &[Word], surveys: &[Survey]) -> Vec<Vec<Word>> {
    [ports.to_vec()].into_iter().chain(surveys.iter().map(Survey::words)).take(surveys.len()).collect()
}

/// About how many cells the network takes, if every weight is rounded to its digits.
pub fn cells_of(mlp: &Mlp, ports: &[Word], surveys: &[Survey]) -> f32 {
    let mut total = 1.0;
    let mut is_read = vec![true; surveys[surveys.len() - 1].units.len()];
    let layers = izip!(&mlp.layers, operands(ports, surveys), surveys).collect_vec();
    for (after, (layer, words, survey)) in layers.into_iter().rev().enumerate() {
        let (mut reads, mut spans) = (vec![false; words.len()], Vec::new());
        for (row, result, _) in izip!(layer.weights.rows(), survey.words(), &is_read).filter(|neuron| *neuron.2) {
            let mut span = 0.0;
            for (weight, &word, is_read) in izip!(row, &words, &mut reads).filter(|term| *term.0 != 0.0) {
                for (shift, _) in digits(weight * word.unit / result.unit, word) {
                    (total, span, *is_read) =
                        (total + cells(shift, word), span + ((word.bits + shift) as f32).exp2(), true);
                }
            }
            total += if after > 0 { 1.0 + 0.5 * result.bits as f32 } else { 0.0 };
            spans.push(span);
        }
        total += if after == 0 { cells_to_choose(spans.into_iter()) } else { 0.0 };
        is_read = reads;
    }
    total
}
