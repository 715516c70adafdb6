//! Runs a program, a block of rows at a time.

use std::ops::Range;
use std::sync::Arc;

use nngen_spec::{Int, Number, SignalId, Spec};

use crate::layout::MOST_ROWS;
use crate::program::Program;
use crate::store::Store;
use crate::word::Word;

/// A machine, whatever its word.
pub trait Engine: Runs<i16> + Runs<i64> + Runs<Int> + Send + Sync {
    fn reset(&mut self);
    fn value(&self, id: SignalId, index: usize) -> Number;
    fn level(&self, id: SignalId, index: usize) -> Number;
    fn duplicate(&self) -> Box<dyn Engine>;
}

/// Takes and gives rows as values of type `T`.
pub trait Runs<T> {
    /// Computes as many rows as `outputs` has room for.
    fn run(&mut self, inputs: &[T], outputs: &mut [T]);
}

/// A machine in the narrowest word that cannot overflow.
pub fn narrowest(spec: &Spec) -> Box<dyn Engine> {
    let attempts = [start::<i16>, start::<i32>, start::<i64>, start::<i128>, start::<Int>];
    attempts.iter().find_map(|start| start(spec)).expect("integers of any size hold every value")
}

pub fn start<W: Word>(spec: &Spec) -> Option<Box<dyn Engine>> {
    let program = Arc::new(Program::<W>::new(spec)?);
    let store = Store::new(program.layout.size);
    let mut machine = Machine { store, results: vec![W::zero(); MOST_ROWS], filled: 0, program };
    machine.reset();
    Some(Box::new(machine))
}

#[derive(Clone)]
struct Machine<W: Word> {
    program: Arc<Program<W>>,
    store: Store<W>,
    /// One unit's values, on their way to the store.
    results: Vec<W>,
    /// How many rows of the block are done.
    filled: usize,
}

impl<W: Word> Machine<W> {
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

    fn load<T: Word>(&mut self, inputs: &[T], rows: Range<usize>) {
        let ports = &self.program.inputs;
        let inputs = &inputs[..rows.len() * ports.len()];
        self.store.fill_columns(inputs, ports.len(), |column| ports[column].offset + rows.start);
        for input in ports {
            let values = &self.store[input.offset..][rows.clone()];
            let ends = (input.least.clone(), input.greatest.clone());
            let widened = values
                .iter()
                .fold(ends.clone(), |(least, greatest), value| (least.min(value.clone()), greatest.max(value.clone())));
            assert!(widened == ends, "an input fits its type");
        }
    }

    fn compute(&mut self, rows: Range<usize>) {
        let Self { program, store, results, .. } = self;
        let mut fire = |neurons: &[SignalId], rows: Range<usize>| {
            let results = &mut results[..rows.len()];
            for id in neurons {
                for (unit, element) in program.units[id.0].iter().zip(&program.layout.elements[id.0]) {
                    unit.fire(&store[rows.start..], results);
                    store[element.offset..][rows.clone()].clone_from_slice(results);
                }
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

impl<W: Word, T: Word> Runs<T> for Machine<W> {
    fn run(&mut self, inputs: &[T], outputs: &mut [T]) {
        let (input_width, output_width) = (self.program.inputs.len(), self.program.outputs.len());
        let count = outputs.len() / output_width;
        let mut done = 0;
        while done < count {
            let rows = self.advance(MOST_ROWS.min(count - done));
            self.load(&inputs[done * input_width..], rows.clone());
            self.compute(rows.clone());
            self.unload(rows.clone(), &mut outputs[done * output_width..]);
            done += rows.len();
        }
    }
}

impl<W: Word> Engine for Machine<W> {
    fn reset(&mut self) {
        for past in &self.program.pasts {
            self.store[past.start..][..past.length].fill(past.initial.clone());
        }
        self.filled = 0;
    }

    fn value(&self, id: SignalId, index: usize) -> Number {
        let element = &self.program.layout.elements[id.0][index];
        element.form.value(self.last_row()[element.offset].clone())
    }

    fn level(&self, id: SignalId, index: usize) -> Number {
        match self.program.units[id.0].get(index) {
            Some(unit) => unit.level(self.last_row()),
            None => self.value(id, index),
        }
    }

    fn duplicate(&self) -> Box<dyn Engine> {
        Box::new(self.clone())
    }
}
