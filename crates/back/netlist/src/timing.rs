//! The delay model, in picoseconds on the HX parts. The other parts are slower by a common factor.

use nngen_design::Part;

/// Through a LUT.
const LUT: u32 = 400;
/// From an operand into the carry chain, and out again through the next cell's LUT.
const CHAIN: u32 = 840;
/// From one cell of a chain to the next, with a share of the step between tiles.
const LINK: u32 = 150;
/// From the clock to a register's output, and a register's setup beyond its LUT.
const REGISTER: u32 = 560;

/// When a net is ready: in which stage, and how long after that stage's registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time {
    pub stage: u32,
    pub delay: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// Along a wire between two cells.
    hop: u32,
    /// What a stage needs besides its cells: the registers, and time for a wire that was placed badly.
    overhead: u32,
    /// The most delay that a stage may have.
    pub budget: u32,
}

impl Timing {
    /// One stage of any length. Wires grow longer with the number of cells.
    pub fn unclocked(cells: usize) -> Self {
        let cells = cells.min(8000) as u32;
        Self { hop: 750 + 11 * cells.isqrt(), overhead: REGISTER + 600 + cells / 4, budget: u32::MAX }
    }

    /// A stage always has time for the shortest chain, so that every circuit can be built.
    pub fn with_budget(self, budget: u32) -> Self {
        Self { budget: budget.max(self.feed() + LINK), ..self }
    }

    pub fn with_clock(self, mhz: f64, part: Part) -> Self {
        self.with_budget(((1e6 / (mhz * part.slowness())) as u32).saturating_sub(self.overhead))
    }

    /// The clock that a stage of this delay allows.
    pub fn mhz(self, delay: u32, part: Part) -> f64 {
        1e6 / ((f64::from(delay.max(self.lut())) + f64::from(self.overhead)) * part.slowness())
    }

    pub fn is_clocked(self) -> bool {
        self.budget != u32::MAX
    }

    /// From a net to the output of a LUT that reads it.
    pub fn lut(self) -> u32 {
        self.hop + LUT
    }

    /// From a net to a carry that has it as an operand. A carry's time includes the LUT that reads it.
    pub fn operand(self) -> u32 {
        self.hop + CHAIN
    }

    /// From a net to the first carry of the chain that it is fed into.
    pub fn feed(self) -> u32 {
        self.operand() + LINK
    }

    /// From a carry to the next.
    pub fn link(self) -> u32 {
        LINK
    }

    /// A little later, or that far into the next stage if this one has no time left.
    pub fn after(self, time: Time, delay: u32) -> Time {
        match time.delay.saturating_add(delay) {
            total if total <= self.budget => Time { delay: total, ..time },
            _ => Time { stage: time.stage + 1, delay },
        }
    }
}
