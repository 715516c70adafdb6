//! `dense`: scale · f(sum), rounded and clamped if it has an output type.

use dashu_int::ops::{Abs, BitTest, PowerOfTwo, UnsignedAbs};
use nngen_spec::{Activation, Dense, Int, Number, Round};

use super::Unit;
use crate::form::{Form, common_denominator, numerator_over};
use crate::layout::Layout;
use crate::real::Squash;
use crate::sum::Sum;
use crate::word::Word;

/// `whole` says that the neuron has no fractional values, with or without an output type.
pub fn unit<W: Word>(
    dense: &Dense,
    row: usize,
    initial: &Number,
    whole: bool,
    layout: &Layout,
) -> Option<Box<dyn Unit<W>>> {
    let sum = Sum::<W>::row(&dense.sums, row, layout)?;
    let scale = &dense.scale[row];
    let rounding = match (dense.output, dense.round) {
        (Some(_), Round::Nearest) => Number::ONE / Int::from(2),
        _ => Number::ZERO,
    };
    let (steps, slope) = match &dense.activation {
        Activation::Linear => (None, Number::ONE),
        Activation::Relu => (None, Number::ZERO),
        Activation::LeakyRelu { slope } => (None, slope.clone()),
        Activation::Staircase { thresholds } => {
            let mut steps: Vec<W> =
                thresholds[row].iter().map(|step| sum.form.reaching(step)).collect::<Option<_>>()?;
            steps.sort_unstable();
            (Some(steps), Number::ONE)
        }
        Activation::Sigmoid | Activation::Tanh => {
            let output = dense.output.expect("a checked sigmoid or tanh has an output type");
            let squash = Squash::new(
                dense.activation == Activation::Tanh,
                scale,
                rounding,
                (output.low(), output.high()),
                &sum.form,
            )?;
            return Some(Box::new(Smooth { sum, squash }));
        }
    };

    // The activation's argument is the sum, or the number of steps that it reaches.
    let argument = steps.as_ref().map_or(sum.form.clone(), |steps| Form::integer(steps.len())).within::<W>()?;
    let rising = scale / &argument.denominator;
    let falling = &rising * slope;
    let denominator = common_denominator([&rising, &falling, &rounding, initial]);
    let [rising, falling, rounding, initial] =
        [&rising, &falling, &rounding, initial].map(|fraction| numerator_over(&denominator, fraction));
    let bound = (argument.bound * (&rising).abs().max((&falling).abs()) + &rounding).max(initial.abs());
    let exact = Form { denominator, bound }.within::<W>()?;

    let floored = Form::integer(&exact.bound / &exact.denominator + 1);
    let divisor = if whole { Divisor::new(&exact.denominator)? } else { Divisor::PowerOfTwo(0) };
    let (open_form, clamp) = match dense.output {
        Some(output) => (None, Some((W::fit(&output.low())?, W::fit(&output.high())?))),
        None if whole && !exact.denominator.is_one() => (Some(floored), None),
        None => (Some(exact), None),
    };
    let [rising, falling, rounding] = [W::fit(&rising)?, W::fit(&falling)?, W::fit(&rounding)?];
    Some(Box::new(Piecewise { sum, steps, rising, falling, rounding, divisor, clamp, open_form }))
}

/// Linear, ReLU, leaky ReLU or staircase.
struct Piecewise<W> {
    sum: Sum<W>,
    /// Sorted.
    steps: Option<Vec<W>>,
    /// The factor above zero.
    rising: W,
    /// The factor below zero.
    falling: W,
    rounding: W,
    divisor: Divisor<W>,
    clamp: Option<(W, W)>,
    open_form: Option<Form>,
}

impl<W: Word> Unit<W> for Piecewise<W> {
    fn open_form(&self) -> Option<&Form> {
        self.open_form.as_ref()
    }

    fn fire(&self, store: &[W], values: &mut [W]) {
        self.sum.numerators(store, values);
        if let Some(steps) = &self.steps {
            each(values, |sum| {
                let reached = steps.partition_point(|step| *step <= sum);
                W::fit_small(reached as i64).expect("the word holds the number of steps")
            });
        }
        let (rising, falling, rounding) = (self.rising.clone(), self.falling.clone(), self.rounding.clone());
        each(values, |x| (if x > W::zero() { rising.clone() } else { falling.clone() }) * x + rounding.clone());
        match &self.divisor {
            Divisor::PowerOfTwo(0) => {}
            &Divisor::PowerOfTwo(bits) => each(values, |x| x >> bits),
            Divisor::Other(divisor) => each(values, |x| x.div_euclid(divisor.clone())),
        }
        if let Some((least, greatest)) = self.clamp.clone() {
            each(values, |x| x.max(least.clone()).min(greatest.clone()));
        }
    }

    fn level(&self, store: &[W]) -> Number {
        self.sum.value(store)
    }
}

/// A positive divisor. Both ways of dividing round down.
enum Divisor<W> {
    PowerOfTwo(usize),
    Other(W),
}

impl<W: Word> Divisor<W> {
    fn new(divisor: &Int) -> Option<Self> {
        let word = W::fit(divisor)?;
        let shifts = divisor.unsigned_abs().is_power_of_two();
        Some(if shifts { Self::PowerOfTwo(divisor.bit_len() - 1) } else { Self::Other(word) })
    }
}

/// Sigmoid or tanh.
struct Smooth<W> {
    sum: Sum<W>,
    squash: Squash<W>,
}

impl<W: Word> Unit<W> for Smooth<W> {
    fn fire(&self, store: &[W], values: &mut [W]) {
        self.sum.numerators(store, values);
        each(values, |sum| self.squash.apply(sum));
    }

    fn level(&self, store: &[W]) -> Number {
        self.sum.value(store)
    }
}

#[inline]
fn each<W: Word>(values: &mut [W], change: impl Fn(W) -> W) {
    for value in values {
        *value = change(value.clone());
    }
}
