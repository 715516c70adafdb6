//! `argmax`: the index of the first greatest value.

use nngen_spec::{Number, Ref};

use super::Unit;
use crate::form::common_denominator;
use crate::layout::Layout;
use crate::sum::Sum;
use crate::word::{Holds, Word};

pub struct Argmax<V> {
    /// Each value times `scale`, which makes them all whole.
    candidates: Vec<Sum<V>>,
    scale: Number,
}

impl<V: Word> Argmax<V> {
    pub fn new(reads: &[Ref], layout: &Layout) -> Option<Self> {
        let steps: Vec<Number> = reads.iter().map(|read| layout.form(read).value(1)).collect();
        let scale = Number::from(common_denominator(&steps));
        let candidates = reads.iter().map(|read| Sum::weighted([(read, &scale)], &Number::ZERO, layout));
        Some(Self { candidates: candidates.collect::<Option<_>>()?, scale })
    }
}

impl<V: Word> Unit<V> for Argmax<V> {
    fn fire<W: Word>(&self, store: &[W], winners: &mut [V])
    where
        V: Holds<W>,
    {
        let mut scratch = vec![V::zero(); 2 * winners.len()];
        let (greatest, values) = scratch.split_at_mut(winners.len());
        let mut index = V::zero();
        winners.fill(V::zero());
        self.candidates[0].numerators(store, greatest);
        for candidate in &self.candidates[1..] {
            index += V::from(true);
            candidate.numerators(store, values);
            for ((value, greatest), winner) in values.iter().zip(&mut *greatest).zip(&mut *winners) {
                *winner = if value > greatest { index.clone() } else { winner.clone() };
                *greatest = value.clone().max(greatest.clone());
            }
        }
    }

    fn level<W: Word>(&self, store: &[W]) -> Number
    where
        V: Holds<W>,
    {
        let mut values: Vec<V> = self.candidates.iter().map(|candidate| candidate.numerator(store)).collect();
        values.sort_unstable();
        match &values[..] {
            [.., second, first] => (first.clone().into() - second.clone().into()) / &self.scale,
            _ => Number::ZERO,
        }
    }
}
