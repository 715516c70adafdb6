//! Checks the certificate's sums: each adder on all its inputs, and then that the adders' identities add up.

use itertools::Itertools;
use nngen_certificate::{self as certificate, Step};
use nngen_spec::{Int, Number};
use rustc_hash::FxHashMap;

use super::algebra::Algebra;
use crate::logic::{Form, Lit, Logic, Node, Nodes};
use crate::model::Model;
use crate::solve::never_nearby;

/// The `total` is the form, whose weights are whole, as far as its bits reach.
pub struct Sum {
    pub form: Form,
    pub total: Vec<Lit>,
    /// The total is known not to overflow.
    pub is_exact: bool,
}

/// The sums that hold. Any others are left out.
#[derive(Default)]
pub struct Sums {
    pub all: Vec<Sum>,
    /// The sums that make each node as a bit of their total.
    makers: FxHashMap<Node, Vec<usize>>,
    /// Whether each adder is right, by its inputs, its sum, and its carry if that counts.
    adders: FxHashMap<(Vec<Lit>, Lit, Option<Lit>), bool>,
}

impl Sums {
    pub fn check(logic: &mut Logic, model: &Model) -> Sums {
        let mut sums = Sums::default();
        for claim in &model.certificate.sums {
            let Some(sum) = sums.sum(logic, model, claim) else { continue };
            let made = sum.total.iter().map(|bit| bit.node()).filter(|node| !sum.form.terms.contains_key(node));
            made.for_each(|node| sums.makers.entry(node).or_default().push(sums.all.len()));
            sums.all.push(sum);
        }
        sums
    }

    pub fn adders(&self) -> usize {
        self.adders.values().filter(|&&holds| holds).count()
    }

    pub fn makers(&self, node: Node) -> impl Iterator<Item = usize> {
        self.makers.get(&node).into_iter().flatten().copied()
    }

    /// Tells the algebra of those among these sums, and the sums that they read, that cannot overflow.
    pub(super) fn settle(&mut self, algebra: &mut Algebra, wanted: &[usize], boundary: &Nodes) {
        let (mut pending, mut seen, mut open) = (wanted.to_vec(), Nodes::default(), Vec::new());
        while let Some(index) = pending.pop() {
            if !self.all[index].is_exact && seen.insert(index) {
                let inner = self.all[index].form.nodes().filter(|node| !boundary.contains(node));
                pending.extend(inner.flat_map(|node| self.makers(node)));
                open.push(index);
            }
        }
        open.sort_by_key(|&index| self.all[index].total.iter().max().copied());
        let mut settle = |&index: &usize| {
            let sum = &mut self.all[index];
            let span = algebra.span(&sum.form);
            sum.is_exact = span.low >= Number::ZERO && span.high < Number::from(Int::ONE << sum.total.len());
            if sum.is_exact {
                algebra.equate(&sum.form.minus(&Form::binary(&sum.total)));
            }
            sum.is_exact
        };
        while open.extract_if(.., |index| settle(index)).count() > 0 {}
    }

    fn sum(&mut self, logic: &mut Logic, model: &Model, claim: &certificate::Sum) -> Option<Sum> {
        let terms = claim.terms.iter().map(|(lit, weight)| (model.lit(*lit), weight.clone().into()));
        let (form, total) = (Form::weighted(terms).plus(&claim.constant.clone().into()), model.lits(&claim.total));
        let mut rest = form.minus(&Form::binary(&total));
        for step in claim.steps.iter().filter(|step| step.column < total.len()) {
            self.adder(logic, model, step, step.column + 1 < total.len()).then_some(())?;
            let weight = Int::from(if step.negated { -1 } else { 1 }) << step.column;
            let inputs = step.inputs.iter().map(|&input| (input, -1));
            for (lit, factor) in inputs.chain([(step.sum, 1), (step.carry, 2)]) {
                rest.add_lit(model.lit(lit), (&weight * Int::from(factor)).into());
            }
        }
        let vanishes = |weight: &Number| weight.numerator().trailing_zeros().is_none_or(|zeros| zeros >= total.len());
        rest.terms.values().chain([&rest.constant]).all(vanishes).then_some(Sum { form, total, is_exact: false })
    }

    fn adder(&mut self, logic: &mut Logic, model: &Model, step: &Step, has_carry: bool) -> bool {
        let key = (model.lits(&step.inputs), model.lit(step.sum), has_carry.then(|| model.lit(step.carry)));
        *self.adders.entry(key).or_insert_with_key(|(inputs, sum, carry)| {
            let inputs = inputs.iter().copied().filter(|&input| input != Lit::FALSE).collect_vec();
            if inputs.len() > 4 {
                return false;
            }
            let mut count = |place: u32| logic.table(&inputs, &|row| row.count_ones() >> place & 1 == 1);
            let [ones, twos, fours] = [count(0), count(1), count(2)];
            let mut wrong = vec![logic.xor(ones, *sum)];
            wrong.extend(carry.iter().flat_map(|&carry| [logic.xor(twos, carry), fours]));
            let (wrong, cut) = (logic.any(wrong), model.surroundings(step));
            never_nearby(logic, wrong, |node| cut.contains(&node), &[64, 256, 2048])
        })
    }
}
