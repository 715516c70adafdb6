//! Discrete neurons: unique states as a sum of bits, the mean as a sum, and the other `statistics` as a whole.

use std::collections::BTreeMap;

use itertools::{Itertools, izip};
use nngen_spec::{Discrete, Fires, Int, Number, Statistic};
use rustc_hash::FxHashMap;

use super::activation::Threshold;
use super::level::Relation;
use super::statistics::Question;
use super::{Doubt, Prover, Value};
use crate::logic::{Form, Lit, Node, Nodes, Word};
use crate::solve::Effort;

const MOST_OCCUPANTS: usize = 1 << 18;
const MOST_PAIRED_STATES: usize = 256;

impl Prover<'_> {
    pub(super) fn discrete(&mut self, layer: &Discrete, row: usize, claim: Option<&Form>) -> Result<Value, Doubt> {
        let shifted =
            izip!(&layer.inputs, &layer.shifts[row]).map(|(&read, shift)| self.read(read).plus(&shift.clone().into()));
        let reference = layer.reference.as_ref().map(|references| Form::constant(references[row].clone()));
        let states = reference.into_iter().chain(shifted).map(|state| self.value(state)).collect_vec();
        let threshold = Threshold::new(layer.fires, &layer.threshold[row]);
        match layer.statistic {
            Statistic::Unique => self.unique(states, &threshold, claim),
            Statistic::Mean => {
                let (mut mean, share) = (Form::default(), Number::ONE / Number::from(states.len()));
                states.iter().for_each(|state| mean.add(&state.form, &share));
                self.activate(&self.value(mean), &threshold, claim)
            }
            statistic => {
                let states = states.into_iter().map(|state| state.form).collect();
                let fires = Question { states, statistic, threshold: &threshold }.answer(self.logic);
                let form = Form::from(fires.ok_or(Doubt::TooLarge)?);
                claim.map_or(Ok(()), |claim| self.equal(claim, &form))?;
                Ok(Value { span: form.span(|_| None), form: claim.cloned().unwrap_or(form) })
            }
        }
    }

    fn unique(&mut self, mut states: Vec<Value>, threshold: &Threshold, claim: Option<&Form>) -> Result<Value, Doubt> {
        states.sort_by_key(|state| !state.form.terms.is_empty());
        let occupants: Int = states.iter().map(|state| state.span.steps() + 1).sum();
        let may_pair = states.len() <= MOST_PAIRED_STATES && occupants > Int::from(2 * states.len());
        let by_value = (occupants <= MOST_OCCUPANTS.into()).then(|| self.occupied(&states));
        let by_pair = may_pair.then(|| self.first_occurrences(&states));
        // The way to count that is most like the circuit's.
        let counts = [by_value, by_pair].into_iter().flatten().map(|bits| self.sweep(&bits, claim));
        let (bits, unmatched) = counts.min_by_key(|count| count.1).ok_or(Doubt::TooLarge)?;
        let count = Form::count(bits.iter().copied());
        let span = self.algebra.span(&count).within(&fewest(&states).into(), &states.len().into());
        let level = Value { form: count, span };
        let mut relations = self.relations(&level, claim);
        if let Some(claim) = claim.filter(|_| unmatched > 0 && relations.is_empty()) {
            let sums = self.sums_behind(claim).into_iter();
            relations.extend(sums.filter_map(|sum| self.counts_alike(sum, &level.form, &bits)));
        }
        self.activate_through(&level, &bits, &relations, threshold, claim)
    }

    /// For each value, rising, whether a state has it.
    fn occupied(&mut self, states: &[Value]) -> Vec<Lit> {
        let mut occupants: BTreeMap<Number, Vec<Lit>> = BTreeMap::new();
        for Value { form, span } in states {
            let word = Word::of(self.logic, form);
            for value in (0..).map(|steps: usize| span.at(&steps.into())).take_while(|value| *value <= span.high) {
                let is_there = word.fires(self.logic, Fires::Equal, &value);
                occupants.entry(value).or_default().push(is_there);
            }
        }
        occupants.into_values().map(|occupants| self.logic.any(occupants)).collect()
    }

    /// For each state, whether it differs from all before it.
    fn first_occurrences(&mut self, states: &[Value]) -> Vec<Lit> {
        let is_first = |(at, state): (usize, &Value)| {
            let near = states[..at]
                .iter()
                .filter(|other| other.span.low <= state.span.high && state.span.low <= other.span.high);
            let differences = near.map(|other| self.is_nonzero(&state.form.minus(&other.form))).collect_vec();
            self.logic.all(differences)
        };
        states.iter().enumerate().map(is_first).collect()
    }

    /// Whether a sum of other bits is the count plus a constant. Neighbouring values share their inputs, so if the
    /// difference is added up in the order of the spec's `bits`, it stays small all the way.
    fn counts_alike(&mut self, sum: usize, count: &Form, bits: &[Lit]) -> Option<Relation> {
        let difference = self.sums.all[sum].form.minus(count);
        let is_cut = |node: Node| self.boundary.contains(&node);
        let cone = self.logic.cone(bits.iter().map(|bit| bit.node()).chain(difference.nodes()), is_cut);
        let mut last_read: FxHashMap<Node, usize> = cone.leaves.iter().copied().zip(1..).chain([(0, 0)]).collect();
        for (node, gate) in &cone.gates {
            last_read.insert(*node, gate.iter().map(|lit| last_read[&lit.node()]).fold(0, usize::max));
        }
        let example = cone.simulate(|_| 0);
        let offset = difference.map(|lit| (example[&lit.node()] & 1 == 1).into()).constant;
        let word = Word::in_order(self.logic, &difference, |lit| last_read[&lit.node()]);
        let differs = !word.fires(self.logic, Fires::Equal, &offset);
        self.never_beyond(differs, &Nodes::default(), Effort::Some).then_some((sum, (Number::ONE, offset)))
    }
}

/// How many of the states have ranges that do not overlap.
fn fewest(states: &[Value]) -> usize {
    let spans = states.iter().map(|state| &state.span).sorted_by_key(|span| &span.high);
    spans.coalesce(|kept, next| if next.low <= kept.high { Ok(kept) } else { Err((kept, next)) }).count()
}
