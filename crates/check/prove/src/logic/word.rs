//! Numbers in binary, and the plainest circuits for their arithmetic. Bits are listed lowest first.

use dashu_int::ops::{Abs, BitTest};
use itertools::Itertools;
use nngen_spec::{Fires, Int, Number};

use super::{Form, Lit, Logic, Span};

/// `base + step * bits`, where the step is positive and the bits are unsigned.
#[derive(Clone, Debug)]
pub struct Word {
    pub bits: Vec<Lit>,
    pub step: Number,
    pub base: Number,
}

impl Word {
    /// New variables that can be every number of the span.
    pub fn any(logic: &mut Logic, span: &Span) -> Word {
        Word { bits: logic.variables(width(&span.steps())), step: span.step.clone(), base: span.low.clone() }
    }

    pub fn of(logic: &mut Logic, form: &Form) -> Word {
        Word::in_order(logic, form, |lit| lit.node())
    }

    /// Adds the terms up by a tree in which those with neighbouring keys meet first.
    pub fn in_order(logic: &mut Logic, form: &Form, key: impl Fn(Lit) -> usize) -> Word {
        let Span { low: base, step, .. } = form.span(|_| None);
        let addends = form.lits().sorted_by_cached_key(|&(lit, _)| key(lit)).map(|(lit, weight)| {
            let (most, lit) = ((weight.clone().abs() / &step).floor(), lit ^ (*weight < Number::ZERO));
            ((0..width(&most)).map(|place| if most.bit(place) { lit } else { Lit::FALSE }).collect_vec(), most)
        });
        let total = addends.tree_reduce(|(a, a_most), (b, b_most)| {
            let most = a_most + b_most;
            (add(logic, &a, &b, width(&most)), most)
        });
        Word { bits: total.unwrap_or_default().0, step, base }
    }

    pub fn form(&self) -> Form {
        Form::binary(&self.bits).times(&self.step).plus(&self.base)
    }

    /// The value that the bits have where the word is this number.
    pub fn place(&self, number: &Number) -> Number {
        (number - &self.base) / &self.step
    }

    pub fn fires(&self, logic: &mut Logic, fires: Fires, threshold: &Number) -> Lit {
        let place = self.place(threshold);
        let mut reaches = |least: Int| at_least(logic, &self.bits, &[], &least);
        match fires {
            Fires::AtLeast => reaches(place.ceil()),
            Fires::Above => reaches(place.floor() + 1),
            Fires::AtMost => !reaches(place.floor() + 1),
            Fires::Below => !reaches(place.ceil()),
            Fires::Equal if !place.is_int() || place.floor() >> self.bits.len() != Int::ZERO => Lit::FALSE,
            Fires::Equal => logic.all(self.bits.iter().enumerate().map(|(at, &bit)| bit ^ !place.numerator().bit(at))),
        }
    }

    pub fn is_within(&self, logic: &mut Logic, span: &Span) -> Lit {
        let ends = [self.fires(logic, Fires::AtLeast, &span.low), self.fires(logic, Fires::AtMost, &span.high)];
        logic.all(ends)
    }

    /// The low bits of the value in two's complement, if it is always whole.
    pub fn low_bits(&self, logic: &mut Logic, count: usize) -> Option<Vec<Lit>> {
        let is_whole = self.step.is_int() && self.base.is_int();
        is_whole.then(|| multiply_add(logic, &self.bits, self.step.numerator(), self.base.numerator(), count))
    }

    /// The value rounded down.
    pub fn floor(&self, logic: &mut Logic) -> Word {
        let (base, divisor) = (Number::from(self.base.floor()), self.step.denominator().as_ibig());
        let (factor, rest) = (self.step.numerator(), ((&self.base - &base) * divisor).floor());
        let count = width(&(factor * ((Int::ONE << self.bits.len()) - 1) + &rest));
        let dividend = multiply_add(logic, &self.bits, factor, &rest, count);
        Word { bits: divide(logic, &dividend, divisor), step: Number::ONE, base }
    }
}

impl Form {
    pub fn fires(&self, logic: &mut Logic, fires: Fires, threshold: &Number) -> Lit {
        Word::of(logic, self).fires(logic, fires, threshold)
    }
}

/// The bits that a number takes that is not negative.
pub fn width(most: &Int) -> usize {
    most.bit_len()
}

/// Whether `a - b >= least`.
pub fn at_least(logic: &mut Logic, a: &[Lit], b: &[Lit], least: &Int) -> Lit {
    if *least <= Int::ZERO {
        return !at_least(logic, b, a, &(Int::ONE - least));
    }
    let more = least - Int::ONE;
    let shifted = add(logic, b, &constant(&more, width(&more)), b.len().max(width(&more)) + 1);
    (0..a.len().max(shifted.len())).fold(Lit::FALSE, |is_greater, place| {
        let differ = logic.xor(bit(a, place), bit(&shifted, place));
        logic.select(differ, !bit(&shifted, place), is_greater)
    })
}

fn bit(bits: &[Lit], place: usize) -> Lit {
    bits.get(place).copied().unwrap_or(Lit::FALSE)
}

fn constant(value: &Int, count: usize) -> Vec<Lit> {
    (0..count).map(|place| Lit::from((value >> place) & Int::ONE == Int::ONE)).collect()
}

/// The low bits of the sum.
fn add(logic: &mut Logic, a: &[Lit], b: &[Lit], count: usize) -> Vec<Lit> {
    let mut carry = Lit::FALSE;
    let column = |place| {
        let (a, b) = (bit(a, place), bit(b, place));
        let differ = logic.xor(a, b);
        let sum = logic.xor(differ, carry);
        carry = logic.select(differ, carry, a.min(b));
        sum
    };
    (0..count).map(column).collect()
}

/// The low bits of `factor * bits + offset`, for a positive factor.
fn multiply_add(logic: &mut Logic, bits: &[Lit], factor: &Int, offset: &Int, count: usize) -> Vec<Lit> {
    (0..width(factor)).filter(|&place| factor.bit(place)).fold(constant(offset, count), |total, place| {
        add(logic, &total, &[&vec![Lit::FALSE; place], bits].concat(), count)
    })
}

/// The quotient, by long division.
fn divide(logic: &mut Logic, dividend: &[Lit], divisor: &Int) -> Vec<Lit> {
    let count = width(divisor);
    let (mut remainder, mut quotient) = (Vec::new(), dividend.to_vec());
    for digit in quotient.iter_mut().rev() {
        remainder.insert(0, *digit);
        *digit = at_least(logic, &remainder, &[], divisor);
        let less = add(logic, &remainder, &constant(&-divisor, count), width(&(divisor - 1)).min(remainder.len()));
        remainder = less.iter().zip(&remainder).map(|(&less, &kept)| logic.select(*digit, less, kept)).collect();
    }
    quotient
}
