//! Comparisons and gates. A bit is a form whose value is 0 or 1.

use dashu_int::ops::Abs;
use itertools::Itertools;
use nngen_spec::{Fires, Int, Number};

use super::{Builder, Form};
use crate::{Bit, Op};

impl Builder {
    pub fn fires(&mut self, form: &Form, fires: Fires, threshold: &Number) -> Form {
        let negated = || form.clone().negated();
        match fires {
            Fires::AtLeast => self.at_least(form, threshold),
            Fires::Above => self.core_at_least(form, form.solve(threshold).floor() + 1),
            Fires::AtMost => self.at_least(&negated(), &-threshold),
            Fires::Below => self.fires(&negated(), Fires::Above, &-threshold),
            Fires::Equal => self.equals(form, threshold),
        }
    }

    pub fn at_least(&mut self, form: &Form, threshold: &Number) -> Form {
        self.core_at_least(form, form.solve(threshold).ceil())
    }

    pub fn core_at_least(&mut self, form: &Form, threshold: Int) -> Form {
        let (low, high) = self.core_range(form);
        if threshold <= low || threshold > high {
            return Form::truth(threshold <= low);
        }
        let spare = high - &threshold;
        if self.reads_only_bits(form) && form.terms.iter().all(|(_, weight)| weight.abs() > spare) {
            let needed = form.terms.iter().map(|(node, weight)| Bit { node: *node, inverted: *weight < Int::ZERO });
            return self.all_bits(needed.collect());
        }
        let value = self.linear(&form.core());
        self.add(Op::AtLeast { value, threshold }, Int::ZERO, Int::ONE)
    }

    pub fn equals(&mut self, form: &Form, value: &Number) -> Form {
        // One sign for both `a - b` and `b - a`, so that they share a node.
        if form.terms.first().is_some_and(|(_, weight)| *weight < Int::ZERO) {
            return self.equals(&form.clone().negated(), &-value);
        }
        let (low, high) = self.core_range(form);
        let core = form.solve(value);
        let constant = core.floor();
        if !core.is_int() || constant < low || constant > high {
            return Form::truth(false);
        }
        if self.reads_only_bits(form) && (constant == low || constant == high) {
            return self.fires(form, if constant == low { Fires::AtMost } else { Fires::AtLeast }, value);
        }
        let value = self.linear(&form.core());
        self.add(Op::Equals { value, constant }, Int::ZERO, Int::ONE)
    }

    /// The AND of some bits.
    pub fn all(&mut self, bits: &[Form]) -> Form {
        let bits: Vec<_> = bits.iter().map(|bit| self.bit(bit)).collect();
        if bits.contains(&Err(false)) {
            return Form::truth(false);
        }
        self.all_bits(bits.into_iter().flatten().sorted().dedup().collect())
    }

    /// The node behind a bit, or its value if it is constant.
    pub(super) fn bit(&mut self, form: &Form) -> Result<Bit, bool> {
        let bit = self.at_least(form, &Number::ONE);
        let (node, weight) = bit.terms.first().ok_or(bit.offset.is_one())?;
        Ok(Bit { node: *node, inverted: *weight < Int::ZERO })
    }

    /// The AND of bits that are in order and distinct.
    fn all_bits(&mut self, bits: Vec<Bit>) -> Form {
        match bits[..] {
            [] => Form::truth(true),
            [Bit { node, inverted: false }] => Form::of(node),
            [Bit { node, inverted: true }] => Form::of(node).inverted(),
            _ if bits.iter().tuple_windows().any(|(a, b)| a.node == b.node) => Form::truth(false),
            _ => self.add(Op::All(bits), Int::ZERO, Int::ONE),
        }
    }

    fn reads_only_bits(&self, form: &Form) -> bool {
        form.terms.iter().all(|(node, _)| self.graph[*node].is_bit())
    }
}
