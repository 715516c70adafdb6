//! Where values are kept while a block of rows is computed.
//!
//! Each element of each signal has one stretch of the store: first the past that `prev` can reach, then a place for
//! each row of the block. Every reference, to the present or the past, is thus a fixed offset plus the row's number.

use nngen_spec::{Ref, SignalId, Spec};

use crate::form::Form;

/// The rows that are computed at a time.
pub const MOST_ROWS: usize = 128;
/// Networks with very many elements take shorter blocks, to keep the store near this many values.
const MOST_VALUES: usize = 1 << 22;

pub struct Layout {
    /// The rows in a block.
    pub rows: usize,
    /// The length of the store.
    pub size: usize,
    /// By signal, then by index.
    pub elements: Vec<Vec<Element>>,
}

pub struct Element {
    /// The place of the block's first row.
    pub offset: usize,
    pub history: usize,
    pub form: Form,
}

impl Layout {
    /// Every form starts as that of a bit.
    pub fn new(spec: &Spec) -> Self {
        let count: usize = spec.signals.iter().map(|signal| signal.len()).sum();
        // The past moves down after each block, so a long past takes a long block.
        let longest = spec.ids().map(|id| spec.history(id)).max().unwrap_or(0);
        let rows = (MOST_VALUES / count.max(1)).clamp(1, (longest + 1).next_multiple_of(MOST_ROWS));
        let mut size = 0;
        let mut place = |history| {
            size += history + rows;
            Element { offset: size - rows, history, form: Form::integer(1) }
        };
        let elements = (spec.signals.iter().enumerate())
            .map(|(id, signal)| signal.initial.iter().map(|_| place(spec.history(SignalId(id)))).collect())
            .collect();
        Self { rows, size, elements }
    }

    pub fn offset(&self, read: &Ref) -> usize {
        self.elements[read.signal.0][read.index].offset - read.age
    }

    pub fn form(&self, read: &Ref) -> &Form {
        &self.elements[read.signal.0][read.index].form
    }
}
