//! The shapes that an engine can have, and what each takes.

use itertools::{Itertools, iproduct};
use nngen_blocks::Counter;
use nngen_graph::Scaling;
use nngen_rtl::index_bits;
use nngen_target::{Cost, Family, Price, Timing};

use crate::candidate::{Finish, Map, Matrix, Operands};

/// No datapath takes more partial products than this a cycle.
const MOST_PRODUCTS: usize = 16_384;
/// Beyond this, tables are deeper than block RAMs and simulations longer, for a saving of a few cells.
const MOST_USEFUL_STEPS: usize = 2048;

/// `lanes` rows are summed at once, each by one processing element (PE) that takes `slots` operands a cycle (its SIMD
/// width). A pass over those rows takes `chunks` cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub lanes: usize,
    pub passes: usize,
    pub slots: usize,
    pub chunks: usize,
    pub feed: Feed,
    pub price: Price,
}

/// Where the operands come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feed {
    /// A register that is loaded at once and rotates by a chunk.
    Register,
    /// Block RAM that was filled an element at a time.
    Buffer,
    /// Block RAM that holds a feature map, or some of its rows.
    Windows,
    /// Products, each stored as a mask over all the literals.
    Masks,
    /// Products, each stored as the numbers of this many literals.
    Indices { degree: usize },
}

/// A multiplication spread over several cycles, from the multiplier's lowest bits up.
#[derive(Clone, Copy)]
pub struct Rounds {
    pub count: usize,
    /// The multiplier's bits in each round. The running product drops as many between rounds.
    pub bits: usize,
    pub product_bits: usize,
}

impl Shape {
    /// Every shape that wastes no whole lane or slot.
    pub fn all(matrix: &Matrix, map: Option<&Map>) -> Vec<Self> {
        let (rows, columns) = (matrix.rows(), matrix.columns());
        let splits = |count: usize| (1..=count).dedup_by(|a, b| count.div_ceil(*a) == count.div_ceil(*b)).collect_vec();
        let divisors = |count: usize| (1..=count).filter(|&divisor| count.is_multiple_of(divisor)).collect_vec();
        let feeds = match &matrix.operands {
            Operands::Elements(_) => vec![Feed::Register, Feed::Buffer],
            Operands::Products { terms, .. } => {
                vec![Feed::Masks, Feed::Indices { degree: terms.iter().map(Vec::len).max().unwrap_or(1) }]
            }
            Operands::Windows => Vec::new(),
        };
        // A stream has whole beats, and a buffer whole chunks.
        let windowed = map.into_iter().flat_map(|map| {
            let lanes = if map.windows.count() > 1 || matrix.is_depthwise { divisors(rows) } else { splits(rows) };
            iproduct!(lanes, divisors(if matrix.is_depthwise { 1 } else { map.windows.channels }), [Feed::Windows])
        });
        let most_steps = MOST_USEFUL_STEPS.max(rows * columns / 16);
        iproduct!(splits(rows), splits(columns), feeds)
            .chain(windowed)
            .cartesian_product(Price::ALL)
            .map(|((lanes, slots, feed), price)| Self {
                lanes,
                passes: rows.div_ceil(lanes),
                slots,
                chunks: columns.div_ceil(slots),
                feed,
                price,
            })
            .filter(|shape| shape.steps() >= 2 && (shape.steps() <= most_steps || shape.feed == Feed::Windows))
            .filter(|shape| shape.lanes * shape.products(matrix) <= MOST_PRODUCTS || shape.lanes * shape.slots == 1)
            .collect()
    }

    /// The cycles that a window takes.
    pub fn steps(&self) -> usize {
        self.passes * self.chunks
    }

    /// The empty slots before the first operand.
    pub fn padding(&self, matrix: &Matrix) -> usize {
        self.slots * self.chunks - matrix.columns()
    }

    /// The partial products of one lane.
    pub fn products(&self, matrix: &Matrix) -> usize {
        self.slots * matrix.operand_bits * matrix.coding.digits().len()
    }

    /// The stored bits that say which product a slot has.
    pub fn pattern_bits(&self, matrix: &Matrix) -> usize {
        match self.feed {
            Feed::Register | Feed::Buffer | Feed::Windows => 0,
            Feed::Masks => matrix.literals(),
            Feed::Indices { degree } => degree * index_bits(matrix.literals() + 1),
        }
    }

    /// The width of the table of weights and patterns.
    pub fn word_bits(&self, matrix: &Matrix) -> usize {
        self.slots * (self.lanes * matrix.coding.bits() + self.pattern_bits(matrix))
    }

    /// The narrowest rounds that end within a pass and drop no bit of the result.
    pub fn rounds(&self, matrix: &Matrix, scaling: &Scaling) -> Rounds {
        let count = |bits: usize| scaling.multiplier_bits.div_ceil(bits);
        let suits = |&bits: &usize| count(bits) <= self.chunks && bits * (count(bits) - 1) <= scaling.shift;
        let bits = (1..scaling.multiplier_bits).find(suits).unwrap_or(scaling.multiplier_bits);
        Rounds { count: count(bits), bits, product_bits: scaling.addend_bits.max(matrix.sum_bits + bits) + 1 }
    }

    /// The engine without its tables, its kernels and a reader of windows.
    pub fn frame_cost(&self, matrix: &Matrix, family: &Family) -> Cost {
        let (chunk_bits, literals, sum) = (self.slots * matrix.operand_bits, matrix.literals(), matrix.sum_bits);
        let feed = match self.feed {
            Feed::Register => Cost::cells(self.chunks * chunk_bits),
            Feed::Buffer => {
                let counters = 2 * index_bits(self.slots) + 3 * index_bits(self.chunks);
                Cost::cells(chunk_bits + matrix.operand_bits + counters + 10)
                    + family.block(2 << index_bits(self.chunks), chunk_bits)
            }
            Feed::Windows => Cost::default(),
            Feed::Masks => Cost::cells(literals) + family.gate(2 * literals + 1) * self.slots,
            Feed::Indices { degree } => Cost::cells(literals + self.slots * degree * (1 + 5 * literals / 6)),
        };
        let (finish, lookups) = match &matrix.finish {
            Finish::Search(tables) => ((1..=tables.len()).map(|found| 4 * sum + 2 * found).sum(), tables.len()),
            Finish::Shared { .. } => (0, 0),
            Finish::Scaled(scaling) => {
                let rounds = self.rounds(matrix, scaling);
                (sum * (1 + rounds.bits) + scaling.multiplier_bits + 2 * rounds.product_bits + rounds.count, 2)
            }
        };
        let lane = self.products(matrix) + if self.chunks > 1 { 2 * sum } else { sum } + finish;
        let counters =
            Counter(self.steps()).cost() + Counter(self.chunks).cost() + Counter(self.passes).cost() * (1 + lookups);
        feed + counters + Cost::cells(self.lanes * lane + 16)
    }

    /// A guess at the tables and kernels, without making them.
    pub fn contents_guess(&self, matrix: &Matrix, family: &Family) -> Cost {
        let table = |depth, width| family.table(depth, width, self.price);
        let (adders, value_bits) = (|bits: usize| Cost::cells(4 * bits / 3), matrix.output.bits() as usize);
        let finish = match &matrix.finish {
            Finish::Search(tables) => {
                (1..=tables.len()).map(|found| table(self.passes << found, matrix.sum_bits)).sum()
            }
            Finish::Shared { .. } => Cost::cells(value_bits),
            Finish::Scaled(scaling) => {
                table(self.passes, scaling.multiplier_bits + scaling.addend_bits)
                    + adders(matrix.sum_bits * self.rounds(matrix, scaling).bits + value_bits)
            }
        };
        table(self.steps(), self.word_bits(matrix))
            + table(self.passes, self.lanes * matrix.sum_bits)
            + (adders(self.products(matrix)) + finish) * self.lanes
    }

    /// The engine's own longest path: its widest accumulator, or from the weights through the partial products.
    pub fn delay(&self, matrix: &Matrix, family: &Family, timing: Timing) -> u32 {
        let matching = match self.feed {
            Feed::Register | Feed::Buffer | Feed::Windows => 0,
            Feed::Masks => timing.gate(family, 2 * matrix.literals()),
            Feed::Indices { .. } => timing.gate(family, 2 * matrix.literals()) + 2 * timing.lut(),
        };
        let widest = match &matrix.finish {
            Finish::Scaled(scaling) => self.rounds(matrix, scaling).product_bits,
            Finish::Search(_) | Finish::Shared { .. } => matrix.sum_bits,
        };
        (timing.lut() + timing.adder(widest)).max(timing.ram() + 2 * timing.lut() + matching)
    }
}
