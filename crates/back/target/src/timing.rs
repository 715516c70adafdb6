//! The delay model, in picoseconds on a family's fastest part. The other parts are slower by a common factor.

use crate::{Family, Part};

/// When a net is ready: in which stage, and how long after that stage's registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time {
    pub stage: u32,
    pub delay: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timing {
    pub family: &'static Family,
    /// Along a wire between two cells.
    hop: u32,
    /// What a stage needs besides its cells: the registers, and time for a wire that was placed badly.
    overhead: u32,
    /// The most delay that a stage may have.
    pub budget: u32,
    /// How many cells a picosecond less on the longest path is worth. With 0, only cells count.
    pub price: f32,
}

impl Timing {
    /// One stage of any length. Wires grow longer with the number of cells.
    pub fn unclocked(family: &'static Family, cells: usize) -> Self {
        let (delays, cells) = (&family.delays, cells.min(8000) as u32);
        Self {
            family,
            hop: delays.wire + 11 * cells.isqrt(),
            overhead: delays.register + 600 + cells / 4,
            budget: u32::MAX,
            price: 0.0,
        }
    }

    /// A stage always has time for the shortest chain, so that every circuit can be built.
    pub fn with_budget(self, budget: u32) -> Self {
        Self { budget: budget.max(self.feed() + self.link()), ..self }
    }

    pub fn with_price(self, price: f32) -> Self {
        Self { price, ..self }
    }

    pub fn with_clock(self, mhz: f64, part: Part) -> Self {
        self.with_budget(((1e6 / (mhz * part.slowness())) as u32).saturating_sub(self.overhead))
    }

    /// The clock that a stage of this delay allows.
    pub fn mhz(self, delay: u32, part: Part) -> f64 {
        1e6 / ((f64::from(delay.max(self.lut())) + f64::from(self.overhead)) * part.slowness())
    }

    /// Whether logic is to be built for the shortest path, and not for the fewest cells.
    pub fn is_hurried(self) -> bool {
        self.price > 0.0
    }

    pub fn is_clocked(self) -> bool {
        self.budget != u32::MAX
    }

    /// From a net to the output of a LUT that reads it.
    pub fn lut(self) -> u32 {
        self.hop + self.family.delays.lut
    }

    /// From a net to a carry that has it as an operand. A carry's time includes the LUT that reads it.
    pub fn operand(self) -> u32 {
        self.hop + self.family.delays.chain
    }

    /// From a net to the first carry of the chain that it is fed into.
    pub fn feed(self) -> u32 {
        self.operand() + self.link()
    }

    /// From a carry to the next.
    pub fn link(self) -> u32 {
        self.family.delays.link
    }

    /// Through an adder or a comparator of this many bits.
    pub fn adder(self, bits: usize) -> u32 {
        self.operand() + self.link() * bits as u32
    }

    /// Through a tree of LUTs with this many inputs.
    pub fn gate(self, family: &Family, inputs: usize) -> u32 {
        let levels = std::iter::successors(Some(inputs), |&left| Some(left.div_ceil(family.lut_inputs)));
        self.lut() * levels.take_while(|&left| left > 1).count() as u32
    }

    /// How much later than a register's a block RAM's output is ready.
    pub fn ram(self) -> u32 {
        self.family.delays.ram
    }

    /// A little later, or that far into the next stage if this one has no time left.
    pub fn after(self, time: Time, delay: u32) -> Time {
        match time.delay.saturating_add(delay) {
            total if total <= self.budget => Time { delay: total, ..time },
            _ => Time { stage: time.stage + 1, delay },
        }
    }
}
