//! Multiplexers: clamps, tables and tournaments.

use itertools::Itertools;
use nngen_rtl::{Expr, Type};
use nngen_spec::Int;

use super::gates::Relation;
use super::{Builder, Range};
use crate::cost::Cost;
use crate::word::{Word, type_of};

/// A table of more steps than this is split in halves.
const LONGEST_CHAIN: usize = 8;

impl Builder<'_> {
    pub(super) fn select(&mut self, role: &str, condition: &Word, then: &Word, otherwise: &Word, range: Range) -> Word {
        let ty = type_of(&range.0, &range.1);
        self.wire(role, range, condition.expr().select(then.to(ty), otherwise.to(ty)), Cost::gates(3, ty.width))
    }

    /// Drops low bits, and saturates at each end that the value can pass.
    pub(super) fn rescale(&mut self, value: &Word, shift: usize, (low, high): Range) -> Word {
        let (ty, floor, ceiling) = (type_of(&low, &high), &low << shift, (&high + Int::ONE) << shift);
        let above = (value.high >= ceiling).then(|| (value.expr().is_at_least(ceiling), &high));
        let below = (value.low < floor).then(|| (value.expr().is_below(floor), &low));
        let clamps = above.into_iter().chain(below).collect_vec();
        let tests = Cost::comparator(value.width(), value.width()).times(clamps.len());
        let cost = tests.then(Cost::gates(1 + clamps.len(), ty.width));
        let clamp = |within: Expr, (is_beyond, end): (Expr, &Int)| is_beyond.select(end.clone(), within);
        let expression = clamps.into_iter().fold(value.shifted_right(shift, ty), clamp);
        self.wire("level", (low, high), expression, cost)
    }

    pub(super) fn table(&mut self, value: &Word, base: &Int, steps: &[(Int, Int)], range: Range) -> Word {
        let ty = type_of(&range.0, &range.1);
        let expression = search(&value.expr(), ty, base, steps);
        let cost = match value.width() {
            ..=4 => Cost::gates(4, ty.width),
            bits => Cost::comparator(bits, bits).times(steps.len()).then(Cost::gates(steps.len() + 1, 2)),
        };
        self.wire("level", range, expression, cost)
    }

    /// A knock-out tournament in which the earlier score wins a tie.
    pub(super) fn argmax(&mut self, scores: Vec<Word>) -> Word {
        let entrants =
            scores.into_iter().enumerate().map(|(index, score)| (score, Word::constant(index), index, index));
        let winner = entrants.tree_reduce(|(early, early_index, first, _), (late, late_index, _, last)| {
            let role = |what: &str| format!("{first}_to_{last}_{what}");
            let late_wins = self.compare(&role("later_wins"), &late, Relation::Above, &early);
            if late_wins.wire.is_none() {
                return if late_wins.low.is_one() {
                    (late, late_index, first, last)
                } else {
                    (early, early_index, first, last)
                };
            }
            let range = ((&early.low).max(&late.low).clone(), (&early.high).max(&late.high).clone());
            let score = self.select(&role("best"), &late_wins, &late, &early, range);
            let index = self.select(&role("index"), &late_wins, &late_index, &early_index, (first.into(), last.into()));
            (score, index, first, last)
        });
        winner.expect("an argmax has scores").1
    }
}

/// A binary search for the step that the value is on.
fn search(value: &Expr, ty: Type, base: &Int, steps: &[(Int, Int)]) -> Expr {
    let level = |level: &Int| Expr::constant(level.clone(), ty);
    if steps.len() <= LONGEST_CHAIN {
        let step =
            |lower, (threshold, result): &(Int, Int)| value.is_at_least(threshold.clone()).select(level(result), lower);
        return steps.iter().fold(level(base), step);
    }
    let (lower, upper) = steps.split_at(steps.len() / 2);
    value
        .is_at_least(upper[0].0.clone())
        .select(search(value, ty, &upper[0].1, &upper[1..]), search(value, ty, base, lower))
}
