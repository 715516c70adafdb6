//! What all of a network's plans share.

use itertools::Itertools;
use nngen_layers::Network;

use crate::Declined;
use crate::datapath::Datapath;
use crate::kernel::{self, Kernels};

/// A network that an engine can run. This is the slow part of planning, and serves for any options.
pub struct Engine {
    pub(crate) network: Network,
    pub(crate) is_reloadable: bool,
    pub(crate) kernels: Kernels,
    pub(crate) datapath: Datapath,
}

impl Engine {
    /// Takes a network that has not been pruned. A reloadable engine keeps every channel, and has widths to spare.
    pub fn new(network: &Network, is_reloadable: bool) -> Result<Self, Declined> {
        let mut network = if is_reloadable { network.clone() } else { network.pruned() };
        spread_initial_values(&mut network);
        let kernels = kernel::lower(&network)?;
        let datapath = Datapath::new(&network, &kernels, is_reloadable);
        Ok(Self { network, is_reloadable, kernels, datapath })
    }
}

/// An engine fills a layer's whole past with one value. So where the elements whose past is read agree on theirs, the
/// others get it too.
fn spread_initial_values(network: &mut Network) {
    let reads = network.needed().into_iter().flat_map(|id| network[id].op.reads()).filter(|read| read.age > 0);
    let initial = reads.map(|read| (read.signal.0, network[read.signal].initial[read.index].clone())).into_group_map();
    for (layer, values) in initial {
        if values.iter().all_equal() {
            network.layers[layer].initial.fill(values[0].clone());
        }
    }
}
