//! The statistics of `discrete` neurons.

use dashu_int::ops::Abs;
use itertools::{Itertools, izip};
use nngen_spec::{Discrete, Fires, Int, Number, Statistic};
use rustc_hash::FxHashMap;

use super::tally::{self, MOST_CELLS, Method, Tally};
use crate::build::{Builder, Form};
use crate::math::{bits, entropy, number, ratio, size};
use crate::{Excess, Op};

const MOST_ENTROPY_STATES: usize = 2048;
/// The most bits in the entropy tables of one layer, unless they were checked on every partition.
const MOST_ENTROPY_BITS: usize = 1 << 25;
/// A state with this few values gets its powers from a table.
const TABLE_VALUES: usize = 16;

/// Entropy tables by threshold, strictness and the most different states.
type Tables = FxHashMap<(Number, bool, usize), entropy::Table>;

pub fn lower(builder: &mut Builder, layer: &Discrete, inputs: &[Form]) -> Result<Vec<Form>, Excess> {
    let mut tables = Tables::default();
    builder.each_row(izip!(&layer.shifts, &layer.threshold), |builder, row, (shifts, threshold)| {
        let shifted = izip!(inputs, shifts).map(|(input, shift)| input.clone().plus(&number(shift)));
        let reference = layer.reference.as_ref().map(|references| Form::constant(references[row].clone()));
        let mut states = States { builder, states: shifted.chain(reference).collect(), rows: layer.shifts.len() };
        let (value, threshold) = match layer.statistic {
            Statistic::Unique => (states.unique()?, threshold.clone()),
            Statistic::Mean => (Form::sum(&states.states), threshold * Number::from(states.states.len())),
            Statistic::Variance => return states.moment_fires(2, layer.fires, threshold),
            Statistic::Deviation => return states.moment_fires(2, layer.fires, &(threshold * threshold.clone().abs())),
            Statistic::Moment { order } => return states.moment_fires(order as usize, layer.fires, threshold),
            Statistic::Median => {
                let twice = threshold * Number::from(2);
                return states
                    .decide(layer.fires, |states, strict| Ok(states.median_meets(&least_meeting(&twice, strict))));
            }
            Statistic::Mode => {
                return states
                    .decide(layer.fires, |states, strict| states.mode_meets(&least_meeting(threshold, strict)));
            }
            Statistic::Entropy => {
                return states
                    .decide(layer.fires, |states, strict| states.entropy_meets(threshold, strict, &mut tables));
            }
        };
        Ok(builder.fires(&value, layer.fires, &threshold))
    })
}

/// The least integer that is at least the threshold or, if strict, above it.
fn least_meeting(threshold: &Number, strict: bool) -> Int {
    if strict { threshold.floor() + 1 } else { threshold.ceil() }
}

/// The states of one row of a layer of `rows`. Each has at most one term.
struct States<'a> {
    builder: &'a mut Builder,
    states: Vec<Form>,
    rows: usize,
}

impl States<'_> {
    /// Any comparison, from `meets(strict)`: whether the statistic is at least, or strictly above, the threshold.
    fn decide(
        &mut self,
        fires: Fires,
        mut meets: impl FnMut(&mut Self, bool) -> Result<Form, Excess>,
    ) -> Result<Form, Excess> {
        Ok(match fires {
            Fires::AtLeast => meets(self, false)?,
            Fires::Above => meets(self, true)?,
            Fires::AtMost => meets(self, true)?.inverted(),
            Fires::Below => meets(self, false)?.inverted(),
            Fires::Equal => {
                let both = [meets(self, false)?, meets(self, true)?.inverted()];
                self.builder.all(&both)
            }
        })
    }

    fn unique(&mut self) -> Result<Form, Excess> {
        let builder = &mut *self.builder;
        let states = self.states.iter().unique().cloned().collect_vec();
        let (fewest, most) = tally::unique_range(builder, &states);
        if fewest == most {
            return Ok(Form::constant(most));
        }
        if tally::method(builder, &states, self.rows)? == Method::Sorted {
            let sorted = tally::sort(builder, &states);
            return Ok(Form::sum(&tally::repeats(builder, &sorted)).negated().plus(&states.len().into()));
        }
        let (mut shifted, mut reference) = (Vec::new(), None);
        for state in states {
            if state.terms.is_empty() && reference.is_none() {
                reference = Some(state.offset.floor());
                continue;
            }
            // A scaled or inverted value starts from zero, so that an inverted bit is still a bit.
            let is_plain = state.gain.is_one() && state.terms.iter().all(|(_, weight)| weight.is_one());
            let shift = if is_plain { state.offset.floor() } else { builder.range(&state).0 };
            shifted.push((builder.node(&state.plus(&-number(&shift))), shift));
        }
        Ok(builder.add(Op::Unique { states: shifted, reference }, fewest.into(), most.into()))
    }

    fn moment_fires(&mut self, order: usize, fires: Fires, threshold: &Number) -> Result<Form, Excess> {
        // Intervals miss that a moment is at most a power of the span, and that an even one is not negative.
        let (low, high) = tally::span(self.builder, &self.states);
        let greatest = ratio((high - low).pow(order), if order == 2 { 4 } else { 1 });
        let least = if order.is_multiple_of(2) { Number::ZERO } else { -&greatest };
        let possible =
            [least.cmp(threshold), greatest.cmp(threshold), threshold.clamp(&least, &greatest).cmp(threshold)];
        if let Ok(holds) = possible.into_iter().map(|ordering| fires.accepts(ordering)).all_equal_value() {
            return Ok(Form::truth(holds));
        }
        let moment = self.moment(order)?;
        Ok(self.builder.fires(&moment, fires, threshold))
    }

    /// With `S` the sum of the `n` states and `P(j)` that of their `j`th powers, the central moment is
    /// `Σ C(order, j) P(j) (-S / n)^(order - j) / n`, which Horner's rule gives in few multiplications.
    fn moment(&mut self, order: usize) -> Result<Form, Excess> {
        let n = self.states.len();
        if order < 2 || n == 1 {
            return Ok(Form::truth(order == 0));
        }
        // Moving every state alike changes nothing, and the middle shift leaves the narrowest.
        let middle = -self.states.iter().map(|state| &state.offset).sorted().nth(n / 2).expect("there are states");
        let states = self.states.iter().map(|state| state.clone().plus(&middle)).collect_vec();
        let (low, high) = tally::span(self.builder, &states);
        let width = Int::from(bits(&low).max(bits(&high)));
        let product = |width: Int| Int::from(order).pow(2) * width.pow(2) / 2;
        if size(&((product(width.clone()) * n + product(width + bits(&n.into()))) * self.rows)) > MOST_CELLS {
            return Err(Excess::Powers { limit: MOST_CELLS });
        }
        let less_mean = self.builder.share(&Form::sum(&states)).times(&ratio(-1, n));
        // The terms for j = 0 and j = 1 are both multiples of the mean's power.
        let mut total = less_mean.clone().times(&(Number::from(n) * (Number::ONE - Number::from(order))));
        let mut binomial = Number::from(order);
        let mut powers = states.clone();
        for j in 2..=order {
            binomial *= ratio(order + 1 - j, j);
            powers = izip!(&states, &powers).map(|(state, lower)| self.next_power(state, lower, j)).collect();
            let carried = self.builder.multiply(&total, &less_mean);
            total = Form::weighted([(&Number::ONE, &carried), (&binomial, &Form::sum(&powers))]);
        }
        Ok(total.times(&ratio(1, n)))
    }

    /// `state^exponent`, given the power below.
    fn next_power(&mut self, state: &Form, lower: &Form, exponent: usize) -> Form {
        let values = self.builder.count_values(state);
        if values > TABLE_VALUES {
            return self.builder.multiply(state, lower);
        }
        let low = self.builder.core_range(state).0;
        let steps =
            (0..values).map(|step| &low + step).map(|core| (core.clone(), state.at(&core).floor().pow(exponent)));
        self.builder.steps(state, Int::ZERO, steps)
    }

    /// Whether twice the median is at least `twice`.
    fn median_meets(&mut self, twice: &Int) -> Form {
        let (builder, n) = (&mut *self.builder, self.states.len());
        let mut votes = self.states.iter().map(|state| builder.at_least(state, &ratio(twice.clone(), 2))).collect_vec();
        if n % 2 == 0 {
            // If the states split evenly, the middle two are the nearest on each side, and they decide.
            let (low, high) = tally::span(builder, &self.states);
            let (low, high) = (Form::constant(low), Form::constant(high));
            let (above, below) = izip!(&votes, &self.states)
                .map(|(is_above, state)| {
                    (builder.select(is_above, state, &high), builder.select(is_above, &low, state))
                })
                .unzip();
            let middle = [builder.least(above), builder.greatest(below)];
            votes.push(builder.at_least(&Form::sum(&middle), &number(twice)));
        }
        builder.at_least(&Form::sum(&votes), &(n / 2 + 1).into())
    }

    /// Whether some state of at least `threshold` is more frequent than every state below it.
    fn mode_meets(&mut self, threshold: &Int) -> Result<Form, Excess> {
        let builder = &mut *self.builder;
        let (low, high) = tally::span(builder, &self.states);
        if *threshold <= low || *threshold > high {
            return Ok(Form::truth(*threshold <= low));
        }
        let method = tally::method(builder, &self.states, self.rows)?;
        let none = Form::constant(0);
        let split = |Tally { state, count }: Tally, builder: &mut Builder| {
            let is_above = builder.at_least(&state, &number(threshold));
            (builder.select(&is_above, &count, &none), builder.select(&is_above, &none, &count))
        };
        let (above, below) = tally::tally(builder, &self.states, method).into_iter().map(|t| split(t, builder)).unzip();
        let lead = builder.greatest(above).minus(&builder.greatest(below));
        Ok(builder.at_least(&lead, &Number::ONE))
    }

    fn entropy_meets(&mut self, threshold: &Number, strict: bool, tables: &mut Tables) -> Result<Form, Excess> {
        let (builder, n) = (&mut *self.builder, self.states.len());
        if n > MOST_ENTROPY_STATES {
            return Err(Excess::EntropyStates { limit: MOST_ENTROPY_STATES });
        }
        let method = tally::method(builder, &self.states, self.rows)?;
        let tallies = tally::tally(builder, &self.states, method);
        let kinds = if method == Method::ByValue { tallies.len().min(n) } else { n };
        let key = (threshold.clone(), strict, kinds);
        if !tables.contains_key(&key) {
            let entries: usize = tallies.iter().map(|tally| builder.count_values(&tally.count)).sum();
            let table = entropy::table(n, kinds, threshold, strict, MOST_ENTROPY_BITS / (entries * self.rows));
            tables.insert(key.clone(), table.ok_or(Excess::EntropyTables { limit: MOST_ENTROPY_BITS })?);
        }
        let entropy::Table { entries, cut } = &tables[&key];
        // Where a count runs up through equal states, the differences of the entries add up to the last one.
        let entry = |count: usize| match method {
            Method::ByValue => entries[count].clone(),
            _ => &entries[count] - &entries[count - 1],
        };
        let shares = tallies.iter().map(|Tally { count, .. }| {
            let most = size(&builder.range(count).1).min(n);
            builder.steps(count, Int::ZERO, (1..=most).map(|times| (count.solve(&times.into()).ceil(), entry(times))))
        });
        let total = Form::sum(&shares.collect_vec());
        Ok(builder.fires(&total, Fires::AtMost, &number(cut)))
    }
}
