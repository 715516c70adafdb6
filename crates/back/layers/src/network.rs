//! The representation.

use itertools::Itertools;
use nngen_spec::{Discrete, Int, McCullochPitts, Number, Pooling, Ref, SignalId, Type, Windows};

use crate::{Range, Response, components};

/// The layers have the numbers of the spec's signals. A few more may follow them.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    pub name: String,
    pub layers: Vec<Layer>,
    /// In port order.
    pub inputs: Vec<SignalId>,
    pub outputs: Vec<SignalId>,
    /// Every layer, the inputs first. Each comes after those that it reads, even through `prev` unless in a loop.
    pub order: Vec<SignalId>,
}

/// Its elements are in row-major order, so element i is in channel `i % channels`.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    pub name: String,
    /// The kind of neuron in the spec's words, for comments.
    pub kind: String,
    /// Whether elements are written `x[0]`, even if there is only one.
    pub is_vector: bool,
    /// The last axis is the channels. A plain vector has only that.
    pub shape: Vec<usize>,
    /// It holds every value. For a port it is the port's.
    pub ty: Type,
    /// The spec's value is this times the layer's. It is 1 unless the spec's can be a fraction.
    pub unit: Number,
    pub provenance: Provenance,
    /// For each element, what `prev` reads before the first sample.
    pub initial: Vec<Int>,
    /// For each channel, bounds on the present value.
    pub ranges: Vec<Range>,
    /// For each channel, its number in the spec. Some are missing if the network has been pruned.
    pub channels: Vec<usize>,
    pub op: Op,
}

/// What a layer is to the spec.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    /// A signal with a type, and these very values.
    Whole,
    /// A signal whose values can be fractions.
    Fractional,
    /// Nothing: the compiler added it.
    Compiler,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Input,
    Weighted(Weighted),
    Products(Products),
    Pool(Pool),
    Add(Add),
    Gate(McCullochPitts),
    Discrete(Discrete),
    /// Each score is an element times a positive factor.
    Argmax(Vec<(Ref, Int)>),
}

/// For each window and filter, the response to `Σ weight · input`. A dense layer has no axes, and so one window of one
/// tap, in which every input is a channel.
#[derive(Clone, Debug, PartialEq)]
pub struct Weighted {
    pub windows: Windows,
    /// The input's channels and the filters are each cut into this many runs, and a filter reads only its own run.
    pub groups: usize,
    /// One row a filter, in the order `[kernel row][kernel column][channel of its group]`, with no common factor.
    pub weights: Vec<Vec<Int>>,
    /// What the padding reads. It need not fit the input's type. No window hangs over it.
    pub pad_value: Int,
    pub responses: Vec<Response>,
}

/// The response to a weighted sum of ANDs.
#[derive(Clone, Debug, PartialEq)]
pub struct Products {
    /// Each is a weight and its bits, of which there is at least one.
    pub terms: Vec<(Int, Vec<Ref>)>,
    pub response: Response,
}

/// For each window and channel, the response to the greatest value, or to a mean whose divisor differs between
/// windows. That mean is counted in parts, as many to a whole as `parts` says, so that it is whole too.
#[derive(Clone, Debug, PartialEq)]
pub struct Pool {
    pub windows: Windows,
    pub pooling: Pooling,
    pub parts: Int,
    pub responses: Vec<Response>,
}

/// For each element, the response to the sum of its terms.
#[derive(Clone, Debug, PartialEq)]
pub struct Add {
    pub terms: Vec<Term>,
    pub responses: Vec<Response>,
}

/// One operand of an [`Add`].
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub inputs: Vec<Ref>,
    /// For each channel, a response to the input that stands in for it, if the spec rounds each operand first.
    pub rescale: Option<Vec<Response>>,
    /// One a channel.
    pub weights: Vec<Int>,
}

impl std::ops::Index<SignalId> for Network {
    type Output = Layer;
    fn index(&self, id: SignalId) -> &Layer {
        &self.layers[id.0]
    }
}

impl Network {
    pub fn ids(&self) -> impl Iterator<Item = SignalId> + use<> {
        (0..self.layers.len()).map(SignalId)
    }

    /// The present value of every element of a layer.
    pub fn elements(&self, id: SignalId) -> impl Iterator<Item = Ref> + Clone + use<> {
        (0..self[id].len()).map(move |index| Ref::now(id, index))
    }

    /// Bounds on what a reference reads.
    pub fn range(&self, read: Ref) -> Range {
        let layer = &self[read.signal];
        let mut range = layer.ranges[read.index % layer.ranges.len()].clone();
        if read.age > 0 {
            range = range.union(Range::only(layer.initial[read.index].clone()));
        }
        if read.inverted { Range::new(Int::ONE - range.high, Int::ONE - range.low) } else { range }
    }

    /// For each layer, the layers that it reads, at any age.
    pub fn sources(&self) -> Vec<Vec<usize>> {
        self.layers.iter().map(|layer| layer.op.reads().map(|read| read.signal.0).dedup().unique().collect()).collect()
    }

    /// For each layer, the number of its loop through `prev`, or a number of its own.
    pub fn loops(&self) -> Vec<usize> {
        components(&self.sources())
    }

    /// The layers that some output depends on, in order.
    pub fn needed(&self) -> Vec<SignalId> {
        let (sources, mut is_needed) = (self.sources(), vec![false; self.layers.len()]);
        let mut pending = self.outputs.iter().map(|id| id.0).collect_vec();
        while let Some(at) = pending.pop() {
            if !std::mem::replace(&mut is_needed[at], true) {
                pending.extend(&sources[at]);
            }
        }
        self.order.iter().copied().filter(|id| is_needed[id.0]).collect()
    }
}

#[allow(clippy::len_without_is_empty, reason = "a layer is never empty")]
impl Layer {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.initial.len()
    }

    /// The bits of one element.
    pub fn bits(&self) -> usize {
        self.ty.bits() as usize
    }

    /// The bits on the wires for a value, as a number. A bipolar value is one wire, low for -1.
    pub fn on_wires(&self, value: &Int) -> Int {
        if self.ty == Type::Bipolar { Int::from(*value > Int::ZERO) } else { value.clone() }
    }
}

impl Op {
    /// One for each channel, if it has any.
    pub fn responses(&self) -> &[Response] {
        match self {
            Op::Weighted(Weighted { responses, .. })
            | Op::Pool(Pool { responses, .. })
            | Op::Add(Add { responses, .. }) => responses,
            Op::Products(products) => std::slice::from_ref(&products.response),
            Op::Input | Op::Gate(_) | Op::Discrete(_) | Op::Argmax(_) => &[],
        }
    }

    /// Everything that it reads, repeats included.
    pub fn reads(&self) -> Box<dyn Iterator<Item = Ref> + '_> {
        match self {
            Op::Input => Box::new(std::iter::empty()),
            Op::Weighted(Weighted { windows: Windows { inputs, .. }, .. })
            | Op::Pool(Pool { windows: Windows { inputs, .. }, .. })
            | Op::Discrete(Discrete { inputs, .. }) => Box::new(inputs.iter().copied()),
            Op::Products(products) => Box::new(products.terms.iter().flat_map(|(_, bits)| bits).copied()),
            Op::Add(add) => Box::new(add.terms.iter().flat_map(|term| &term.inputs).copied()),
            Op::Gate(gate) => Box::new(gate.excitatory.iter().chain(&gate.inhibitory).copied()),
            Op::Argmax(scores) => Box::new(scores.iter().map(|(score, _)| *score)),
        }
    }
}

impl Weighted {
    pub fn filters(&self) -> usize {
        self.weights.len()
    }

    /// The input channels that a filter reads.
    pub fn channels_of(&self, filter: usize) -> std::ops::Range<usize> {
        let depth = self.windows.channels / self.groups;
        let first = filter / (self.filters() / self.groups) * depth;
        first..first + depth
    }

    /// The products in one sample, zero weights included.
    pub fn products(&self) -> usize {
        self.windows.count() * self.filters() * self.weights[0].len()
    }
}
