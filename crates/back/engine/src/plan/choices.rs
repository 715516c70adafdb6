//! The plans that there are to choose from.

use itertools::{Itertools, iproduct};
use nngen_design::Options;
use nngen_target::{Cost, Price};

use super::{Plan, SPRAM_WORDS};
use crate::kernel::LANES;
use crate::{Engine, Shortage};

impl Engine {
    /// Every plan for the part and the interface of the options, the fastest first, whether it fits or not. Of equally
    /// fast ones, those that need no SPRAM come first.
    pub fn plans(&self, options: &Options) -> Vec<Plan<'_>> {
        let (sprams, mut plans) = (options.part.target().sprams, Vec::new());
        for lanes in LANES {
            let plan = Plan::new(self, options, lanes);
            let suits_sprams = (2..=sprams).contains(&(lanes / 2)) && plan.memory_words() <= SPRAM_WORDS;
            let ways = iproduct!([false, true], Price::ALL).filter(|&(uses_sprams, _)| suits_sprams || !uses_sprams);
            plans.extend(ways.map(|(uses_sprams, price)| plan.with_memory(uses_sprams, price)));
        }
        plans.sort_by_key(|plan| plan.pace().interval);
        plans
    }

    /// Why no plan fits, if that is for want of memory.
    pub fn shortage(&self, options: &Options, room: Cost) -> Option<Shortage> {
        let (depth, width) = options.part.family().block_ram.shapes[0];
        let plans = self.plans(options);
        let suits = |plan: &&Plan| if room.sprams > 0 { plan.lanes == 2 * room.sprams } else { plan.lanes == LANES[0] };
        let plan = plans.iter().find_or_first(suits)?;
        let bytes = match room.sprams {
            0 => room.rams * depth * width / 8,
            sprams => sprams * SPRAM_WORDS * 2,
        };
        (plan.memory_words() * plan.lanes > bytes).then(|| plan.shortage(bytes))
    }
}
