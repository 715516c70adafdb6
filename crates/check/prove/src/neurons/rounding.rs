//! The ways to round and clamp, as logic, step by step as the spec defines them.

use itertools::Itertools;
use nngen_spec::{Fires, Int, Number, Round, common_step};

use crate::logic::{Form, Logic, Word, width};

/// A value that has been multiplied by `scale`, rounded to a whole number.
pub fn rounded(logic: &mut Logic, value: &Form, round: Round, scale: &Number) -> Word {
    let half = Number::ONE / Int::from(2);
    match round {
        Round::Floor => Word::of(logic, value).floor(logic),
        Round::Nearest => rounded(logic, &value.clone().plus(&half), Round::Floor, scale),
        Round::HalfAwayFromZero => {
            // Taking one step off a negative value turns only its halves downward.
            let step = common_step(&common_step(&value.step(), &value.constant), &half);
            let mut moved = value.clone();
            moved.add_lit(value.fires(logic, Fires::Below, &Number::ZERO), -step);
            rounded(logic, &moved, Round::Nearest, scale)
        }
        Round::Double => {
            let unit = Number::from(Int::ONE << Round::places(scale));
            let first = rounded(logic, &value.times(&unit), Round::Nearest, scale);
            rounded(logic, &first.form().times(&(Number::ONE / unit)), Round::HalfAwayFromZero, scale)
        }
    }
}

/// A whole word, clamped to the whole numbers `low` and `high`.
pub fn clamped(logic: &mut Logic, word: Word, low: &Number, high: &Number) -> Form {
    let (is_low, is_high) = (word.fires(logic, Fires::Below, low), word.fires(logic, Fires::Above, high));
    let is_inside = logic.and(!is_low, !is_high);
    let top = (high - low).floor();
    let bits = Word { base: &word.base - low, ..word }.low_bits(logic, width(&top)).expect("the word is whole");
    let ceiling = Word { bits: vec![is_high], step: top.into(), base: Number::ZERO }.low_bits(logic, bits.len());
    let clamped =
        bits.into_iter().zip(ceiling.into_iter().flatten()).map(|(bit, end)| logic.select(is_inside, bit, end));
    Form::binary(&clamped.collect_vec()).plus(low)
}
