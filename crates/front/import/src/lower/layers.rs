//! Gathers units into the layers of a spec.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use nngen_spec::{
    Activation, Dense, Fires, Names, Network, Neuron, Number, Ref, Round, Signal, Source, Sums, Tlu, Type, limits,
};

use super::outputs::Output;
use super::units::{Shape, Transfer, Unit, Wire};
use crate::Error;

/// Adds the neurons to a network that has its inputs.
pub fn assemble(mut network: Network, mut names: Names, units: &[Unit], outputs: &[Output]) -> Result<Network, Error> {
    let mut refs = units.iter().map(|unit| unit.transfer.input()).collect_vec();
    let ports: HashMap<Wire, &Output> = outputs.iter().map(|output| (output.wires[0], output)).collect();
    let (mut hidden, mut weights) = (0, 0);
    for layer in layers(units, outputs) {
        let port = ports.get(&layer[0]);
        let name = match port {
            Some(output) if !output.argmax => output.name.clone(),
            Some(_) => names.fresh("scores"),
            None => {
                hidden += 1;
                names.fresh(&format!("hidden{hidden}"))
            }
        };
        // Rows that each read an input of their own would make a matrix of zeros, so they become separate neurons.
        let apart = port.is_none_or(|output| output.argmax) && is_diagonal(units, &layer);
        for (index, wires) in layer.chunks(if apart { 1 } else { layer.len() }).enumerate() {
            let name = if apart { names.fresh(&format!("{name}_{index}")) } else { name.clone() };
            let rows = wires.iter().map(|&wire| &units[wire]).collect_vec();
            let inputs = inputs(&rows, &refs, &network);
            weights += rows.len() * inputs.len();
            if weights > limits::ITEMS {
                return Err(Error::Invalid(format!("the model is past the limit of {} weights", limits::ITEMS)));
            }
            let id = network.push(Signal::neuron(name, neuron(&rows, inputs, &refs)));
            wires.iter().enumerate().for_each(|(index, &wire)| refs[wire] = Some(Ref::now(id, index)));
        }
    }
    for output in outputs {
        let placed = output.wires.iter().map(|&wire| place(&refs, wire)).collect_vec();
        let id = match output.argmax {
            true => network.push(Signal::neuron(output.name.clone(), Neuron::Argmax(placed))),
            false => placed[0].signal,
        };
        if let Source::Neuron { decode, .. } = &mut network.signals[id.0].source {
            *decode = output.decode.clone();
        }
        network.outputs.push(id);
    }
    Ok(network)
}

fn place(refs: &[Option<Ref>], wire: Wire) -> Ref {
    refs[wire].expect("layers come after those they read")
}

fn is_diagonal(units: &[Unit], layer: &[Wire]) -> bool {
    let inputs = layer.iter().flat_map(|&wire| &units[wire].terms).map(|&(input, _)| input).collect_vec();
    layer.len() > 32 && inputs.len() <= 2 * layer.len() && inputs.iter().unique().count() >= layer.len()
}

/// The units that the outputs depend on, in layers that each come after those they read.
fn layers(units: &[Unit], outputs: &[Output]) -> Vec<Vec<Wire>> {
    let mut live = vec![false; units.len()];
    outputs.iter().flat_map(|output| &output.wires).for_each(|&wire| live[wire] = true);
    for (wire, unit) in units.iter().enumerate().rev() {
        if live[wire] {
            unit.terms.iter().for_each(|&(input, _)| live[input] = true);
        }
    }
    // One ONNX node can need two units in a row; `stage` keeps those apart.
    let mut stage = vec![0; units.len()];
    let mut shapes = HashMap::new();
    let mut layers: BTreeMap<_, Vec<Wire>> = BTreeMap::new();
    for (wire, unit) in units.iter().enumerate().filter(|&(wire, unit)| live[wire] && unit.transfer.input().is_none()) {
        let earlier = unit.terms.iter().filter(|&&(input, _)| units[input].origin == unit.origin);
        stage[wire] = earlier.map(|&(input, _)| stage[input] + 1).max().unwrap_or(0);
        let next = shapes.len();
        let shape = *shapes.entry(unit.transfer.shape()).or_insert(next);
        layers.entry((unit.origin, stage[wire], shape)).or_default().push(wire);
    }
    layers.into_values().collect()
}

/// What the rows read. Of a signal that is mostly read they take all, so that the spec can name it whole.
fn inputs(rows: &[&Unit], refs: &[Option<Ref>], network: &Network) -> Vec<Ref> {
    let read = rows.iter().flat_map(|unit| &unit.terms).map(|&(wire, _)| wire).sorted_unstable().dedup();
    let read = read.map(|wire| place(refs, wire)).sorted().collect_vec();
    let widened = read.chunk_by(|a, b| a.signal == b.signal).flat_map(|some| {
        let signal = some[0].signal;
        if 2 * some.len() >= network.signal(signal).len() { network.elements(signal) } else { some.to_vec() }
    });
    // A neuron has to read something.
    if read.is_empty() { vec![place(refs, 0)] } else { widened.collect() }
}

fn neuron(rows: &[&Unit], inputs: Vec<Ref>, refs: &[Option<Ref>]) -> Neuron {
    let (mut weights, mut bias, mut scale, mut steps) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for unit in rows {
        let mut row = vec![Number::ZERO; inputs.len()];
        for &(wire, weight) in &unit.terms {
            row[inputs.partition_point(|&input| input < place(refs, wire))] = weight.into();
        }
        weights.push(row);
        let ramp = if let Transfer::Dense(ramp, _) = &unit.transfer { Some(ramp) } else { None };
        bias.push(ramp.map_or(Number::ZERO, |ramp| ramp.bias.clone()));
        scale.push(ramp.map_or(Number::ONE, |ramp| ramp.scale.clone()));
        if let Transfer::Steps(thresholds) = &unit.transfer {
            steps.push(thresholds.iter().map(|&threshold| Number::from(threshold)).collect_vec());
        }
    }
    let sums = Sums { inputs, weights, bias };
    let (activation, round, output) = match rows[0].transfer.shape().cloned() {
        None if steps.iter().all(|row| row.len() == 1) => {
            return Neuron::Tlu(Tlu { sums, threshold: steps.concat(), fires: Fires::AtLeast, bipolar: false });
        }
        None => (Activation::Staircase { thresholds: steps }, Round::Floor, None),
        Some(Shape::Linear) => (Activation::Linear, Round::Floor, None),
        Some(Shape::Relu) => (Activation::Relu, Round::Floor, None),
        Some(Shape::Clamped(ty @ Type::Unsigned(_))) => (Activation::Relu, Round::Floor, Some(ty)),
        Some(Shape::Clamped(ty)) => (Activation::Linear, Round::Floor, Some(ty)),
        Some(Shape::Leaky(ty, slope)) => (Activation::LeakyRelu { slope }, Round::Nearest, Some(ty)),
    };
    let identity = nngen_spec::Finish::identity(scale.len());
    Neuron::Dense(Dense { sums, finish: nngen_spec::Finish { activation, scale, round, output, ..identity } })
}
