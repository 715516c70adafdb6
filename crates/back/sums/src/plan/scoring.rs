//! How candidates for a shared adder are ranked.

use fastrand::Rng;
use nngen_netlist::Net;

use super::slots::Slots;

#[derive(Clone, Copy, Debug)]
pub struct Scoring {
    /// Whether an adder may grow into a row.
    pub chains: bool,
    /// These four are in cells, as in [`nngen_target::AdderCosts`].
    pub lut: f32,
    pub heap_bit: f32,
    pub chain_ends: f32,
    pub carry_in: f32,
    /// What an inverter counts for, given that others may share it.
    pub inverter: f32,
    /// What another carry of the same three wires counts for, with other signs.
    pub other_carry: f32,
    /// 0 prefers the greatest saving, 1 the greatest saving for each cell.
    pub per_cell: f32,
    /// Against wires that are in many other slots, where a later adder may make more of them.
    pub fanout_penalty: f32,
    /// Against each level of adders beneath the new one.
    pub depth_penalty: f32,
    /// The most levels of shared adders.
    pub deepest: u32,
    pub noise: f32,
    /// How many of a wire's most frequent neighbours are tried in pairs.
    pub neighbours: usize,
}

impl Scoring {
    /// For adders that take `cells`, save `gain` more than that, and start with these wires.
    pub fn score(&self, slots: &Slots, gain: f32, cells: f32, wires: [Net; 3], rng: &mut Rng) -> f32 {
        let depth = wires.iter().map(|&wire| slots.depth(wire)).max().unwrap_or(0);
        if depth >= self.deepest {
            return 0.0;
        }
        let penalty = 1.0 + self.fanout_penalty * slots.fanout(wires) as f32 + self.depth_penalty * depth as f32;
        gain / power(cells, self.per_cell) * (1.0 + self.noise * rng.f32()) / penalty
    }
}

/// Close to `base.powf(exponent)` for exponents from 0 to 1, but the same on every machine.
fn power(base: f32, exponent: f32) -> f32 {
    let (root, twice) = (base.sqrt(), 2.0 * exponent);
    if twice < 1.0 { 1.0 + (root - 1.0) * twice } else { root + (base - root) * (twice - 1.0) }
}
