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
    /// 1, 2, 4 or 8.
    pub(crate) weight_bits: usize,
}

impl Engine {
    /// Takes a network that has not been pruned. A reloadable engine keeps every channel, and has widths to spare.
    pub fn new(network: &Network, is_reloadable: bool) -> Result<Self, Declined> {
        let network = if is_reloadable { network.clone() } else { network.pruned() };
        let kernels = kernel::lower(&network)?;
        let datapath = Datapath::new(&network, &kernels, is_reloadable);
        let bits = |weight: i8| match weight {
            -1 | 1 => 1,
            -2 | 0 => 2,
            -8..=7 => 4,
            _ => 8,
        };
        let weights = kernels.kernels.iter().flat_map(|kernel| kernel.sums.weights.iter().flatten());
        let weight_bits = weights.copied().map(bits).max().unwrap_or(1);
        Ok(Self { network, is_reloadable, kernels, datapath, weight_bits })
    }
}
