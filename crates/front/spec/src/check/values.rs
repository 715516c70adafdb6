//! The values that each signal can take, by interval arithmetic, and the checks that need them.

use itertools::Itertools;

use super::grid::Grid;
use super::ranges::{self, Known};
use super::{Fault, Place};
use crate::phrase::{counted, quoted};
use crate::{Decode, Network, Neuron, Number, Ref, Signal, SignalId, Source, Type, limits};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Values {
    /// One for all elements, or one a channel; without `initial`.
    grids: Vec<Grid>,
    pub port_type: Option<Type>,
}

impl Values {
    pub fn element(&self, index: usize) -> &Grid {
        &self.grids[index % self.grids.len()]
    }

    fn declared(signal: &Signal) -> Self {
        let Some(ty) = signal.declared_type() else { return Self::default() };
        let grid = match signal.as_neuron() {
            Some(Neuron::Argmax(inputs)) => Grid::integers(0, inputs.len() - 1),
            _ => Grid::integers(ty.low(), ty.high()),
        };
        Self { grids: vec![grid], port_type: Some(ty) }
    }

    fn inferred(signal: &Signal, grids: Vec<Grid>) -> Self {
        if let port_type @ Some(_) = signal.declared_type() {
            return Self { grids, port_type };
        }
        let initials = signal.initial.iter().dedup().map(|initial| grids[0].with(initial));
        let each = grids.iter().cloned().chain(initials);
        let whole = each.map(|grid| Some(grid).filter(|grid| grid.step.is_int())).reduce(|a, b| Some(a?.hull(&b?)));
        let port_type = whole.flatten().map(|grid| Type::narrowest(grid.low.numerator(), grid.high.numerator()));
        Self { grids, port_type }
    }
}

pub(super) fn of(network: &Network, order: &[SignalId], looped: &[bool]) -> Result<Vec<Values>, Fault> {
    let mut values: Vec<Values> = network.signals.iter().map(Values::declared).collect();
    for &id in order {
        let signal = network.signal(id);
        let Some((neuron, finish)) = signal.as_neuron().and_then(|neuron| Some((neuron, neuron.finish()?))) else {
            continue;
        };
        let finished = |sums: Vec<Grid>| {
            sums.into_iter().enumerate().map(|(channel, sum)| ranges::finished(finish, channel, sum)).collect()
        };
        let grids = ranges::sums(neuron, &SoFar { network, values: &values }).and_then(finished).ok_or_else(|| {
            let (name, limit) = (quoted(&signal.name), limits::VALUE_BITS);
            Fault::new(signal, Place::Name, format!("the exact value of {name} is past the limit of {limit} bits"))
                .help("give the neurons before it an `output` type, or use shorter weights")
        })?;
        if !looped[id.0] {
            values[id.0] = Values::inferred(signal, grids);
        }
    }
    Ok(values)
}

struct SoFar<'a> {
    network: &'a Network,
    values: &'a [Values],
}

impl Known for SoFar<'_> {
    fn hull(&self, references: impl Iterator<Item = Ref>) -> Grid {
        let facts = references.map(|Ref { signal, index, age, inverted }| {
            let initial = (age > 0).then(|| &self.network.signal(signal).initial[index]);
            (self.values[signal.0].element(index), initial, inverted)
        });
        let grids = facts.dedup().map(|(grid, initial, inverted)| {
            let grid = initial.map_or_else(|| grid.clone(), |initial| grid.with(initial));
            if inverted { grid.inverted() } else { grid }
        });
        grids.reduce(|a, b| a.hull(&b)).expect("there is a reference")
    }
}

/// Checks that bits and integers are given wherever they are needed.
pub(super) fn check_uses(network: &Network, values: &[Values]) -> Result<(), Fault> {
    const ROUND: &str = "give it an `output` type to round it into, such as `output = \"i16\"`";
    for id in network.ids() {
        let signal = network.signal(id);
        let Source::Neuron { neuron, decode } = &signal.source else { continue };
        let reads_bits = matches!(neuron, Neuron::McCullochPitts(_) | Neuron::KobylarzBradley(_) | Neuron::Score(_));
        for reference in neuron.refs() {
            let fault = |message| Fault::new(signal, Place::Ref(reference), message);
            let name = || quoted(&network.signal(reference.signal).name);
            let ty = values[reference.signal.0].port_type;
            if (reads_bits || reference.inverted) && ty != Some(Type::BIT) {
                let reader = if reads_bits { neuron.kind() } else { "!" };
                let found = ty.map_or("can be fractional".into(), |ty| format!("is `{ty}`"));
                return Err(fault(format!("`{reader}` needs bits, but {} {found}", name()))
                    .help("compare it with a threshold in a `tlu`, and read that"));
            }
            if ty.is_none() && matches!(neuron, Neuron::Discrete(_)) {
                return Err(fault(format!("`discrete` needs integers, but {} can be fractional", name())).help(ROUND));
            }
        }
        if let Some(message) = decode.as_ref().and_then(|decode| misfit(decode, &values[id.0])) {
            return Err(Fault::new(signal, Place::Host("decode"), message));
        }
    }
    match network.outputs.iter().find(|id| values[id.0].port_type.is_none()).map(|&id| network.signal(id)) {
        Some(signal) => {
            let message = format!("the output {} can be fractional", quoted(&signal.name));
            Err(Fault::new(signal, Place::Name, message).help(ROUND))
        }
        None => Ok(()),
    }
}

fn misfit(decode: &Decode, values: &Values) -> Option<String> {
    let grid = values.element(0);
    match decode {
        Decode::Classes { classes, .. } => {
            let named = match values.port_type {
                Some(Type::Bipolar) => classes.len() == 2,
                _ => grid.low >= Number::ZERO && grid.high < classes.len().into(),
            };
            let names = counted(classes.len(), "name");
            (!named).then(|| format!("`classes` has {names}, but the value runs from {} to {}", grid.low, grid.high))
        }
        Decode::OneOf { .. } if !matches!(values.port_type, Some(Type::BIT | Type::Bipolar)) => {
            Some("`one_of` needs bits; use `classes` for an index".into())
        }
        _ => None,
    }
}
