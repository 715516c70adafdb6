//! A sparse network whose weights have few digits, which suits a smooth target and a large budget.
//!
//! A float network trains under a penalty for the bits that each weight would add up, at a price that rises until it
//! fits. Its weights are then rounded in a few batches, and those left make up for each.

mod digits;
mod training;

use std::sync::Arc;

use fastrand::Rng;
use itertools::{Itertools, izip};
use ndarray::{Array1, Array2, Axis, s};

use self::digits::{Survey, Word, cells_of, digits, operands};
use self::training::{LEAST_PRICE, Material, STEPS_BETWEEN, Training};
use super::Learner;
use crate::lanes::moments;
use crate::lesson::Lesson;
use crate::mlp::{Dense, Mlp};
use crate::model::{Addend, BIAS_STEPS, Head, Hidden, Model, Scores, Sum, add_up};
use crate::problem::Layer;

/// The weights times the steps, for one unit of work, and what a step takes besides.
const VISITS: f32 = 4e7;
const OVERHEAD: f32 = 1500.0;
/// How fast the weights learn at first.
const RATE: f32 = 0.02;

#[derive(Clone)]
pub struct Network<'a> {
    material: Material<'a>,
    /// The network before any penalty, from which a larger one starts.
    full: Mlp,
    slim: Mlp,
    /// The mean loss that a cell is worth.
    price: f32,
    /// The cells that `slim` was trained for.
    cells: f32,
    rounded: Option<Model>,
}

impl<'a> Network<'a> {
    /// A network with these hidden layers, trained with so much work.
    pub fn new(lesson: &'a Lesson, inputs: Arc<Array2<f32>>, hidden: &[usize], work: f32, rng: &mut Rng) -> Self {
        let mlp = Mlp::random(&[&[inputs.ncols()], hidden, &[lesson.outputs()]].concat(), rng);
        let mut network = Self::starting_at(lesson, inputs, mlp);
        let mut training = Training::new(&network.material, network.full.clone(), LEAST_PRICE);
        training.run(network.steps(work), RATE, None, rng);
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
        let material = Material { lesson, inputs, ports: ports.collect() };
        Self { material, slim: full.clone(), full, price: 0.0, cells: 0.0, rounded: None }
    }

    fn history_cells(&self) -> f32 {
        self.rounded
            .as_ref()
            .map_or(0.0, |model| self.material.lesson.history.cells(&model.needed(self.material.ports.len())))
    }

    fn steps(&self, work: f32) -> usize {
        ((work * VISITS / (self.full.weights() as f32 + OVERHEAD)) as usize).max(24 * STEPS_BETWEEN)
    }

    /// The model in whole numbers. Each bias gives its sum the mean that it has in the float network.
    fn whole(&self, mlp: &Mlp, surveys: &[Survey]) -> Model {
        let rows = self.material.lesson.rows().min(4096);
        let mut features = self.material.lesson.columns.iter().map(|column| column[..rows].to_vec()).collect_vec();
        let values = mlp.forward(self.material.inputs.slice(s![..rows, ..]).to_owned());
        let (mut hidden, mut sums) = (Vec::new(), Vec::new());
        for (at, layer, words, survey) in izip!(0.., &mlp.layers, operands(&self.material.ports, surveys), surveys) {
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

impl<'a> Learner<'a> for Network<'a> {
    fn resize(&mut self, cells: f32, work: f32, rng: &mut Rng) {
        // What is pruned seldom grows back.
        let is_restart = cells > 1.4 * (self.cells + self.history_cells());
        let (start, price) = if is_restart { (&self.full, 1e-6) } else { (&self.slim, self.price) };
        let (mut training, steps) = (Training::new(&self.material, start.clone(), price), self.steps(work));
        // The penalty does not reach the registers of the past, so they are taken off the budget.
        let goal = (cells - self.history_cells()).max(cells / 8.0);
        let rate = RATE * if is_restart { 1.0 } else { (steps as f32 / 8000.0).clamp(0.1, 1.0) };
        training.run(steps * 3 / 4, rate, Some(goal), rng);
        let (slim, price) = (training.mlp.clone(), training.price);
        let surveys = training.round(steps / 4, rng);
        let (rounded, reached) =
            (self.whole(&training.mlp, &surveys), cells_of(&training.mlp, &self.material.ports, &surveys));
        let cells = if price > LEAST_PRICE { goal } else { reached };
        (self.slim, self.price, self.cells, self.rounded) = (slim, price, cells, Some(rounded));
    }

    fn model(&self) -> (Model, f32) {
        (self.rounded.clone().expect("a network is sized before it is used"), self.cells + self.history_cells())
    }

    fn fork(&self) -> Box<dyn Learner<'a> + 'a> {
        Box::new(self.clone())
    }
}
