//! What is refused before any node is made.

use nngen_layers::{Network, Op};
use nngen_spec::SignalId;
use rustc_hash::FxHashMap;

use crate::{Error, Excess};

/// The bits that a circuit may read: of its inputs, and of the past of any signal.
const MOST_BITS: usize = 5_000_000;
/// The taps of all unrolled windows, each of which takes an adder or a comparator.
const MOST_PRODUCTS: usize = 2_000_000;

pub fn check_products(network: &Network, layers: &[SignalId]) -> Result<(), Error> {
    let mut products = 0;
    for layer in layers.iter().map(|&id| &network[id]) {
        products += match &layer.op {
            Op::Weighted(sums) if !sums.windows.axes.is_empty() => sums.products(),
            Op::Pool(pool) => layer.len() * pool.windows.area(),
            Op::Input
            | Op::Weighted(_)
            | Op::Products(_)
            | Op::Add(_)
            | Op::Gate(_)
            | Op::Discrete(_)
            | Op::Argmax(_) => 0,
        };
        if products > MOST_PRODUCTS {
            return Err(Error { signal: layer.name.clone(), excess: Excess::Products { limit: MOST_PRODUCTS } });
        }
    }
    Ok(())
}

/// Refuses a network that reads too many bits for any kind of circuit.
pub fn check_bits(network: &Network) -> Result<(), Error> {
    let (needed, mut ages) = (network.needed(), vec![FxHashMap::default(); network.layers.len()]);
    for read in needed.iter().flat_map(|&id| network[id].op.reads()) {
        if read.age > 0 || network[read.signal].op == Op::Input {
            let age = ages[read.signal.0].entry(read.index).or_insert(0);
            *age = read.age.max(*age);
        }
    }
    let mut bits = 0;
    for id in needed {
        let (layer, ages) = (&network[id], &ages[id.0]);
        bits += layer.bits() * (ages.values().sum::<usize>() + if layer.op == Op::Input { ages.len() } else { 0 });
        if bits > MOST_BITS {
            return Err(Error { signal: layer.name.clone(), excess: Excess::Bits { limit: MOST_BITS } });
        }
    }
    Ok(())
}
