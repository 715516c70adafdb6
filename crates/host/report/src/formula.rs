//! A neuron as a line of mathematics.

use std::cmp::Ordering;

use itertools::Itertools;
use nngen_spec::{Activation, Add, Affine, Discrete, Finish, Fires, Neuron, Number, Pool, Pooling, Ref, Round};
use nngen_spec::{Spec, Statistic, Sums, Type};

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
            Neuron::Dense(dense) => self.finished(self.weighted(&dense.sums, row), &dense.finish, row),
            Neuron::Score(score) => self.finished(
                self.sum(score.terms.iter().map(|term| (&term.weight, &term.bits[..]))),
                &score.finish,
                row,
            ),
            Neuron::Conv(conv) => self.finished(self.affine(&conv.sum(row)), &conv.finish, row),
            Neuron::Pool(pool) => self.finished(self.pooled(pool, row), &pool.finish, row),
            Neuron::Add(add) => self.finished(self.added(add, row), &add.finish, row),
            Neuron::Argmax(reads) => format!("argmax({})", self.names(reads)),
        }
    }

    fn finished(&self, sum: String, finish: &Finish, element: usize) -> String {
        let channel = element % finish.channels();
        let scale = &finish.scale[channel];
        let activated = match &finish.activation {
            Activation::Linear if scale.is_one() => sum,
            Activation::Linear => format!("({sum})"),
            Activation::LeakyRelu { slope } => format!("leaky-relu({sum}; slope {})", number(slope)),
            Activation::Staircase { thresholds } => {
                format!("staircase({sum}; at {})", list(thresholds[channel].iter().map(number), self.most))
            }
            plain @ (Activation::Relu | Activation::Sigmoid | Activation::Tanh) => format!("{}({sum})", plain.word()),
        };
        let scaled = if scale.is_one() { activated } else { format!("{}·{activated}", number(scale)) };
        let Some(ty) = finish.output else { return scaled };
        let rounded = match finish.round {
            Round::Floor => "rounded down",
            Round::Nearest => "rounded",
            Round::HalfAwayFromZero => "rounded with halves away from zero",
            Round::Double => "rounded twice",
        };
        let zero_point = Number::from(finish.zero_point[channel].clone());
        let moved = if zero_point.is_zero() { String::new() } else { format!(", moved by {}", number(&zero_point)) };
        let clamped = match &finish.clamp {
            _ if ty == Type::Bipolar => "made +1 if not negative, else −1".into(),
            Some((low, high)) => {
                format!("clamped from {} to {}", number(&low.clone().into()), number(&high.clone().into()))
            }
            None => format!("clamped to {ty}"),
        };
        format!("{scaled}, {rounded}{moved} and {clamped}")
    }

    fn affine(&self, sum: &Affine) -> String {
        let terms = sum.terms.iter().map(|(read, weight)| (weight, std::slice::from_ref(read)));
        self.sum(terms.chain([(&sum.constant, &[][..])]))
    }

    fn pooled(&self, pool: &Pool, element: usize) -> String {
        match pool.pooling {
            Pooling::Average { .. } => self.affine(&pool.mean(element)),
            Pooling::Max => {
                let greatest = format!("max({})", self.names(&pool.inputs_of(element)));
                plus(greatest, &pool.bias[element % pool.windows.channels])
            }
        }
    }

    fn added(&self, add: &Add, element: usize) -> String {
        let channel = element % add.channels();
        let terms = add.operands.iter().map(|operand| {
            let (weight, input) = (&operand.weight[channel], &operand.inputs[element..=element]);
            let Some(rescale) = &operand.rescale else { return self.sum([(weight, input)].into_iter()) };
            let centred = plus(self.names(input), &-Number::from(rescale.zero_point.clone()));
            format!("round({}·({centred}))", number(&(weight * &rescale.scale)))
        });
        plus(terms.collect_vec().join(" + ").replace("+ −", "− "), &add.bias[channel])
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

fn plus(text: String, constant: &Number) -> String {
    match constant.cmp(&Number::ZERO) {
        Ordering::Less => format!("{text} − {}", number(&-constant)),
        Ordering::Equal => text,
        Ordering::Greater => format!("{text} + {}", number(constant)),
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
