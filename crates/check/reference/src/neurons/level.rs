//! The quantities that a finish is applied to: a sum, the greatest of a window, or a total of rounded terms.

use nngen_spec::{Add, Affine, Number, Ref};

use super::finish::Line;
use crate::form::{Form, common_denominator};
use crate::layout::Layout;
use crate::sum::Sum;
use crate::word::Word;

pub trait Level<W>: Send + Sync + 'static {
    fn form(&self) -> &Form;
    /// The numerators in consecutive rows.
    fn numerators(&self, store: &[W], levels: &mut [W]);
}

impl<W: Word> Level<W> for Sum<W> {
    fn form(&self) -> &Form {
        &self.form
    }

    fn numerators(&self, store: &[W], levels: &mut [W]) {
        Sum::numerators(self, store, levels);
    }
}

pub fn affine<W: Word>(sum: &Affine, layout: &Layout) -> Option<Sum<W>> {
    Sum::weighted(sum.terms.iter().map(|(read, weight)| (read, weight)), &sum.constant, layout)
}

/// The greatest of some values, plus a bias.
pub struct Greatest<W> {
    /// Each value's numerator.
    candidates: Vec<Sum<W>>,
    form: Form,
}

impl<W: Word> Greatest<W> {
    pub fn new(reads: &[Ref], bias: &Number, layout: &Layout) -> Option<Self> {
        let steps: Vec<Number> = reads.iter().map(|read| layout.form(read).value(1)).collect();
        let denominator = common_denominator(steps.iter().chain([bias]));
        let (weight, bias) = (Number::from(denominator.clone()), bias * &denominator);
        let candidates = reads.iter().map(|read| Sum::weighted([(read, &weight)], &bias, layout));
        let candidates: Vec<Sum<W>> = candidates.collect::<Option<_>>()?;
        let bound = candidates.iter().map(|candidate| candidate.form.bound.clone()).max()?;
        Some(Self { candidates, form: Form { denominator, bound } })
    }
}

impl<W: Word> Level<W> for Greatest<W> {
    fn form(&self) -> &Form {
        &self.form
    }

    fn numerators(&self, store: &[W], greatest: &mut [W]) {
        let mut values = greatest.to_vec();
        self.candidates[0].numerators(store, greatest);
        for candidate in &self.candidates[1..] {
            candidate.numerators(store, &mut values);
            greatest.iter_mut().zip(&values).for_each(|(best, value)| *best = value.clone().max(best.clone()));
        }
    }
}

/// One element of an `add`.
pub struct Total<W> {
    /// The bias, and the operands that are not rounded.
    plain: Sum<W>,
    rounded: Vec<(Sum<W>, Line<W>)>,
    /// The numerator of 1.
    one: W,
    form: Form,
}

impl<W: Word> Total<W> {
    pub fn new(add: &Add, element: usize, layout: &Layout) -> Option<Self> {
        let channel = element % add.channels();
        let terms = add.operands.iter().filter(|operand| operand.rescale.is_none());
        let terms = terms.map(|operand| (&operand.inputs[element], &operand.weight[channel]));
        let plain = Sum::<W>::weighted(terms, &add.bias[channel], layout)?;
        let (mut form, mut rounded) = (plain.form.clone(), Vec::new());
        for operand in &add.operands {
            let Some(rescale) = &operand.rescale else { continue };
            let weight = &operand.weight[channel];
            let sum = Sum::weighted([(&operand.inputs[element], weight)], &-(weight * &rescale.zero_point), layout)?;
            let (line, term) = Line::rounded(&sum.form, &rescale.scale, &Number::ONE, rescale.round)?;
            form.bound += term.bound * &form.denominator;
            rounded.push((sum, line));
        }
        let one = if rounded.is_empty() { W::zero() } else { W::fit(&form.denominator)? };
        Some(Self { plain, rounded, one, form: form.within::<W>()? })
    }
}

impl<W: Word> Level<W> for Total<W> {
    fn form(&self) -> &Form {
        &self.form
    }

    fn numerators(&self, store: &[W], totals: &mut [W]) {
        self.plain.numerators(store, totals);
        for (sum, line) in &self.rounded {
            let mut terms = totals.to_vec();
            sum.numerators(store, &mut terms);
            line.apply(&mut terms);
            totals.iter_mut().zip(terms).for_each(|(total, term)| *total += term * self.one.clone());
        }
    }
}
