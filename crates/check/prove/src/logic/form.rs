//! Exact linear forms over nodes.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use dashu_int::ops::Abs;
use nngen_spec::{Int, Number, common_step};

use super::{Lit, Logic, Node};

/// `Σ weight * node + constant`, without zero weights.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Form {
    pub terms: BTreeMap<Node, Number>,
    pub constant: Number,
}

/// The numbers from `low` to `high` in steps of `step`, which is positive.
#[derive(Clone, Debug)]
pub struct Span {
    pub low: Number,
    pub high: Number,
    pub step: Number,
}

impl Span {
    /// How many steps there are from the first number to the last.
    pub fn steps(&self) -> Int {
        ((&self.high - &self.low) / &self.step).floor()
    }

    pub fn at(&self, steps: &Int) -> Number {
        &self.low + &self.step * steps
    }

    /// The part within other bounds.
    pub fn within(&self, low: &Number, high: &Number) -> Span {
        let place = |end: &Number| (end.clamp(&self.low, &self.high) - &self.low) / &self.step;
        let first = place(low).ceil();
        Span { low: self.at(&first), high: self.at(&place(high).floor().max(first.clone())), step: self.step.clone() }
    }
}

impl From<Lit> for Form {
    fn from(lit: Lit) -> Form {
        Form::count([lit])
    }
}

impl Form {
    pub fn constant(constant: impl Into<Number>) -> Form {
        Form { terms: BTreeMap::new(), constant: constant.into() }
    }

    pub fn weighted(terms: impl IntoIterator<Item = (Lit, Number)>) -> Form {
        let mut form = Form::default();
        terms.into_iter().for_each(|(lit, weight)| form.add_lit(lit, weight));
        form
    }

    /// How many of the literals are true.
    pub fn count(lits: impl IntoIterator<Item = Lit>) -> Form {
        Form::weighted(lits.into_iter().map(|lit| (lit, Number::ONE)))
    }

    /// The unsigned number, lowest bit first.
    pub fn binary(bits: &[Lit]) -> Form {
        Form::weighted(bits.iter().enumerate().map(|(place, &bit)| (bit, (Int::ONE << place).into())))
    }

    pub fn add_lit(&mut self, lit: Lit, mut weight: Number) {
        if lit.is_inverted() {
            self.constant += &weight;
            weight = -weight;
        }
        if lit.as_constant().is_some() || weight.is_zero() {
            return;
        }
        match self.terms.entry(lit.node()) {
            Entry::Vacant(entry) => drop(entry.insert(weight)),
            Entry::Occupied(mut entry) => {
                *entry.get_mut() += weight;
                if entry.get().is_zero() {
                    entry.remove();
                }
            }
        }
    }

    pub fn add(&mut self, other: &Form, factor: &Number) {
        self.constant += &other.constant * factor;
        other.lits().for_each(|(lit, weight)| self.add_lit(lit, weight * factor));
    }

    pub fn minus(&self, other: &Form) -> Form {
        let mut difference = self.clone();
        difference.add(other, &Number::NEG_ONE);
        difference
    }

    pub fn plus(mut self, constant: &Number) -> Form {
        self.constant += constant;
        self
    }

    pub fn times(&self, factor: &Number) -> Form {
        Form::weighted(self.lits().map(|(lit, weight)| (lit, weight * factor))).plus(&(&self.constant * factor))
    }

    /// The form with each node replaced.
    pub fn map(&self, mut image: impl FnMut(Lit) -> Lit) -> Form {
        Form::weighted(self.lits().map(|(lit, weight)| (image(lit), weight.clone()))).plus(&self.constant)
    }

    /// The form where the condition holds, and 0 elsewhere.
    pub fn only_if(&self, logic: &mut Logic, condition: Lit) -> Form {
        let terms = self.lits().map(|(lit, weight)| (logic.and(condition, lit), weight.clone()));
        Form::weighted(terms.chain([(condition, self.constant.clone())]))
    }

    pub fn lits(&self) -> impl Iterator<Item = (Lit, &Number)> {
        self.terms.iter().map(|(&node, weight)| (Lit::of(node), weight))
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        self.terms.keys().copied()
    }

    pub fn is_zero(&self) -> bool {
        self.terms.is_empty() && self.constant.is_zero()
    }

    /// The greatest number that divides every weight; 1 if there is none.
    pub fn step(&self) -> Number {
        let step = self.terms.values().fold(Number::ZERO, |step, weight| common_step(&step, weight));
        if step.is_zero() { Number::ONE } else { step }
    }

    /// What the form can be if every node is a bit, or a whole number within the `bounds` that it has.
    pub fn span<'a>(&self, bounds: impl Fn(Node) -> Option<&'a [Number; 2]>) -> Span {
        let (mut low, mut high, bit) = (self.constant.clone(), self.constant.clone(), [Number::ZERO, Number::ONE]);
        for (&node, weight) in &self.terms {
            let (ends, is_negative) = (bounds(node).map_or(&bit, |ends| ends), *weight < Number::ZERO);
            low += weight * &ends[usize::from(is_negative)];
            high += weight * &ends[usize::from(!is_negative)];
        }
        Span { low, high, step: self.step() }
    }

    /// The terms as a positive size times a form whose first weight is ±1.
    pub fn direction(&self) -> (Number, Form) {
        let size = self.terms.values().next().map_or(Number::ONE, |weight| weight.clone().abs());
        let terms = self.terms.iter().map(|(&node, weight)| (node, weight / &size)).collect();
        (size, Form { terms, constant: Number::ZERO })
    }

    /// The `(ratio, offset)` for which this form is `ratio * other + offset`.
    pub fn in_terms_of(&self, other: &Form) -> Option<(Number, Number)> {
        let ratio = self.terms.values().next()? / other.terms.values().next()?;
        let agree = |(own, theirs): (&Number, &Number)| *own == theirs * &ratio;
        let is_multiple = self.nodes().eq(other.nodes()) && self.terms.values().zip(other.terms.values()).all(agree);
        is_multiple.then(|| (ratio.clone(), &self.constant - &other.constant * &ratio))
    }
}
