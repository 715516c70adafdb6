//! A sparse network whose weights have few digits, which suits a smooth target and a large budget.
//!
//! A float network trains under a penalty for the bits that each weight would add up, at a price that rises until it
//! fits. Its weights are then rounded in a few batches, and those left make up for each.

mod digits;

use std::sync::Arc;

use fastrand::Rng;
use itertools::{Itertools, izip};
use ndarray::{Array1, Array2, Axis, s};

use self::digits::{Survey, Word, cells_of, digits, operands, value};
use super::Learner;
use crate::lanes::moments;
use crate::lesson::Lesson;
use crate::mlp::{Adam, Dense, Mlp};
use crate::model::{Addend, BIAS_STEPS, Head, Hidden, Model, Scores, Sum, add_up};
use crate::problem::Layer;

const BATCH: usize = 128;
/// The rows of a survey, and the steps until the next.
const SURVEYED: usize = 512;
const STEPS_BETWEEN: usize = 25;
/// The share of a layer's weights that has been rounded after each batch.
const ROUNDED: [f32; 6] = [0.0, 0.25, 0.5, 0.7, 0.87, 1.0];
/// The weights times the steps, for one unit of work, and what a step takes besides.
const VISITS: f32 = 4e7;
const OVERHEAD: f32 = 1500.0;
const LEAST_PRICE: f32 = 1e-9;

#[derive(Clone)]
pub struct Network<'a> {
    lesson: &'a Lesson,
    inputs: Arc<Array2<f32>>,
    ports: Vec<Word>,
    /// The network before any penalty, from which a larger one starts.
    full: Mlp,
    slim: Mlp,
    /// The mean loss that a cell is worth.
    price: f32,
    /// The cells that `slim` was trained for.
    cells: f32,
    rounded: Option<Model>,
}

/// A network in training. Each weight is free, or held at a value.
struct Training<'a, 'b> {
    network: &'b Network<'a>,
    mlp: Mlp,
    adam: Adam,
    held: Vec<Array2<Option<f32>>>,
    price: f32,
}

impl<'a> Network<'a> {
    /// A network with these hidden layers, trained with so much work.
    pub fn new(lesson: &'a Lesson, inputs: Arc<Array2<f32>>, hidden: &[usize], work: f32, rng: &mut Rng) -> Self {
        let mlp = Mlp::random(&[&[inputs.ncols()], hidden, &[lesson.outputs()]].concat(), rng);
        let mut network = Self::starting_at(lesson, inputs, mlp);
        let mut training = Training::new(&network, network.full.clone(), LEAST_PRICE);
        training.run(network.steps(work), 0.02, None, rng);
        network.full = training.mlp;
        network
    }

    /// A network that starts from trained layers, which read the ports as they are.
    pub fn like(lesson: &'a Lesson, inputs: Arc<Array2<f32>>, layers: &[Layer]) -> Self {
        let dense = |Layer { weights, bias }: &Layer| Dense {
            weights: Array2::from_shape_fn((weights.len(), weights[0].len()), |(row, column)| weights[row][column]),
            bias: bias.iter().copied().collect(),
        };
        let mut layers = layers.iter().map(dense).collect_vec();
        let (means, deviations): (Vec<_>, Vec<_>) = lesson.moments.iter().map(|&(m, d)| (m as f32, d as f32)).unzip();
        let first = &mut layers[0];
        first.bias += &first.weights.dot(&Array1::from(means));
        first.weights *= &Array1::from(deviations);
        let (last, (mean, deviation)) = (layers.last_mut().expect("there is a layer"), lesson.scale);
        last.bias.mapv_inplace(|bias| (bias - mean as f32) / deviation as f32);
        last.weights /= deviation as f32;
        Self::starting_at(lesson, inputs, Mlp { layers })
    }

    fn starting_at(lesson: &'a Lesson, inputs: Arc<Array2<f32>>, mut full: Mlp) -> Self {
        if let (2, Some(last)) = (lesson.outputs(), full.layers.last_mut()) {
            // Of two classes, only the difference matters.
            last.weights -= &last.weights.row(0).to_owned();
        }
        let ports = izip!(&lesson.moments, &lesson.binned).map(|(&(_, deviation), binned)| Word {
            unit: 1.0 / deviation.max(1e-9) as f32,
            deviation: deviation as f32,
            bits: binned.range.bits() as i32,
        });
        Self { lesson, inputs, ports: ports.collect(), slim: full.clone(), full, price: 0.0, cells: 0.0, rounded: None }
    }

    fn steps(&self, work: f32) -> usize {
        ((work * VISITS / (self.full.weights() as f32 + OVERHEAD)) as usize).max(8 * STEPS_BETWEEN)
    }

    /// The model in whole numbers. Each bias gives its sum the mean that it has in the float network.
    fn whole(&self, mlp: &Mlp, surveys: &[Survey]) -> Model {
        let rows = self.lesson.rows().min(4096);
        let mut features = self.lesson.columns.iter().map(|column| column[..rows].to_vec()).collect_vec();
        let values = mlp.forward(self.inputs.slice(s![..rows, ..]).to_owned());
        let (mut hidden, mut sums) = (Vec::new(), Vec::new());
        for (at, layer, words, survey) in izip!(0.., &mlp.layers, operands(&self.ports, surveys), surveys) {
            let first = features.len() - words.len();
            let means = layer.weights.dot(&values[at].mean_axis(Axis(0)).expect("there are rows")) + &layer.bias;
            for (row, result, mean) in izip!(layer.weights.rows(), survey.words(), means) {
                let addends = izip!(first.., row, &words).flat_map(|(feature, weight, &word)| {
                    let digits = digits(weight * word.unit / result.unit, word);
                    digits.map(move |(shift, is_negative)| Addend { feature, shift, is_negative })
                });
                let addends = addends.collect_vec();
                let (sum, _) = moments(add_up(&addends, 0, &features).iter().map(|&sum| sum as f64));
                let bias = f64::from(mean / result.unit) - sum;
                if at + 1 < mlp.layers.len() {
                    let neuron = Hidden { addends, bias: bias.round() as i64, bits: result.bits as u32 };
                    features.push(neuron.values(&features));
                    hidden.push(neuron);
                } else {
                    sums.push(Sum { addends, bias: (bias * BIAS_STEPS as f64).round() as i64 });
                }
            }
        }
        let unit = surveys[surveys.len() - 1].units[0];
        Model { hidden, head: Head::Scores(Scores { sums, rules: Vec::new(), unit }) }
    }
}

impl<'a, 'b> Training<'a, 'b> {
    fn new(network: &'b Network<'a>, mlp: Mlp, price: f32) -> Self {
        let mut held = mlp.layers.iter().map(|layer| layer.weights.map(|_| None)).collect_vec();
        if let (2, Some(last)) = (network.lesson.outputs(), held.last_mut()) {
            last.row_mut(0).fill(Some(0.0));
        }
        Self { network, adam: Adam::new(&mlp), mlp, held, price }
    }

    fn batch(&self, rows: usize, rng: &mut Rng) -> (Array2<f32>, Array2<f32>) {
        let rows = (0..rows).map(|_| rng.usize(..self.network.lesson.rows())).collect_vec();
        let pick = |all: &Array2<f32>| {
            let numbers = all.as_slice().expect("the rows lie one after another");
            let picked = rows.iter().map(|row| &numbers[row * all.ncols()..][..all.ncols()]).collect_vec().concat();
            Array2::from_shape_vec((rows.len(), all.ncols()), picked).expect("the rows are whole")
        };
        (pick(&self.network.inputs), pick(&self.network.lesson.answers))
    }

    fn survey(&self, rows: usize, rng: &mut Rng) -> Vec<Survey> {
        Survey::of(&self.mlp, self.batch(rows, rng).0, self.price, rng)
    }

    /// Trains at a falling rate. With a `goal`, the price steers the network to so many cells on the way.
    fn run(&mut self, steps: usize, rate: f32, goal: Option<f32>, rng: &mut Rng) {
        let (ports, mut start) = (&self.network.ports, None);
        for first in (0..steps).step_by(STEPS_BETWEEN) {
            let surveys = self.survey(SURVEYED, rng);
            if let Some(goal) = goal {
                let cells = cells_of(&self.mlp, ports, &surveys);
                let left = (1.0 - first as f32 / steps as f32 / 0.6).max(0.0);
                let aim = goal * (*start.get_or_insert(cells) / goal).max(1.0).powf(left * left);
                self.price = (self.price * (cells / aim).clamp(0.5, 3.0)).clamp(LEAST_PRICE, 0.1);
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
    fn round(&mut self, steps: usize, rng: &mut Rng) -> Vec<Survey> {
        let (mut surveys, layers) = (Vec::<Survey>::new(), self.mlp.layers.len());
        for at in 0..layers {
            let mut fresh = self.survey(8 * SURVEYED, rng);
            // Rounding may have left a neuron of the layer before with nothing to read.
            izip!(&mut surveys, &fresh).skip(at.saturating_sub(1)).for_each(|(old, new)| old.spreads.clone_from(&new.spreads));
            surveys.push(fresh.swap_remove(at));
            let words = operands(&self.network.ports, &surveys).swap_remove(at);
            let units = &mut surveys[at].units;
            let rows = if at + 1 == layers { units.len() } else { 1 };
            for (units, weights) in izip!(units.chunks_mut(rows), self.mlp.layers[at].weights.axis_chunks_iter(Axis(0), rows)) {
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
            let (zeros, mut rest): (Vec<_>, Vec<_>) = weights.partition(|&(place, weight)| rounded(weight, place) == 0.0);
            zeros.into_iter().for_each(|(place, _)| self.held[at][place] = Some(0.0));
            rest.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
            for share in ROUNDED {
                for &(place, _) in &rest[..(share * rest.len() as f32) as usize] {
                    self.held[at][place].get_or_insert(rounded(self.mlp.layers[at].weights[place], place));
                }
                self.run((steps / layers / ROUNDED.len()).max(10), crate::tune("RRATE", 0.005), None, rng);
            }
        }
        surveys
    }
}

/// How fast a weight's cells rise with its size. They go with its logarithm, so small weights are driven to zero.
fn slope_of_cells(size: f32, word: Word, unit: f32) -> f32 {
    let reach = word.unit * word.deviation / unit + 1e-6;
    crate::tune("PENALTY", 1.5) * (word.bits as f32 / 4.0).min(1.0) * reach / (size * reach + crate::tune("KNEE", 0.3))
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

impl<'a> Learner<'a> for Network<'a> {
    fn resize(&mut self, cells: f32, work: f32, rng: &mut Rng) {
        // What is pruned seldom grows back.
        let is_restart = cells > 1.4 * self.cells;
        let (start, price) = if is_restart { (&self.full, 1e-6) } else { (&self.slim, self.price) };
        let (mut training, steps) = (Training::new(self, start.clone(), price), self.steps(work));
        let rate = crate::tune("NRATE", 0.02) * if is_restart { 1.0 } else { (steps as f32 / 8000.0).clamp(0.1, 1.0) };
        training.run(steps * 3 / 4, rate, Some(cells), rng);
        let (slim, price) = (training.mlp.clone(), training.price);
        let surveys = training.round(steps / 4, rng);
        let (rounded, reached) = (self.whole(&training.mlp, &surveys), cells_of(&training.mlp, &self.ports, &surveys));
        let cells = if price > LEAST_PRICE { cells } else { reached };
        (self.slim, self.price, self.cells, self.rounded) = (slim, price, cells, Some(rounded));
    }

    fn model(&self) -> (Model, f32) {
        (self.rounded.clone().expect("a network is sized before it is used"), self.cells)
    }

    fn fork(&self) -> Box<dyn Learner<'a> + 'a> {
        Box::new(self.clone())
    }
}
