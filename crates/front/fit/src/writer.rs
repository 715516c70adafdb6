//! Adds comparisons, trees and sums to a network as neurons.

use std::collections::BTreeMap;

use nngen_spec::{
    Dense, Finish, Fires, Int, Names, Network, Neuron, Number, Ref, Score, Signal, Sums, Term, Tlu, Type,
};
use rustc_hash::FxHashMap;

use crate::tree::{Test, Tree};

pub struct Writer<'a> {
    network: &'a mut Network,
    names: Names,
    tests: FxHashMap<Test, Ref>,
    output: &'a str,
}

impl<'a> Writer<'a> {
    /// The name `output` is kept for [`Writer::output`].
    pub fn new(network: &'a mut Network, output: &'a str) -> Self {
        let mut names = Names::default();
        for name in network.signals.iter().map(|signal| signal.name.as_str()).chain([output]) {
            names.take(name);
        }
        Self { network, names, tests: FxHashMap::default(), output }
    }

    pub fn neuron(&mut self, name: &str, neuron: Neuron) -> Ref {
        Ref::now(self.network.push(Signal::neuron(self.names.fresh(name), neuron)), 0)
    }

    pub fn output(self, neuron: Neuron) -> Ref {
        Ref::now(self.network.push(Signal::neuron(self.output, neuron)), 0)
    }

    pub fn name_of(&self, element: Ref) -> String {
        self.network.ref_name(element)
    }

    pub fn type_of(&self, element: Ref) -> Option<Type> {
        self.network.signal(element.signal).declared_type()
    }

    /// The bit that answers the test. Each has one neuron, however many ask.
    pub fn test(&mut self, test: &Test) -> Ref {
        if let Some(&bit) = self.tests.get(test) {
            return bit;
        }
        let (input, fires, relation, value) = match test {
            Test::AtLeast(input, value) => (*input, Fires::AtLeast, "ge", value),
            Test::Equals(input, value) => (*input, Fires::Equal, "eq", value),
        };
        if value.is_one() && self.type_of(input) == Some(Type::BIT) {
            return input;
        }
        let name = format!("{} {relation} {}", self.name_of(input), value.to_string().replace('-', "minus"));
        let neuron = threshold(sums(vec![(input, Number::ONE)], Number::ZERO), fires, value.clone().into());
        let bit = self.neuron(&name, neuron);
        self.tests.insert(test.clone(), bit);
        bit
    }

    /// A term for each leaf that is not zero: its value, times the answers on the way to it.
    pub fn terms(&mut self, tree: &Tree<Test, Number>) -> Vec<Term> {
        let mut terms = Vec::new();
        tree.each_path(&mut Vec::new(), &mut |path, weight| {
            if !weight.is_zero() {
                let bits = path.iter().map(|&(test, answer)| Ref { inverted: !answer, ..self.test(test) });
                terms.push(Term { weight: weight.clone(), bits: bits.collect() });
            }
        });
        if terms.is_empty() { vec![Term { weight: Number::ZERO, bits: Vec::new() }] } else { terms }
    }

    /// The neuron that gives the class at the tree's leaf.
    pub fn classifier(&mut self, tree: &Tree<Test, usize>, classes: usize) -> Neuron {
        let terms = self.terms(&tree.map(&mut Test::clone, &|&class| class.into()));
        // No leaf is clamped, but only the clamp tells the spec's checks that the value is a class.
        let last = Int::from(classes - 1);
        let (output, clamp) = (Some(Type::narrowest(&Int::ZERO, &last)), Some((Int::ZERO, last)));
        Neuron::Score(Score { terms, finish: Finish { output, clamp, ..Finish::identity(1) } })
    }

    /// The neuron that gives a sum as it is.
    pub fn sum(addends: Vec<(Ref, Number)>, bias: Number) -> Neuron {
        Self::finished_sum(addends, bias, Finish::identity(1))
    }

    /// Without addends it is a constant, which a `dense` cannot be.
    pub fn finished_sum(addends: Vec<(Ref, Number)>, bias: Number, finish: Finish) -> Neuron {
        if addends.is_empty() {
            return Neuron::Score(Score { terms: vec![Term { weight: bias, bits: Vec::new() }], finish });
        }
        Neuron::Dense(Dense { sums: sums(addends, bias), finish })
    }
}

/// One row, which reads each input once.
pub fn sums(addends: Vec<(Ref, Number)>, bias: Number) -> Sums {
    let mut merged: BTreeMap<Ref, Number> = BTreeMap::new();
    addends.into_iter().for_each(|(input, weight)| *merged.entry(input).or_default() += weight);
    let (inputs, weights) = merged.into_iter().unzip();
    Sums { inputs, weights: vec![weights], bias: vec![bias] }
}

pub fn threshold(sums: Sums, fires: Fires, threshold: Number) -> Neuron {
    Neuron::Tlu(Tlu { sums, threshold: vec![threshold], fires, bipolar: false })
}
