//! Which elements have no effect on the outputs.

use nngen_driver::Search;
use nngen_spec::{Neuron, Number, Ref, SignalId, Spec};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Live,
    /// The same for every input.
    Constant,
    /// No output depends on it.
    Unused,
}

/// What interval arithmetic and the connections show. An element that they leave live may still be dead.
pub struct Liveness {
    /// By signal, then by index.
    ranges: Vec<Vec<(Number, Number)>>,
    used: Vec<Vec<bool>>,
}

impl Liveness {
    pub fn of(search: &Search) -> Self {
        let (spec, ranges) = (search.spec, ranges(search));
        let mut used: Vec<_> = spec.signals.iter().map(|signal| vec![false; signal.len()]).collect();
        let mut is_new = |element: &Ref| !std::mem::replace(&mut used[element.signal.0][element.index], true);
        let mut wanted: Vec<Ref> = spec.outputs.iter().flat_map(|&id| spec.elements(id)).filter(&mut is_new).collect();
        while let Some(element) = wanted.pop() {
            let (low, high) = &ranges[element.signal.0][element.index];
            if low != high {
                wanted.extend(connections(spec, element).into_iter().map(|(read, _)| read).filter(&mut is_new));
            }
        }
        Self { ranges, used }
    }

    pub fn range(&self, element: Ref) -> &(Number, Number) {
        &self.ranges[element.signal.0][element.index]
    }

    pub fn status(&self, element: Ref) -> Status {
        match self.range(element) {
            (low, high) if low == high => Status::Constant,
            _ if self.used[element.signal.0][element.index] => Status::Live,
            _ => Status::Unused,
        }
    }
}

/// The spec's ranges, narrowed to the compiler's if it can unroll the network.
fn ranges(search: &Search) -> Vec<Vec<(Number, Number)>> {
    let spec = search.spec;
    let stated = |id: SignalId| (0..spec.signal(id).len()).map(|index| spec.range(id, index)).collect();
    let mut ranges: Vec<Vec<_>> = spec.ids().map(stated).collect();
    let proved =
        search.unrolls_quickly().then(|| nngen_graph::ranges(search.network()).ok()).flatten().unwrap_or_default();
    for (range, (low, high)) in ranges.iter_mut().flatten().zip(proved.into_iter().flatten()) {
        *range = (low.max(range.0.clone()), high.min(range.1.clone()));
    }
    ranges
}

/// What an element reads to any effect, with the weight where there is one.
pub fn connections(spec: &Spec, element: Ref) -> Vec<(Ref, Option<&Number>)> {
    static EXCITES: Number = Number::ONE;
    static INHIBITS: Number = Number::NEG_ONE;
    let row = element.index;
    let mut reads: Vec<_> = match spec.signal(element.signal).as_neuron() {
        None => Vec::new(),
        Some(Neuron::Tlu(nngen_spec::Tlu { sums, .. }) | Neuron::Dense(nngen_spec::Dense { sums, .. })) => {
            sums.inputs.iter().copied().zip(sums.weights[row].iter().map(Some)).collect()
        }
        Some(Neuron::KobylarzBradley(neuron)) => {
            neuron.terms.iter().flat_map(|term| term.bits.iter().map(|&bit| (bit, Some(&term.weight)))).collect()
        }
        Some(Neuron::McCullochPitts(neuron)) => {
            let excitatory = neuron.excitatory.iter().map(|&bit| (bit, Some(&EXCITES)));
            excitatory.chain(neuron.inhibitory.iter().map(|&bit| (bit, Some(&INHIBITS)))).collect()
        }
        Some(Neuron::Score(score)) => {
            score.terms.iter().flat_map(|term| term.bits.iter().map(|&bit| (bit, Some(&term.weight)))).collect()
        }
        Some(Neuron::Conv(conv)) => conv.terms(row).map(|(read, weight)| (read, Some(weight))).collect(),
        Some(Neuron::Pool(pool)) => pool.inputs_of(row).into_iter().map(|read| (read, None)).collect(),
        Some(Neuron::Add(add)) => add
            .operands
            .iter()
            .map(|operand| (operand.inputs[row], Some(&operand.weight[row % add.channels()])))
            .collect(),
        Some(neuron @ (Neuron::Discrete(_) | Neuron::Argmax(_))) => neuron.refs().map(|read| (read, None)).collect(),
    };
    reads.retain(|(_, weight)| !weight.is_some_and(Number::is_zero));
    reads
}
