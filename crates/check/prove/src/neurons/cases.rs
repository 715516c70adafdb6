//! Term lists of which at most one term holds, such as the leaves of a tree. Each term is then a case of its own, in
//! which the neuron has a known value, and nothing is added up.

use itertools::{Itertools, izip};
use nngen_spec::{Activation, Neuron, Number, Score, Term};

use super::{Prover, Value};
use crate::logic::{Form, Lit, Nodes};
use crate::solve::{Answer, Effort};

impl Prover<'_> {
    /// The claim as the neuron's value, if it has terms that exclude one another, and the claim is right for each.
    pub(super) fn by_cases(&mut self, neuron: &Neuron, claim: &Form) -> Option<Value> {
        if let Neuron::KobylarzBradley(cell) = neuron {
            return self.cases(&cell.terms, |sum| u8::from(cell.fires.accepts(sum.cmp(&cell.threshold))).into(), claim);
        }
        let Neuron::Score(Score { terms, finish }) = neuron else { return None };
        let respond = |sum: &Number| finish.quantize(0, &(sum * &finish.scale[0]));
        (finish.activation == Activation::Linear).then(|| self.cases(terms, respond, claim))?
    }

    /// `respond` gives the neuron's value for a sum.
    fn cases(&mut self, terms: &[Term], respond: impl Fn(&Number) -> Number, claim: &Form) -> Option<Value> {
        let (constants, terms): (Vec<_>, Vec<_>) = terms.iter().partition(|term| term.bits.is_empty());
        let constant = constants.iter().fold(Number::ZERO, |sum, term| sum + &term.weight);
        // In the order of writing, the leaves of a tree share the gates of their paths.
        let product = |term: &&Term| {
            term.bits.iter().fold(Lit::TRUE, |all, &read| {
                let bit = self.bit(read);
                self.logic.and(all, bit)
            })
        };
        let products = terms.iter().map(product).collect_vec();
        let (any, several) = self.any_and_several(&products);
        if !self.is_never(several, Effort::Some) {
            return None;
        }
        let mut cases =
            izip!(&terms, products).map(|(term, holds)| (respond(&(&term.weight + &constant)), holds)).collect_vec();
        if !self.is_never(!any, Effort::Some) {
            cases.push((respond(&constant), !any));
        }
        let wrong = |(value, holds): &(Number, Lit)| {
            let differs = self.is_nonzero(&claim.minus(&Form::constant(value.clone())));
            self.logic.and(*holds, differs)
        };
        let wrong = cases.iter().map(wrong).collect_vec();
        let wrong = self.logic.any(wrong);
        let (low, high) = cases.into_iter().map(|(value, _)| value).minmax().into_option()?;
        let span = claim.span(|_| None).within(&low, &high);
        self.is_never(wrong, Effort::Most).then(|| Value { form: claim.clone(), span })
    }

    /// Whether one of the literals holds, and whether two do.
    fn any_and_several(&mut self, lits: &[Lit]) -> (Lit, Lit) {
        let join = |(a, twice): (Lit, Lit), (b, again): (Lit, Lit)| {
            let both = self.logic.and(a, b);
            (self.logic.any([a, b]), self.logic.any([twice, again, both]))
        };
        lits.iter().map(|&lit| (lit, Lit::FALSE)).tree_reduce(join).unwrap_or((Lit::FALSE, Lit::FALSE))
    }

    /// Comparisons of one number are not free of each other, so what the boundary allows is tried from the inputs on.
    fn is_never(&mut self, lit: Lit, effort: Effort) -> bool {
        self.never_beyond(lit, &Nodes::default(), Effort::Glance)
            || self.solve(lit, None, effort) == Some(Answer::Never)
    }
}
