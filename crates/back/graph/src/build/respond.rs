//! What follows a sum: activations, rounding and clamping.

use itertools::Itertools;
use nngen_layers::{Add, Function, Response};
use nngen_spec::{Activation, Finish, Int, Number, Round, Type};

use super::{Builder, Form};
use crate::Excess;
use crate::math::logarithm::Logarithms;
use crate::math::{bits, number};

/// The most steps in the table of one sigmoid or tanh.
const MOST_STEPS: usize = 1 << 16;
/// The most work for the tables of one layer, in logarithms of ordinary length.
const MOST_LOGARITHMS: usize = 1 << 22;

/// How a value is rounded, moved and clamped into an `output` type.
#[derive(Clone)]
struct Output<'a> {
    round: Round,
    /// The finish's own, on which a double rounding depends.
    scale: &'a Number,
    zero_point: Int,
    low: Int,
    high: Int,
}

impl Builder {
    /// The value of one of a layer's `elements`, given its sum.
    pub fn respond(&mut self, response: &Response, sum: &Form, elements: usize) -> Result<Form, Excess> {
        let argument = sum.clone().times(&response.gain).plus(&response.offset);
        match &response.function {
            Function::Finish(finish) => apply(self, finish, elements, &argument),
            Function::Fires { fires, is_bipolar } => {
                let fired = self.fires(&argument, *fires, &Number::ZERO);
                Ok(if *is_bipolar { fired.bipolar() } else { fired })
            }
        }
    }

    /// The sum of an addition's terms in one channel, given each operand's value.
    pub fn add_terms(&mut self, add: &Add, channel: usize, values: &[Form]) -> Result<Form, Excess> {
        let terms = add.terms.iter().zip(values).map(|(term, value)| match &term.rescale {
            Some(responses) => self.respond(&responses[channel], value, 1),
            None => Ok(value.clone()),
        });
        let terms: Vec<Form> = terms.try_collect()?;
        Ok(Form::dot(add.terms.iter().map(|term| &term.weights[channel]), &terms))
    }
}

/// The finish has one channel.
fn apply(builder: &mut Builder, finish: &Finish, elements: usize, sum: &Form) -> Result<Form, Excess> {
    let (scale, is_bipolar) = (&finish.scale[0], finish.output == Some(Type::Bipolar));
    // A bipolar value is worked out as the bit on its wire, which is one above its limits.
    let lift = u8::from(is_bipolar);
    let output = finish.limits().map(|(low, high)| {
        let zero_point = &finish.zero_point[0] + lift;
        Output { round: finish.round, scale, zero_point, low: low + lift, high: high + lift }
    });
    let output = output.as_ref();
    let squashed = || output.expect("a checked spec gives sigmoid and tanh an output");
    let value = match &finish.activation {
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
        Activation::Staircase { thresholds } => staircase(builder, sum, &thresholds[0], scale, output),
        Activation::Sigmoid => sigmoid(builder, sum.clone(), scale.clone(), Number::ZERO, squashed(), elements)?,
        Activation::Tanh => {
            // tanh(z) = 2 sigmoid(2 z) - 1
            let two = Number::from(2);
            sigmoid(builder, sum.clone().times(&two), scale * &two, -scale, squashed(), elements)?
        }
    };
    Ok(if is_bipolar { value.bipolar() } else { value })
}

impl Output<'_> {
    fn of(&self, value: &Number) -> Int {
        self.clamp(self.round.apply(value, self.scale) + &self.zero_point)
    }

    fn clamp(&self, value: Int) -> Int {
        value.clamp(self.low.clone(), self.high.clone())
    }
}

fn linear(builder: &mut Builder, value: Form, output: Option<&Output>) -> Form {
    let Some(output) = output else { return value };
    let nudges = output.round.nudges(output.scale, &Form::unit([&value]));
    let (least, greatest) = builder.core_range(&value);
    let [low, high] = [least, greatest].map(|core| output.of(&value.at(&core)));
    // Where the result stays on one side of the zero point, as after a ReLU, only that side's nudge matters.
    let nudge = if low >= output.zero_point || nudges.negative == nudges.positive {
        nudges.positive
    } else if high <= output.zero_point {
        nudges.negative
    } else {
        return builder.quantise_by_sign(&value, &nudges, &output.zero_point, low, high);
    };
    builder.quantise(&value.plus(&(nudge + &output.zero_point)), &low, &high)
}

fn relu(builder: &mut Builder, sum: &Form, scale: &Number, output: Option<&Output>) -> Form {
    let Some(output) = output else { return builder.positive_part(sum).times(scale) };
    // Zero rounds to the zero point, so the rectifier is one of the clamps.
    let (mut narrowed, rest) = (output.clone(), output.of(&Number::ZERO));
    *(if *scale > Number::ZERO { &mut narrowed.low } else { &mut narrowed.high }) = rest;
    linear(builder, sum.clone().times(scale), Some(&narrowed))
}

fn staircase(
    builder: &mut Builder,
    sum: &Form,
    thresholds: &[Number],
    scale: &Number,
    output: Option<&Output>,
) -> Form {
    let result = |met: usize| output.map_or(met.into(), |output| output.of(&(scale * Number::from(met))));
    let steps = thresholds.iter().map(|threshold| sum.solve(threshold).ceil()).sorted().zip((1..).map(result));
    let value = builder.steps(sum, result(0), steps);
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
    let bottom = base + output.round.nudges(output.scale, &Number::ZERO).positive + &output.zero_point;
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
