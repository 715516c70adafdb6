//! A checked network, and what checking it found out.

use std::path::PathBuf;

use crate::check::{self, Fault, Values};
use crate::{Error, Network, Neuron, Number, SignalId, Training, Type};

/// A checked network. It dereferences to its [`Network`].
#[derive(Clone, Debug)]
pub struct Spec {
    network: Network,
    inputs: Vec<SignalId>,
    order: Vec<SignalId>,
    values: Vec<Values>,
    history: Vec<usize>,
    training: Option<Training>,
    files: Vec<PathBuf>,
}

/// Where a spec was read from is no part of what it means.
impl PartialEq for Spec {
    fn eq(&self, other: &Self) -> bool {
        self.network == other.network && self.training == other.training
    }
}

impl std::ops::Deref for Spec {
    type Target = Network;
    fn deref(&self) -> &Network {
        &self.network
    }
}

impl Spec {
    /// Makes every check that does not depend on how the network was written down.
    pub fn new(network: Network) -> Result<Self, Error> {
        Self::checked(network, Error::from)
    }

    pub(crate) fn checked(network: Network, explain: impl FnOnce(Fault) -> Error) -> Result<Self, Error> {
        let check::Findings { order, values, history } = check::network(&network).map_err(explain)?;
        let inputs = network.ids().filter(|&id| network.signal(id).as_neuron().is_none()).collect();
        Ok(Self { network, inputs, order, values, history, training: None, files: Vec::new() })
    }

    pub fn with_training(self, training: Option<Training>) -> Self {
        Self { training, ..self }
    }

    pub(crate) fn with_files(self, files: Vec<PathBuf>) -> Self {
        Self { files, ..self }
    }

    /// Every file that was read for it: its own, and then those of its weights. None if it was built in memory.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    pub fn training(&self) -> Option<&Training> {
        self.training.as_ref()
    }

    /// The network, to change and check again.
    pub fn into_network(self) -> Network {
        self.network
    }

    /// The inputs, in port order.
    pub fn inputs(&self) -> &[SignalId] {
        &self.inputs
    }

    /// Every neuron, each after the neurons whose present value it reads, and after those outside loops whose past it
    /// reads.
    pub fn order(&self) -> &[SignalId] {
        &self.order
    }

    /// The type of one element on a port. Every input and output has one; a value that can be fractional has none.
    pub fn port_type(&self, id: SignalId) -> Option<Type> {
        self.values[id.0].port_type
    }

    /// The least and greatest value of one element by interval arithmetic, `initial` included.
    /// The elements of one channel share a range. A neuron in a loop ranges over its whole type.
    pub fn range(&self, id: SignalId, index: usize) -> (Number, Number) {
        let grid = self.values[id.0].element(index).with(&self.signal(id).initial[index]);
        (grid.low, grid.high)
    }

    /// The same without `initial`: the values that the element has now, rather than through `prev`.
    pub fn present_range(&self, id: SignalId, index: usize) -> (&Number, &Number) {
        let grid = self.values[id.0].element(index);
        (&grid.low, &grid.high)
    }

    /// The greatest age at which `prev` reads the signal; 0 if it never does.
    pub fn history(&self, id: SignalId) -> usize {
        self.history[id.0]
    }

    /// Whether any neuron reads the past.
    pub fn has_state(&self) -> bool {
        self.history.iter().any(|&age| age > 0)
    }

    /// Whether an output depends on each signal.
    pub fn needed(&self) -> Vec<bool> {
        let (mut is_needed, mut pending) = (vec![false; self.signals.len()], self.outputs.clone());
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_needed[id.0], true) {
                pending.extend(self.signal(id).as_neuron().into_iter().flat_map(Neuron::refs).map(|read| read.signal));
            }
        }
        is_needed
    }
}
