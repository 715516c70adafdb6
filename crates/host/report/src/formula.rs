//! A neuron as a line of mathematics.

use itertools::Itertools;
use nngen_spec::{Activation, Dense, Discrete, Fires, Neuron, Number, Ref, Round, Spec, Statistic, Sums};

use crate::text::{grouped, list, number};

/// Writes formulas with at most `most` terms in any sum or list.
pub struct Formulas<'a> {
    pub spec: &'a Spec,
    pub most: usize,
}

impl Formulas<'_> {
    pub fn of(&self, neuron: &Neuron, row: usize) -> String {
        match neuron {
            Neuron::Tlu(tlu) => {
                let test = compared(self.weighted(&tlu.sums, row), tlu.fires, &tlu.threshold[row]);
                if tlu.bipolar { format!("+1 if {test}, else −1") } else { test }
            }
            Neuron::KobylarzBradley(neuron) => {
                let terms = neuron.terms.iter().map(|term| (&term.weight, &term.bits[..]));
                compared(self.sum(terms), neuron.fires, &neuron.threshold)
            }
            Neuron::McCullochPitts(neuron) => {
                let excitation = self.sum(std::iter::repeat(&Number::ONE).zip(neuron.excitatory.chunks(1)));
                let test = compared(excitation, Fires::AtLeast, &neuron.threshold);
                if neuron.inhibitory.is_empty() {
                    test
                } else {
                    format!("{test}, and none of {}", self.names(&neuron.inhibitory))
                }
            }
            Neuron::Discrete(neuron) => compared(self.statistic(neuron, row), neuron.fires, &neuron.threshold[row]),
            Neuron::Dense(dense) => self.dense(dense, row),
            Neuron::Argmax(reads) => format!("argmax({})", self.names(reads)),
        }
    }

    fn dense(&self, dense: &Dense, row: usize) -> String {
        let (sum, scale) = (self.weighted(&dense.sums, row), &dense.scale[row]);
        let activated = match &dense.activation {
            Activation::Linear if scale.is_one() => sum,
            Activation::Linear => format!("({sum})"),
            Activation::LeakyRelu { slope } => format!("leaky-relu({sum}; slope {})", number(slope)),
            Activation::Staircase { thresholds } => {
                format!("staircase({sum}; at {})", list(thresholds[row].iter().map(number), self.most))
            }
            other => format!("{}({sum})", other.word()),
        };
        let scaled = if scale.is_one() { activated } else { format!("{}·{activated}", number(scale)) };
        match (dense.output, dense.round) {
            (None, _) => scaled,
            (Some(ty), Round::Floor) => format!("{scaled}, rounded down and clamped to {ty}"),
            (Some(ty), Round::Nearest) => format!("{scaled}, rounded and clamped to {ty}"),
        }
    }

    fn statistic(&self, neuron: &Discrete, row: usize) -> String {
        let state = |(read, shift): (&[Ref], &nngen_spec::Int)| {
            self.sum([(&Number::ONE, read), (&shift.clone().into(), &[][..])].into_iter())
        };
        let states = list(neuron.inputs.chunks(1).zip(&neuron.shifts[row]).map(state), self.most);
        let reference = neuron.reference.iter().map(|reference| number(&reference[row].clone().into()));
        let states = Some(states).filter(|states| !states.is_empty()).into_iter().chain(reference).join(", ");
        match neuron.statistic {
            Statistic::Moment { order } => format!("moment({states}; order {order})"),
            other => format!("{}({states})", other.word()),
        }
    }

    fn weighted(&self, sums: &Sums, row: usize) -> String {
        self.sum(sums.weights[row].iter().zip(sums.inputs.chunks(1)).chain([(&sums.bias[row], &[][..])]))
    }

    /// Terms are a weight and its factors. The last is always shown, as it may be the bias.
    fn sum<'t>(&self, terms: impl Iterator<Item = (&'t Number, &'t [Ref])>) -> String {
        let terms = terms.filter(|(weight, _)| !weight.is_zero()).collect_vec();
        let Some((last, others)) = terms.split_last() else { return "0".into() };
        let signed = |&(weight, factors): &(&Number, &[Ref])| {
            let (sign, size) = if *weight < Number::ZERO { ('−', -weight) } else { ('+', weight.clone()) };
            let size = (!size.is_one() || factors.is_empty()).then(|| number(&size));
            format!("{sign} {}", size.into_iter().chain(factors.iter().map(|&read| self.spec.ref_name(read))).join("·"))
        };
        let more = others.len().saturating_sub(self.most);
        let gap = (more > 0).then(|| format!("+ … {} more …", grouped(more)));
        let text = others.iter().take(self.most).map(signed).chain(gap).chain([signed(last)]).join(" ");
        text.strip_prefix("+ ").map_or_else(|| text.replacen("− ", "−", 1), String::from)
    }

    fn names(&self, reads: &[Ref]) -> String {
        list(reads.iter().map(|&read| self.spec.ref_name(read)), self.most)
    }
}

fn compared(value: String, fires: Fires, threshold: &Number) -> String {
    let sign = match fires {
        Fires::AtLeast => '≥',
        Fires::Above => '>',
        Fires::AtMost => '≤',
        Fires::Below => '<',
        Fires::Equal => '=',
    };
    format!("{value} {sign} {}", number(threshold))
}
