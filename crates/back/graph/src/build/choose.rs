//! Choosing among values.

use itertools::Itertools;
use nngen_spec::{Fires, Int, Number};

use super::{Builder, Form};
use crate::Op;
use crate::math::{common_unit, number};

impl Builder {
    pub fn select(&mut self, condition: &Form, then: &Form, otherwise: &Form) -> Form {
        self.select_within(condition, then, otherwise, |a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    /// The lesser and the greater of two values.
    pub fn order(&mut self, left: &Form, right: &Form) -> (Form, Form) {
        let keep = self.at_least(&right.minus(left), &Number::ZERO);
        let lesser = self.select_within(&keep, left, right, |a, b| (a.0.min(b.0), a.1.min(b.1)));
        let greater = self.select_within(&keep, right, left, |a, b| (a.0.max(b.0), a.1.max(b.1)));
        (lesser, greater)
    }

    /// The least of one or more values, by a balanced tree.
    pub fn least(&mut self, values: Vec<Form>) -> Form {
        values.into_iter().tree_reduce(|a, b| self.order(&a, &b).0).expect("there is a value")
    }

    /// The greatest of one or more values, by a balanced tree.
    pub fn greatest(&mut self, values: Vec<Form>) -> Form {
        values.into_iter().tree_reduce(|a, b| self.order(&a, &b).1).expect("there is a value")
    }

    /// `bounds` gives the result's range from those of the two choices.
    fn select_within(
        &mut self,
        condition: &Form,
        then: &Form,
        otherwise: &Form,
        bounds: impl Fn((Int, Int), (Int, Int)) -> (Int, Int),
    ) -> Form {
        if let Some(difference) = then.minus(otherwise).as_constant() {
            return Form::weighted([(difference, condition), (&Number::ONE, otherwise)]);
        }
        let condition = match self.bit(condition) {
            Ok(bit) => bit,
            Err(holds) => return if holds { then } else { otherwise }.clone(),
        };
        let unit = Form::unit([then, otherwise]);
        let (then, otherwise) = (then.per(&unit), otherwise.per(&unit));
        let (low, high) = bounds(self.range(&then), self.range(&otherwise));
        let op = Op::Select { condition, then: self.node(&then), otherwise: self.node(&otherwise) };
        self.add(op, low, high).times(&unit)
    }

    /// The index of the first greatest score.
    pub fn argmax(&mut self, scores: &[Form]) -> Form {
        let scores = whole_scores(scores);
        let ranges = scores.iter().map(|score| self.range(score)).collect_vec();
        let favourite = ranges.iter().map(|(low, _)| -low).position_min().expect("there is a score");
        let can_win = |&index: &usize| ranges[index].1 >= &ranges[favourite].0 + Int::from(index > favourite);
        match (0..scores.len()).filter(can_win).collect_vec()[..] {
            [first, second] => {
                let overtakes = self.fires(&scores[second].minus(&scores[first]), Fires::Above, &Number::ZERO);
                overtakes.times(&(second - first).into()).plus(&first.into())
            }
            [first, .., last] => {
                let operands = scores[first..=last].iter().map(|score| self.linear(score)).collect();
                self.add(Op::Argmax(operands), Int::ZERO, (last - first).into()).plus(&first.into())
            }
            _ => Form::constant(favourite),
        }
    }
}

/// Integer scores with the same winner and the smallest weights.
fn whole_scores(scores: &[Form]) -> Vec<Form> {
    let unit = common_unit(scores.iter().filter(|score| !score.terms.is_empty()).map(|score| &score.gain));
    let scores = scores.iter().map(|score| score.per(&unit)).collect_vec();
    // The fractions of the offsets only break ties, so their ranks will do, and nothing if the first wins anyway.
    let fractions = scores.iter().map(|score| &score.offset - number(&score.offset.floor())).collect_vec();
    let matter = !fractions.iter().rev().is_sorted();
    let ranked = fractions.iter().filter(|_| matter).sorted().dedup().collect_vec();
    let room = Number::from(ranked.len().next_power_of_two());
    let whole = |(score, fraction): (Form, &Number)| {
        score.plus(&-fraction).times(&room).plus(&ranked.partition_point(|other| *other < fraction).into())
    };
    scores.into_iter().zip(&fractions).map(whole).collect()
}
