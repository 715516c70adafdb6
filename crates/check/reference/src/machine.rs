//! Runs a program, a block of rows at a time.

use std::ops::Range;
use std::sync::Arc;

use nngen_spec::{Int, Number, SignalId, Spec};

use crate::layout::MOST_ROWS;
use crate::program::Program;
use crate::store::Store;
use crate::word::{Holds, Word};

/// A machine, whatever its word.
pub trait Engine: Runs<i16> + Runs<i64> + Runs<Int> + Send + Sync {
    fn reset(&mut self);
    fn value(&self, id: SignalId, index: usize) -> Number;
    fn integers(&self, id: SignalId) -> Option<Vec<i64>>;
    fn level(&self, id: SignalId, index: usize) -> Number;
    fn duplicate(&self) -> Box<dyn Engine>;
}

/// Takes and gives rows as values of type `T`.
pub trait Runs<T> {
    /// Computes as many rows as `outputs` has room for. Gives up at an input that is outside its type's range.
    #[must_use]
    fn run(&mut self, inputs: &[T], outputs: &mut [T]) -> Option<()>;
}

type Start = fn(&Spec) -> Option<Box<dyn Engine>>;

/// The words to keep values in and to compute in, fastest first. A quantized model keeps bytes, and rescales its sums
/// by long multipliers.
pub const WORDS: [Start; 6] = [
    start::<i16, i16>,
    start::<i32, i32>,
    start::<i16, i64>,
    start::<i64, i64>,
    start::<i128, i128>,
    start::<Int, Int>,
];

/// A machine in the narrowest words that cannot overflow.
pub fn narrowest(spec: &Spec) -> Box<dyn Engine> {
    WORDS.iter().find_map(|start| start(spec)).expect("integers of any size hold every value")
}

fn start<W: Word, V: Holds<W>>(spec: &Spec) -> Option<Box<dyn Engine>> {
    let program = Arc::new(Program::<W, V>::new(spec)?);
    let store = Store::new(program.layout.size);
    let mut machine = Machine { store, scratch: Vec::new(), filled: 0, program };
    machine.reset();
    Some(Box::new(machine))
}

#[derive(Clone)]
struct Machine<W: Word, V> {
    program: Arc<Program<W, V>>,
    store: Store<W>,
    /// Values on their way to the store.
    scratch: Vec<V>,
    /// How many rows of the block are done.
    filled: usize,
}

impl<W: Word, V: Holds<W>> Machine<W, V> {
    /// Takes up to `wanted` rows of the block. A full block first becomes the past of a new one.
    fn advance(&mut self, wanted: usize) -> Range<usize> {
        let rows = self.program.layout.rows;
        if self.filled == rows {
            for past in &self.program.pasts {
                W::move_down(&mut self.store[past.start..][..past.length + rows], rows);
            }
            self.filled = 0;
        }
        let first = self.filled;
        self.filled = rows.min(first + wanted);
        first..self.filled
    }

    fn load<T: Word>(&mut self, inputs: &[T], rows: Range<usize>) -> Option<()> {
        let ports = &self.program.inputs;
        let inputs = &inputs[..rows.len() * ports.len()];
        self.store.fill_columns(inputs, ports.len(), |column| ports[column].offset + rows.start);
        for input in ports {
            let values = &self.store[input.offset..][rows.clone()];
            let ends = (input.least.clone(), input.greatest.clone());
            let widened = values
                .iter()
                .fold(ends.clone(), |(least, greatest), value| (least.min(value.clone()), greatest.max(value.clone())));
            (widened == ends).then_some(())?;
        }
        Some(())
    }

    fn compute(&mut self, rows: Range<usize>) {
        let Self { program, store, scratch, .. } = self;
        let mut fire = |neurons: &[SignalId], rows: Range<usize>| {
            for id in neurons {
                let layer = program.layers[id.0].as_ref().expect("a neuron has a layer");
                layer.fire(store, rows.clone(), &program.layout.signals[id.0], scratch);
            }
        };
        fire(&program.schedule.before, rows.clone());
        if !program.schedule.looped.is_empty() {
            rows.clone().for_each(|row| fire(&program.schedule.looped, row..row + 1));
        }
        fire(&program.schedule.after, rows);
    }

    fn unload<T: Word>(&self, rows: Range<usize>, outputs: &mut [T]) {
        let width = self.program.outputs.len();
        for (column, &offset) in self.program.outputs.iter().enumerate() {
            for (value, row) in self.store[offset..][rows.clone()].iter().zip(outputs.chunks_exact_mut(width)) {
                row[column] = value.convert().expect("the rows' type holds every output");
            }
        }
    }

    /// The store from the last row onward.
    fn last_row(&self) -> &[W] {
        &self.store[self.filled.checked_sub(1).expect("a row has been computed since the reset")..]
    }
}

impl<W: Word, V: Holds<W>, T: Word> Runs<T> for Machine<W, V> {
    fn run(&mut self, inputs: &[T], outputs: &mut [T]) -> Option<()> {
        let (input_width, output_width) = (self.program.inputs.len(), self.program.outputs.len());
        let count = outputs.len() / output_width;
        let mut done = 0;
        while done < count {
            let rows = self.advance(MOST_ROWS.min(count - done));
            self.load(&inputs[done * input_width..], rows.clone())?;
            self.compute(rows.clone());
            self.unload(rows.clone(), &mut outputs[done * output_width..]);
            done += rows.len();
        }
        Some(())
    }
}

impl<W: Word, V: Holds<W>> Engine for Machine<W, V> {
    fn reset(&mut self) {
        for past in &self.program.pasts {
            self.store[past.start..][..past.length].fill(past.initial.clone());
        }
        self.filled = 0;
    }

    fn value(&self, id: SignalId, index: usize) -> Number {
        let stretches = &self.program.layout.signals[id.0];
        assert!(index < stretches.elements, "the signal has this element");
        stretches.form(index).value(self.last_row()[stretches.offset(index)].clone())
    }

    fn integers(&self, id: SignalId) -> Option<Vec<i64>> {
        let (stretches, row) = (&self.program.layout.signals[id.0], self.last_row());
        let are_whole = stretches.forms.iter().all(|form| form.denominator.is_one());
        are_whole.then(|| (0..stretches.elements).map(|index| row[stretches.offset(index)].small()).collect())?
    }

    fn level(&self, id: SignalId, index: usize) -> Number {
        match &self.program.layers[id.0] {
            Some(layer) => layer.level(self.last_row(), index),
            None => self.value(id, index),
        }
    }

    fn duplicate(&self) -> Box<dyn Engine> {
        Box::new(self.clone())
    }
}
