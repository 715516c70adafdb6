//! How much searching a circuit gets. It depends on the circuit's size and never on the clock, so results repeat.

use nngen_design::Effort;
use nngen_graph::{Graph, Op};

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// Ways to share the adders of a group.
    pub plans: u64,
    /// How many of the best plans are built.
    pub finalists: usize,
    /// Ways to compress each heap, or to share gates.
    pub trials: u64,
    /// Whether sums may use carry chains.
    pub chains: bool,
    /// The work that each LUT of a decision may be rewired for.
    pub rewiring: u64,
    pub size: u64,
}

impl Budget {
    pub const LEAST: Self = Self { plans: 1, finalists: 1, trials: 1, chains: true, rewiring: 0, size: 0 };

    pub fn new(effort: Effort, size: usize) -> Self {
        let scale = match effort {
            Effort::Low => 0,
            Effort::Normal => 1,
            Effort::High => 8,
            Effort::Max => 64,
        };
        let share = |work: u64, most: u64| (scale * (work / size.max(1) as u64).min(most)).max(scale / 4).max(1);
        use crate::sums::knob;
        Self {
            plans: share(knob("PL", 100_000.0) as u64, 128),
            finalists: share(knob("FI", 12_000.0) as u64, 8) as usize,
            trials: share(knob("TR", 100_000.0) as u64, 24),
            size: size as u64,
            chains: true,
            rewiring: scale * knob("RW", 12e6) as u64 / size.max(1) as u64,
        }
    }

    /// The work for a network of this many LUTs. A small one soon runs out of things to try.
    pub fn rewiring_for(self, luts: usize) -> u64 {
        (self.rewiring * self.size).min(self.rewiring * self.size * (luts * luts) as u64 / 2500)
    }
}

/// About how many bits the circuit has to add or combine. Sharing leaves it roughly two cells for every three.
pub fn size(graph: &Graph) -> usize {
    let width = |id| graph[id].width();
    let bits = |node: &nngen_graph::Node| match &node.op {
        Op::Input => 0,
        Op::Linear { terms, .. } => {
            terms.iter().map(|(id, weight)| width(*id) * nngen_graph::signed_digits(weight).len()).sum()
        }
        Op::Multiply(a, b) => 2 * width(*a) * width(*b),
        Op::All(bits) => bits.len() / 2,
        Op::Steps { value, steps, .. } => steps.len() * width(*value) / 3,
        Op::Unique { states, .. } => crate::lower::unique_size(graph, states),
        op => op.operands().into_iter().map(width).sum::<usize>() / 2,
    };
    graph.nodes.iter().map(bits).sum()
}
