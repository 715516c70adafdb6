//! The ways to fold one layer, and what each takes.

use itertools::{Itertools, iproduct};

use super::memory::{Cost, Price};
use crate::layer::{Finish, Layer, Operands, index_bits};

/// No datapath takes more partial products than this a cycle.
const MOST_PRODUCTS: usize = 16_384;
/// Beyond this, tables are deeper than block RAMs and simulations longer, for a saving of a few cells.
const MOST_USEFUL_STEPS: usize = 2048;

/// `lanes` rows are summed at once, each over `slots` operands a cycle. A pass over those rows takes `chunks` cycles.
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
    /// Products, each stored as a mask over all the literals.
    Masks,
    /// Products, each stored as the numbers of this many literals.
    Indices { degree: usize },
}

impl Shape {
    /// Every shape that wastes no whole lane or slot.
    pub fn all(layer: &Layer) -> Vec<Self> {
        let feeds = match &layer.operands {
            Operands::Elements(_) => [Feed::Register, Feed::Buffer],
            Operands::Products { terms, .. } => {
                [Feed::Masks, Feed::Indices { degree: terms.iter().map(Vec::len).max().unwrap_or(1) }]
            }
        };
        let splits = |count: usize| {
            (1..=count).map(|at_once| (at_once, count.div_ceil(at_once))).dedup_by(|a, b| a.1 == b.1).collect_vec()
        };
        let most_steps = MOST_USEFUL_STEPS.max(layer.rows() * layer.columns() / 16);
        iproduct!(splits(layer.rows()), splits(layer.columns()), feeds, Price::ALL)
            .map(|((lanes, passes), (slots, chunks), feed, price)| Self { lanes, passes, slots, chunks, feed, price })
            .filter(|shape| (2..=most_steps).contains(&shape.steps()))
            .filter(|shape| shape.lanes * shape.products(layer) <= MOST_PRODUCTS || shape.lanes * shape.slots == 1)
            .collect()
    }

    /// The cycles that a sample takes.
    pub fn steps(&self) -> usize {
        self.passes * self.chunks
    }

    /// The partial products of one lane.
    pub fn products(&self, layer: &Layer) -> usize {
        self.slots * layer.operand_bits * layer.coding.digits().len()
    }

    /// The stored bits that say which product a slot has.
    pub fn pattern_bits(&self, layer: &Layer) -> usize {
        let literals = layer.operands.reads().len();
        match self.feed {
            Feed::Register | Feed::Buffer => 0,
            Feed::Masks => literals,
            Feed::Indices { degree } => degree * index_bits(literals + 1),
        }
    }

    /// The width of the table of weights and patterns.
    pub fn word_bits(&self, layer: &Layer) -> usize {
        self.slots * (self.lanes * layer.coding.bits() + self.pattern_bits(layer))
    }

    /// The engine without its tables and without what the compiler makes for it.
    pub fn frame_cost(&self, layer: &Layer) -> Cost {
        let (chunk_bits, literals) = (self.slots * layer.operand_bits, layer.operands.reads().len());
        let (sum, row) = (layer.sum_bits, index_bits(self.passes));
        let feed = match self.feed {
            Feed::Register => Cost::cells(layer.columns().next_multiple_of(self.slots) * layer.operand_bits),
            Feed::Buffer => {
                let counters = 2 * index_bits(self.slots) + 3 * index_bits(self.chunks);
                Cost::cells(chunk_bits + layer.operand_bits + counters + 12)
                    + Cost::block(2 << index_bits(self.chunks), chunk_bits)
            }
            Feed::Masks => Cost::cells(literals + self.slots * (2 * literals).div_ceil(3)),
            Feed::Indices { degree } => Cost::cells(literals + self.slots * degree * (1 + 5 * literals / 6)),
        };
        let (finish, counters) = match &layer.finish {
            Finish::Search(tables) => ((1..=tables.len()).map(|found| 4 * sum + 2 * found).sum(), tables.len()),
            Finish::Shared(_) => (0, 0),
            Finish::Scaled(scaling) => {
                let rounds = scaling.rounds(self.chunks, sum);
                (sum * (1 + rounds.bits) + scaling.multiplier_bits + 2 * rounds.product_bits + rounds.count, 2)
            }
        };
        let lane = self.products(layer) + if self.chunks > 1 { 2 * sum } else { sum } + finish;
        let control = 16 + 3 * (index_bits(self.steps()) + index_bits(self.chunks) + (2 + counters) * row) / 2;
        feed + Cost::cells(self.lanes * lane + control)
    }

    /// The register that gathers the rows' values, for whatever reads them all at once.
    pub fn gathering_cost(&self, layer: &Layer) -> Cost {
        Cost::cells(self.lanes * self.passes * layer.output.bits() as usize)
    }

    /// The whole engine but for gathering, without building it.
    pub fn guess(&self, layer: &Layer) -> Cost {
        let table = |depth, width| Cost::table(depth, width, self.price);
        let adders = |bits: usize| Cost::cells(4 * bits / 3);
        let finish = match &layer.finish {
            Finish::Search(tables) => (1..=tables.len()).map(|found| table(self.passes << found, layer.sum_bits)).sum(),
            Finish::Shared(_) => Cost::cells(layer.output.bits() as usize),
            Finish::Scaled(scaling) => {
                table(self.passes, scaling.multiplier_bits + scaling.addend_bits)
                    + adders(
                        layer.sum_bits * scaling.rounds(self.chunks, layer.sum_bits).bits
                            + layer.output.bits() as usize,
                    )
            }
        };
        self.frame_cost(layer)
            + table(self.steps(), self.word_bits(layer))
            + table(self.passes, self.lanes * layer.sum_bits)
            + (adders(self.products(layer)) + finish) * self.lanes
    }

    /// The engine's own longest path on an HX part, in nanoseconds.
    pub fn delay(&self, layer: &Layer) -> f64 {
        let literals = layer.operands.reads().len() as f64;
        let matching = match self.feed {
            Feed::Register | Feed::Buffer => 0.0,
            Feed::Masks => 1.3 * (2.0 * literals).log(4.0).ceil(),
            Feed::Indices { .. } => 1.3 * (literals.log(3.0).ceil() + 1.0),
        };
        let widest = match &layer.finish {
            Finish::Scaled(scaling) => scaling.rounds(self.chunks, layer.sum_bits).product_bits,
            _ => layer.sum_bits,
        };
        let accumulator = 5.5 + 0.15 * widest as f64;
        accumulator.max(7.5 + matching)
    }
}
