//! A network of dense layers in floating point, with a ReLU between them, and its training by Adam.

use fastrand::Rng;
use itertools::{Itertools, izip};
use ndarray::{Array1, Array2, ArrayView2, Axis, Zip};

use crate::lanes::{exp, normal};

/// How fast Adam forgets the gradient, and its square.
const FORGETTING: [f32; 2] = [0.1, 0.01];

#[derive(Clone)]
pub struct Dense {
    /// A row for each neuron.
    pub weights: Array2<f32>,
    pub bias: Array1<f32>,
}

/// One output is a quantity, with half its squared error as the loss. More are logits, with their cross-entropy.
#[derive(Clone)]
pub struct Mlp {
    pub layers: Vec<Dense>,
}

#[derive(Clone)]
pub struct Adam {
    means: Vec<Dense>,
    squares: Vec<Dense>,
    steps: i32,
}

impl Mlp {
    /// `sizes` runs from the inputs to the outputs.
    pub fn random(sizes: &[usize], rng: &mut Rng) -> Self {
        let layer = |(&inputs, &neurons): (&usize, &usize)| Dense {
            weights: Array2::from_shape_simple_fn((neurons, inputs), || normal(rng) / (inputs as f32).sqrt()),
            bias: Array1::zeros(neurons),
        };
        Self { layers: sizes.iter().tuple_windows().map(layer).collect() }
    }

    pub fn weights(&self) -> usize {
        self.layers.iter().map(|layer| layer.weights.len()).sum()
    }

    /// The inputs of each layer, and then the outputs, with a row for each sample.
    pub fn forward(&self, inputs: Array2<f32>) -> Vec<Array2<f32>> {
        let mut values = vec![inputs];
        for (at, layer) in self.layers.iter().enumerate() {
            let mut sums = values[at].dot(&layer.weights.t()) + &layer.bias;
            if at + 1 < self.layers.len() {
                sums.mapv_inplace(|sum| sum.max(0.0));
            }
            values.push(sums);
        }
        values
    }

    /// The quantity, or the probability of each class.
    pub fn answers(&self, inputs: Array2<f32>) -> Array2<f32> {
        answers(self.forward(inputs).swap_remove(self.layers.len()))
    }

    /// The slope of the loss at each layer's sums, given that at the outputs.
    pub fn backward(&self, values: &[Array2<f32>], at_outputs: Array2<f32>) -> Vec<Array2<f32>> {
        let mut slopes = vec![at_outputs];
        for (layer, inputs) in izip!(&self.layers, values).skip(1).rev() {
            let mut slope = slopes[0].dot(&layer.weights);
            Zip::from(&mut slope).and(inputs).for_each(|slope, &input| *slope = if input > 0.0 { *slope } else { 0.0 });
            slopes.insert(0, slope);
        }
        slopes
    }

    /// The gradient of the mean loss.
    pub fn gradient(&self, inputs: Array2<f32>, targets: ArrayView2<f32>) -> Vec<Dense> {
        let mut values = self.forward(inputs);
        let errors = (answers(values.swap_remove(self.layers.len())) - targets) / targets.nrows() as f32;
        let layer =
            |(slope, inputs): (Array2<f32>, _)| Dense { weights: slope.t().dot(inputs), bias: slope.sum_axis(Axis(0)) };
        izip!(self.backward(&values, errors), &values).map(layer).collect()
    }
}

/// The quantity as it is, or the softmax of the logits.
pub fn answers(mut outputs: Array2<f32>) -> Array2<f32> {
    if outputs.ncols() > 1 {
        for mut row in outputs.rows_mut() {
            let greatest = row.fold(f32::MIN, |greatest, &logit| greatest.max(logit));
            // Tiny probabilities would end as subnormal numbers, which are slow.
            row.mapv_inplace(|logit| exp((logit - greatest).max(-20.0)));
            row /= row.sum();
        }
    }
    outputs
}

impl Adam {
    pub fn new(mlp: &Mlp) -> Self {
        let zeros = |layer: &Dense| Dense { weights: &layer.weights * 0.0, bias: &layer.bias * 0.0 };
        let means = mlp.layers.iter().map(zeros).collect_vec();
        Self { squares: means.clone(), means, steps: 0 }
    }

    /// Takes a step. `settle` then gets each layer's number and weights, and how far a gradient of 1 moved each.
    pub fn step(
        &mut self,
        mlp: &mut Mlp,
        gradient: &[Dense],
        rate: f32,
        mut settle: impl FnMut(usize, &mut Array2<f32>, &Array2<f32>),
    ) {
        self.steps += 1;
        let [mean_known, square_known] = FORGETTING.map(|share| 1.0 - (1.0 - share).powi(self.steps));
        let update = |value: &mut f32, &gradient: &f32, mean: &mut f32, square: &mut f32| {
            // The small constants keep both clear of subnormal numbers.
            *mean += FORGETTING[0] * (gradient - *mean + 1e-15);
            *square += FORGETTING[1] * (gradient * gradient - *square + 1e-12);
            let reach = rate / (*square / square_known).sqrt();
            *value -= reach * *mean / mean_known;
            reach
        };
        let layers = izip!(&mut mlp.layers, gradient, &mut self.means, &mut self.squares);
        for (at, (layer, gradient, mean, square)) in layers.enumerate() {
            let biases = Zip::from(&mut layer.bias).and(&gradient.bias).and(&mut mean.bias).and(&mut square.bias);
            biases.map_collect(update);
            let weights = Zip::from(&mut layer.weights).and(&gradient.weights);
            let reaches = weights.and(&mut mean.weights).and(&mut square.weights).map_collect(update);
            settle(at, &mut layer.weights, &reaches);
        }
    }
}
