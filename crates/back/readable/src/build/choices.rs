//! Multiplexers: clamps, tables and tournaments.

use itertools::Itertools;
use nngen_graph::width;
use nngen_spec::Int;

use super::gates::Relation;
use super::{Builder, Range};
use crate::cost::Cost;
use crate::word::{Word, literal};

/// A table of more steps than this is split in halves.
const LONGEST_CHAIN: usize = 8;

impl Builder<'_> {
    pub(super) fn select(&mut self, role: &str, condition: &Word, then: &Word, otherwise: &Word, range: Range) -> Word {
        let width = width(&range.0, &range.1);
        let expression = format!("{condition} ? {} : {}", then.resized(width), otherwise.resized(width));
        self.wire(role, range, expression, Cost::gates(3, width))
    }

    /// Drops low bits, and saturates at each end that the value can pass.
    pub(super) fn rescale(&mut self, value: &Word, shift: usize, (low, high): Range) -> Word {
        let (width, signed) = (width(&low, &high), low < Int::ZERO);
        let edge = |edge: &Int| literal(edge, value.width(), value.is_signed());
        let (floor, ceiling) = (&low << shift, (&high + Int::ONE) << shift);
        let below =
            (value.low < floor).then(|| format!("{value} < {} ? {} : ", edge(&floor), literal(&low, width, signed)));
        let above = (value.high >= ceiling)
            .then(|| format!("{value} >= {} ? {} : ", edge(&ceiling), literal(&high, width, signed)));
        let clamps = below.into_iter().chain(above).collect_vec();
        let tests = Cost::comparator(value.width(), value.width()).times(clamps.len());
        let cost = tests.then(Cost::gates(1 + clamps.len(), width));
        self.wire("level", (low, high), clamps.concat() + &value.bits(shift, width), cost)
    }

    pub(super) fn table(&mut self, value: &Word, base: &Int, steps: &[(Int, Int)], range: Range) -> Word {
        let result = Word { wire: None, low: range.0.clone(), high: range.1.clone() };
        let mut expression = String::new();
        search(value, &result, base, steps, 1, &mut expression);
        let cost = match value.width() {
            ..=4 => Cost::gates(4, result.width()),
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

/// Writes a binary search for the step that the value is on, one step a line, from the highest.
fn search(value: &Word, result: &Word, base: &Int, steps: &[(Int, Int)], depth: usize, text: &mut String) {
    let line = format!("\n{}", "    ".repeat(depth));
    let meets =
        |threshold: &Int| format!("{line}{value} >= {} ?", literal(threshold, value.width(), value.is_signed()));
    let gives = |level: &Int| literal(level, result.width(), result.is_signed());
    if steps.len() <= LONGEST_CHAIN {
        text.extend(steps.iter().rev().map(|(threshold, level)| format!("{} {} :", meets(threshold), gives(level))));
        text.extend([line.clone(), gives(base)]);
        return;
    }
    let (lower, upper) = steps.split_at(steps.len() / 2);
    text.extend([&meets(&upper[0].0), " ("]);
    search(value, result, &upper[0].1, &upper[1..], depth + 1, text);
    text.extend([&line, ") :"]);
    search(value, result, base, lower, depth, text);
}
