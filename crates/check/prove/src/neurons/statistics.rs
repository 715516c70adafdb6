//! The statistics that are no sums, as logic: a table where the states have few bits, or else by comparing them.

use itertools::{Itertools, izip};
use nngen_reference::Reference;
use nngen_spec::{Discrete, Fires, Int, Network, Neuron, Number, Signal, Spec, Statistic, Type};

use super::activation::Threshold;
use crate::logic::{Form, Lit, Logic, Word};

const MOST_TABLE_BITS: usize = 20;
const MOST_COMPARED_STATES: usize = 32;
/// There are 4140 ways in which this many states can be equal.
const MOST_PARTITIONED_STATES: usize = 8;

pub struct Question<'a> {
    pub states: Vec<Form>,
    pub statistic: Statistic,
    pub threshold: &'a Threshold<'a>,
}

impl Question<'_> {
    /// Whether the neuron fires. `None` if that is too much logic.
    pub fn answer(&self, logic: &mut Logic) -> Option<Lit> {
        let bits = self.states.iter().flat_map(Form::nodes).unique().map(Lit::of).collect_vec();
        let table = (bits.len() <= MOST_TABLE_BITS).then(|| self.table(logic, &bits)).flatten();
        table.or_else(|| match (self.statistic, self.states.len()) {
            (Statistic::Median, ..=MOST_COMPARED_STATES) => Some(self.median(logic)),
            (Statistic::Mode, ..=MOST_COMPARED_STATES) => Some(self.mode(logic)),
            (Statistic::Entropy, ..=MOST_PARTITIONED_STATES) => {
                Some(self.entropy(logic, &mut self.reference(Type::Unsigned(8))?, &mut Vec::new()))
            }
            _ => None,
        })
    }

    /// The software reference for the neuron, with its states as the inputs.
    fn reference(&self, ty: Type) -> Option<Reference> {
        let mut network = Network { name: "statistic".into(), ..Network::default() };
        let input = network.push(Signal::input("states", ty, Some(self.states.len())));
        let row = Discrete {
            inputs: network.elements(input),
            shifts: vec![vec![Int::ZERO; self.states.len()]],
            reference: None,
            statistic: self.statistic,
            threshold: vec![self.threshold.threshold.clone()],
            fires: self.threshold.fires,
        };
        network.outputs = vec![network.push(Signal::neuron("fires", Neuron::Discrete(row)))];
        Some(Reference::new(&Spec::new(network).ok()?))
    }

    fn table(&self, logic: &mut Logic, bits: &[Lit]) -> Option<Lit> {
        let reach = self.states.iter().map(|state| state.span(|_| None));
        let (low, high) = reach.flat_map(|span| [span.low.floor(), span.high.ceil()]).minmax().into_option()?;
        let ty = Some(Type::narrowest(&low, &high)).filter(|ty| ty.bits() < 63)?;
        let whole = |number: &Number| i64::try_from(number.numerator()).ok().filter(|_| number.is_int());
        let mut rows: Vec<i64> = self.states.iter().map(|state| whole(&state.constant)).collect::<Option<_>>()?;
        for bit in bits {
            let weight = |state: &Form| state.terms.get(&bit.node()).map_or(Some(0), whole);
            let weights: Vec<i64> = self.states.iter().map(weight).collect::<Option<_>>()?;
            rows.extend(izip!(&rows, weights.iter().cycle()).map(|(state, weight)| state + weight).collect_vec());
        }
        let fires = self.reference(ty)?.run(&rows);
        Some(logic.table(bits, &|row| fires[row] == 1))
    }

    fn compare(&self, logic: &mut Logic, a: usize, fires: Fires, b: usize) -> Lit {
        self.states[a].minus(&self.states[b]).fires(logic, fires, &Number::ZERO)
    }

    /// For each state, how many of the states stand in a relation to it.
    fn counts(&self, logic: &mut Logic, relation: impl Fn(usize, usize) -> Fires) -> Vec<Form> {
        let count = |own: usize| {
            let others = 0..self.states.len();
            let count = Form::count(others.map(|other| self.compare(logic, other, relation(other, own), own)));
            Word::of(logic, &count).form()
        };
        (0..self.states.len()).map(count).collect()
    }

    fn median(&self, logic: &mut Logic) -> Lit {
        let (n, Threshold { fires, threshold, .. }) = (self.states.len(), self.threshold);
        let ranks = self.counts(logic, |other, own| if other < own { Fires::AtMost } else { Fires::Below });
        let are_middle = |(a, b): (usize, usize)| {
            let mut twice = self.states[a].clone();
            twice.add(&self.states[b], &Number::ONE);
            let conditions = [
                ranks[a].fires(logic, Fires::Equal, &((n - 1) / 2).into()),
                ranks[b].fires(logic, Fires::Equal, &(n / 2).into()),
                twice.fires(logic, *fires, &(*threshold * Number::from(2))),
            ];
            logic.all(conditions)
        };
        let pairs = (0..n).cartesian_product(0..n).filter(|(a, b)| (a == b) == (n % 2 == 1));
        let cases = pairs.map(are_middle).collect_vec();
        logic.any(cases)
    }

    fn mode(&self, logic: &mut Logic) -> Lit {
        let frequencies = self.counts(logic, |_, _| Fires::Equal);
        let is_mode = |own: usize| {
            let prevails = |other: usize| {
                let lead = frequencies[own].minus(&frequencies[other]);
                let [meets, exceeds] =
                    [Fires::AtLeast, Fires::Above].map(|fires| lead.fires(logic, fires, &Number::ZERO));
                let wins_ties = self.compare(logic, own, Fires::AtMost, other);
                logic.select(wins_ties, meets, exceeds)
            };
            let mut conditions = (0..self.states.len()).map(prevails).collect_vec();
            conditions.push(self.states[own].fires(logic, self.threshold.fires, self.threshold.threshold));
            logic.all(conditions)
        };
        let cases = (0..self.states.len()).map(is_mode).collect_vec();
        logic.any(cases)
    }

    /// Only which states are equal matters. `firsts` has, for the states so far, the first one that each equals.
    fn entropy(&self, logic: &mut Logic, reference: &mut Reference, firsts: &mut Vec<usize>) -> Lit {
        let own = firsts.len();
        if own == self.states.len() {
            return reference.step(&firsts.iter().map(|&first| first.into()).collect_vec())[0].is_one().into();
        }
        let choices = [own].into_iter().chain(firsts.iter().copied().unique()).collect_vec();
        choices.into_iter().fold(Lit::FALSE, |otherwise, first| {
            firsts.push(first);
            let then = self.entropy(logic, reference, firsts);
            firsts.pop();
            let is_equal = self.compare(logic, first, Fires::Equal, own);
            logic.select(is_equal, then, otherwise)
        })
    }
}
