//! Outputs as CSV.

use std::sync::Arc;

use nngen_spec::{Int, Spec, Window};
use rustc_hash::FxHashMap;

use super::shown::{Content, Shown, as_text, columns, scaled};
use super::value::Value;

/// The most scaled cells whose text is remembered.
const MOST_REMEMBERED: usize = 1 << 16;

/// Gives the text of a header, and of rows of outputs as the spec's `[decode]` shows them.
#[derive(Clone)]
pub struct Writer {
    /// Each with the cells of its classes, if it has any.
    columns: Arc<[(Shown, Vec<Vec<u8>>)]>,
    /// The names of the inputs' elements, if they are shown too.
    inputs: Arc<[String]>,
    width: usize,
    window: Window,
    /// How many samples come before the next row.
    position: usize,
    /// Scaled cells, by column and value. They recur, and are slow to work out.
    remembered: FxHashMap<(usize, Int), String>,
}

impl Writer {
    /// With `raw`, `[decode]` is passed over, and cells are the ports' own values.
    pub fn new(spec: &Spec, raw: bool) -> Self {
        let with_classes = |column: Shown| {
            let names = if let Content::Classes(classes) = &column.content { &classes.names[..] } else { &[] };
            let cells = names.iter().map(|name| cell(name)).collect();
            (column, cells)
        };
        let columns = columns(spec, raw).into_iter().map(with_classes).collect();
        let width = spec.outputs.iter().map(|&id| spec.signal(id).len()).sum();
        Self { columns, inputs: [].into(), width, window: spec.window, position: 0, remembered: FxHashMap::default() }
    }

    /// A writer of the integers at all the ports: the inputs of every sample, and the outputs where it gives a result.
    pub fn of_ports(spec: &Spec) -> Self {
        let inputs = spec.inputs().iter().flat_map(|&id| spec.signal(id).element_names()).collect();
        Self { inputs, ..Self::new(spec, true) }
    }

    pub fn header(&self) -> Vec<u8> {
        let names = self.inputs.iter().chain(self.columns.iter().map(|(column, _)| &column.name));
        let mut text = names.map(|name| cell(name)).collect::<Vec<_>>().join(&b',');
        text.push(b'\n');
        text
    }

    /// The number of values in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Says how many samples come before the next row, where another writer has had some of them.
    pub fn seek(&mut self, position: usize) {
        self.position = position;
    }

    /// The outputs for any number of samples, laid end to end. Only those that end a window are shown.
    pub fn rows<T: Value>(&mut self, rows: &[T]) -> Vec<u8> {
        let mut text = Vec::with_capacity(2 * rows.len());
        let (window, first) = (self.window, self.position);
        self.position += rows.len() / self.width;
        let is_shown = |&(sample, _): &(usize, &[T])| window == Window::default() || window.gives_result(sample);
        for (_, outputs) in (first..).zip(rows.chunks_exact(self.width)).filter(is_shown) {
            for (number, (column, cells)) in self.columns.iter().enumerate() {
                match &column.content {
                    Content::Integer { place } => integer(&mut text, &outputs[*place]),
                    Content::Scaled { place, scale, offset } => {
                        let cell = self.remembered.entry((number, outputs[*place].clone().into()));
                        text.extend(
                            cell.or_insert_with_key(|(_, value)| scaled(value.clone(), scale, offset)).as_bytes(),
                        );
                    }
                    Content::Classes(classes) => text.extend(&cells[classes.pick(outputs)]),
                }
                text.push(if number + 1 < self.columns.len() { b',' } else { b'\n' });
            }
        }
        if self.remembered.len() > MOST_REMEMBERED {
            self.remembered.clear();
        }
        text
    }

    /// Like [`rows`](Self::rows), after the inputs if this writer shows them.
    pub fn samples<T: Value>(&mut self, inputs: &[T], outputs: &[T]) -> Vec<u8> {
        if self.inputs.is_empty() {
            return self.rows(outputs);
        }
        let first = self.position;
        let (results, mut text) = (self.rows(outputs), Vec::with_capacity(2 * (inputs.len() + outputs.len())));
        let (mut results, no_result) =
            (results.split_inclusive(|&byte| byte == b'\n'), ",".repeat(self.width - 1) + "\n");
        for (sample, inputs) in (first..).zip(inputs.chunks_exact(self.inputs.len())) {
            for value in inputs {
                integer(&mut text, value);
                text.push(b',');
            }
            let result = self.window.gives_result(sample).then(|| results.next()).flatten();
            text.extend(result.unwrap_or(no_result.as_bytes()));
        }
        text
    }
}

#[inline(always)]
fn integer<T: Value>(text: &mut Vec<u8>, value: &T) {
    match value.small() {
        Some(digit @ 0..10) => text.push(b'0' + digit as u8),
        Some(small) => text.extend(itoa::Buffer::new().format(small).as_bytes()),
        None => text.extend(value.clone().into().to_string().as_bytes()),
    }
}

/// A name as a cell, in quotes if it needs them.
fn cell(name: &str) -> Vec<u8> {
    let mut csv = csv::WriterBuilder::new().buffer_capacity(64).from_writer(Vec::new());
    csv.write_record([as_text(name).as_bytes()]).expect("memory takes any text");
    let mut cell = csv.into_inner().expect("memory takes any text");
    cell.pop_if(|end| *end == b'\n');
    cell
}
