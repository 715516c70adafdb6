//! Shrinks a network of plain LUTs by a random walk through equivalent ones.
//!
//! Each step `rewire`s one LUT to other inputs, using the freedom that the rest of the `network` leaves it. Sample
//! `patterns` suggest the step, and `equivalence` proves it or yields another pattern.

mod equivalence;
mod goal;
mod network;
mod patterns;
mod rewire;

use fastrand::Rng;
use nngen_netlist::Timing;
use rayon::prelude::*;

use self::equivalence::{Verdict, check};
pub use self::goal::Ends;
use self::goal::{Goal, WIRE};
pub use self::network::Network;
use self::patterns::Patterns;
pub use self::rewire::simplest;
use crate::progress;

/// Walks run side by side, and all go on from the best after each lap.
const WALKS: u64 = 2;
const LAPS: u64 = 8;
/// How many laps without a gain end the search.
const PATIENCE: u64 = 3;
/// The work of one step, in units of about 20 ns.
const STEP: u64 = 700;
/// How many gates on a change may still show. Further than this, proofs get hard and find little.
const HORIZON: u16 = 6;

/// The cheapest equivalent network found with this much work.
pub fn shrink(network: Network, work: u64, timing: Timing, ends: Ends) -> Network {
    let (mut rng, goal) = (Rng::with_seed(0), Goal::new(&network, timing, ends));
    let mut leader = Walk { patterns: Patterns::new(&network, &mut rng), best: network.clone(), network, goal };
    let mut last_gain = 0;
    for lap in 1..=LAPS {
        let walk = |seed| leader.clone().run(work / LAPS, Rng::with_seed(lap * WALKS + seed));
        let share = 1.0 / (LAPS + 1 - lap) as f32;
        let walks: Vec<Walk> = progress::step(share, || (0..WALKS).into_par_iter().map(walk).collect());
        let rank = |walk: &Walk| [goal.price(&walk.best), goal.promise(&walk.network)].map(f32::to_bits);
        let next = walks.into_iter().min_by_key(rank).expect("there is a walk");
        last_gain = if goal.price(&next.best) < goal.price(&leader.best) { lap } else { last_gain };
        leader = next;
        if lap - last_gain == PATIENCE {
            break;
        }
    }
    leader.best
}

#[derive(Clone)]
struct Walk {
    network: Network,
    patterns: Patterns,
    best: Network,
    goal: Goal,
}

impl Walk {
    fn run(mut self, budget: u64, mut rng: Rng) -> Self {
        let (mut work, goal) = (0, self.goal);
        while work < budget && !self.network.is_minimal() {
            work += STEP;
            let horizon = rng.u16(..=HORIZON);
            let Some(change) = rewire::propose(&self.network, &self.patterns, goal, horizon, &mut rng) else {
                continue;
            };
            let next = self.network.with(&change);
            // A step may be uphill; each wire more halves its chance.
            let tolerance = WIRE * rng.u32(..).leading_zeros() as f32;
            if goal.promise(&next) - goal.promise(&self.network) > tolerance || next.depth() > goal.depth {
                continue;
            }
            let update = self.patterns.after(&next, &change);
            match check(&self.network, &next, &update, &mut work) {
                Verdict::Equal => {
                    self.patterns.commit(update);
                    self.network = next.without_wires();
                    if goal.price(&self.network) < goal.price(&self.best) {
                        self.best = self.network.clone();
                    }
                }
                Verdict::Differs(leaves) => self.patterns.add(&self.network, &leaves, &mut rng),
                Verdict::Unknown => {}
            }
        }
        self
    }
}
