//! Shrinks a network of plain LUTs by a random walk through equivalent ones.
//!
//! Each step `rewire`s one LUT to other inputs, using the freedom that the rest of the `network` leaves it. Sample
//! `patterns` suggest the step, and `equivalence` proves it or yields another pattern.

mod equivalence;
mod network;
mod patterns;
mod rewire;

use fastrand::Rng;
use rayon::prelude::*;

use self::equivalence::{Verdict, check};
pub use self::network::Network;
use self::patterns::Patterns;
use crate::sums::knob;

/// Walks run side by side, and all go on from the best after each lap.
const WALKS: u64 = 2;
const LAPS: u64 = 6;
/// The work of one step, in units of about 20 ns.
const STEP: u64 = 700;

/// The smallest equivalent network found with this much work, and no deeper than `depth`.
pub fn shrink(network: Network, work: u64, depth: u16) -> Network {
    let mut rng = Rng::with_seed(0);
    let mut leader = Walk { patterns: Patterns::new(&network, &mut rng), best: network.clone(), network, depth };
    for lap in 0..LAPS {
        let walk = |seed| leader.clone().run(work / LAPS, Rng::with_seed(lap * WALKS + seed));
        let walks: Vec<Walk> = (0..WALKS).into_par_iter().map(walk).collect();
        let rank = |walk: &Walk| (walk.best.size(), walk.network.size(), walk.network.wires());
        leader = walks.into_iter().min_by_key(rank).expect("there is a walk");
        if std::env::var("DBG2").is_ok() {
            eprintln!("lap {lap} {:?}", rank(&leader));
        }
    }
    leader.best
}

#[derive(Clone)]
struct Walk {
    network: Network,
    patterns: Patterns,
    best: Network,
    depth: u16,
}

impl Walk {
    fn run(mut self, budget: u64, mut rng: Rng) -> Self {
        let mut work = 0;
        let (wire, heat, pair) = (knob("WIRE", 0.1), knob("HEAT", 0.1), knob("PAIR", 0.4));
        let knob_h = knob("HOR", 2.0) as u16;
        let mut stats = [0; 5];
        while work < budget && !self.network.is_minimal() {
            work += STEP;
            stats[0] += 1;
            let horizon = rng.u16(..=knob_h);
            let Some(change) = rewire::propose(&self.network, &self.patterns, pair, horizon, &mut rng) else {
                continue;
            };
            let next = self.network.with(&change);
            stats[1] += 1;
            let growth = next.size() as f32 - self.network.size() as f32
                + wire * (next.wires() as f32 - self.network.wires() as f32);
            // A geometric tolerance, since a logarithm would differ between machines.
            let tolerance = heat * rng.u32(..).leading_zeros() as f32;
            if growth > tolerance || next.depth() > self.depth {
                continue;
            }
            let patterns = self.patterns.after(&next, &change);
            match check(&self.network, &next, &patterns, &mut work) {
                Verdict::Equal => {
                    stats[2] += 1;
                    self.patterns.commit(patterns);
                    self.network = next.without_wires();
                    if self.network.size() < self.best.size() {
                        self.best = self.network.clone();
                    }
                }
                Verdict::Differs(leaves) => {
                    stats[3] += 1;
                    self.patterns.add(&self.network, &leaves, &mut rng)
                }
                Verdict::Unknown => {
                    stats[4] += 1;
                }
            }
        }
        if std::env::var("DBG2").is_ok() {
            eprintln!("{stats:?}");
        }
        self
    }
}
