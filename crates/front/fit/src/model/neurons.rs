//! A model as the neurons of a spec.

use itertools::{Itertools, izip};
use nngen_spec::{
    Decode, Dense, Error, Finish, Fires, Int, KobylarzBradley, Neuron, Number, Ref, Source, Spec, Type, parse_number,
};
use rustc_hash::FxHashMap;

use super::{Addend, BIAS_STEPS, Cut, Head, Model, Rule, Scores};
use crate::problem::{Problem, Target};
use crate::tree::{Test, Tree};
use crate::writer::{Writer, sums, threshold};

struct Neurons<'a> {
    writer: Writer<'a>,
    /// The element that holds each feature, if it is needed.
    features: Vec<Option<Ref>>,
    /// Features without some low bits.
    shortened: FxHashMap<(Ref, i32), Ref>,
}

impl Model {
    /// A quantity was learnt in units of its `deviation` from its `mean`.
    pub fn to_spec(&self, problem: &Problem, (mean, deviation): (f64, f64)) -> Result<Spec, Error> {
        let mut network = problem.network.clone();
        let features = problem.features.iter().copied().map(Some).collect_vec();
        let is_needed = self.needed(features.len()).split_off(features.len());
        let writer = Writer::new(&mut network, &problem.output);
        let mut neurons = Neurons { writer, features, shortened: FxHashMap::default() };
        let mut count = 0;
        for (hidden, is_needed) in izip!(&self.hidden, is_needed) {
            let element = is_needed.then(|| {
                count += 1;
                let finish = Finish { output: Some(Type::Unsigned(hidden.bits)), ..Finish::identity(1) };
                let neuron = Writer::finished_sum(neurons.addends(&hidden.addends), hidden.bias.into(), finish);
                neurons.writer.neuron(&format!("hidden{count}"), neuron)
            });
            neurons.features.push(element);
        }
        let (neuron, shown) = match (&self.head, &problem.target) {
            (Head::Tree(tree), Target::Classes { count, .. }) => {
                let tree = tree.map(&mut |cut| neurons.test(cut), &|&class| class);
                (neurons.writer.classifier(&tree, *count), None)
            }
            (Head::Tree(_), Target::Quantity(_)) => unreachable!("a tree's leaves are classes"),
            (Head::Scores(scores), Target::Classes { .. }) => (neurons.winner(scores), None),
            (Head::Scores(scores), Target::Quantity(_)) => {
                let scale = f64::from(scores.unit) * deviation;
                let (whole, fraction) = (scores.sums[0].bias / BIAS_STEPS, scores.sums[0].bias % BIAS_STEPS);
                let offset = mean + scale * fraction as f64 / BIAS_STEPS as f64;
                let places = 4 - scale.log10().floor() as i32;
                let [scale, offset] = [scale, offset].map(|value| vec![decimal(value, places)]);
                (Writer::sum(neurons.sums(scores).remove(0), whole.into()), Some(Decode::Scaled { scale, offset }))
            }
        };
        let output = neurons.writer.output(neuron).signal;
        if let Source::Neuron { decode, .. } = &mut network.signals[output.0].source {
            *decode = shown;
        }
        network.outputs = vec![output];
        Spec::new(network)
    }
}

/// The value, rounded to so many places after the point.
fn decimal(value: f64, places: i32) -> Number {
    parse_number(&format!("{:.0}e{}", value * 10f64.powi(places), -places)).unwrap_or_default()
}

impl Neurons<'_> {
    fn element(&self, feature: usize) -> Ref {
        self.features[feature].expect("a feature that is read is needed")
    }

    fn test(&self, cut: &Cut) -> Test {
        Test::AtLeast(self.element(cut.feature), cut.at_least.into())
    }

    fn addends(&mut self, addends: &[Addend]) -> Vec<(Ref, Number)> {
        let addend = |&Addend { feature, shift, is_negative }: &Addend| {
            let weight = Int::from(if is_negative { -1 } else { 1 }) << shift.max(0) as usize;
            (self.shortened(self.element(feature), -shift), weight.into())
        };
        addends.iter().map(addend).collect()
    }

    /// The element without its lowest bits, which is only wiring.
    fn shortened(&mut self, element: Ref, dropped: i32) -> Ref {
        if dropped <= 0 {
            return element;
        }
        *self.shortened.entry((element, dropped)).or_insert_with(|| {
            let (ty, places) = (self.writer.type_of(element).expect("a feature has a type"), dropped as usize);
            let (divisor, output) =
                (Int::ONE << places, Type::narrowest(&(ty.low() >> places), &(ty.high() >> places)));
            let name = format!("{} over {divisor}", self.writer.name_of(element));
            let finish = Finish { scale: vec![Number::ONE / divisor], output: Some(output), ..Finish::identity(1) };
            let sums = sums(vec![(element, Number::ONE)], Number::ZERO);
            self.writer.neuron(&name, Neuron::Dense(Dense { sums, finish }))
        })
    }

    /// What each score adds up, but for its bias.
    fn sums(&mut self, scores: &Scores) -> Vec<Vec<(Ref, Number)>> {
        let mut sums = scores.sums.iter().map(|sum| self.addends(&sum.addends)).collect_vec();
        for (at, rule) in scores.rules.iter().enumerate() {
            let terms = self.writer.terms(&self.smallest_tree(rule, &mut Vec::new()));
            let neuron = KobylarzBradley { terms, threshold: Number::ONE, fires: Fires::AtLeast };
            let holds = self.writer.neuron(&format!("rule{}", at + 1), Neuron::KobylarzBradley(neuron));
            rule.votes.iter().for_each(|&(sum, weight)| sums[sum].push((holds, weight.into())));
        }
        sums
    }

    /// The rule as a tree, given the answers to some of its cuts.
    fn smallest_tree(&self, rule: &Rule<Cut>, known: &mut Vec<(usize, bool)>) -> Tree<Test, Number> {
        let cases =
            (0..1 << rule.cuts.len()).filter(|case| known.iter().all(|&(at, yes)| (case >> at & 1 == 1) == yes));
        if let Ok(value) = cases.map(|case: u16| rule.table >> case & 1).all_equal_value() {
            return Tree::Leaf(value.into());
        }
        let open = (0..rule.cuts.len()).filter(|at| known.iter().all(|(other, _)| other != at)).collect_vec();
        let split = |at: usize| {
            let [yes, no] = [true, false].map(|answer| {
                known.push((at, answer));
                let side = self.smallest_tree(rule, known);
                known.pop();
                side
            });
            Tree::split(self.test(&rule.cuts[at]), yes, no)
        };
        open.into_iter().map(split).min_by_key(|tree| tree.tests().len()).expect("a cut is left where cases differ")
    }

    /// The neuron that gives the index of the first greatest score.
    fn winner(&mut self, scores: &Scores) -> Neuron {
        let biases = scores.sums.iter().map(|sum| Number::from(sum.bias) / Number::from(BIAS_STEPS));
        match <[_; 2]>::try_from(izip!(self.sums(scores), biases).collect_vec()) {
            Ok([(against, lead), (addends, bias)]) => {
                let addends = addends.into_iter().chain(against.into_iter().map(|(input, weight)| (input, -weight)));
                threshold(sums(addends.collect(), Number::ZERO), Fires::AtLeast, ((lead - bias).floor() + 1u8).into())
            }
            Err(all) => {
                let score =
                    |(class, (addends, bias))| self.writer.neuron(&format!("score{class}"), Writer::sum(addends, bias));
                Neuron::Argmax(all.into_iter().enumerate().map(score).collect())
            }
        }
    }
}
