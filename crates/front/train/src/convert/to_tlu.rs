//! Networks of ordinary threshold neurons, as the papers draw them.

use itertools::Itertools;
use nngen_spec::{
    Discrete, KobylarzBradley, McCullochPitts, Neuron, Number, Ref, SignalId, Spec, Statistic, Tlu, quoted,
};

use super::{Converted, Rewriter, layer, runs};
use crate::Error;

/// The most threshold neurons that the unique-state perceptrons of a spec may become.
const MOST_NEURONS: usize = 250_000;

/// Converts every Kobylarz-Bradley neuron, McCulloch-Pitts neuron and unique-state perceptron.
pub fn to_tlu(spec: &Spec) -> Result<Converted, Error> {
    let mut rewriter = Rewriter::new(spec);
    let (mut unchanged, mut converted, mut neurons) = (Vec::new(), false, 0);
    for (id, signal) in spec.ids().zip(&spec.signals) {
        let mut tlu = match signal.as_neuron() {
            Some(Neuron::KobylarzBradley(cell)) => products(&mut rewriter, &signal.name, cell),
            Some(Neuron::McCullochPitts(cell)) => with_vetoes(cell),
            Some(Neuron::Discrete(discrete)) if discrete.statistic == Statistic::Unique => {
                neurons += signal.len() * (discrete.inputs.len() + 1).pow(2);
                if neurons > MOST_NEURONS {
                    let name = quoted(&signal.name);
                    return Err(Error::Refused(format!(
                        "{name} is past the limit of {MOST_NEURONS} threshold neurons"
                    )));
                }
                unique_states(&mut rewriter, &signal.name, discrete)?
            }
            None | Some(Neuron::Tlu(_)) => continue,
            Some(
                Neuron::Discrete(_)
                | Neuron::Dense(_)
                | Neuron::Argmax(_)
                | Neuron::Score(_)
                | Neuron::Conv(_)
                | Neuron::Pool(_)
                | Neuron::Add(_),
            ) => {
                unchanged.push(signal.name.clone());
                continue;
            }
        };
        if tlu.sums.inputs.is_empty() {
            // A threshold neuron must read something, even if it is constant.
            tlu.sums.inputs.push(anything(spec, id));
            tlu.sums.weights.iter_mut().for_each(|row| row.push(Number::ZERO));
        }
        rewriter.replace(id, Neuron::Tlu(tlu));
        converted = true;
    }
    if !converted {
        let kinds = "kobylarz-bradley, mcculloch-pitts, or discrete with the statistic `unique`";
        return Err(Error::Refused(format!("there is nothing to convert: no neuron is {kinds}")));
    }
    Ok(Converted { spec: Spec::new(rewriter.network)?, unchanged })
}

fn anything(spec: &Spec, reader: SignalId) -> Ref {
    spec.inputs().first().map_or(Ref { age: 1, ..Ref::now(reader, 0) }, |&input| Ref::now(input, 0))
}

/// An AND for each product, and a neuron that weighs them.
fn products(rewriter: &mut Rewriter, name: &str, cell: &KobylarzBradley) -> Tlu {
    let (mut inputs, mut weights, mut constant) = (Vec::new(), Vec::new(), Number::ZERO);
    for (index, term) in cell.terms.iter().enumerate() {
        inputs.push(match term.bits[..] {
            [] => {
                constant += &term.weight;
                continue;
            }
            [bit] => bit,
            ref bits => {
                let all = layer(bits.to_vec(), [(vec![Number::ONE; bits.len()], bits.len().into())]);
                Ref::now(rewriter.add(&format!("{name}_term{index}"), Neuron::Tlu(all)), 0)
            }
        });
        weights.push(term.weight.clone());
    }
    Tlu { fires: cell.fires, ..layer(inputs, [(weights, &cell.threshold - constant)]) }
}

/// An inhibitory bit outweighs all the excitatory ones.
fn with_vetoes(cell: &McCullochPitts) -> Tlu {
    let threshold = cell.threshold.clone().max(Number::ZERO);
    let veto = -Number::from(cell.excitatory.len() + 1);
    let weights = [vec![Number::ONE; cell.excitatory.len()], vec![veto; cell.inhibitory.len()]].concat();
    layer([&cell.excitatory[..], &cell.inhibitory].concat(), [(weights, threshold)])
}

/// Two steps compare each pair of states, a state counts if no later one equals it, and a last neuron takes the count.
fn unique_states(rewriter: &mut Rewriter, name: &str, discrete: &Discrete) -> Result<Tlu, Error> {
    let mut counted = Vec::new();
    for (row, shifts) in discrete.shifts.iter().enumerate() {
        let name = if discrete.shifts.len() > 1 { format!("{name}{row}") } else { name.to_owned() };
        let reference = discrete.reference.as_ref().map(|states| (None, &states[row]));
        let states = discrete.inputs.iter().copied().map(Some).zip(shifts).chain(reference).collect_vec();
        for (i, (input, shift)) in states.iter().enumerate().take(states.len() - 1) {
            let mut steps = Vec::new();
            for (j, (other, other_shift)) in states.iter().enumerate().skip(i + 1) {
                let inputs = [input, other].into_iter().flatten().copied().collect_vec();
                let step = |sign: i8| {
                    let weights = [sign, -sign][..inputs.len()].iter().map(|&weight| weight.into()).collect();
                    (weights, Number::from((*other_shift - *shift) * sign))
                };
                let pair = rewriter
                    .add(&format!("{name}_order{i}_{j}"), Neuron::Tlu(layer(inputs.clone(), [1, -1].map(step))));
                steps.extend(rewriter.network.elements(pair));
            }
            // Of "at least" and "at most", one fires if the states differ, and both if they are equal.
            let differs = (vec![Number::NEG_ONE; steps.len()], -Number::from(steps.len() / 2));
            counted.push(Ref::now(rewriter.add(&format!("{name}_counts{i}"), Neuron::Tlu(layer(steps, [differs]))), 0));
        }
    }
    // The last state has no later one, so it always counts.
    let rows = runs(discrete.shifts.len(), counted.len() / discrete.shifts.len())?;
    let thresholds = discrete.threshold.iter().map(|threshold| threshold - Number::ONE);
    Ok(Tlu { fires: discrete.fires, ..layer(counted, rows.zip(thresholds)) })
}
