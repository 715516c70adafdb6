//! Whole signals. A layer reads values kept in the word `W`, and computes in `V`, which may be wider.

mod add;
mod conv;
mod map;
mod pool;
mod products;

use std::ops::Range;

use nngen_spec::{Finish, Neuron, Number, SignalId, Spec};

use crate::finish::Finisher;
use crate::form::Form;
use crate::layout::{Layout, Stretches};
use crate::neurons::{self, Unit};
use crate::word::{Holds, Word};

pub trait Layer<W, V>: Send + Sync {
    /// The form of each channel, if those follow from the inputs and not from a type.
    fn open_forms(&self) -> Option<Vec<Form>>;
    /// Computes consecutive rows of every element into the store. `scratch` is room to work in.
    fn fire(&self, store: &mut [W], rows: Range<usize>, into: &Stretches, scratch: &mut Vec<V>);
    /// The quantity that decides an element in the row with which `store` starts.
    fn level(&self, store: &[W], index: usize) -> Number;
}

/// A neuron made ready to run, unless `V` is too narrow for it.
pub fn layer<W: Word, V: Holds<W>>(spec: &Spec, id: SignalId, layout: &Layout) -> Option<Box<dyn Layer<W, V>>> {
    match spec.signal(id).as_neuron().expect("an input is not computed") {
        Neuron::Tlu(tlu) => units(tlu.threshold.len(), |row| neurons::tlu(tlu, row, layout)),
        Neuron::KobylarzBradley(cell) => units(1, |_| neurons::kobylarz_bradley(cell, layout)),
        Neuron::McCullochPitts(cell) => units(1, |_| neurons::mcculloch_pitts(cell, layout)),
        Neuron::Discrete(layer) => units(layer.shifts.len(), |row| neurons::Discrete::new(spec, layer, row, layout)),
        Neuron::Argmax(reads) => units(1, |_| neurons::Argmax::new(reads, layout)),
        Neuron::Dense(dense) => units(dense.finish.channels(), |row| neurons::dense(spec, id, dense, row, layout)),
        Neuron::Score(score) => units(1, |_| neurons::score(spec, id, score, layout)),
        Neuron::Conv(conv) => channels(conv::Convolution::new(conv, layout)?, spec, id, &conv.finish),
        Neuron::Pool(pool) => channels(pool::Pool::new(pool, layout)?, spec, id, &pool.finish),
        Neuron::Add(add) => channels(add::Addition::new(add, layout)?, spec, id, &add.finish),
    }
}

fn keep<W: Word, V: Word>(values: &[V], store: &mut [W]) {
    store.iter_mut().zip(values).for_each(|(kept, value)| *kept = value.narrow());
}

/// Elements that each have their own weights.
struct Units<U>(Vec<U>);

fn units<W: Word, V: Holds<W>, U: Unit<V>>(
    count: usize,
    unit: impl Fn(usize) -> Option<U>,
) -> Option<Box<dyn Layer<W, V>>> {
    Some(Box::new(Units((0..count).map(unit).collect::<Option<_>>()?)))
}

impl<W: Word, V: Holds<W>, U: Unit<V>> Layer<W, V> for Units<U> {
    fn open_forms(&self) -> Option<Vec<Form>> {
        self.0.iter().map(|unit| unit.open_form().cloned()).collect()
    }

    fn fire(&self, store: &mut [W], rows: Range<usize>, into: &Stretches, values: &mut Vec<V>) {
        values.resize(rows.len(), V::zero());
        for (index, unit) in self.0.iter().enumerate() {
            unit.fire(&store[rows.start..], values);
            keep(values, &mut store[into.offset(index) + rows.start..]);
        }
    }

    fn level(&self, store: &[W], index: usize) -> Number {
        self.0[index].level(store)
    }
}

/// The sums of a layer whose places all have the same channels.
trait Sums<V>: Send + Sync + 'static {
    /// Room to work in, which lasts from one place to the next.
    type Scratch: Default;

    fn form(&self, channel: usize) -> &Form;
    /// The numerators at one place, for each channel in turn in the `rows` with which `store` starts.
    fn at<W: Word>(&self, store: &[W], place: usize, rows: usize, sums: &mut [V], scratch: &mut Self::Scratch)
    where
        V: Holds<W>;
}

/// Places that share the weights and the finish of each channel.
struct Channels<S, V> {
    sums: S,
    finishers: Vec<Finisher<V>>,
    places: usize,
}

fn channels<W: Word, V: Holds<W>>(
    sums: impl Sums<V>,
    spec: &Spec,
    id: SignalId,
    finish: &Finish,
) -> Option<Box<dyn Layer<W, V>>> {
    let finisher = |channel| Finisher::new(spec, id, finish, channel, sums.form(channel));
    let finishers = (0..finish.channels()).map(finisher).collect::<Option<_>>()?;
    Some(Box::new(Channels { sums, finishers, places: spec.signal(id).len() / finish.channels() }))
}

impl<W: Word, V: Holds<W>, S: Sums<V>> Layer<W, V> for Channels<S, V> {
    fn open_forms(&self) -> Option<Vec<Form>> {
        self.finishers.iter().map(|finisher| finisher.open_form.clone()).collect()
    }

    fn fire(&self, store: &mut [W], rows: Range<usize>, into: &Stretches, values: &mut Vec<V>) {
        let (channels, mut scratch) = (self.finishers.len(), S::Scratch::default());
        values.resize(channels * rows.len(), V::zero());
        for place in 0..self.places {
            self.sums.at(&store[rows.start..], place, rows.len(), values, &mut scratch);
            for (channel, values) in values.chunks_exact_mut(rows.len()).enumerate() {
                self.finishers[channel].apply(values);
                keep(values, &mut store[into.offset(place * channels + channel) + rows.start..]);
            }
        }
    }

    fn level(&self, store: &[W], index: usize) -> Number {
        let channels = self.finishers.len();
        let mut sums = vec![V::zero(); channels];
        self.sums.at(store, index / channels, 1, &mut sums, &mut S::Scratch::default());
        self.sums.form(index % channels).value(sums.swap_remove(index % channels))
    }
}
