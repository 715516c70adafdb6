//! The checks that make a network a spec. Each takes time in proportion to the network's size.

mod grid;
mod layers;
mod order;
mod ranges;
mod shape;
mod values;

pub(crate) use values::Values;

use crate::{Network, Ref, Signal, SignalId};

pub(crate) struct Findings {
    pub order: Vec<SignalId>,
    pub values: Vec<Values>,
    pub history: Vec<usize>,
}

pub(crate) fn network(network: &Network) -> Result<Findings, Fault> {
    let history = shape::check(network)?;
    let (order, looped) = order::neurons(network)?;
    let values = values::of(network, &order, &looped)?;
    values::check_uses(network, &values)?;
    Ok(Findings { order, values, history })
}

/// What is wrong with a network, with enough of the place to find it in a file.
#[derive(Debug)]
pub(crate) struct Fault {
    pub signal: Option<String>,
    pub place: Place,
    pub message: String,
    pub help: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    Name,
    Key(&'static str),
    /// One entry of a key's list.
    Entry(&'static str, usize),
    Ref(Ref),
    /// The signal's entry in `[columns]` or `[decode]`.
    Host(&'static str),
}

impl Fault {
    fn new(signal: &Signal, place: Place, message: impl Into<String>) -> Self {
        Self { signal: Some(signal.name.clone()), ..Self::general(place, message) }
    }

    fn general(place: Place, message: impl Into<String>) -> Self {
        Self { signal: None, place, message: message.into(), help: None }
    }

    fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}
