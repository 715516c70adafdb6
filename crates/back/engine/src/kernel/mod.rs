//! A network as kernels: the passes of an engine over its memory, whatever its number of lanes.
//!
//! Every stored value is a signed byte, its *code*, which is the value less its layer's offset.

mod coding;
mod divide;
mod finish;
mod gather;
mod lower;
mod pairs;
mod steps;
mod sums;

use nngen_spec::{Axis, SignalId};

pub use coding::Coding;
pub use divide::{Line, Requantizer};
pub use lower::lower;
pub use pairs::FRACTION_BITS;

/// With more, the requantizer's one result a cycle would keep most of them waiting.
pub const LANES: [usize; 5] = [2, 4, 8, 16, 32];

/// The tensor that holds every input element, in port order.
pub const INPUT: usize = 0;

#[derive(Clone, Debug)]
pub struct Kernels {
    /// In the order in which they run.
    pub kernels: Vec<Kernel>,
    pub tensors: Vec<Tensor>,
    /// For each layer; none if its values are too wide for a code.
    pub codings: Vec<Option<Coding>>,
}

/// Values that lie together in memory.
#[derive(Clone, Debug)]
pub struct Tensor {
    pub places: usize,
    pub channels: usize,
    /// How many earlier samples are kept before the present one.
    pub ages: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub tensor: usize,
    pub index: usize,
    pub age: usize,
}

/// Sums over sliding windows, and what becomes of each sum.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// The layer that it works for.
    pub owner: SignalId,
    pub purpose: Purpose,
    pub sums: Sums,
    pub requantizer: Requantizer,
    pub lookup: Option<Lookup>,
    /// Where its first result goes, if anything reads them.
    pub target: Option<Element>,
    /// The argmax layers that watch its results.
    pub argmaxes: Vec<SignalId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It gives the codes of its layer.
    Codes,
    /// It gives the values of its layer, which are plain sums and skip the divider.
    Sums,
    /// The same, but only in the right order, which is all that an argmax needs.
    Ranks,
    /// It lays values out as its layer needs them.
    Gather,
    /// It makes every sample of its layer one older. On the first sample it writes its padding, the initial value.
    Age,
}

/// A convolution of codes. A dense layer has one window of one tap.
#[derive(Clone, Debug)]
pub struct Sums {
    pub axes: [Axis; 2],
    /// Place by place, `columns` at each.
    pub inputs: Vec<Element>,
    pub columns: usize,
    pub groups: usize,
    /// One row a filter, in the order `[kernel row][kernel column][column of its group]`.
    pub weights: Vec<Vec<i8>>,
    pub pad: i8,
    /// Whether the greatest code stands in for the sum.
    pub is_max: bool,
}

/// After the requantizer: `clamp((own[code] + other[the other operand's code]) >> FRACTION_BITS)`.
#[derive(Clone, Debug)]
pub struct Lookup {
    /// Each is indexed by the bits of a code.
    pub own: Vec<i64>,
    pub other: Vec<i64>,
    /// The first element of the other operand, which lies as the results do.
    pub operand: Option<Element>,
    pub low: i64,
    pub high: i64,
    /// The layer whose codes the requantizer gives, if one was merged into this kernel.
    pub merged: Option<SignalId>,
}

impl Tensor {
    /// The bytes from one place to the next: whole words.
    pub fn pitch(&self, lanes: usize) -> usize {
        self.channels.next_multiple_of(lanes)
    }

    /// Where an element is among the tensor's bytes. They lie place by place, and the oldest sample first.
    pub fn offset(&self, Element { index, age, .. }: Element, lanes: usize) -> usize {
        ((self.ages - age) * self.places + index / self.channels) * self.pitch(lanes) + index % self.channels
    }
}

impl Sums {
    /// Whether every column moves by the same bytes from place to place, and from row to row, with any lanes.
    pub fn is_regular(&self, tensors: &[Tensor]) -> bool {
        let (width, columns) = (self.axes[1].size, self.columns);
        let is_even = |lanes: usize| {
            let offset =
                |at: usize| self.inputs.get(at).map_or(0, |&read| tensors[read.tensor].offset(read, lanes) as i64);
            let [down, across] = [width * columns, columns].map(|at| offset(at) - offset(0));
            let wanted = |at: usize| {
                offset(at % columns) + (at / columns / width) as i64 * down + (at / columns % width) as i64 * across
            };
            (0..self.inputs.len())
                .all(|at| self.inputs[at].tensor == self.inputs[at % columns].tensor && offset(at) == wanted(at))
        };
        self.windows() == 1 || LANES.into_iter().all(is_even)
    }

    pub fn filters(&self) -> usize {
        self.weights.len()
    }

    pub fn windows(&self) -> usize {
        self.axes.iter().map(Axis::windows).product()
    }

    /// The columns of one group.
    pub fn depth(&self) -> usize {
        self.columns / self.groups
    }

    /// The first column that a filter reads.
    pub fn first_column(&self, filter: usize) -> usize {
        filter / (self.filters() / self.groups) * self.depth()
    }
}

impl Kernel {
    pub fn operand(&self) -> Option<Element> {
        self.lookup.as_ref()?.operand
    }
}
