//! From a channel's integer sum to its value.

use nngen_spec::{Activation, Finish, Fires, Int, Number, common_step};

/// The value is `function(gain · sum + offset)`, a whole number.
#[derive(Clone, Debug, PartialEq)]
pub struct Response {
    pub gain: Number,
    pub offset: Number,
    pub function: Function,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Function {
    /// Whether the argument compares so with zero: 0 or 1, or else -1 or +1.
    Fires { fires: Fires, is_bipolar: bool },
    /// The finish of one channel.
    Finish(Finish),
}

impl Response {
    /// The response to a sum of which this one's is `factor` times as large, plus `constant`.
    pub fn after(&self, factor: &Number, constant: &Number) -> Self {
        Self {
            gain: &self.gain * factor,
            offset: &self.gain * constant + &self.offset,
            function: self.function.clone(),
        }
    }

    /// Whether the value only rises, or only falls, with the sum.
    pub fn is_monotone(&self) -> bool {
        match &self.function {
            Function::Fires { fires, .. } => *fires != Fires::Equal,
            Function::Finish(finish) => match &finish.activation {
                Activation::LeakyRelu { slope } => *slope >= Number::ZERO,
                Activation::Linear
                | Activation::Relu
                | Activation::Sigmoid
                | Activation::Tanh
                | Activation::Staircase { .. } => true,
            },
        }
    }

    /// A number of which every value is a multiple, even before [`Self::count_in`].
    pub(crate) fn step(&self) -> Number {
        let Function::Finish(finish @ Finish { output: None, .. }) = &self.function else { return Number::ONE };
        let argument = common_step(&self.gain, &self.offset);
        &finish.scale[0]
            * match &finish.activation {
                Activation::Linear | Activation::Relu => argument,
                Activation::LeakyRelu { slope } => argument * common_step(&Number::ONE, slope),
                Activation::Staircase { .. } => Number::ONE,
                Activation::Sigmoid | Activation::Tanh => unreachable!("a checked spec gives these an output"),
            }
    }

    /// Counts a value that is not rounded in these units.
    pub(crate) fn count_in(&mut self, unit: &Number) {
        if let Function::Finish(finish) = &mut self.function {
            finish.scale[0] /= unit;
        }
    }
}

/// The greatest unit in which all the numbers are whole, and the numbers in that unit. It is zero if they all are.
pub fn whole(numbers: &[Number]) -> (Number, Vec<Int>) {
    let mut unit = Number::ZERO;
    for number in numbers {
        if !(unit.is_one() && number.is_int()) {
            unit = common_step(&unit, number);
        }
    }
    let count = |number: &Number| match unit.is_zero() || unit.is_one() {
        true => number.numerator().clone(),
        false => (number / &unit).floor(),
    };
    let counts = numbers.iter().map(count).collect();
    (unit, counts)
}
