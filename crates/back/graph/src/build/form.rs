//! Exact values that are not nodes yet.

use itertools::Itertools;
use nngen_spec::{Int, Number};

use crate::NodeId;
use crate::math::{common_unit, number};

/// `gain * Σ weight * node + offset`. The nodes are in order and none is constant, the weights have no common factor,
/// and the gain is positive. So scaling, offsets and inverting a bit cost nothing until something reads the value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    pub terms: Vec<(NodeId, Int)>,
    pub gain: Number,
    pub offset: Number,
}

impl Form {
    pub fn constant(value: impl Into<Number>) -> Form {
        Form { terms: Vec::new(), gain: Number::ONE, offset: value.into() }
    }

    pub fn of(node: NodeId) -> Form {
        Form { terms: vec![(node, Int::ONE)], ..Form::constant(0) }
    }

    pub fn truth(holds: bool) -> Form {
        Form::constant(u8::from(holds))
    }

    pub fn weighted<'a>(parts: impl IntoIterator<Item = (&'a Number, &'a Form)>) -> Form {
        let (mut terms, mut offset) = (Vec::new(), Number::ZERO);
        for (weight, form) in parts.into_iter().filter(|(weight, _)| !weight.is_zero()) {
            let gain = weight * &form.gain;
            terms.extend(form.terms.iter().map(|(node, weight)| (*node, &gain * weight)));
            if !form.offset.is_zero() {
                offset += weight * &form.offset;
            }
        }
        terms.sort_by_key(|(node, _)| *node);
        let merged = terms.into_iter().coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 + b.1)) } else { Err((a, b)) });
        let terms = merged.filter(|(_, weight)| !weight.is_zero()).collect_vec();
        let gain = common_unit(terms.iter().map(|(_, weight)| weight));
        let terms = terms.into_iter().map(|(node, weight)| (node, (weight / &gain).floor())).collect();
        Form { terms, gain, offset }
    }

    /// `Σ weight * value`.
    pub fn dot<'a>(weights: impl IntoIterator<Item = &'a Int>, values: impl IntoIterator<Item = &'a Form>) -> Form {
        let parts = weights.into_iter().zip(values).filter(|(weight, _)| !weight.is_zero());
        let parts = parts.map(|(weight, value)| (number(weight), value)).collect_vec();
        Form::weighted(parts.iter().map(|(weight, value)| (weight, *value)))
    }

    pub fn sum<'a>(parts: impl IntoIterator<Item = &'a Form>) -> Form {
        let one = Number::ONE;
        Form::weighted(parts.into_iter().map(|form| (&one, form)))
    }

    pub fn minus(&self, other: &Form) -> Form {
        Form::weighted([(&Number::ONE, self), (&Number::NEG_ONE, other)])
    }

    pub fn plus(mut self, offset: &Number) -> Form {
        self.offset += offset;
        self
    }

    pub fn times(mut self, factor: &Number) -> Form {
        self.offset *= factor;
        if factor.is_zero() || self.terms.is_empty() {
            return Form::constant(self.offset);
        }
        self.gain *= factor;
        if self.gain < Number::ZERO {
            self.gain = -self.gain;
            self.terms.iter_mut().for_each(|(_, weight)| *weight = -&*weight);
        }
        self
    }

    pub fn negated(self) -> Form {
        self.times(&Number::NEG_ONE)
    }

    /// The complement of a bit.
    pub fn inverted(self) -> Form {
        self.negated().plus(&Number::ONE)
    }

    pub fn as_constant(&self) -> Option<&Number> {
        self.terms.is_empty().then_some(&self.offset)
    }

    /// The integer sum alone, without gain and offset.
    pub fn core(&self) -> Form {
        Form { terms: self.terms.clone(), ..Form::constant(0) }
    }

    /// The value when the core is `core`.
    pub fn at(&self, core: &Int) -> Number {
        &self.gain * number(core) + &self.offset
    }

    /// What the core must be for the value to be `value`.
    pub fn solve(&self, value: &Number) -> Number {
        (value - &self.offset) / &self.gain
    }

    /// The greatest number that divides every value of all the forms.
    pub fn unit<'a>(forms: impl IntoIterator<Item = &'a Form>) -> Number {
        let parts = |form: &'a Form| [&form.offset].into_iter().chain(form.terms.first().map(|_| &form.gain));
        common_unit(forms.into_iter().flat_map(parts))
    }

    /// The value counted in `unit`s.
    pub fn per(&self, unit: &Number) -> Form {
        self.clone().times(&(Number::ONE / unit))
    }
}
