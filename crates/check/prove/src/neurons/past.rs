//! `prev`, by induction on the samples since reset: the claimed past is right at first, and moves on rightly.

use itertools::Itertools;
use nngen_spec::{Number, Ref, common_step};

use super::{Doubt, Prover, Value};
use crate::logic::{Lit, Span, Word};

impl Prover<'_> {
    /// Takes the claims for an element's past to hold for this sample, back to the age that is read.
    pub(super) fn assume_past(&mut self, read: Ref) {
        let at = |age| Ref { age, ..Ref::now(read.signal, read.index) };
        let new = (1..=read.age).rev().map(at).take_while(|past| !self.values.contains_key(past)).collect_vec();
        if new.is_empty() {
            return;
        }
        let span = self.span_of_past(at(0));
        for past in new {
            // What the circuit does not keep may be anything.
            let form = self.claims.get(&past).cloned().unwrap_or_else(|| Word::any(self.logic, &span).form());
            self.define(past, Value { form, span: span.clone() });
        }
    }

    fn span_of_past(&self, element: Ref) -> Span {
        let Some(value) = self.values.get(&element) else {
            // Only whole numbers can go round a loop.
            let (low, high) = self.spec.range(element.signal, element.index);
            return Span { low, high, step: Number::ONE };
        };
        let Span { low, high, step } = self.algebra.span(value);
        let initial = &self.spec.signal(element.signal).initial[element.index];
        Span {
            step: common_step(&step, &(initial - &low)),
            low: low.min(initial.clone()),
            high: high.max(initial.clone()),
        }
    }

    pub(super) fn check_past(&mut self) -> Result<(), (Ref, Doubt)> {
        let assumed = self.values.keys().filter(|past| past.age > 0 && self.claims.contains_key(past));
        for past in assumed.copied().sorted() {
            self.check_claim(past).map_err(|doubt| (past, doubt))?;
        }
        Ok(())
    }

    fn check_claim(&mut self, past: Ref) -> Result<(), Doubt> {
        let (claim, states) = (&self.values[&past], &self.model.states);
        let (first, next) = claim
            .nodes()
            .all(|node| states.contains_key(&node))
            .then(|| (claim.map(|lit| states[&lit.node()].initial.into()), claim.map(|lit| states[&lit.node()].next)))
            .ok_or(Doubt::Wrong(Lit::TRUE))?;
        if first.constant != self.spec.signal(past.signal).initial[past.index] {
            return Err(Doubt::Wrong(Lit::TRUE));
        }
        self.equal(&next, &self.read(Ref { age: past.age - 1, ..past }))
    }
}
