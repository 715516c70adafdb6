//! The software reference for neuron specs: what every circuit is held to.
//!
//! It shares no arithmetic with the compiler. Every value is an integer over a denominator that is fixed in advance,
//! so nothing is rounded on the way. There is one implementation, in `layers` and `neurons`, generic over the integer type.

#![forbid(unsafe_code)]

mod finish;
mod form;
mod layers;
mod layout;
mod machine;
mod neurons;
mod program;
mod real;
mod schedule;
mod store;
mod sum;
#[cfg(test)]
mod tests;
mod word;

use nngen_spec::{Int, Number, SignalId, Spec};
use rayon::prelude::*;

use machine::{Engine, Runs};
use word::Word;

const MISFIT: &str = "an input fits its type";

/// Computes a spec's outputs, and keeps the past that `prev` reads.
///
/// A row is every element of every port, in port order, with bipolar values as -1 and +1. The methods that take
/// rows panic on a value outside its input's type.
pub struct Reference {
    engine: Box<dyn Engine>,
    input_width: usize,
    output_width: usize,
    has_past: bool,
}

impl Reference {
    pub fn new(spec: &Spec) -> Self {
        let width = |ports: &[SignalId]| ports.iter().map(|&id| spec.signal(id).len()).sum();
        Self {
            engine: machine::narrowest(spec),
            input_width: width(spec.inputs()),
            output_width: width(&spec.outputs),
            has_past: spec.has_state(),
        }
    }

    /// Forgets every row so far.
    pub fn reset(&mut self) {
        self.engine.reset();
    }

    /// The outputs for one row.
    pub fn step(&mut self, inputs: &[Int]) -> Vec<Int> {
        assert_eq!(inputs.len(), self.input_width, "a row has one value for each input element");
        let mut outputs = vec![Int::ZERO; self.output_width];
        self.engine.run(inputs, &mut outputs).expect(MISFIT);
        outputs
    }

    /// The outputs for rows laid end to end: the same as stepping through them, and much faster.
    ///
    /// `T` is `i16`, `i64` or [`Int`], and must hold every output.
    pub fn run<T: Word>(&mut self, inputs: &[T]) -> Vec<T>
    where
        dyn Engine: Runs<T>,
    {
        let mut outputs = vec![T::zero(); self.rows(inputs) * self.output_width];
        self.engine.run(inputs, &mut outputs).expect(MISFIT);
        outputs
    }

    /// [`run`](Self::run), or `None` if an input is outside its type's range. The past is then lost.
    pub fn try_run(&mut self, inputs: &[i16]) -> Option<Vec<i16>> {
        let mut outputs = vec![0; self.rows(inputs) * self.output_width];
        self.engine.run(inputs, &mut outputs).map(|()| outputs)
    }

    /// [`run`](Self::run), on all cores unless rows depend on earlier ones.
    pub fn par_run<T: Word>(&mut self, inputs: &[T]) -> Vec<T>
    where
        dyn Engine: Runs<T>,
    {
        let rows = self.rows(inputs);
        let share = rows.div_ceil(rayon::current_num_threads()).next_multiple_of(layout::MOST_ROWS);
        if self.has_past || share >= rows {
            return self.run(inputs);
        }
        let mut outputs = vec![T::zero(); rows * self.output_width];
        let mut engines: Vec<_> = (0..rows.div_ceil(share)).map(|_| self.engine.duplicate()).collect();
        let shares = inputs.par_chunks(share * self.input_width).zip(outputs.par_chunks_mut(share * self.output_width));
        shares.zip(&mut engines).for_each(|((inputs, outputs), engine)| {
            // Starting afresh lines the share up with the engine's blocks.
            engine.reset();
            engine.run(inputs, outputs).expect(MISFIT);
        });
        self.engine = engines.pop().expect("there are several shares");
        outputs
    }

    /// The value of one element of a signal in the last row.
    pub fn value(&self, id: SignalId, index: usize) -> Number {
        self.engine.value(id, index)
    }

    /// The values of a whole signal in the last row, if they are whole numbers that fit.
    pub fn integers(&self, id: SignalId) -> Option<Vec<i64>> {
        self.engine.integers(id)
    }

    /// What decided the value of an element: the sum with its bias, the number of excitatory bits, the statistic (to 32 binary
    /// places for deviation and entropy), or an argmax's lead over the runner-up. For an input it is the value.
    pub fn level(&self, id: SignalId, index: usize) -> Number {
        self.engine.level(id, index)
    }

    fn rows<T>(&self, inputs: &[T]) -> usize {
        assert!(inputs.len().is_multiple_of(self.input_width), "a row has one value for each input element");
        inputs.len() / self.input_width.max(1)
    }
}

impl Clone for Reference {
    fn clone(&self) -> Self {
        Self { engine: self.engine.duplicate(), ..*self }
    }
}
