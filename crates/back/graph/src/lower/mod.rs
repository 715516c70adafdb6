//! From layers to a graph, one layer at a time.

mod discrete;
mod limits;
mod products;
mod signals;
mod sums;
mod tally;
mod tree;

use itertools::Itertools;
use nngen_layers::{Network, Op, Range};
use nngen_spec::{Number, Ref, SignalId, Type};
use rustc_hash::FxHashSet;

pub use self::limits::check_bits;
pub use self::signals::Detail;
use self::signals::Signals;
use crate::build::{Builder, Form};
use crate::math::number;
use crate::{Error, Excess, Graph, Signal};

/// The graph that computes exactly what the network does. Its signals are the network's layers.
pub fn lower(network: &Network, detail: Detail) -> Result<Graph, Error> {
    check_bits(network)?;
    let layers = network.needed();
    let mut lowering = Lowering::new(network, &layers, &network.outputs, detail)?;
    let reads = layers.iter().flat_map(|&id| network[id].op.reads());
    let inputs = reads.filter(|read| network[read.signal].op == Op::Input);
    lowering.wanted = Some(inputs.map(|read| (read.signal, read.index)).collect());
    lowering.layers(&layers)?;
    let Lowering { mut builder, signals, .. } = lowering;
    for &id in &network.outputs {
        builder.origin = (id, 0);
        let wires = builder.wires(signals.shared(id), network[id].ty == Type::Bipolar);
        builder.graph.outputs.push((id, wires));
    }
    builder.graph.inputs.clone_from(&network.inputs);
    builder.graph.values = signals.into_values();
    Ok(builder.finish())
}

/// The graph of some layers, and the elements on each of its inputs: one port for each other layer and age that they read.
pub fn lower_part(
    network: &Network,
    layers: &[SignalId],
    outputs: &[SignalId],
    detail: Detail,
) -> Result<(Graph, Vec<Vec<Ref>>), Error> {
    let mut is_inside = vec![false; network.layers.len()];
    layers.iter().for_each(|id| is_inside[id.0] = true);
    let layers = network.order.iter().copied().filter(|id| is_inside[id.0]).collect_vec();
    let mut lowering = Lowering::new(network, &layers, outputs, detail)?;
    let outside = layers.iter().flat_map(|&id| network[id].op.reads()).filter(|read| !is_inside[read.signal.0]);
    let outside = outside
        .map(|read| Ref { inverted: false, ..read })
        .sorted_by_key(|read| (read.signal, read.age, read.index))
        .dedup();
    let ports = outside
        .collect_vec()
        .chunk_by(|a, b| (a.signal, a.age) == (b.signal, b.age))
        .map(<[Ref]>::to_vec)
        .collect_vec();
    for reads in &ports {
        let (layer, age) = (&network[reads[0].signal], reads[0].age);
        let name = if age == 0 { layer.name.clone() } else { format!("{}_prev_{age}", layer.name) };
        let values =
            lowering.builder.input(&name, layer.ty, &reads.iter().map(|&read| network.range(read)).collect_vec());
        lowering.signals.give(reads.iter().copied().zip(values));
    }
    lowering.layers(&layers)?;
    let Lowering { mut builder, signals, .. } = lowering;
    for &id in outputs {
        builder.origin = (id, 0);
        builder.output(signals.shared(id), network[id].ty == Type::Bipolar);
    }
    Ok((builder.finish(), ports))
}

/// For each element of each layer, needed or not, the bounds that the graph proves on its value in the spec.
pub fn ranges(network: &Network) -> Result<Vec<Vec<(Number, Number)>>, Error> {
    check_bits(network)?;
    let mut lowering = Lowering::new(network, &network.order, &[], Detail::Layers)?;
    lowering.layers(&network.order)?;
    let range = |id: SignalId, value: &Form| {
        let (low, high) = lowering.builder.core_range(value);
        (value.at(&low) * &network[id].unit, value.at(&high) * &network[id].unit)
    };
    Ok(network.ids().map(|id| lowering.signals.shared(id).iter().map(|value| range(id, value)).collect()).collect())
}

struct Lowering<'a> {
    network: &'a Network,
    builder: Builder,
    signals: Signals<'a>,
    /// The elements of the inputs that get a node, if not all do. A huge port may be mostly unread.
    wanted: Option<FxHashSet<(SignalId, usize)>>,
}

impl<'a> Lowering<'a> {
    fn new(network: &'a Network, layers: &[SignalId], outputs: &[SignalId], detail: Detail) -> Result<Self, Error> {
        limits::check_products(network, layers)?;
        let mut builder = Builder::new();
        let signal = |layer: &nngen_layers::Layer| Signal {
            name: layer.name.clone(),
            kind: layer.kind.clone(),
            is_vector: layer.is_vector,
            len: layer.len(),
            ty: layer.ty,
        };
        builder.graph.signals = network.layers.iter().map(signal).collect();
        Ok(Self { network, builder, signals: Signals::new(network, outputs, detail), wanted: None })
    }

    fn layers(&mut self, layers: &[SignalId]) -> Result<(), Error> {
        for &id in layers {
            self.builder.origin = (id, 0);
            let values = self.layer(id).map_err(|excess| Error { signal: self.network[id].name.clone(), excess })?;
            self.signals.define(&mut self.builder, id, values);
        }
        Ok(())
    }

    /// The value of each element.
    fn layer(&mut self, id: SignalId) -> Result<Vec<Form>, Excess> {
        let Lowering { builder, signals, network, wanted } = self;
        let layer = &network[id];
        Ok(match &layer.op {
            Op::Input => {
                let is_wanted = |index| wanted.as_ref().is_none_or(|wanted| wanted.contains(&(id, index)));
                let range = |index| if is_wanted(index) { Range::of(layer.ty) } else { Range::default() };
                builder.input_elements((0..layer.len()).map(range))
            }
            Op::Weighted(weighted) => sums::weighted(builder, signals, weighted)?,
            Op::Products(terms) => vec![products::lower(builder, signals, terms)?],
            Op::Pool(pool) => sums::pool(builder, signals, pool)?,
            Op::Add(add) => sums::add(builder, signals, add)?,
            Op::Gate(gate) => {
                let excitation = Form::sum(&signals.read(builder, &gate.excitatory));
                let mut needed = signals.read(builder, &gate.inhibitory).into_iter().map(Form::inverted).collect_vec();
                needed.push(builder.at_least(&excitation, &gate.threshold));
                vec![builder.all(&needed)]
            }
            Op::Discrete(neurons) => {
                let inputs = signals.read(builder, &neurons.inputs);
                discrete::lower(builder, neurons, &inputs)?
            }
            Op::Argmax(scores) => {
                let values = signals.read_open(builder, &scores.iter().map(|(score, _)| *score).collect_vec());
                let scores = values.into_iter().zip(scores).map(|(value, (_, factor))| value.times(&number(factor)));
                vec![builder.argmax(&scores.collect_vec())]
            }
        })
    }
}
