//! Unique-state counters.

use std::collections::BTreeMap;

use itertools::Itertools;
use nngen_spec::Int;

use super::gates::{Gate, Literal, Relation, comparison};
use super::{Builder, spelled};
use crate::word::Word;

impl Builder<'_> {
    /// How many different states there are among `value + shift`.
    pub(super) fn unique(&mut self, states: &[(Word, Int)]) -> Word {
        let values: Int = states.iter().map(|(value, _)| &value.high - &value.low + 1).sum();
        let width = states.iter().map(|(value, _)| value.width()).max().unwrap_or(1);
        let pairs = states.len() * (states.len() - 1) / 2;
        let bits = if values <= Int::from(pairs * (1 + width)) { self.occupied(states) } else { self.novel(states) };
        self.linear(&bits.into_iter().map(|bit| (bit, Int::ONE)).collect_vec(), &Int::ZERO)
    }

    /// For each value that a state can take, whether one does.
    fn occupied(&mut self, states: &[(Word, Int)]) -> Vec<Word> {
        let mut hits: BTreeMap<Int, Vec<Literal>> = BTreeMap::new();
        for (word, shift) in states {
            let values = std::iter::successors(Some(word.low.clone()), |value| (*value < word.high).then(|| value + 1));
            for value in values {
                hits.entry(&value + shift).or_default().push(self.decode(word, value));
            }
        }
        hits.into_iter().map(|(state, hits)| self.gate(&format!("has_{}", spelled(&state)), Gate::Or, hits)).collect()
    }

    fn decode(&mut self, word: &Word, value: Int) -> Literal {
        if word.is_bit() {
            return (word.clone(), value.is_zero());
        }
        let role = format!("is_{}", spelled(&value));
        match (word.wire, comparison(word, Relation::Equal, &Word::constant(value))) {
            (Some(from), Ok((expression, cost))) => {
                (self.derived(from, &role, (Int::ZERO, Int::ONE), expression, cost), false)
            }
            (_, settled) => (Word::constant(settled.err() == Some(true)), false),
        }
    }

    /// For each state, whether it differs from all before it.
    fn novel(&mut self, states: &[(Word, Int)]) -> Vec<Word> {
        let states = states.iter().map(|(value, shift)| self.linear(&[(value.clone(), Int::ONE)], shift)).collect_vec();
        let is_new = |(index, state): (usize, &Word)| {
            let earlier = states[..index].iter().enumerate();
            let repeats =
                earlier.map(|(at, other)| self.compare(&format!("{index}_is_{at}"), state, Relation::Equal, other));
            let differs = repeats.map(|repeat| (repeat, true)).collect();
            self.gate(&format!("{index}_is_new"), Gate::And, differs)
        };
        states.iter().enumerate().map(is_new).collect()
    }
}
