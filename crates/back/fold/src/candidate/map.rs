//! Inputs that can come one place at a time.

use itertools::Itertools;
use nngen_layers::{Layer, Network, Range};
use nngen_spec::{Axis, Ref, SignalId, Type, Windows};

/// A shorter window over the past is smaller in flip-flops.
const FEWEST_AGES: usize = 8;

/// A feature map, and the windows that a layer takes of it.
#[derive(Clone, Debug)]
pub struct Map {
    pub windows: Windows,
    pub source: Source,
    /// It holds every input.
    pub ty: Type,
    /// For each channel.
    pub ranges: Vec<Range>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// The whole of a layer, in its order.
    Layer(SignalId),
    /// The same elements at each place, each place one sample older or newer than the last.
    History { elements: Vec<Ref>, first_age: usize, last_age: usize },
    /// Anything else.
    Mixed,
}

impl Map {
    pub fn new(network: &Network, windows: Windows) -> Self {
        let of_channel =
            |channel| windows.inputs[channel..].iter().step_by(windows.channels).map(|&read| network.range(read));
        let ranges = (0..windows.channels).filter_map(|channel| of_channel(channel).reduce(Range::union)).collect_vec();
        let types = windows.inputs.iter().map(|read| network[read.signal].ty).dedup();
        let ty = types.reduce(|a, b| if a == b { a } else { Range::of(a).union(Range::of(b)).ty() });
        Self { source: source(network, &windows), ty: ty.expect("a map has inputs"), ranges, windows }
    }

    /// The operand of a layer that works on each place by itself.
    pub fn of_places(network: &Network, inputs: &[Ref], layer: &Layer) -> Self {
        let channels = layer.channels.len();
        Self::new(
            network,
            Windows { inputs: inputs.to_vec(), axes: vec![Axis::new(inputs.len() / channels, 1)], channels },
        )
    }

    /// The inputs of a dense layer as one window over a feature map or over the past, if they are most of one.
    pub fn of_dense(network: &Network, reads: &[Ref]) -> Option<Self> {
        let (newest, oldest) = reads.iter().map(|read| read.age).minmax().into_option()?;
        let (inputs, channels) = if oldest == 0 {
            let id = reads.iter().map(|read| read.signal).all_equal_value().ok()?;
            (network.elements(id).collect_vec(), network[id].channels.len())
        } else {
            let elements = reads.iter().map(|read| Ref { age: 0, ..*read }).sorted().dedup().collect_vec();
            let ages = (newest..=oldest).rev();
            if oldest - newest < FEWEST_AGES - 1 || (oldest - newest) * elements.len() > 4 * reads.len() {
                return None;
            }
            (ages.cartesian_product(&elements).map(|(age, &read)| Ref { age, ..read }).collect(), elements.len())
        };
        let places = inputs.len() / channels;
        (places > 1).then(|| Self::new(network, Windows { inputs, axes: vec![Axis::new(places, places)], channels }))
    }

    pub fn places(&self) -> usize {
        self.windows.inputs.len() / self.windows.channels
    }

    /// The bits of all channels at one place.
    pub fn pixel_bits(&self) -> usize {
        self.windows.channels * self.ty.bits() as usize
    }

    pub fn has_padding(&self) -> bool {
        let reaches_out = |axis: &Axis| (axis.windows() - 1) * axis.stride + axis.span() > axis.size;
        self.windows.axes.iter().any(|axis| axis.padding[0] > 0 || reaches_out(axis))
    }
}

fn source(network: &Network, windows: &Windows) -> Source {
    let (inputs, first) = (&windows.inputs, windows.inputs[0]);
    if inputs.iter().copied().eq(network.elements(first.signal)) {
        return Source::Layer(first.signal);
    }
    let elements = windows.at(0).iter().map(|read| Ref::now(read.signal, read.index)).collect_vec();
    let (first_age, last_age) = (first.age, inputs[inputs.len() - 1].age);
    let mut ages = (first_age.min(last_age)..=first_age.max(last_age)).collect_vec();
    if first_age > last_age {
        ages.reverse();
    }
    let history = ages.iter().cartesian_product(&elements).map(|(&age, &read)| Ref { age, ..read });
    let is_long = ages.len() * elements.len() * network[first.signal].bits() >= FEWEST_AGES * FEWEST_AGES;
    if ages.len() > 1 && is_long && history.eq(inputs.iter().copied()) {
        return Source::History { elements, first_age, last_age };
    }
    Source::Mixed
}
