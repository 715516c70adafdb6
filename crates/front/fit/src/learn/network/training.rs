//! Training under a penalty for cells, and rounding.

use std::sync::Arc;

use fastrand::Rng;
use itertools::{Itertools, izip};
use ndarray::{Array2, Axis};

use super::digits::{Survey, Word, cells_of, digits, operands, value};
use crate::lesson::Lesson;
use crate::mlp::{Adam, Mlp};

const BATCH: usize = 128;
/// A cell is never worth less loss than this.
pub const LEAST_PRICE: f32 = 1e-9;
/// How fast the weights learn while others are rounded.
const ROUNDING_RATE: f32 = 0.005;
/// A weight that moves its sum by less than this many units is penalised in proportion.
const KNEE: f32 = 0.3;
/// The rows of a survey, and the steps until the next.
const SURVEYED: usize = 512;
pub const STEPS_BETWEEN: usize = 25;
/// The share of a layer's weights that has been rounded after each batch.
const ROUNDED: [f32; 6] = [0.0, 0.25, 0.5, 0.7, 0.87, 1.0];

/// The lesson as a network sees it.
#[derive(Clone)]
pub struct Material<'a> {
    pub lesson: &'a Lesson,
    pub inputs: Arc<Array2<f32>>,
    pub ports: Vec<Word>,
}

/// A network in training. Each weight is free, or held at a value.
pub struct Training<'a> {
    material: &'a Material<'a>,
    pub mlp: Mlp,
    adam: Adam,
    held: Vec<Array2<Option<f32>>>,
    pub price: f32,
}

impl<'a> Training<'a> {
    pub fn new(material: &'a Material<'a>, mlp: Mlp, price: f32) -> Self {
        let mut held = mlp.layers.iter().map(|layer| layer.weights.map(|_| None)).collect_vec();
        if let (2, Some(last)) = (material.lesson.outputs(), held.last_mut()) {
            last.row_mut(0).fill(Some(0.0));
        }
        Self { material, adam: Adam::new(&mlp), mlp, held, price }
    }

    fn batch(&self, rows: usize, rng: &mut Rng) -> (Array2<f32>, Array2<f32>) {
        let rows = (0..rows).map(|_| rng.usize(..self.material.lesson.rows())).collect_vec();
        let pick = |all: &Array2<f32>| {
            let numbers = all.as_slice().expect("the rows lie one after another");
            let picked = rows.iter().map(|row| &numbers[row * all.ncols()..][..all.ncols()]).collect_vec().concat();
            Array2::from_shape_vec((rows.len(), all.ncols()), picked).expect("the rows are whole")
        };
        (pick(&self.material.inputs), pick(&self.material.lesson.answers))
    }

    fn survey(&self, rows: usize, rng: &mut Rng) -> Vec<Survey> {
        Survey::of(&self.mlp, self.batch(rows, rng).0, self.price, rng)
    }

    /// Trains at a falling rate. With a `goal`, the price steers the network to so many cells on the way.
    pub fn run(&mut self, steps: usize, rate: f32, goal: Option<f32>, rng: &mut Rng) {
        let (ports, mut start) = (&self.material.ports, None);
        for first in (0..steps).step_by(STEPS_BETWEEN) {
            let surveys = self.survey(SURVEYED, rng);
            if let Some(goal) = goal {
                let cells = cells_of(&self.mlp, ports, &surveys);
                let left = (1.0 - first as f32 / steps as f32 / 0.6).max(0.0);
                let aim = goal * (*start.get_or_insert(cells) / goal).max(1.0).powf(left * left);
                self.price = (self.price * (cells / aim).powf(1.5).clamp(0.5, 4.0)).clamp(LEAST_PRICE, 0.1);
            }
            let operands = operands(ports, &surveys);
            for step in first..steps.min(first + STEPS_BETWEEN) {
                let (inputs, targets) = self.batch(BATCH, rng);
                let gradient = self.mlp.gradient(inputs, targets.view());
                let settle = |at: usize, weights: &mut Array2<f32>, reaches: &Array2<f32>| {
                    let rows = izip!(weights.rows_mut(), reaches.rows(), self.held[at].rows(), &surveys[at].units);
                    for (weights, reaches, held, &unit) in rows {
                        for (weight, reach, held, word) in izip!(weights, reaches, held, &operands[at]) {
                            let pull = reach * self.price * slope_of_cells(weight.abs(), *word, unit);
                            *weight = held.unwrap_or((weight.abs() - pull).max(0.0).copysign(*weight));
                        }
                    }
                };
                self.adam.step(&mut self.mlp, &gradient, rate * (1.0 - step as f32 / steps as f32), settle);
            }
        }
    }

    /// Rounds the weights, layer by layer, and gives the units that they were rounded in.
    pub fn round(&mut self, steps: usize, rng: &mut Rng) -> Vec<Survey> {
        let (mut surveys, layers) = (Vec::<Survey>::new(), self.mlp.layers.len());
        for at in 0..layers {
            let mut fresh = self.survey(8 * SURVEYED, rng);
            // Rounding may have left a neuron of the layer before with nothing to read.
            izip!(&mut surveys, &fresh)
                .skip(at.saturating_sub(1))
                .for_each(|(old, new)| old.spreads.clone_from(&new.spreads));
            surveys.push(fresh.swap_remove(at));
            let words = operands(&self.material.ports, &surveys).swap_remove(at);
            let units = &mut surveys[at].units;
            let rows = if at + 1 == layers { units.len() } else { 1 };
            for (units, weights) in
                izip!(units.chunks_mut(rows), self.mlp.layers[at].weights.axis_chunks_iter(Axis(0), rows))
            {
                let weights = izip!(&weights, words.iter().cycle()).filter(|term| *term.0 != 0.0).collect_vec();
                units.fill(fitting_unit(units[0], &weights));
            }
            let rounded = |weight: f32, (row, column): (usize, usize)| {
                let scale = words[column].unit / units[row];
                value(digits(weight * scale, words[column])) / scale
            };
            let size = |((row, column), weight): ((usize, usize), f32)| {
                weight.abs() * words[column].unit * words[column].deviation / units[row]
            };
            let weights = self.mlp.layers[at].weights.indexed_iter().map(|(place, &weight)| (place, weight));
            let (zeros, mut rest): (Vec<_>, Vec<_>) =
                weights.partition(|&(place, weight)| rounded(weight, place) == 0.0);
            zeros.into_iter().for_each(|(place, _)| self.held[at][place] = Some(0.0));
            rest.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
            for share in ROUNDED {
                for &(place, _) in &rest[..(share * rest.len() as f32) as usize] {
                    self.held[at][place].get_or_insert(rounded(self.mlp.layers[at].weights[place], place));
                }
                self.run((steps / layers / ROUNDED.len()).max(10), ROUNDING_RATE, None, rng);
            }
        }
        surveys
    }
}

/// How fast a weight's cells rise with its size. They go with its logarithm, so small weights are driven to zero.
fn slope_of_cells(size: f32, word: Word, unit: f32) -> f32 {
    let reach = word.unit * word.deviation / unit + 1e-6;
    std::f32::consts::LOG2_E * (word.bits as f32 / 4.0).min(1.0) * reach / (size * reach + KNEE)
}

/// The unit near this one in which the weights come closest to single digits.
fn fitting_unit(best: f32, weights: &[(&f32, &Word)]) -> f32 {
    let cost = |unit: f32| {
        let miss = |&(weight, word): &(&f32, &Word)| {
            let exact = weight * word.unit / unit;
            ((exact - value(digits(exact, *word).take(1))) * word.deviation * unit / best).powi(2).min(1.0)
        };
        weights.iter().map(miss).sum::<f32>() + 0.1 * weights.len() as f32 * (unit / best).log2().powi(2)
    };
    let units = (-6..6).map(|step| best * (step as f32 / 12.0).exp2());
    units.min_by(|&a, &b| cost(a).total_cmp(&cost(b))).expect("there are units")
}
