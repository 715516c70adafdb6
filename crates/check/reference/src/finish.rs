//! What follows a sum: scale · f(sum), rounded, moved and clamped if it has an output type.

use dashu_int::ops::{Abs, BitTest, PowerOfTwo, UnsignedAbs};
use nngen_spec::{Activation, Finish, Int, Number, Round, SignalId, Spec, Type};

use crate::form::{Form, common_denominator, numerator_over};
use crate::real::Squash;
use crate::word::{Word, vectorized};

/// One channel of a finish, for sums of one form.
pub struct Finisher<V> {
    curve: Curve<V>,
    is_bipolar: bool,
    /// The form of the value, where that follows from the sum and not from a type.
    pub open_form: Option<Form>,
}

enum Curve<V> {
    Piecewise(Piecewise<V>),
    /// Sigmoid or tanh.
    Smooth(Squash<V>),
}

impl<V: Word> Finisher<V> {
    pub fn new(spec: &Spec, id: SignalId, finish: &Finish, channel: usize, sum: &Form) -> Option<Self> {
        let (scale, zero_point) = (&finish.scale[channel], &finish.zero_point[channel]);
        let is_bipolar = finish.output == Some(Type::Bipolar);
        let (steps, slope) = match &finish.activation {
            Activation::Linear => (None, Number::ONE),
            Activation::Relu => (None, Number::ZERO),
            Activation::LeakyRelu { slope } => (None, slope.clone()),
            Activation::Staircase { thresholds } => {
                let mut steps: Vec<V> =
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
        let argument = steps.as_ref().map_or(sum.clone(), |steps| Form::integer(steps.len())).within::<V>()?;
        let (line, open_form) = match finish.limits() {
            Some(_) => (Line::rounded(&argument, scale, &slope, finish.round)?.0, None),
            None => {
                let mut initials: Vec<_> =
                    spec.signal(id).initial[channel..].iter().step_by(finish.channels()).collect();
                initials.dedup();
                let (line, form) = Line::unrounded(&argument, scale, &slope, &initials, spec.port_type(id).is_some())?;
                (line, Some(form))
            }
        };
        let limits = match finish.limits() {
            Some((low, high)) => {
                Some([V::fit(&(low - zero_point))?, V::fit(&(high - zero_point))?, V::fit(zero_point)?])
            }
            None => None,
        };
        Some(Self { curve: Curve::Piecewise(Piecewise { steps, line, limits }), is_bipolar, open_form })
    }

    /// Turns the numerators of sums into those of their values.
    pub fn apply(&self, values: &mut [V]) {
        match &self.curve {
            Curve::Piecewise(piecewise) => piecewise.apply(values),
            Curve::Smooth(squash) => each(values, |sum| squash.apply(sum)),
        }
        if self.is_bipolar {
            each(values, |x| if x < V::zero() { x } else { V::from(true) });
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
struct Piecewise<V> {
    /// Sorted.
    steps: Option<Vec<V>>,
    line: Line<V>,
    /// The least and greatest value before the zero point is added, and the zero point.
    limits: Option<[V; 3]>,
}

impl<V: Word> Piecewise<V> {
    fn apply(&self, values: &mut [V]) {
        if let Some(steps) = &self.steps {
            each(values, |sum| {
                let reached = steps.partition_point(|step| *step <= sum);
                V::fit_small(reached as i64).expect("the word holds the number of steps")
            });
        }
        self.line.apply(values);
        if let Some([least, greatest, zero_point]) = self.limits.clone() {
            each(values, move |x| x.max(least.clone()).min(greatest.clone()) + zero_point.clone());
        }
    }
}

/// A product with a factor for each sign, and its rounding.
pub struct Line<V> {
    /// The factor above zero.
    rising: V,
    /// The factor below zero.
    falling: V,
    /// What is added before dividing.
    half: V,
    halves_leave_zero: bool,
    divisor: Divisor<V>,
    /// The binary places that are left for a second rounding, in which halves leave zero.
    places: usize,
}

impl<V: Word> Line<V> {
    /// The line that rounds to whole numbers, and their form.
    pub fn rounded(argument: &Form, scale: &Number, slope: &Number, round: Round) -> Option<(Self, Form)> {
        let places = if round == Round::Double { Round::places(scale) } else { 0 };
        let unit = Int::ONE << places;
        let (line, exact) = Self::exact(argument, &(scale * &unit), slope, &half_unless_floor(round), &[])?;
        let first = Form::integer(&exact.bound / &exact.denominator + 1 + &unit).within::<V>()?;
        let halves_leave_zero = round == Round::HalfAwayFromZero;
        let line = Self { divisor: Divisor::new(&exact.denominator)?, halves_leave_zero, places, ..line };
        Some((line, Form::integer(first.bound >> places)))
    }

    /// The same without rounding. The form also holds the `initials`.
    fn unrounded(
        argument: &Form,
        scale: &Number,
        slope: &Number,
        initials: &[&Number],
        is_whole: bool,
    ) -> Option<(Self, Form)> {
        let (line, exact) = Self::exact(argument, scale, slope, &Number::ZERO, initials)?;
        if !is_whole || exact.denominator.is_one() {
            return Some((line, exact));
        }
        let whole = Form::integer(&exact.bound / &exact.denominator + 1);
        Some((Self { divisor: Divisor::new(&exact.denominator)?, ..line }, whole))
    }

    /// The line without its division, and a form that also holds the `others`.
    fn exact(
        argument: &Form,
        scale: &Number,
        slope: &Number,
        half: &Number,
        others: &[&Number],
    ) -> Option<(Self, Form)> {
        let rising = scale / &argument.denominator;
        let falling = &rising * slope;
        let denominator = common_denominator([&rising, &falling, half].into_iter().chain(others.iter().copied()));
        let [rising, falling, half] = [&rising, &falling, half].map(|fraction| numerator_over(&denominator, fraction));
        let reach = &argument.bound * (&rising).abs().max((&falling).abs()) + &half;
        let bound = others.iter().map(|other| numerator_over(&denominator, other).abs()).fold(reach, Int::max);
        let [rising, falling, half] = [V::fit(&rising)?, V::fit(&falling)?, V::fit(&half)?];
        let line = Self { rising, falling, half, halves_leave_zero: false, divisor: Divisor::PowerOfTwo(0), places: 0 };
        Some((line, Form { denominator, bound }.within::<V>()?))
    }

    pub fn apply(&self, values: &mut [V]) {
        let (rising, falling, half) = (self.rising.clone(), self.falling.clone(), self.half.clone());
        let product = move |x: V| (if x > V::zero() { rising.clone() } else { falling.clone() }) * x;
        let away_from_zero = |x: V, half: &V| x.clone() + half.clone() - V::from(x < V::zero());
        match self.halves_leave_zero {
            true => each(values, move |x| away_from_zero(product(x), &half)),
            false => each(values, move |x| product(x) + half.clone()),
        }
        match &self.divisor {
            Divisor::PowerOfTwo(0) => {}
            &Divisor::PowerOfTwo(bits) => each(values, move |x| x >> bits),
            Divisor::Other(divisor) => each(values, |x| x.div_euclid(divisor.clone())),
        }
        if self.places > 0 {
            let (places, half) = (self.places, V::from(true) << (self.places - 1));
            each(values, move |x| away_from_zero(x, &half) >> places);
        }
    }
}

/// A positive divisor. Both ways of dividing round down.
enum Divisor<V> {
    PowerOfTwo(usize),
    Other(V),
}

impl<V: Word> Divisor<V> {
    fn new(divisor: &Int) -> Option<Self> {
        let word = V::fit(divisor)?;
        let shifts = divisor.unsigned_abs().is_power_of_two();
        Some(if shifts { Self::PowerOfTwo(divisor.bit_len() - 1) } else { Self::Other(word) })
    }
}

fn each<V: Word>(values: &mut [V], change: impl Fn(V) -> V) {
    vectorized::<V>(
        #[inline(always)]
        move || {
            for value in values {
                *value = change(value.clone());
            }
        },
    );
}
