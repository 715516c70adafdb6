//! What follows a sum: scale · f(sum), rounded, moved and clamped if it has an output type.

use dashu_int::ops::{Abs, BitTest, PowerOfTwo, UnsignedAbs};
use nngen_spec::{Activation, Finish, Int, Number, Round, Type};

use crate::form::{Form, common_denominator, numerator_over};
use crate::real::Squash;
use crate::word::Word;

/// One channel of a finish, for sums of one form.
pub struct Finisher<W> {
    curve: Curve<W>,
    is_bipolar: bool,
    /// The form of the value, where that follows from the sum and not from a type.
    pub open_form: Option<Form>,
}

enum Curve<W> {
    Piecewise(Piecewise<W>),
    /// Sigmoid or tanh.
    Smooth(Squash<W>),
}

/// What a value without an output type must be able to hold.
pub struct Unrounded<'a> {
    pub initial: &'a Number,
    /// The neuron has no fractional values.
    pub is_whole: bool,
}

impl<W: Word> Finisher<W> {
    pub fn new(finish: &Finish, channel: usize, sum: &Form, unrounded: &Unrounded) -> Option<Self> {
        let (scale, zero_point) = (&finish.scale[channel], &finish.zero_point[channel]);
        let is_bipolar = finish.output == Some(Type::Bipolar);
        let (steps, slope) = match &finish.activation {
            Activation::Linear => (None, Number::ONE),
            Activation::Relu => (None, Number::ZERO),
            Activation::LeakyRelu { slope } => (None, slope.clone()),
            Activation::Staircase { thresholds } => {
                let mut steps: Vec<W> =
                    thresholds[channel].iter().map(|step| sum.reaching(step)).collect::<Option<_>>()?;
                steps.sort_unstable();
                (Some(steps), Number::ONE)
            }
            Activation::Sigmoid | Activation::Tanh => {
                let limits = finish.limits().expect("a checked sigmoid or tanh has an output type");
                let offset = half_unless_floor(finish.round) + zero_point;
                let squash = Squash::new(finish.activation == Activation::Tanh, scale, offset, limits, sum)?;
                return Some(Self { curve: Curve::Smooth(squash), is_bipolar, open_form: None });
            }
        };
        // The activation's argument is the sum, or the number of steps that it reaches.
        let argument = steps.as_ref().map_or(sum.clone(), |steps| Form::integer(steps.len())).within::<W>()?;
        let (line, open_form) = match finish.limits() {
            Some(_) => (Line::rounded(&argument, scale, &slope, finish.round)?.0, None),
            None => Line::unrounded(&argument, scale, &slope, unrounded).map(|(line, form)| (line, Some(form)))?,
        };
        let limits = match finish.limits() {
            Some((low, high)) => {
                Some([W::fit(&(low - zero_point))?, W::fit(&(high - zero_point))?, W::fit(zero_point)?])
            }
            None => None,
        };
        Some(Self { curve: Curve::Piecewise(Piecewise { steps, line, limits }), is_bipolar, open_form })
    }

    /// Turns the numerators of sums into those of their values.
    #[inline(always)]
    pub fn apply(&self, values: &mut [W]) {
        match &self.curve {
            Curve::Piecewise(piecewise) => piecewise.apply(values),
            Curve::Smooth(squash) => each(values, |sum| squash.apply(sum)),
        }
        if self.is_bipolar {
            each(values, |x| if x < W::zero() { x } else { W::from(true) });
        }
    }
}

fn half_unless_floor(round: Round) -> Number {
    match round {
        Round::Floor => Number::ZERO,
        Round::Nearest | Round::HalfAwayFromZero | Round::Double => Number::ONE / Int::from(2),
    }
}

/// Linear, ReLU, leaky ReLU or staircase.
struct Piecewise<W> {
    /// Sorted.
    steps: Option<Vec<W>>,
    line: Line<W>,
    /// The least and greatest value before the zero point is added, and the zero point.
    limits: Option<[W; 3]>,
}

impl<W: Word> Piecewise<W> {
    #[inline(always)]
    fn apply(&self, values: &mut [W]) {
        if let Some(steps) = &self.steps {
            each(values, |sum| {
                let reached = steps.partition_point(|step| *step <= sum);
                W::fit_small(reached as i64).expect("the word holds the number of steps")
            });
        }
        self.line.apply(values);
        if let Some([least, greatest, zero_point]) = self.limits.clone() {
            each(values, |x| x.max(least.clone()).min(greatest.clone()) + zero_point.clone());
        }
    }
}

/// A product with a factor for each sign, and its rounding.
pub struct Line<W> {
    /// The factor above zero.
    rising: W,
    /// The factor below zero.
    falling: W,
    /// What is added before dividing.
    half: W,
    halves_leave_zero: bool,
    divisor: Divisor<W>,
    /// The binary places that are left for a second rounding, in which halves leave zero.
    places: usize,
}

impl<W: Word> Line<W> {
    /// The line that rounds to whole numbers, and their form.
    pub fn rounded(argument: &Form, scale: &Number, slope: &Number, round: Round) -> Option<(Self, Form)> {
        let places = if round == Round::Double { Round::places(scale) } else { 0 };
        let unit = Int::ONE << places;
        let (line, exact) = Self::exact(argument, &(scale * &unit), slope, &half_unless_floor(round), &Number::ZERO)?;
        let first = Form::integer(&exact.bound / &exact.denominator + 1 + &unit).within::<W>()?;
        let halves_leave_zero = round == Round::HalfAwayFromZero;
        let line = Self { divisor: Divisor::new(&exact.denominator)?, halves_leave_zero, places, ..line };
        Some((line, Form::integer(first.bound >> places)))
    }

    fn unrounded(argument: &Form, scale: &Number, slope: &Number, unrounded: &Unrounded) -> Option<(Self, Form)> {
        let (line, exact) = Self::exact(argument, scale, slope, &Number::ZERO, unrounded.initial)?;
        if !unrounded.is_whole || exact.denominator.is_one() {
            return Some((line, exact));
        }
        let whole = Form::integer(&exact.bound / &exact.denominator + 1);
        Some((Self { divisor: Divisor::new(&exact.denominator)?, ..line }, whole))
    }

    /// The line without its division, and a form that also holds `other`.
    fn exact(argument: &Form, scale: &Number, slope: &Number, half: &Number, other: &Number) -> Option<(Self, Form)> {
        let rising = scale / &argument.denominator;
        let falling = &rising * slope;
        let denominator = common_denominator([&rising, &falling, half, other]);
        let [rising, falling, half, other] =
            [&rising, &falling, half, other].map(|fraction| numerator_over(&denominator, fraction));
        let bound = (&argument.bound * (&rising).abs().max((&falling).abs()) + &half).max(other.abs());
        let [rising, falling, half] = [W::fit(&rising)?, W::fit(&falling)?, W::fit(&half)?];
        let line = Self { rising, falling, half, halves_leave_zero: false, divisor: Divisor::PowerOfTwo(0), places: 0 };
        Some((line, Form { denominator, bound }.within::<W>()?))
    }

    #[inline(always)]
    pub fn apply(&self, values: &mut [W]) {
        let (rising, falling, half) = (self.rising.clone(), self.falling.clone(), self.half.clone());
        let product = |x: W| (if x > W::zero() { rising.clone() } else { falling.clone() }) * x;
        let away_from_zero = |x: W, half: &W| x.clone() + half.clone() - W::from(x < W::zero());
        match self.halves_leave_zero {
            true => each(values, |x| away_from_zero(product(x), &half)),
            false => each(values, |x| product(x) + half.clone()),
        }
        match &self.divisor {
            Divisor::PowerOfTwo(0) => {}
            &Divisor::PowerOfTwo(bits) => each(values, |x| x >> bits),
            Divisor::Other(divisor) => each(values, |x| x.div_euclid(divisor.clone())),
        }
        if self.places > 0 {
            let (places, half) = (self.places, W::from(true) << (self.places - 1));
            each(values, |x| away_from_zero(x, &half) >> places);
        }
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

#[inline(always)]
fn each<W: Word>(values: &mut [W], change: impl Fn(W) -> W) {
    for value in values {
        *value = change(value.clone());
    }
}
