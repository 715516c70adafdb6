//! Gathers units into the layers of a spec.

use std::collections::BTreeMap;

use itertools::Itertools;
use nngen_spec::{Names, Network, Neuron, Ref, Rescale, Signal, SignalId, Source};

use super::neurons::{self, Places};
use super::outputs::Output;
use super::units::{Form, Reach, Role, Unit, Wire};
use crate::Error;

/// Adds the neurons to a network that has its inputs.
pub fn assemble(network: &mut Network, names: &mut Names, units: &[Unit], outputs: &[Output]) -> Result<(), Error> {
    let (live, first) = (live(units, outputs), network.signals.len());
    let layers = layers(units, &live);
    let places = Places::new(network, units, &layers);
    let mut budget = nngen_spec::limits::ITEMS;
    for layer in &layers {
        network.push(Signal::neuron("", neurons::layer(&places, layer, &mut budget)?));
    }
    for unit in units.iter().zip(&live).filter_map(|(unit, &is_live)| is_live.then_some(unit)) {
        if let Role::Past { of, initial, .. } = unit.role {
            let present = places.of(of, 0);
            network.signals[present.signal.0].initial[present.index] = initial.into();
        }
    }

    for output in outputs {
        let refs = output.wires.iter().map(|&wire| places.of(wire, 0)).collect_vec();
        let whole =
            Some(refs[0].signal).filter(|&id| network.signal(id).name.is_empty() && refs == network.elements(id));
        let id = match whole {
            _ if output.argmax => {
                whole.inspect(|id| network.signals[id.0].name = names.fresh("scores"));
                network.push(Signal::neuron("", Neuron::Argmax(refs)))
            }
            Some(id) if output.ty.is_none_or(|ty| network.signal(id).declared_type() == Some(ty)) => id,
            _ => network.push(Signal::neuron("", neurons::copy(refs, output.ty))),
        };
        let signal = &mut network.signals[id.0];
        signal.name.clone_from(&output.name);
        if let Source::Neuron { decode, .. } = &mut signal.source {
            decode.clone_from(&output.decode);
        }
        network.outputs.push(id);
    }
    let unnamed = network.ids().skip(first).filter(|&id| network.signal(id).name.is_empty()).collect_vec();
    for (SignalId(id), number) in unnamed.into_iter().zip(1..) {
        network.signals[id].name = names.fresh(&format!("hidden{number}"));
    }
    Ok(())
}

/// Whether an output depends on each unit.
fn live(units: &[Unit], outputs: &[Output]) -> Vec<bool> {
    let (mut live, mut pending) =
        (vec![false; units.len()], outputs.iter().flat_map(|output| output.wires.clone()).collect_vec());
    while let Some(wire) = pending.pop() {
        if !std::mem::replace(&mut live[wire], true) {
            pending.extend(units[wire].operands().into_iter().dedup());
        }
    }
    live
}

/// A neuron's origin and stage, since one operator can need several neurons in a row.
type Depth = (usize, usize);

/// What the rows of one neuron must have in common.
#[derive(PartialEq)]
struct Likeness<'a> {
    form: Option<&'a Form>,
    reach: &'a Reach,
    shape: &'a [usize],
    /// The terms of a filter, or the weight of a pool.
    size: i64,
    /// Of each term, if any term is rescaled.
    rescales: Vec<Option<&'a Rescale>>,
}

fn likeness<'a>(units: &'a [Unit], unit: &'a Unit) -> Option<Likeness<'a>> {
    let Role::Neuron(sum, transfer) = &unit.role else { return None };
    let size = match sum.reach {
        Reach::Place => 0,
        Reach::Kernel(..) => sum.terms.len() as i64,
        Reach::Pool(..) => sum.terms[0].1,
    };
    let rescale =
        |&(wire, _): &(Wire, i64)| if let Role::Term(.., rescale) = &units[wire].role { Some(rescale) } else { None };
    let rescales = Some(sum.terms.iter().map(rescale)).filter(|all| all.clone().any(|rescale| rescale.is_some()));
    let rescales = rescales.into_iter().flatten().collect();
    Some(Likeness { form: transfer.form(), reach: &sum.reach, shape: &unit.shape, size, rescales })
}

/// The live neurons, in layers that each come after those whose present they read.
fn layers(units: &[Unit], live: &[bool]) -> Vec<Vec<Wire>> {
    let mut depths: Vec<Option<Depth>> = vec![None; units.len()];
    let mut layers: BTreeMap<Depth, Vec<(Likeness, Vec<Wire>)>> = BTreeMap::new();
    for (wire, unit) in
        units.iter().enumerate().filter(|&(wire, unit)| live[wire] && !matches!(unit.role, Role::Past { .. }))
    {
        depths[wire] = unit.operands().into_iter().filter_map(|operand| depths[operand]).max();
        let Some(likeness) = likeness(units, unit) else { continue };
        let depth = depths[wire].map_or((0, 0), |(origin, stage)| (origin, stage + 1)).max((unit.origin, 0));
        depths[wire] = Some(depth);
        let layers = layers.entry(depth).or_default();
        match layers.iter_mut().rfind(|(other, _)| *other == likeness) {
            Some((_, layer)) => layer.push(wire),
            None => layers.push((likeness, vec![wire])),
        }
    }
    layers.into_values().flatten().flat_map(|(_, layer)| even_groups(units, layer)).collect()
}

/// A convolution's groups have equally many filters. If unread ones have left them uneven, each is a layer.
fn even_groups(units: &[Unit], layer: Vec<Wire>) -> Vec<Vec<Wire>> {
    let groups = neurons::groups(units, &layer);
    if groups.iter().map(|group| group.len()).all_equal() {
        vec![layer]
    } else {
        groups.into_iter().map(Vec::from).collect()
    }
}

impl<'a> Places<'a> {
    fn new(network: &Network, units: &'a [Unit], layers: &[Vec<Wire>]) -> Self {
        let (mut sizes, mut rows) = (network.signals.iter().map(Signal::len).collect_vec(), vec![None; units.len()]);
        for layer in layers {
            let id = SignalId(sizes.len());
            layer.iter().enumerate().for_each(|(index, &wire)| rows[wire] = Some((Ref::now(id, index), layer.len())));
            sizes.push(layer.len() * units[layer[0]].places());
        }
        Places { units, rows, sizes }
    }
}
