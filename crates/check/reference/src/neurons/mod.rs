//! What each kind of neuron computes.

mod argmax;
mod discrete;
mod finish;
mod level;
mod threshold;

use nngen_spec::{Fires, Neuron, Number, Pooling, SignalId, Spec};

use crate::form::Form;
use crate::layout::Layout;
use crate::sum::Sum;
use crate::word::Word;
use finish::{Finisher, Unrounded};
use level::{Greatest, Level, Total, affine};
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
        Neuron::Dense(dense) => finished(Sum::row(&dense.sums, row, layout)?, spec, id, row)?,
        Neuron::Score(score) => finished(Sum::polynomial(&score.terms, layout)?, spec, id, row)?,
        Neuron::Conv(conv) => finished(affine(&conv.sum(row), layout)?, spec, id, row)?,
        Neuron::Pool(pool) => match pool.pooling {
            Pooling::Average { .. } => finished(affine(&pool.mean(row), layout)?, spec, id, row)?,
            Pooling::Max => {
                let bias = &pool.bias[row % pool.windows.channels];
                finished(Greatest::new(&pool.inputs_of(row), bias, layout)?, spec, id, row)?
            }
        },
        Neuron::Add(add) => finished(Total::new(add, row, layout)?, spec, id, row)?,
        Neuron::Argmax(reads) => Box::new(argmax::Argmax::new(reads, layout)?),
    })
}

fn finished<W: Word>(level: impl Level<W>, spec: &Spec, id: SignalId, index: usize) -> Option<Box<dyn Unit<W>>> {
    let signal = spec.signal(id);
    let finish = signal.as_neuron().and_then(Neuron::finish).expect("this kind has a finish");
    let unrounded = Unrounded { initial: &signal.initial[index], is_whole: spec.port_type(id).is_some() };
    let finisher = Finisher::new(finish, index % finish.channels(), level.form(), &unrounded)?;
    Some(Box::new(Finished { level, finisher }))
}

struct Finished<L, W> {
    level: L,
    finisher: Finisher<W>,
}

impl<L: Level<W>, W: Word> Unit<W> for Finished<L, W> {
    fn open_form(&self) -> Option<&Form> {
        self.finisher.open_form.as_ref()
    }

    fn fire(&self, store: &[W], values: &mut [W]) {
        self.level.numerators(store, values);
        self.finisher.apply(values);
    }

    fn level(&self, store: &[W]) -> Number {
        let mut numerator = [W::zero()];
        self.level.numerators(store, &mut numerator);
        self.level.form().value(numerator[0].clone())
    }
}
