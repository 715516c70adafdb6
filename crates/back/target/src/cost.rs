//! What pieces of a circuit take, where synthesis maps them and the compiler does not.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Mul};

use crate::Family;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub cells: usize,
    pub rams: usize,
    pub multipliers: usize,
    pub sprams: usize,
}

/// How many cells a block RAM must save to be worth using.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Price(usize);

impl Price {
    pub const USUAL: Price = Price(24);
    /// From plenty of RAMs to none.
    pub const ALL: [Price; 4] = [Price::USUAL, Price(90), Price(250), Price(1 << 32)];
}

impl Cost {
    pub fn cells(cells: usize) -> Self {
        Self { cells, ..Self::default() }
    }

    /// One number to compare by.
    pub fn at(self, price: Price) -> usize {
        self.cells + price.0 * self.rams
    }

    pub fn fits(self, room: Cost) -> bool {
        self.cells <= room.cells
            && self.rams <= room.rams
            && self.multipliers <= room.multipliers
            && self.sprams <= room.sprams
    }

    /// A counter, with the test for its last value.
    pub fn counter(bits: usize) -> Self {
        Self::cells((3 * bits).div_ceil(2))
    }
}

impl Family {
    /// A tree of LUTs with this many inputs.
    pub fn gate(&self, inputs: usize) -> Cost {
        Cost::cells(inputs.saturating_sub(1).div_ceil(self.lut_inputs - 1))
    }

    /// A choice among words.
    pub fn multiplexer(&self, choices: usize, width: usize) -> Cost {
        Cost::cells(width * (2 * choices).div_ceil(self.lut_inputs - 1).min(choices - 1))
    }

    /// A memory in block RAM. Yosys lays the banks of a deep one side by side, and chooses among them with logic.
    pub fn block(&self, depth: usize, width: usize) -> Cost {
        let arranged = |&(words, port): &(usize, usize)| {
            let banks = depth.div_ceil(words);
            let choosing = self.multiplexer(banks, width) + Cost::cells(banks.ilog2() as usize);
            Cost { rams: (width * banks).div_ceil(port), ..choosing }
        };
        let costs = self.block_ram.shapes.iter().map(arranged);
        costs.min_by_key(|cost| cost.at(Price(128))).expect("a RAM has a shape")
    }

    /// A table with a registered output, in logic or in block RAM, whichever is cheaper.
    pub fn table(&self, depth: usize, width: usize, price: Price) -> Cost {
        let lut_words = 1 << self.lut_inputs;
        let logic = Cost::cells(match depth {
            0 | 1 => return Cost::default(),
            // There are only so many different columns.
            2..=16 => width.min(1 << depth),
            _ => width * (4 * depth + lut_words) / (3 * lut_words),
        });
        std::cmp::min_by_key(logic, self.block(depth, width), |cost| cost.at(price))
    }
}

impl Add for Cost {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self {
            cells: self.cells + other.cells,
            rams: self.rams + other.rams,
            multipliers: self.multipliers + other.multipliers,
            sprams: self.sprams + other.sprams,
        }
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<usize> for Cost {
    type Output = Self;
    fn mul(self, count: usize) -> Self {
        let Self { cells, rams, multipliers, sprams } = self;
        Self { cells: cells * count, rams: rams * count, multipliers: multipliers * count, sprams: sprams * count }
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), Add::add)
    }
}
