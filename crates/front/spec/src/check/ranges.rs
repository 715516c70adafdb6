//! The range of each channel of a neuron that has a finish. The work is by channel, not by element.

use std::iter::once;
use std::sync::LazyLock;

use itertools::Itertools;

use super::grid::{Grid, Scaled};
use crate::{Activation, Add, Conv, Finish, Int, Neuron, Number, Operand, Pool, Pooling, Ref, Score};

/// What is known of the values that references read.
pub(super) trait Known {
    /// The least grid that holds all that these references can read.
    fn hull(&self, references: impl Iterator<Item = Ref>) -> Grid;

    /// The hull of each channel of a feature map.
    fn channels(&self, inputs: &[Ref], channels: usize) -> Vec<Grid> {
        (0..channels).map(|channel| self.hull(inputs[channel..].iter().step_by(channels).copied())).collect()
    }
}

/// The sum of each channel, before its finish; `None` past the limit. A neuron without a finish has no channels.
pub(super) fn sums(neuron: &Neuron, known: &impl Known) -> Option<Vec<Grid>> {
    match neuron {
        Neuron::Dense(dense) => {
            let inputs = dense.sums.inputs.iter().map(|&input| known.hull(once(input)).scaled()).collect_vec();
            let rows = dense.sums.weights.iter().zip(&dense.sums.bias);
            rows.map(|(weights, bias)| biased(bias, weights.iter().zip(&inputs))).collect()
        }
        Neuron::Score(score) => Some(vec![of_score(score)?]),
        Neuron::Conv(conv) => of_conv(conv, known),
        Neuron::Pool(pool) => of_pool(pool, known),
        Neuron::Add(add) => of_add(add, known),
        Neuron::Tlu(_)
        | Neuron::McCullochPitts(_)
        | Neuron::KobylarzBradley(_)
        | Neuron::Discrete(_)
        | Neuron::Argmax(_) => Some(Vec::new()),
    }
}

fn biased<'a>(bias: &'a Number, terms: impl Iterator<Item = (&'a Number, &'a Scaled)>) -> Option<Grid> {
    static ONE: LazyLock<Scaled> = LazyLock::new(|| Grid::integers(1, 1).scaled());
    Grid::sum(once((bias, &*ONE)).chain(terms))
}

fn of_score(score: &Score) -> Option<Grid> {
    let (bit, one) = (Grid::integers(0, 1).scaled(), Grid::integers(1, 1).scaled());
    Grid::sum(score.terms.iter().map(|term| (&term.weight, if term.bits.is_empty() { &one } else { &bit })))
}

fn padded(grid: Grid, windows: &crate::Windows, pad_value: Option<&Int>) -> Grid {
    match pad_value.filter(|_| windows.is_padded()) {
        Some(value) => grid.with(&value.clone().into()),
        None => grid,
    }
}

fn of_conv(conv: &Conv, known: &impl Known) -> Option<Vec<Grid>> {
    let channels = known.channels(&conv.windows.inputs, conv.windows.channels).into_iter();
    let channels = channels.map(|grid| padded(grid, &conv.windows, Some(&conv.pad_value)).scaled()).collect_vec();
    let of_filter = |filter: usize| {
        let inputs = channels[conv.channels_of(filter)].iter().cycle();
        biased(&conv.bias[filter], conv.weights[filter].iter().zip(inputs))
    };
    (0..conv.filters()).map(of_filter).collect()
}

fn of_pool(pool: &Pool, known: &impl Known) -> Option<Vec<Grid>> {
    let share = match pool.pooling {
        Pooling::Max => Number::ONE,
        Pooling::Average { .. } => {
            let mut shares = pool.divisors().into_iter().map(|divisor| Number::ONE / Int::from(divisor));
            shares.try_fold(Grid::integers(0, 0), |grid, share| grid.with(&share).within_limit())?.step
        }
    };
    let of_channel = |(grid, bias): (Grid, &Number)| {
        let grid = padded(grid, &pool.windows, pool.pad_value());
        biased(bias, once((&Number::ONE, &Grid { step: &grid.step * &share, ..grid }.scaled())))
    };
    known.channels(&pool.windows.inputs, pool.windows.channels).into_iter().zip(&pool.bias).map(of_channel).collect()
}

fn of_add(add: &Add, known: &impl Known) -> Option<Vec<Grid>> {
    let terms = |operand: &Operand| {
        let channels = known.channels(&operand.inputs, add.channels()).into_iter().enumerate();
        channels.map(|(channel, input)| of_term(operand, channel, &input).scaled()).collect_vec()
    };
    let (terms, one) = (add.operands.iter().map(terms).collect_vec(), Number::ONE);
    let of_channel = |channel: usize| biased(&add.bias[channel], terms.iter().map(|terms| (&one, &terms[channel])));
    (0..add.channels()).map(of_channel).collect()
}

fn of_term(operand: &Operand, channel: usize, input: &Grid) -> Grid {
    if operand.rescale.is_none() {
        return input.times(&operand.weight[channel]);
    }
    let [first, second] = [&input.low, &input.high].map(|end| operand.term(channel, end));
    Grid::integers(first.clone(), first).with(&second)
}

/// The value of a channel whose sum is in this grid; `None` past the limit.
pub(super) fn finished(finish: &Finish, channel: usize, sum: Grid) -> Option<Grid> {
    let activated = match &finish.activation {
        Activation::Linear => sum,
        Activation::Relu => sum.bent(&Number::ZERO),
        Activation::LeakyRelu { slope } => sum.bent(slope),
        // Only the ends of these two matter, as they are always rounded.
        Activation::Sigmoid => Grid::integers(0, 1),
        Activation::Tanh => Grid::integers(-1, 1),
        Activation::Staircase { thresholds } => {
            let stair = |sum: &Number| thresholds[channel].iter().filter(|&threshold| sum >= threshold).count();
            Grid::integers(stair(&sum.low), stair(&sum.high))
        }
    };
    let exact = activated.times(&finish.scale[channel]).within_limit()?;
    if finish.output.is_none() {
        return Some(exact);
    }
    Some(Grid::integers(finish.quantize(channel, &exact.low), finish.quantize(channel, &exact.high)))
}
