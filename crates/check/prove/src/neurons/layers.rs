//! The levels of convolutions, pools and additions, and what a finish makes of a level.

use itertools::{Itertools, izip};
use nngen_spec::{Activation, Add, Affine, Finish, Number, Pool, Pooling, Ref, common_step};

use super::activation::Curve;
use super::rounding::rounded;
use super::{Doubt, Prover, Value};
use crate::logic::{Form, Span, Word, at_least, width};

impl Prover<'_> {
    /// Gives an element the finish of its level. One that stays a plain sum needs no proof until it is read.
    pub(super) fn finish_sum(&mut self, element: Ref, level: Value, finish: &Finish) -> Result<(), Doubt> {
        if finish.activation == Activation::Linear && finish.output.is_none() {
            self.values.insert(element, level.form.times(&finish.scale[element.index % finish.channels()]));
            return Ok(());
        }
        self.finish(element, &level, finish)
    }

    fn finish(&mut self, element: Ref, level: &Value, finish: &Finish) -> Result<(), Doubt> {
        let claim = self.claims.get(&element).cloned();
        let curve = Curve { finish, channel: element.index % finish.channels() };
        let value = self.activate(level, &curve, claim.as_ref())?;
        self.define(element, value);
        Ok(())
    }

    pub(super) fn affine(&self, sum: &Affine) -> Value {
        self.weighted(sum.terms.iter().map(|(read, weight)| (read, weight)), &sum.constant)
    }

    pub(super) fn pool(&mut self, element: Ref, pool: &Pool) -> Result<(), Doubt> {
        match pool.pooling {
            Pooling::Average { .. } => self.finish_sum(element, self.affine(&pool.mean(element.index)), &pool.finish),
            Pooling::Max => {
                let bias = &pool.bias[element.index % pool.windows.channels];
                let reads = pool.inputs_of(element.index);
                let values = reads.into_iter().map(|read| self.value(self.read(read).plus(bias))).collect_vec();
                let level = self.greatest(&values);
                self.finish(element, &level, &pool.finish)
            }
        }
    }

    fn greatest(&mut self, values: &[Value]) -> Value {
        // Each value becomes a number of steps above one base, so that they compare as unsigned words.
        let words = values.iter().map(|value| Word::of(self.logic, &value.form)).collect_vec();
        let base = words.iter().map(|word| &word.base).min().expect("a window has an input").clone();
        let steps = words.iter().flat_map(|word| [word.step.clone(), &word.base - &base]);
        let step = steps.fold(Number::ZERO, |step, other| common_step(&step, &other));
        let high = values.iter().map(|value| &value.span.high).max().expect("a window has an input").clone();
        let low = values.iter().map(|value| &value.span.low).max().expect("a window has an input").clone();
        let count = width(&((&high - &base) / &step).floor());
        let on_grid = |word: Word| {
            let word = Word { step: word.step / &step, base: (word.base - &base) / &step, bits: word.bits };
            word.low_bits(self.logic, count).expect("every value is on the grid")
        };
        let numbers = words.into_iter().map(on_grid).collect_vec();
        let greater = |a: Vec<_>, b: Vec<_>| {
            let keeps = at_least(self.logic, &a, &b, &0.into());
            izip!(a, b).map(|(a, b)| self.logic.select(keeps, a, b)).collect_vec()
        };
        let bits = numbers.into_iter().tree_reduce(greater).expect("a window has an input");
        Value { form: Word { bits, step: step.clone(), base }.form(), span: Span { low, high, step } }
    }

    pub(super) fn add(&mut self, element: Ref, add: &Add) -> Result<(), Doubt> {
        let channel = element.index % add.channels();
        let mut form = Form::constant(add.bias[channel].clone());
        let (mut low, mut high) = (form.constant.clone(), form.constant.clone());
        for operand in &add.operands {
            let input = self.value(self.read(operand.inputs[element.index]));
            let [first, second] = [&input.span.low, &input.span.high].map(|end| operand.term(channel, end));
            low += (&first).min(&second);
            high += first.max(second);
            let weight = &operand.weight[channel];
            let term = match &operand.rescale {
                None => input.form.times(weight),
                Some(rescale) => {
                    let scaled =
                        input.form.plus(&-Number::from(rescale.zero_point.clone())).times(&(weight * &rescale.scale));
                    rounded(self.logic, &scaled, rescale.round, &rescale.scale).form()
                }
            };
            form.add(&term, &Number::ONE);
        }
        if add.operands.iter().all(|operand| operand.rescale.is_none()) {
            return self.finish_sum(element, self.value(form), &add.finish);
        }
        let span = form.span(|_| None).within(&low, &high);
        self.finish(element, &Value { form, span }, &add.finish)
    }
}
