//! Neurons that are a function of one number, their level.
//!
//! The totals of the circuit's sums are multiples of the level plus constants. So the level can be a free number, with
//! the totals made from it, and then no adder tree is left to reason about.

use nngen_spec::Number;
use rustc_hash::FxHashMap;

use super::activation::Activation;
use super::{Doubt, Prover, Value, monomials};
use crate::logic::{Form, Lit, Node, Nodes, Word};
use crate::solve::Effort;

/// The form of the sum with this index is `ratio * level + offset`.
pub type Relation = (usize, (Number, Number));

impl Prover<'_> {
    pub(super) fn activate(
        &mut self,
        level: &Value,
        how: &dyn Activation,
        claim: Option<&Form>,
    ) -> Result<Value, Doubt> {
        let relations = self.relations(level, claim);
        self.activate_through(level, &[], &relations, how, claim)
    }

    /// The sums behind the claim that the algebra relates to the level.
    pub(super) fn relations(&mut self, level: &Value, claim: Option<&Form>) -> Vec<Relation> {
        let sums = claim.map(|claim| self.sums_behind(claim)).unwrap_or_default();
        let reduced = self.algebra.reduce(&level.form);
        let relate = |&sum: &usize| Some((sum, self.algebra.reduce(&self.sums.all[sum].form).in_terms_of(&reduced)?));
        let relations: Vec<Relation> = sums.iter().filter_map(relate).collect();
        let multiplied_out = |&sum: &usize| {
            let [form, level] = monomials::expand(self.logic, [&self.sums.all[sum].form, &level.form], &self.boundary)?;
            Some((sum, form.in_terms_of(&level)?))
        };
        if relations.is_empty() { sums.iter().filter_map(multiplied_out).collect() } else { relations }
    }

    /// If the relations do not help, the level is added up anew, in `order` as far as that lists its terms.
    pub(super) fn activate_through(
        &mut self,
        level: &Value,
        order: &[Lit],
        relations: &[Relation],
        how: &dyn Activation,
        claim: Option<&Form>,
    ) -> Result<Value, Doubt> {
        if let Some(value) = claim.and_then(|claim| self.with_free_level(level, relations, how, claim)) {
            return Ok(value);
        }
        let places: FxHashMap<Node, usize> = order.iter().map(|lit| lit.node()).zip(1..).collect();
        let word = Word::in_order(self.logic, &level.form, |lit| places.get(&lit.node()).copied().unwrap_or(0));
        let value = how.apply(self.logic, &word, &level.span).ok_or(Doubt::TooLarge)?;
        let Some(claim) = claim else { return Ok(value) };
        let wrong = [word.is_within(self.logic, &level.span), self.is_nonzero(&claim.minus(&value.form))];
        let wrong = self.logic.all(wrong);
        let terms: Nodes = level.form.nodes().filter(|node| !self.boundary.contains(node)).collect();
        if terms.is_empty() || !self.never_beyond(wrong, &terms, Effort::Some) {
            self.exclude(wrong)?;
        }
        Ok(Value { form: claim.clone(), ..value })
    }

    fn with_free_level(
        &mut self,
        level: &Value,
        relations: &[Relation],
        how: &dyn Activation,
        claim: &Form,
    ) -> Option<Value> {
        let free = Word::any(self.logic, &level.span);
        let value = how.apply(self.logic, &free, &level.span)?;
        let scaled = |(ratio, offset): &(Number, Number)| free.form().times(ratio).plus(offset);
        let mut totals = FxHashMap::default();
        for (sum, relation) in relations {
            let total = &self.sums.all[*sum].total;
            let bits = Word::of(self.logic, &scaled(relation)).low_bits(self.logic, total.len());
            let pairs = total.iter().zip(bits.into_iter().flatten()).filter(|(old, _)| old.as_constant().is_none());
            totals.extend(pairs.map(|(old, new)| (old.node(), new ^ old.is_inverted())));
        }
        // Where nothing is rounded or clamped, the claim itself is such a multiple.
        let is_linear = self.algebra.reduce(claim).in_terms_of(&self.algebra.reduce(&level.form));
        let difference = is_linear.as_ref().map_or_else(|| claim.clone(), scaled).minus(&value.form);
        let wrong = [free.is_within(self.logic, &level.span), self.is_nonzero(&difference)];
        let wrong = self.logic.all(wrong);
        let wrong = self.logic.substitute(&[wrong], &totals, |node| self.boundary.contains(&node))[0];
        self.never_beyond(wrong, &Nodes::default(), Effort::Some).then(|| Value { form: claim.clone(), ..value })
    }
}
