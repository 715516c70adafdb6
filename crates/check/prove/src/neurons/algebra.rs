//! The linear equations that are proved so far, solved by Gaussian elimination.
//!
//! Every word of the spec gets an unknown of its own, with its range. Bits are eliminated in favour of those, so that
//! sums of words come out as just that, whichever adders made them.

use nngen_spec::Number;
use rustc_hash::FxHashMap;

use crate::logic::{Form, Lit, Logic, Node, Span};

#[derive(Default)]
pub struct Algebra {
    /// What each eliminated bit equals. None of these forms reads an eliminated bit.
    rules: FxHashMap<Node, Form>,
    /// The rules that may read each bit.
    readers: FxHashMap<Node, Vec<Node>>,
    /// The range of each unknown, which is a whole number.
    unknowns: FxHashMap<Node, [Number; 2]>,
}

impl Algebra {
    /// The normal form. It can read unknowns, and so must not be made into logic.
    pub fn reduce(&self, form: &Form) -> Form {
        let mut reduced = Form::constant(form.constant.clone());
        for (lit, weight) in form.lits() {
            match self.rules.get(&lit.node()) {
                Some(rule) => reduced.add(rule, weight),
                None => reduced.add_lit(lit, weight.clone()),
            }
        }
        reduced
    }

    /// The numbers that a normal form can be.
    pub fn bound(&self, reduced: &Form) -> Span {
        reduced.span(|node| self.unknowns.get(&node))
    }

    /// The numbers that a form over bits can be.
    pub fn span(&self, form: &Form) -> Span {
        let Span { low, high, .. } = form.span(|_| None);
        self.bound(&self.reduce(form)).within(&low, &high)
    }

    /// Records that the form lies in the span. Returns whether it is a new word, and not a sum of known ones.
    pub fn define(&mut self, logic: &mut Logic, form: &Form, span: &Span) -> bool {
        let (unknown, step) = (logic.variable(), form.step());
        let place = |end: &Number| (end - &form.constant) / &step;
        let least = place(&span.low).ceil();
        self.unknowns.insert(unknown.node(), [least.clone().into(), place(&span.high).floor().max(least).into()]);
        let mut equation = Form { constant: Number::ZERO, ..form.clone() };
        equation.add_lit(unknown, -step);
        self.equate(&equation)
    }

    /// Records that the form is zero. Returns whether that eliminates a bit.
    pub fn equate(&mut self, zero: &Form) -> bool {
        let zero = self.reduce(zero);
        let bits: Vec<Node> = zero.nodes().filter(|node| !self.unknowns.contains_key(node)).collect();
        let Some((&pivot, others)) = bits.split_last() else { return false };
        let zero = zero.times(&(Number::ONE / &zero.terms[&pivot]));
        self.rules.insert(pivot, Lit::of(pivot).into());
        for reader in self.readers.remove(&pivot).into_iter().flatten().chain([pivot]) {
            let rule = self.rules.get_mut(&reader).expect("a reader is a rule");
            if let Some(weight) = rule.terms.get(&pivot).cloned() {
                rule.add(&zero, &-weight);
                others.iter().for_each(|&bit| self.readers.entry(bit).or_default().push(reader));
            }
        }
        true
    }
}
