//! Argmax: for each score, if it beats all the others then the claim is its index.
//!
//! The difference of two scores is a multiple of the difference of two of the circuit's totals, so the totals can be
//! free numbers, and no adder tree is left to reason about.

use itertools::Itertools;
use nngen_spec::{Fires, Int, Number};
use rustc_hash::FxHashMap;

use super::{Doubt, Prover, Value};
use crate::logic::{Form, Lit, Logic, Nodes, Span, Word, at_least, width};
use crate::solve::Effort;

/// How many pairs of totals are used for one pair of scores.
const MOST_MATCHES: usize = 16;
const MOST_SCORES: usize = 256;

/// Unsigned numbers that the circuit may compare, and the pairs of them by the direction of their difference.
struct Totals {
    bits: Vec<Vec<Lit>>,
    /// `(a, b, size, constant)`, where `a - b` is `size * direction + constant`.
    pairs: FxHashMap<Form, Vec<(usize, usize, Number, Number)>>,
}

/// How `own - other` must compare with zero for `own` to win.
fn duel(own: usize, other: usize) -> Fires {
    if own < other { Fires::AtLeast } else { Fires::Above }
}

impl Prover<'_> {
    pub(super) fn argmax(&mut self, scores: &[Form], claim: Option<&Form>) -> Result<Value, Doubt> {
        if scores.len() > MOST_SCORES {
            return Err(Doubt::TooLarge);
        }
        let totals = claim.map(|claim| self.totals(scores, claim));
        let reduced = scores.iter().map(|score| self.algebra.reduce(score)).collect_vec();
        let others = |own: usize| (0..scores.len()).filter(move |&other| other != own);
        let can_beat = |own: usize, other: usize| {
            let lead = self.algebra.span(&scores[own].minus(&scores[other])).high;
            duel(own, other).accepts(lead.cmp(&Number::ZERO))
        };
        let contenders = (0..scores.len()).filter(|&own| others(own).all(|other| can_beat(own, other))).collect_vec();
        let (&first, &last) = contenders.first().zip(contenders.last()).ok_or(Doubt::Wrong(Lit::TRUE))?;
        let span = Span { low: first.into(), high: last.into(), step: Number::ONE };

        let Some((claim, totals)) = claim.zip(totals) else {
            let wins = contenders.iter().map(|&own| (own - first, self.wins(scores, own))).collect_vec();
            let bit = |place| self.logic.any(wins.iter().filter(|win| win.0 >> place & 1 == 1).map(|win| win.1));
            let bits = (0..width(&span.steps())).map(bit).collect_vec();
            return Ok(Value { form: Form::binary(&bits).plus(&span.low), span });
        };
        let cut: Nodes = totals.bits.iter().flatten().map(|bit| bit.node()).collect();
        let fixed = totals.implied(self.logic, &Form::default(), Fires::AtLeast);
        for own in contenders {
            let is_not_picked = self.is_nonzero(&claim.minus(&Form::constant(own)));
            let lead =
                |other: usize| totals.implied(self.logic, &reduced[own].minus(&reduced[other]), duel(own, other));
            let conditions = others(own).map(lead).chain([fixed, is_not_picked]).collect_vec();
            let wrong = self.logic.all(conditions);
            if !self.never_beyond(wrong, &cut, Effort::Some) {
                let wins = self.wins(scores, own);
                let wrong = self.logic.and(wins, wrong);
                self.exclude(wrong)?;
            }
        }
        Ok(Value { form: claim.clone(), span })
    }

    fn wins(&mut self, scores: &[Form], own: usize) -> Lit {
        let beats = |other: usize| scores[own].minus(&scores[other]).fires(self.logic, duel(own, other), &Number::ZERO);
        let duels = (0..scores.len()).filter(|&other| other != own).map(beats).collect_vec();
        self.logic.all(duels)
    }

    /// Zero, the exact sums behind the claim, and the scores that are single words.
    fn totals(&mut self, scores: &[Form], claim: &Form) -> Totals {
        let sums = self.sums_behind(claim).into_iter().map(|sum| &self.sums.all[sum]);
        let mut bits = sums.filter(|sum| sum.is_exact).map(|sum| sum.total.clone()).chain([Vec::new()]).collect_vec();
        let words = scores.iter().filter(|score| self.algebra.reduce(score).terms.len() == 1);
        bits.extend(words.map(|score| Word::of(self.logic, score).bits));
        let forms = bits.iter().map(|bits| self.algebra.reduce(&Form::binary(bits))).collect_vec();
        let pair = |(a, b): (usize, usize)| {
            let difference = forms[a].minus(&forms[b]);
            let (size, direction) = difference.direction();
            (direction, (a, b, size, difference.constant))
        };
        let mut pairs: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (direction, pair) in (0..bits.len()).tuple_combinations().flat_map(|(a, b)| [(a, b), (b, a)]).map(pair) {
            pairs.entry(direction).or_default().push(pair);
        }
        Totals { bits, pairs }
    }
}

impl Totals {
    /// What follows for the totals if the normal form `lead` is at least zero, or above it.
    fn implied(&self, logic: &mut Logic, lead: &Form, fires: Fires) -> Lit {
        let (scale, direction) = lead.direction();
        let is_constant = direction.terms.is_empty();
        let pairs = self.pairs.get(&direction).into_iter().flatten();
        let compare = |(a, b, size, constant): &(usize, usize, Number, Number)| {
            let edge = constant - &lead.constant * size / &scale;
            let least = if fires == Fires::Above { edge.floor() + Int::ONE } else { edge.ceil() };
            at_least(logic, &self.bits[*a], &self.bits[*b], &least)
        };
        let facts = pairs.take(if is_constant { usize::MAX } else { MOST_MATCHES }).map(compare).collect_vec();
        logic.all(facts)
    }
}
