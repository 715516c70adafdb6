//! Rewritings of a spec that keep its ports and results. Each gives None where it would pass a limit of specs.

use nngen_spec::{
    Activation, Dense, Finish, Int, Names, Network, Neuron, Number, Ref, Signal, SignalId, Source, Spec, Sums, Tlu,
    Type, common_step, limits,
};

use super::matrix::whole;

/// Multiplies every fractional signal up to whole numbers, so that each can sit on wires between two modules.
pub fn integral(spec: &Spec) -> Option<Spec> {
    let (mut network, mut names) = (Network::clone(spec), names(spec));
    let mut factors = vec![Number::ONE; spec.signals.len()];
    for &id in spec.order() {
        let mut signal = network.signal(id).clone();
        let Source::Neuron { neuron, .. } = &mut signal.source else { continue };
        match neuron {
            Neuron::Tlu(Tlu { sums, .. }) | Neuron::Dense(Dense { sums, .. }) => {
                for (at, read) in sums.inputs.iter().enumerate().filter(|(_, read)| !factors[read.signal.0].is_one()) {
                    sums.weights.iter_mut().for_each(|row| row[at] /= &factors[read.signal.0]);
                }
            }
            Neuron::Argmax(scores) => {
                let step = scores
                    .iter()
                    .fold(Number::ONE, |step, read| common_step(&step, &(Number::ONE / &factors[read.signal.0])));
                for read in scores {
                    let weight = Number::ONE / (&step * &factors[read.signal.0]);
                    if !weight.is_one() {
                        let sums = Sums { inputs: vec![*read], weights: vec![vec![weight]], bias: vec![Number::ZERO] };
                        let name = names.fresh(&format!("{}_score", signal.name));
                        *read = Ref::now(network.push(Signal::neuron(name, linear(sums, None))), 0);
                    }
                }
            }
            Neuron::Conv(_) | Neuron::Pool(_) | Neuron::Add(_) => {
                if neuron.refs().any(|read| !factors[read.signal.0].is_one()) {
                    return None;
                }
            }
            Neuron::McCullochPitts(_) | Neuron::KobylarzBradley(_) | Neuron::Score(_) | Neuron::Discrete(_) => {}
        }
        if let Neuron::Dense(dense) = neuron
            && spec.port_type(id).is_none()
        {
            let steps = (0..dense.finish.scale.len()).map(|row| step(dense, row)).chain(signal.initial.iter().cloned());
            factors[id.0] = Number::ONE / steps.fold(Number::ONE, |step, other| common_step(&step, &other));
            dense.finish.scale.iter_mut().chain(&mut signal.initial).for_each(|value| *value *= &factors[id.0]);
        }
        network.signals[id.0] = signal;
    }
    let whole = Spec::new(network).ok()?;
    whole.ids().all(|id| whole.port_type(id).is_some_and(|ty| ty.bits() <= limits::TYPE_BITS)).then_some(whole)
}

/// A number of which every value of the row is a multiple, given whole inputs.
fn step(dense: &Dense, row: usize) -> Number {
    let sum =
        dense.sums.weights[row].iter().fold(dense.sums.bias[row].clone(), |step, weight| common_step(&step, weight));
    &dense.finish.scale[row]
        * match &dense.finish.activation {
            Activation::Staircase { .. } => Number::ONE,
            Activation::LeakyRelu { slope } => sum * common_step(&Number::ONE, slope),
            _ => sum,
        }
}

/// Moves the weights of some neurons into plain integer layers, which fold, and leaves them their activations.
pub fn split(spec: &Spec, signals: &[SignalId]) -> Option<Spec> {
    let (mut network, mut names) = (Network::clone(spec), names(spec));
    for &id in signals {
        let next = SignalId(network.signals.len());
        let signal = &mut network.signals[id.0];
        let rows = signal.len();
        let Source::Neuron { neuron: Neuron::Tlu(Tlu { sums, .. }) | Neuron::Dense(Dense { sums, .. }), .. } =
            &mut signal.source
        else {
            continue;
        };
        if rows * rows > limits::ITEMS / 4 {
            continue;
        }
        let (units, weights): (Vec<Number>, Vec<Vec<Int>>) = sums.weights.iter().map(|row| whole(row)).unzip();
        let ends: Vec<_> = sums.inputs.iter().map(|&read| ends(spec, read)).collect();
        let reach = |row: &Vec<Int>, pick: fn(Int, Int) -> Int| {
            row.iter().zip(&ends).map(|(weight, (low, high))| pick(weight * low, weight * high)).sum::<Int>()
        };
        let low = weights.iter().map(|row| reach(row, Int::min)).fold(Int::ZERO, Int::min);
        let high = weights.iter().map(|row| reach(row, Int::max)).fold(Int::ZERO, Int::max);
        let plain = Sums {
            inputs: std::mem::replace(&mut sums.inputs, (0..rows).map(|row| Ref::now(next, row)).collect()),
            weights: weights.into_iter().map(|row| row.into_iter().map(Number::from).collect()).collect(),
            bias: vec![Number::ZERO; rows],
        };
        let diagonal = |(row, unit): (usize, Number)| {
            (0..rows).map(|at| if at == row { unit.clone() } else { Number::ZERO }).collect()
        };
        sums.weights = units.into_iter().enumerate().map(diagonal).collect();
        let name = names.fresh(&format!("{}_sum", signal.name));
        network.push(Signal::neuron(name, linear(plain, Some(Type::narrowest(&low, &high)))));
    }
    Spec::new(network).ok().filter(|split| split.ids().all(|id| split.port_type(id).is_some()))
}

fn ends(spec: &Spec, read: Ref) -> (Int, Int) {
    let (low, high) = spec.range(read.signal, read.index);
    if read.inverted { (Int::ZERO, Int::ONE) } else { (low.floor(), high.floor()) }
}

pub fn linear(sums: Sums, output: Option<Type>) -> Neuron {
    Neuron::Dense(Dense { finish: Finish { output, ..Finish::identity(sums.bias.len()) }, sums })
}

fn names(spec: &Spec) -> Names {
    let mut names = Names::default();
    spec.signals.iter().for_each(|signal| drop(names.fresh(&signal.name)));
    names
}
