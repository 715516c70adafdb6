//! What a memory takes, in block RAM or in logic.

use std::iter::Sum;
use std::ops::{Add, Mul};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub cells: usize,
    pub rams: usize,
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
        Self { cells, rams: 0 }
    }

    pub fn at(self, price: Price) -> usize {
        self.cells + price.0 * self.rams
    }

    /// A memory in block RAM. Each is 256 words of 16 bits, or deeper and narrower down to 2 bits; Yosys stacks banks
    /// side by side in them and chooses among the banks with logic.
    pub fn block(depth: usize, width: usize) -> Self {
        let arranged = |port: usize| {
            let banks = depth.div_ceil(4096 / port);
            let cells =
                if banks > 1 { width * (2 * banks).div_ceil(3).min(banks - 1) + banks.ilog2() as usize } else { 0 };
            Self { cells, rams: (width * banks).div_ceil(port) }
        };
        [2, 4, 8, 16].map(arranged).into_iter().min_by_key(|cost| cost.at(Price(128))).expect("there are four ports")
    }

    /// A table with a registered output, wherever it is cheaper.
    pub fn table(depth: usize, width: usize, price: Price) -> Self {
        let logic = match depth {
            0 | 1 => 0,
            2..=16 => width.min(1 << depth),
            _ => width * (depth + 4) / 12,
        };
        [Self::cells(logic), Self::block(depth, width)]
            .into_iter()
            .min_by_key(|cost| cost.at(price))
            .expect("there are two")
    }
}

impl Add for Cost {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { cells: self.cells + other.cells, rams: self.rams + other.rams }
    }
}

impl Mul<usize> for Cost {
    type Output = Self;
    fn mul(self, count: usize) -> Self {
        Self { cells: self.cells * count, rams: self.rams * count }
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), Add::add)
    }
}
