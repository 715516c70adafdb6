//! Rounding, clamping and tables, each in the cheapest exact form.

use itertools::Itertools;
use nngen_spec::{Int, Nudges, Number};

use super::{Builder, Form};
use crate::Op;
use crate::math::{bits, denominator, last_passing, line, number, ratio, signed_digits, size, width};

/// A core with this few values is one LUT an output bit as a table.
const TABLE_VALUES: usize = 16;

impl Builder {
    /// `floor(form)`, clamped to `low..=high`.
    pub fn quantise(&mut self, form: &Form, low: &Int, high: &Int) -> Form {
        let reach = self.range(form);
        let [low, high] = [&reach.0, &reach.1].map(|end| end.clamp(low, high).clone());
        if low == high {
            return Form::constant(low);
        }
        if form.gain.is_int() && reach == (low.clone(), high.clone()) {
            return Form { offset: form.offset.floor().into(), ..form.clone() };
        }
        // Outside `first..=last` the result is clamped, so there the line need only stay on its side.
        let threshold = |level: &Int| form.solve(&number(level)).ceil();
        let (first, last) = (threshold(&(&low + 1)) - Int::ONE, threshold(&high));
        let line = line::simplest(&form.gain, &form.offset, &first, &last);
        let adders = signed_digits(&line.multiplier).len().saturating_sub(1);
        if self.suits_a_table(form, &(&high - &low).min(&last - &first), adders) {
            let steps = rising_steps(&low, &high, threshold);
            return self.table(form, low, steps);
        }
        if let Some(narrowed) = self.narrowed(form, &first, &last, adders) {
            return self.quantise(&narrowed, &low, &high);
        }
        let product = self.scaled_core(form, &line.multiplier).plus(&line.offset.into());
        self.rescale(&product, line.shift, low, high)
    }

    /// `floor(form + nudge) + zero_point`, clamped, with the nudge of the form's sign. The form reaches both `low`
    /// and `high`, and the zero point lies strictly between them. Both signs share one multiplier.
    pub fn quantise_by_sign(&mut self, form: &Form, nudges: &Nudges, zero_point: &Int, low: Int, high: Int) -> Form {
        let [below, above] = [&nudges.negative, &nudges.positive].map(|nudge| form.clone().plus(&(nudge + zero_point)));
        let threshold = |level: &Int| (if level > zero_point { &above } else { &below }).solve(&number(level)).ceil();
        let (first, last) = (threshold(&(&low + 1)) - Int::ONE, threshold(&high));
        let zero = form.solve(&Number::ZERO).ceil();
        let pieces = [(&below.offset, &first, &(&zero - Int::ONE)), (&above.offset, &zero, &last)];
        let [negative, positive] = line::parallel(&form.gain, pieces);
        // The sign's share takes one more adder.
        if self.suits_a_table(form, &(&high - &low).min(&last - &first), signed_digits(&positive.multiplier).len()) {
            let steps = rising_steps(&low, &high, threshold);
            return self.table(form, low, steps);
        }
        let (core, is_positive) = (self.share(&form.core()), self.core_at_least(form, zero));
        let [multiplier, rise] = [positive.multiplier, positive.offset - &negative.offset].map(Number::from);
        let product = Form::weighted([(&multiplier, &core), (&rise, &is_positive)]).plus(&negative.offset.into());
        self.rescale(&product, positive.shift, low, high)
    }

    /// Whether a table of this many steps is smaller than a multiplier with this many adders.
    fn suits_a_table(&self, form: &Form, steps: &Int, adders: usize) -> bool {
        size(steps) == 1 || adders > 0 && (size(steps) <= 2 * adders || self.count_values(form) <= TABLE_VALUES)
    }

    /// `base` below the first of the steps, which are `(threshold of the core, result)` by rising threshold.
    pub fn steps(&mut self, form: &Form, mut base: Int, steps: impl IntoIterator<Item = (Int, Int)>) -> Form {
        let (low, high) = self.core_range(form);
        let mut reachable: Vec<(Int, Int)> = Vec::new();
        for (threshold, result) in steps.into_iter().take_while(|(threshold, _)| *threshold <= high) {
            reachable.pop_if(|(last, _)| *last == threshold);
            if threshold <= low {
                base = result;
            } else if result != *reachable.last().map_or(&base, |(_, last)| last) {
                reachable.push((threshold, result));
            }
        }
        let results = [&base].into_iter().chain(reachable.iter().map(|(_, result)| result));
        let even_rise = results.tuple_windows().map(|(a, b)| b - a).all_equal_value();
        if reachable.len() > 1
            && let Ok(rise) = even_rise
            && let Some((gain, offset)) = line::through(&reachable.iter().map(|(at, _)| at).collect_vec())
        {
            // Counting from `base` saves adding it afterwards.
            let start = &base / &rise;
            let level = form.core().times(&gain).plus(&(offset + number(&start)));
            let level = self.quantise(&level, &start, &(&start + reachable.len()));
            return level.times(&number(&rise)).plus(&(base - start * rise).into());
        }
        self.table(form, base, reachable)
    }

    /// A rising result in `low..=high`, which is at least `level` where the core meets `threshold(level)`; `None` if
    /// that takes more than `limit` steps.
    pub fn rising(
        &mut self,
        form: &Form,
        (low, high): (Int, Int),
        limit: usize,
        threshold: impl Fn(&Int) -> Int,
    ) -> Option<Form> {
        let (least, greatest) = self.core_range(form);
        let low = last_passing(low, &high, |level| threshold(level) <= least);
        let high = last_passing(low.clone(), &high, |level| threshold(level) <= greatest);
        if size(&(&high - &low)) > limit && size(&(threshold(&high) - threshold(&(&low + 1)))) >= limit {
            return None;
        }
        let steps = rising_steps(&low, &high, threshold);
        Some(self.steps(form, low, steps))
    }

    /// Like [`Self::steps`], for steps that can all be reached and all change the result.
    fn table(&mut self, form: &Form, base: Int, steps: Vec<(Int, Int)>) -> Form {
        if let [(threshold, result)] = &steps[..] {
            return self.core_at_least(form, threshold.clone()).times(&(result - &base).into()).plus(&base.into());
        }
        let results = steps.iter().map(|(_, result)| result);
        let (low, high) = (results.clone().fold(&base, Ord::min).clone(), results.fold(&base, Ord::max).clone());
        let value = self.linear(&form.core());
        self.add(Op::Steps { value, base, steps }, low, high)
    }

    fn rescale(&mut self, form: &Form, shift: usize, low: Int, high: Int) -> Form {
        if shift == 0 && self.range(form) == (low.clone(), high.clone()) {
            return form.clone();
        }
        let value = self.linear(form);
        self.add(Op::Rescale { value, shift: shift as u32, low: low.clone(), high: high.clone() }, low, high)
    }

    /// A form with the same floor within `first..=last` whose core has lost the bits that cannot matter, if that
    /// saves more in a multiplier with this many adders than it costs.
    fn narrowed(&mut self, form: &Form, first: &Int, last: &Int, adders: usize) -> Option<Form> {
        let (low, high) = self.core_range(form);
        // A division by an even number can drop low bits first.
        let divisor = denominator(&form.gain);
        let (shift, offset) = match form.gain.numerator().is_one() {
            true => (divisor.trailing_zeros()?, (&form.offset / &form.gain).floor()),
            false => (0, Int::ZERO),
        };
        let [first, last] = [first, last].map(|end| (end + &offset) >> shift);
        let kept = width(&first, &last);
        if width(&low, &high).saturating_sub(kept) * adders <= kept
            || self.count_values(form) <= size(&(&last - &first + 1))
        {
            return None;
        }
        let core = self.rescale(&form.core().plus(&number(&offset)), shift, first, last);
        let rest = &form.offset - &form.gain * number(&offset);
        Some(core.times(&(&form.gain * ratio(Int::ONE << shift, 1))).plus(&rest))
    }

    /// The core times a constant: in each weight, or once on the total if that adds up fewer bits.
    fn scaled_core(&mut self, form: &Form, multiplier: &Int) -> Form {
        let (low, high) = self.core_range(form);
        let on_total = self.bits_to_add(form, &Int::ONE) + signed_digits(multiplier).len() * bits(&(high - low));
        let core = if on_total < self.bits_to_add(form, multiplier) { self.share(&form.core()) } else { form.core() };
        core.times(&number(multiplier))
    }

    /// `max(form, 0)`, exactly.
    pub fn positive_part(&mut self, form: &Form) -> Form {
        let unit: Number = Form::unit([form]);
        let whole = form.per(&unit);
        let high = self.range(&whole).1.max(Int::ZERO);
        self.quantise(&whole, &Int::ZERO, &high).times(&unit)
    }
}

/// The steps from `low` to `high` of a result that is at least `level` from `threshold(level)` on.
fn rising_steps(low: &Int, high: &Int, threshold: impl Fn(&Int) -> Int) -> Vec<(Int, Int)> {
    let mut steps = Vec::new();
    let mut level = low.clone();
    while level < *high {
        let at = threshold(&(&level + 1));
        level = last_passing(level + 1, high, |next| threshold(next) <= at);
        steps.push((at, level.clone()));
    }
    steps
}
