//! A sum and its finish: `dense`, and a `kobylarz-bradley` score.

use nngen_spec::{Dense, Number, Score, SignalId, Spec};

use super::Unit;
use crate::finish::Finisher;
use crate::form::Form;
use crate::layout::Layout;
use crate::sum::Sum;
use crate::word::{Holds, Word};

pub struct Finished<V> {
    sum: Sum<V>,
    finisher: Finisher<V>,
}

pub fn dense<V: Word>(spec: &Spec, id: SignalId, dense: &Dense, row: usize, layout: &Layout) -> Option<Finished<V>> {
    let sum = Sum::row(&dense.sums, row, layout)?;
    Some(Finished { finisher: Finisher::new(spec, id, &dense.finish, row, &sum.form)?, sum })
}

pub fn score<V: Word>(spec: &Spec, id: SignalId, score: &Score, layout: &Layout) -> Option<Finished<V>> {
    let sum = Sum::polynomial(&score.terms, layout)?;
    Some(Finished { finisher: Finisher::new(spec, id, &score.finish, 0, &sum.form)?, sum })
}

impl<V: Word> Unit<V> for Finished<V> {
    fn open_form(&self) -> Option<&Form> {
        self.finisher.open_form.as_ref()
    }

    fn fire<W: Word>(&self, store: &[W], values: &mut [V])
    where
        V: Holds<W>,
    {
        self.sum.numerators(store, values);
        self.finisher.apply(values);
    }

    fn level<W: Word>(&self, store: &[W]) -> Number
    where
        V: Holds<W>,
    {
        self.sum.value(store)
    }
}
