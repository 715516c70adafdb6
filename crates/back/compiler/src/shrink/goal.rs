//! What a network is rewired for: the fewest LUTs, and in a hurry also the fewest levels.

use nngen_netlist::Timing;
use nngen_netlist::cost::price_of_adding;

use super::network::Network;

/// What a wire counts for, beside a LUT. Fewer wires make room for later steps.
pub const WIRE: f32 = 0.1;

/// What becomes of a network's outputs.
#[derive(Clone, Copy)]
pub enum Ends {
    Results,
    /// A heap adds them up, and has a use for their spare inputs.
    Addends,
}

#[derive(Clone, Copy)]
pub struct Goal {
    /// The most levels of LUTs.
    pub depth: u16,
    /// How many LUTs a level fewer is worth.
    level: f32,
    ends: Ends,
}

impl Goal {
    /// Where time does not count, a network may grow half as deep again.
    pub fn new(network: &Network, timing: Timing, ends: Ends) -> Self {
        let (depth, is_timed) = (network.depth(), timing.is_clocked() || timing.is_hurried());
        Self {
            depth: if is_timed { depth } else { depth + depth / 2 },
            level: timing.price * timing.lut() as f32,
            ends,
        }
    }

    pub fn is_hurried(self) -> bool {
        self.level > 0.0
    }

    pub fn price(self, network: &Network) -> f32 {
        self.cells(network) + if self.is_hurried() { self.level * f32::from(network.depth()) } else { 0.0 }
    }

    fn cells(self, network: &Network) -> f32 {
        let adding = |id| {
            let is_private = !network.is_leaf(id) && network.readers(id) == 1;
            price_of_adding(if is_private { 4 - network[id].inputs.len() } else { 0 })
        };
        network.size() as f32
            + match self.ends {
                Ends::Results => 0.0,
                Ends::Addends => network.outputs().map(adding).sum(),
            }
    }

    /// Like the price, but it also falls with each step towards a lower one.
    pub fn promise(self, network: &Network) -> f32 {
        let delay = if self.is_hurried() { self.level * soft_depth(network) } else { 0.0 };
        self.cells(network) + WIRE * network.wires() as f32 + delay
    }
}

/// The depth, and a fifth of a level more for each doubling of the paths that are about as long.
fn soft_depth(network: &Network) -> f32 {
    let mut paths = vec![1.0_f64; network.ids()];
    for &id in network.order() {
        let before: f64 = network[id].inputs.iter().map(|&input| paths[usize::from(input)]).sum();
        paths[usize::from(id)] = 32.0 * before;
    }
    // A float's bits are near its logarithm, and unlike that are the same on every machine.
    let bits = network.outputs().map(|id| paths[usize::from(id)]).sum::<f64>().to_bits();
    bits.saturating_sub(1.0_f64.to_bits()) as f32 / (5_u64 << 52) as f32
}
