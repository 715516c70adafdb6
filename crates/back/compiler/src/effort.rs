//! How much searching a circuit gets. It depends on the circuit's size and never on the clock, so results repeat.

use nngen_design::Effort;

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// Ways to share the adders of a group.
    pub plans: u64,
    /// How many of the best plans are built.
    pub finalists: usize,
    /// Ways to compress each heap, or to share gates.
    pub trials: u64,
    /// The work for shrinking one network of LUTs.
    pub rewiring: u64,
    /// The [`size`](crate::size::size) of the whole circuit, of which a network may be a small part.
    pub size: u64,
    /// Whether sums may use carry chains.
    pub chains: bool,
}

impl Budget {
    pub const LEAST: Self = Self { plans: 1, finalists: 1, trials: 1, rewiring: 0, size: 1, chains: true };

    /// At normal effort, a circuit that fits an iCE40 gets about half a second.
    pub fn new(effort: Effort, size: usize) -> Self {
        let (scale, root) = match effort {
            Effort::Low => return Self::LEAST,
            Effort::Normal => (1, 1),
            Effort::High => (9, 3),
            Effort::Max => (64, 8),
        };
        let size = size.max(1) as u64;
        // A small circuit has few ways to be built, and should compile at once.
        let share = |work: u64, most: u64| (work / size).min(most).min(size / 4).max(1);
        Self {
            plans: scale * share(50_000, 128),
            finalists: (root * share(16_000, 8).min(size / 24 + 1)) as usize,
            trials: root * share(60_000, 24),
            rewiring: scale * (20_000_000_000 / size).min(10_000_000),
            size,
            chains: true,
        }
    }
}

impl From<Budget> for nngen_sums::Effort {
    fn from(Budget { plans, finalists, trials, chains, .. }: Budget) -> Self {
        Self { plans, finalists, trials, chains }
    }
}
