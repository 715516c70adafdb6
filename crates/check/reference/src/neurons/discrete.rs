//! `discrete`: a statistic of the states, against a threshold.

use dashu_int::ops::{Abs, SquareRoot, UnsignedAbs};
use nngen_spec::{Fires, Int, Number, Spec, Statistic};

use super::Unit;
use crate::form::{Firing, Form};
use crate::layout::{Layout, MOST_ROWS};
use crate::real::Entropy;
use crate::word::{Holds, Word};

pub struct Discrete<V> {
    inputs: Vec<Shifted<V>>,
    reference: Option<V>,
    statistic: Statistic,
    /// The number of states.
    count: V,
    test: Test<V>,
    /// The statistic is `unique`, and no two states can be 64 or more apart.
    counts_in_a_word: bool,
}

/// A state: `sign · value + shift`, which is how an inverted bit is read too.
struct Shifted<V> {
    offset: usize,
    sign: V,
    shift: V,
}

enum Test<V> {
    Rational(Form, Firing<V>),
    Entropy(Entropy, Fires),
}

impl<V: Word> Discrete<V> {
    pub fn new(spec: &Spec, neuron: &nngen_spec::Discrete, row: usize, layout: &Layout) -> Option<Self> {
        let reference = neuron.reference.as_ref().map(|references| &references[row]);
        let mut bound = reference.map_or(Int::ZERO, |reference| reference.abs());
        let mut inputs = Vec::new();
        for (read, shift) in neuron.inputs.iter().zip(&neuron.shifts[row]) {
            let (sign, shift) = if read.inverted { (-1i16, shift + 1) } else { (1, shift.clone()) };
            inputs.push(Shifted { offset: layout.offset(read), sign: V::from(sign), shift: V::fit(&shift)? });
            bound = bound.max(&layout.form(read).bound + shift.abs());
        }
        let state = Form::integer(bound).within::<V>()?;
        let states = inputs.len() + usize::from(reference.is_some());
        let n = Int::from(states);

        let moment = |order: usize| {
            let distance: Int = &n * &state.bound * 2;
            Form { denominator: n.pow(order + 1), bound: &n * distance.pow(order.max(1)) }
        };
        let rational = |form: Form, threshold: &Number| {
            let firing = form.firing(neuron.fires, threshold)?;
            Some(Test::Rational(form.within::<V>()?, firing))
        };
        let threshold = &neuron.threshold[row];
        let test = match neuron.statistic {
            Statistic::Unique => rational(Form::integer(states), threshold)?,
            Statistic::Mean => rational(Form { denominator: n.clone(), bound: &n * &state.bound }, threshold)?,
            Statistic::Variance => rational(moment(2), threshold)?,
            // Roots compare as their squares do, and a negative threshold stays below them all.
            Statistic::Deviation => rational(moment(2), &(threshold * threshold.clone().abs()))?,
            Statistic::Moment { order } => rational(moment(order as usize), threshold)?,
            Statistic::Median => rational(Form { denominator: 2.into(), bound: &state.bound * 2 }, threshold)?,
            Statistic::Mode => rational(state.clone(), threshold)?,
            Statistic::Entropy => Test::Entropy(Entropy::new(states, threshold), neuron.fires),
        };
        let reference = match reference {
            Some(reference) => Some(V::fit(reference)?),
            None => None,
        };
        let counts_in_a_word = neuron.statistic == Statistic::Unique
            && i64::try_from(&state.bound).is_ok()
            && span(spec, neuron, row) < 64.into();
        Some(Self { inputs, reference, statistic: neuron.statistic, count: V::fit(&n)?, test, counts_in_a_word })
    }

    /// Replaces `states` with those of the row with which `store` starts.
    fn read<W: Word>(&self, store: &[W], states: &mut Vec<V>)
    where
        V: Holds<W>,
    {
        states.clear();
        states.extend(self.inputs.iter().map(|x| x.sign.clone() * V::widen(&store[x.offset]) + x.shift.clone()));
        states.extend(self.reference.clone());
    }

    /// How many states differ in each row. One bit of a word stands for each.
    fn count_unique<W: Word>(&self, store: &[W], counts: &mut [V])
    where
        V: Holds<W>,
    {
        let bit = |state: &V| 1u64 << (state.small().unwrap_or(0) & 63);
        let seen = &mut [self.reference.as_ref().map_or(0, bit); MOST_ROWS][..counts.len()];
        for Shifted { offset, sign, shift } in &self.inputs {
            for (seen, value) in seen.iter_mut().zip(&store[*offset..]) {
                *seen |= bit(&(sign.clone() * V::widen(value) + shift.clone()));
            }
        }
        counts.iter_mut().zip(seen).for_each(|(count, seen)| *count = V::from(seen.count_ones() as i16));
    }

    /// The numerator of a rational statistic. For the deviation it is that of the variance.
    fn numerator(&self, states: &mut [V], counts: &mut Vec<usize>) -> V {
        match self.statistic {
            Statistic::Mean => total(states.iter().cloned()),
            Statistic::Variance | Statistic::Deviation => self.moment(states, 2),
            Statistic::Moment { order } => self.moment(states, order),
            Statistic::Median => {
                states.sort_unstable();
                states[states.len() / 2].clone() + states[(states.len() - 1) / 2].clone()
            }
            Statistic::Unique => {
                let mut unique = V::zero();
                tally(states, counts, |_, _| unique += V::from(true));
                unique
            }
            Statistic::Mode => {
                let mut mode = (V::zero(), 0);
                tally(states, counts, |state, count| {
                    if count > mode.1 {
                        mode = (state.clone(), count);
                    }
                });
                mode.0
            }
            Statistic::Entropy => unreachable!("entropy is not rational"),
        }
    }

    /// Σ (n · state - Σ states)^order, which is n^(order + 1) times the central moment.
    fn moment(&self, states: &[V], order: u32) -> V {
        let sum = total(states.iter().cloned());
        total(states.iter().map(|state| {
            let distance = self.count.clone() * state.clone() - sum.clone();
            (0..order).fold(V::from(true), |power, _| power * distance.clone())
        }))
    }
}

impl<V: Word> Unit<V> for Discrete<V> {
    fn fire<W: Word>(&self, store: &[W], values: &mut [V])
    where
        V: Holds<W>,
    {
        if self.counts_in_a_word
            && let Test::Rational(_, firing) = &self.test
        {
            self.count_unique(store, values);
            return values.iter_mut().for_each(|value| *value = V::from(firing.contains(value)));
        }
        let (mut states, mut counts, mut frequencies) = (Vec::new(), Vec::new(), Vec::new());
        for (row, value) in values.iter_mut().enumerate() {
            self.read(&store[row..], &mut states);
            *value = V::from(match &self.test {
                Test::Rational(_, firing) => firing.contains(&self.numerator(&mut states, &mut counts)),
                Test::Entropy(entropy, fires) => {
                    frequencies.clear();
                    tally(&mut states, &mut counts, |_, count| frequencies.push(count));
                    fires.accepts(entropy.compare(&frequencies))
                }
            });
        }
    }

    fn level<W: Word>(&self, store: &[W]) -> Number
    where
        V: Holds<W>,
    {
        let (mut states, mut counts) = (Vec::new(), Vec::new());
        self.read(store, &mut states);
        match &self.test {
            Test::Rational(form, _) if self.statistic == Statistic::Deviation => {
                let variance = form.value(self.numerator(&mut states, &mut counts));
                let root = (variance * (Int::ONE << 64)).floor().unsigned_abs().sqrt();
                Number::from(root) / (Int::ONE << 32)
            }
            Test::Rational(form, _) => form.value(self.numerator(&mut states, &mut counts)),
            Test::Entropy(entropy, _) => {
                let mut frequencies = Vec::new();
                tally(&mut states, &mut counts, |_, count| frequencies.push(count));
                entropy.estimate(&frequencies)
            }
        }
    }
}

/// How far apart the types of the inputs let a row's states be.
fn span(spec: &Spec, neuron: &nngen_spec::Discrete, row: usize) -> Int {
    let ends = neuron.inputs.iter().zip(&neuron.shifts[row]).flat_map(|(read, shift)| {
        let ty = spec.port_type(read.signal).expect("a discrete neuron reads whole numbers");
        [ty.low() + shift, ty.high() + shift]
    });
    let ends = ends.chain(neuron.reference.iter().map(|references| references[row].clone()));
    ends.clone().max().unwrap_or_default() - ends.min().unwrap_or_default()
}

fn total<V: Word>(values: impl Iterator<Item = V>) -> V {
    values.fold(V::zero(), |sum, value| sum + value)
}

/// Visits each distinct state with how often it occurs, from the smallest up. `counts` is room to work in.
fn tally<V: Word>(states: &mut [V], counts: &mut Vec<usize>, mut visit: impl FnMut(&V, usize)) {
    let least = states.iter().cloned().min().expect("a neuron has a state");
    let greatest = states.iter().cloned().max().expect("a neuron has a state");
    let above_least = |state: &V| state.small()?.checked_sub(least.small()?);
    match above_least(&greatest) {
        // Counting is faster than sorting where the states lie close together.
        Some(span) if span < 4 * states.len() as i64 => {
            counts.clear();
            counts.resize(span as usize + 1, 0);
            states.iter().filter_map(above_least).for_each(|place| counts[place as usize] += 1);
            let mut state = least;
            for &count in counts.iter() {
                if count > 0 {
                    visit(&state, count);
                }
                state += V::from(true);
            }
        }
        _ => {
            states.sort_unstable();
            states.chunk_by(|a, b| a == b).for_each(|run| visit(&run[0], run.len()));
        }
    }
}
