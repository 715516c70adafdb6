//! Searches for the choices that give a heap its cheapest tree.

use fastrand::Rng;
use nngen_netlist::Logic;
use nngen_netlist::cost::cost;

use super::{Heap, compress};
use crate::total::Total;

/// The first trials give all columns one seed. The others each change a column or two of the best so far.
pub fn cheapest_tree(logic: &mut Logic, heap: &Heap, trials: u64) -> Total {
    let (mut best, mut rng) = (vec![0; heap.columns.len()], Rng::with_seed(0));
    if trials > 1 && heap.columns.iter().any(|column| column.len() > 2) {
        let (mark, mut least) = (logic.mark(), f32::INFINITY);
        for trial in 0..trials {
            let mut seeds = best.clone();
            if trial <= (3 * trials).isqrt() {
                seeds.fill(trial);
            } else {
                let first = rng.usize(..seeds.len());
                seeds[first..].iter_mut().take(rng.usize(1..=2)).for_each(|seed| *seed = rng.u64(..));
            }
            let total = compress(logic, heap, &seeds);
            let price = cost(logic, mark, &total.bits[heap.unneeded..]);
            logic.rewind(mark);
            if price <= least {
                (best, least) = (seeds, price);
            }
        }
    }
    compress(logic, heap, &best)
}
