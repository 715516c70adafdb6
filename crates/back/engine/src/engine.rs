//! What all of a network's plans share.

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
        let network = if is_reloadable { network.clone() } else { network.pruned() };
        let kernels = kernel::lower(&network)?;
        let datapath = Datapath::new(&network, &kernels, is_reloadable);
        Ok(Self { network, is_reloadable, kernels, datapath })
    }
}
