//! The activations of `dense` neurons.

use itertools::Itertools;
use nngen_spec::{Activation, Dense, Int, Number, Round};

use crate::Excess;
use crate::build::{Builder, Form};
use crate::math::logarithm::Logarithms;
use crate::math::{bits, number, ratio};

/// The most steps in the table of one sigmoid or tanh.
const MOST_STEPS: usize = 1 << 16;
/// The most work for the tables of one layer, in logarithms of ordinary length.
const MOST_LOGARITHMS: usize = 1 << 22;

/// How a value is rounded and clamped into an `output` type.
struct Output {
    /// Added before the floor is taken.
    nudge: Number,
    low: Int,
    high: Int,
}

pub fn activate(builder: &mut Builder, layer: &Dense, row: usize, sum: &Form) -> Result<Form, Excess> {
    let scale = &layer.scale[row];
    let nudge = ratio(u8::from(layer.round == Round::Nearest), 2);
    let output = layer.output.map(|ty| Output { nudge, low: ty.low(), high: ty.high() });
    let output = output.as_ref();
    Ok(match &layer.activation {
        Activation::Linear => linear(builder, sum.clone().times(scale), output),
        Activation::Relu => relu(builder, sum, scale, output),
        Activation::LeakyRelu { slope } if slope.is_zero() => relu(builder, sum, scale, output),
        Activation::LeakyRelu { slope } => {
            let sum = builder.share(sum);
            let is_positive = builder.at_least(&sum, &Number::ZERO);
            let above = relu(builder, &sum, scale, output);
            let below = relu(builder, &sum.negated(), &-(scale * slope), output);
            builder.select(&is_positive, &above, &below)
        }
        Activation::Staircase { thresholds } => staircase(builder, sum, &thresholds[row], scale, output),
        Activation::Sigmoid | Activation::Tanh => {
            let output = output.expect("a checked spec gives sigmoid and tanh an output");
            let (rows, two) = (layer.scale.len(), Number::from(2));
            match layer.activation {
                // tanh(z) = 2 sigmoid(2 z) - 1
                Activation::Tanh => sigmoid(builder, sum.clone().times(&two), scale * &two, -scale, output, rows)?,
                _ => sigmoid(builder, sum.clone(), scale.clone(), Number::ZERO, output, rows)?,
            }
        }
    })
}

impl Output {
    fn of(&self, value: Number) -> Int {
        self.clamp((value + &self.nudge).floor())
    }

    fn clamp(&self, value: Int) -> Int {
        value.clamp(self.low.clone(), self.high.clone())
    }
}

fn linear(builder: &mut Builder, value: Form, output: Option<&Output>) -> Form {
    match output {
        Some(Output { nudge, low, high }) => builder.quantise(&value.plus(nudge), low, high),
        None => value,
    }
}

fn relu(builder: &mut Builder, sum: &Form, scale: &Number, output: Option<&Output>) -> Form {
    let Some(Output { nudge, low, high }) = output else { return builder.positive_part(sum).times(scale) };
    // Zero rounds to zero, so the rectifier is one of the clamps.
    let zero = Int::ZERO;
    let (low, high) = if *scale > Number::ZERO { (&zero, high) } else { (low, &zero) };
    builder.quantise(&sum.clone().times(scale).plus(nudge), low, high)
}

fn staircase(
    builder: &mut Builder,
    sum: &Form,
    thresholds: &[Number],
    scale: &Number,
    output: Option<&Output>,
) -> Form {
    let result = |met: usize| output.map_or(met.into(), |output| output.of(scale * Number::from(met)));
    let steps = thresholds.iter().map(|threshold| sum.solve(threshold).ceil()).sorted().zip((1..).map(result));
    let value = builder.steps(sum, Int::ZERO, steps);
    if output.is_some() { value } else { value.times(scale) }
}

/// `height * sigmoid(sum) + base` in the output type, for one of a layer's `rows`.
fn sigmoid(
    builder: &mut Builder,
    sum: Form,
    height: Number,
    base: Number,
    output: &Output,
    rows: usize,
) -> Result<Form, Excess> {
    if height < Number::ZERO {
        // sigmoid(z) = 1 - sigmoid(-z)
        return sigmoid(builder, sum.negated(), -&height, base + height, output, rows);
    }
    let bottom = base + &output.nudge;
    let top = &bottom + height;
    // The sigmoid reaches neither end, so every level above the first lies strictly between them.
    let levels = (output.clamp(bottom.floor()), output.clamp(bottom.floor().max(top.ceil() - 1)));
    // Beyond 16 bits a step skips levels, which takes a search and more digits.
    let skipped = bits(&(&levels.1 - &levels.0)).saturating_sub(16);
    let precision = 32 + bits(&(Number::ONE / &sum.gain).ceil()) + skipped;
    let limit = MOST_STEPS.min(MOST_LOGARITHMS / (rows * (1 + 2 * skipped) * (1 + precision / 256).pow(2)));
    let logarithms = Logarithms::new(precision);
    let threshold = |level: &Int| {
        let odds = (number(level) - &bottom) / (&top - number(level));
        logarithms.ceil_ln(&odds, &sum.offset, &sum.gain)
    };
    builder.rising(&sum, levels, limit, threshold).ok_or(Excess::Steps { limit })
}
