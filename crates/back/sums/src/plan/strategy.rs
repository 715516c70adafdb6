//! The choices behind a plan. No one setting is best for every layer, so each seed gives another.

use fastrand::Rng;
use nngen_target::Timing;

use super::scoring::Scoring;
use crate::effort::Effort;

#[derive(Clone, Copy, Debug)]
pub struct Strategy {
    pub scoring: Scoring,
    /// How many parents deep a sum may be in the spanning tree. With 0 there is no tree.
    pub tree_depth: usize,
    /// The bits of a heap that each bit of a parent's total counts for.
    pub parent_overhead: f32,
    /// Picks among the shortest signed-digit forms of each weight.
    pub recoding: u64,
    pub seed: u64,
}

impl Strategy {
    /// The first two are those that do best on average, without a spanning tree and with one.
    pub fn new(seed: u64, timing: Timing, effort: Effort) -> Self {
        let (costs, is_clocked) = (&timing.family.adders, timing.is_clocked());
        let mut rng = Rng::with_seed(seed);
        let mut around =
            |typical: f32, spread: f32| if seed < 2 { typical } else { typical + spread * (2.0 * rng.f32() - 1.0) };
        let scoring = Scoring {
            chains: effort.chains,
            lut: costs.lut,
            chain_ends: costs.chain_ends,
            heap_bit: around(costs.heap_bit, 0.2),
            carry_in: around(costs.carry_in, costs.carry_in),
            inverter: costs.inverter * around(0.7, 0.5),
            per_cell: around(0.6, 0.35),
            other_carry: costs.lut * around(1.5, 0.8),
            fanout_penalty: around(0.002, 0.002),
            depth_penalty: if timing.is_hurried() {
                around(0.4, 0.4)
            } else if is_clocked {
                around(0.1, 0.1)
            } else {
                0.0
            },
            deepest: if timing.is_hurried() { [2, 1, 3, u32::MAX][seed as usize % 4] } else { u32::MAX },
            noise: around(0.03, 0.03),
            neighbours: if effort.plans > 1 { 32 } else { 16 },
        };
        // A child waits for its parent's total, which in a pipeline costs registers, and in a hurry too much time.
        let tree_depth = match (seed.is_multiple_of(2) || timing.is_hurried(), is_clocked) {
            (true, _) => 0,
            (false, true) => [1, 2, 5][seed as usize / 2 % 3],
            (false, false) => usize::MAX,
        };
        let recoding = if seed % 4 < 2 || timing.is_hurried() && seed % 8 < 4 { 0 } else { seed << 16 };
        Self { scoring, tree_depth, parent_overhead: around(1.5, 1.0), recoding, seed }
    }
}
