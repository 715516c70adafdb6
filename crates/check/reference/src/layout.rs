//! Where values are kept while a block of rows is computed.
//!
//! Each element of each signal has one stretch of the store: first the past that `prev` can reach, then a place for
//! each row of the block. Every reference, to the present or the past, is thus a fixed offset plus the row's number.

use nngen_spec::{Ref, SignalId, Spec};

use crate::form::Form;

/// The rows that are computed at a time.
pub const MOST_ROWS: usize = 128;
/// The rows whose products a convolution takes side by side. Fewer take as long.
pub const LANES: usize = 32;
/// Networks with very many elements take shorter blocks, to keep the store near this many values.
const USUAL_VALUES: usize = 1 << 22;
/// To fill the lanes, it may grow to this many.
const MOST_VALUES: usize = 1 << 25;

pub struct Layout {
    /// The rows in a block.
    pub rows: usize,
    /// The length of the store.
    pub size: usize,
    pub signals: Vec<Stretches>,
}

/// The stretches of one signal's elements, which lie end to end.
#[derive(Clone)]
pub struct Stretches {
    start: usize,
    length: usize,
    pub elements: usize,
    pub history: usize,
    /// One for all elements, or one a channel.
    pub forms: Vec<Form>,
}

impl Stretches {
    /// The place of the block's first row.
    #[inline]
    pub fn offset(&self, index: usize) -> usize {
        self.start + index * self.length + self.history
    }

    pub fn form(&self, index: usize) -> &Form {
        &self.forms[index % self.forms.len()]
    }
}

impl Layout {
    /// Every form starts as that of a bit.
    pub fn new(spec: &Spec) -> Self {
        let count = spec.signals.iter().map(|signal| signal.len()).sum::<usize>().max(1);
        // The past moves down after each block, so a long past takes a long block.
        let longest = spec.ids().map(|id| spec.history(id)).max().unwrap_or(0);
        let room = (USUAL_VALUES / count / LANES * LANES).max(LANES.min(MOST_VALUES / count));
        let rows = room.clamp(1, (longest + 1).next_multiple_of(MOST_ROWS));
        let mut size = 0;
        let place = |id: SignalId| {
            let (start, history) = (size, spec.history(id));
            size += (history + rows) * spec.signal(id).len();
            Stretches {
                start,
                length: history + rows,
                elements: spec.signal(id).len(),
                history,
                forms: vec![Form::integer(1)],
            }
        };
        let signals = spec.ids().map(place).collect();
        Self { rows, size, signals }
    }

    pub fn offset(&self, read: &Ref) -> usize {
        self.signals[read.signal.0].offset(read.index) - read.age
    }

    pub fn form(&self, read: &Ref) -> &Form {
        self.signals[read.signal.0].form(read.index)
    }
}
