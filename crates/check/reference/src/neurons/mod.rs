//! What each kind of neuron computes.

mod argmax;
mod dense;
mod discrete;
mod threshold;

use nngen_spec::{Fires, Neuron, Number, SignalId, Spec};

use crate::form::Form;
use crate::layout::Layout;
use crate::sum::Sum;
use crate::word::Word;
use threshold::{McCullochPitts, Threshold};

/// One element of a neuron. Both methods are given the store from the row in question onward.
pub trait Unit<W>: Send + Sync {
    /// The form of its value, where that follows from its inputs and not from a type.
    fn open_form(&self) -> Option<&Form> {
        None
    }
    /// Computes consecutive rows, as numerators of its form.
    fn fire(&self, store: &[W], values: &mut [W]);
    /// The quantity that decides the value.
    fn level(&self, store: &[W]) -> Number;
}

/// One element of a neuron, unless `W` is too narrow for it.
pub fn unit<W: Word>(spec: &Spec, id: SignalId, row: usize, layout: &Layout) -> Option<Box<dyn Unit<W>>> {
    let signal = spec.signal(id);
    Some(match signal.as_neuron().expect("an input is not computed") {
        Neuron::Tlu(tlu) => {
            Box::new(Threshold::new(Sum::row(&tlu.sums, row, layout)?, tlu.fires, &tlu.threshold[row], tlu.bipolar)?)
        }
        Neuron::KobylarzBradley(neuron) => {
            Box::new(Threshold::new(Sum::polynomial(&neuron.terms, layout)?, neuron.fires, &neuron.threshold, false)?)
        }
        Neuron::McCullochPitts(neuron) => Box::new(McCullochPitts {
            excited: Threshold::new(Sum::total(&neuron.excitatory, layout)?, Fires::AtLeast, &neuron.threshold, false)?,
            inhibition: Sum::total(&neuron.inhibitory, layout)?,
        }),
        Neuron::Discrete(neuron) => Box::new(discrete::Discrete::new(spec, neuron, row, layout)?),
        Neuron::Dense(neuron) => dense::unit(neuron, row, &signal.initial[row], spec.port_type(id).is_some(), layout)?,
        Neuron::Argmax(reads) => Box::new(argmax::Argmax::new(reads, layout)?),
    })
}
