//! Rewrites neurons as another kind. The ports, and the outputs for every input, stay the same.

mod to_kb;
mod to_tlu;

use nngen_spec::{Fires, Names, Network, Neuron, Number, Ref, Signal, SignalId, Source, Spec, Sums, Tlu, limits};

pub use self::to_kb::to_kobylarz_bradley;
pub use self::to_tlu::to_tlu;
use crate::Error;

pub struct Converted {
    pub spec: Spec,
    /// The neurons that have no such form, and stay as they were.
    pub unchanged: Vec<String>,
}

/// A network that gains neurons, and whose own neurons are replaced under their names.
struct Rewriter {
    network: Network,
    names: Names,
}

impl Rewriter {
    fn new(spec: &Spec) -> Self {
        let mut names = Names::default();
        spec.signals.iter().for_each(|signal| drop(names.fresh(&signal.name)));
        Self { network: (**spec).clone(), names }
    }

    fn add(&mut self, name: &str, neuron: Neuron) -> SignalId {
        self.network.push(Signal::neuron(self.names.fresh(name), neuron))
    }

    fn replace(&mut self, id: SignalId, new: Neuron) {
        let signal = &mut self.network.signals[id.0];
        // The kinds that conversion makes are flat. Layers that read them carry their own shapes.
        signal.inner_shape.clear();
        if let Source::Neuron { neuron, .. } = &mut signal.source {
            *neuron = new;
        }
    }
}

/// A layer that fires where its sums are at least their thresholds.
fn layer(inputs: Vec<Ref>, rows: impl IntoIterator<Item = (Vec<Number>, Number)>) -> Tlu {
    let (weights, threshold): (Vec<_>, _) = rows.into_iter().unzip();
    let bias = vec![Number::ZERO; weights.len()];
    Tlu { sums: Sums { inputs, weights, bias }, threshold, fires: Fires::AtLeast, bipolar: false }
}

/// Weights for a layer in which each row adds up its own run of `run` inputs.
fn runs(rows: usize, run: usize) -> Result<impl Iterator<Item = Vec<Number>>, Error> {
    if rows * rows * run > limits::ITEMS {
        return Err(Error::Refused(format!("a layer of {rows} would be past the limit of {} weights", limits::ITEMS)));
    }
    Ok((0..rows).map(move |row| (0..rows * run).map(|input| u8::from(input / run == row).into()).collect()))
}
