//! Which wire sits in which column of which sum, and the rows of adders taken out so far.
//!
//! Wires are numbered within one plan, and become nets when it is built. Wire 0 is the constant.

use std::ops::Range;

use itertools::Itertools;
use nngen_netlist::{Lit, Net, Polarity};

/// Rows are kept short enough for the work on each to be bounded.
const LONGEST_ROW: usize = 48;

/// A slot, and whether a wire or a row is inverted there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place(u32);

impl Place {
    pub fn new(slot: usize, inverted: bool) -> Self {
        Self((slot as u32) << 1 | u32::from(inverted))
    }

    pub fn slot(self) -> usize {
        self.0 as usize >> 1
    }

    pub fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    /// The place of a row's operand or result, this many columns above the row's own.
    fn of(self, lit: Lit, column: usize) -> Self {
        Self::new(self.slot() + column, self.is_inverted() != lit.is_inverted())
    }
}

/// Adders in neighbouring columns, each taking the carry of the one before.
#[derive(Clone, Debug)]
pub struct Row {
    /// The last is constant if the row starts with a half adder.
    pub first: [Lit; 3],
    pub rest: Vec<[Lit; 2]>,
    /// The places of its first column.
    pub uses: Vec<Place>,
    /// The sum of each column, then the last carry.
    pub results: Vec<Lit>,
}

impl Row {
    pub fn new(first: [Lit; 3], rest: Vec<[Lit; 2]>, uses: Vec<Place>) -> Self {
        Self { first, rest, uses, results: Vec::new() }
    }

    /// Each operand that is a wire, with its column.
    pub fn operands(&self) -> impl Iterator<Item = (usize, Lit)> + Clone {
        let rest = self.rest.iter().enumerate().flat_map(|(at, pair)| pair.map(|lit| (at + 1, lit)));
        self.first.into_iter().filter(|lit| !lit.is_constant()).map(|lit| (0, lit)).chain(rest)
    }
}

#[derive(Clone, Debug)]
pub struct Slots {
    /// Slot `sum * stride + column`. Each sum has a spare column, so that no carry lands in the next sum.
    stride: usize,
    widths: Vec<usize>,
    occupants: Vec<Vec<Lit>>,
    /// Sorted, for each wire.
    places: Vec<Vec<Place>>,
    depths: Vec<u32>,
    polarity: Polarity,
    has_inverter: Vec<bool>,
    inverters: usize,
    has_words: bool,
    pub rows: Vec<Row>,
}

impl Slots {
    pub fn new(widths: Vec<usize>) -> Self {
        let stride = widths.iter().max().map_or(0, |widest| widest + 1);
        let mut slots = Self {
            stride,
            occupants: vec![Vec::new(); stride * widths.len()],
            widths,
            places: Vec::new(),
            depths: Vec::new(),
            polarity: Polarity::default(),
            has_inverter: Vec::new(),
            inverters: 0,
            has_words: false,
            rows: Vec::new(),
        };
        slots.wire(0);
        slots
    }

    pub fn wire(&mut self, depth: u32) -> Net {
        self.places.push(Vec::new());
        self.depths.push(depth);
        self.polarity.push();
        self.has_inverter.push(false);
        Net(self.places.len() as u32 - 1)
    }

    /// Records what is known of a wire's polarity: that it lies like `other`, and whether it exists both ways up.
    pub fn tie(&mut self, wire: Net, other: Lit, has_inverter: bool) {
        self.polarity.tie(wire.lit(), other);
        self.has_inverter[wire.index()] = has_inverter;
    }

    pub fn put(&mut self, sum: usize, column: usize, lit: Lit) {
        if column < self.widths[sum] {
            self.has_words |= column > 0;
            self.insert(lit.net(), Place::new(sum * self.stride + column, lit.is_inverted()));
        }
    }

    pub fn wires(&self) -> usize {
        self.places.len()
    }

    pub fn places(&self, wire: Net) -> &[Place] {
        &self.places[wire.index()]
    }

    /// How many slots the wires are in.
    pub fn fanout(&self, wires: [Net; 3]) -> usize {
        wires.iter().map(|&wire| self.places(wire).len()).sum()
    }

    /// Whether the wire is the next bit of a word: wherever the wire before it is, it is one column up.
    pub fn follows(&self, wire: Net) -> bool {
        let below = self.places[wire.index().saturating_sub(1)].iter().map(|place| place.slot() + 1);
        wire.0 > 1 && below.eq(self.places(wire).iter().map(|place| place.slot()))
    }

    pub fn occupants(&self, slot: usize) -> &[Lit] {
        &self.occupants[slot]
    }

    /// The sum and the column of a slot.
    pub fn locate(&self, slot: usize) -> (usize, usize) {
        (slot / self.stride, slot % self.stride)
    }

    pub fn heap(&self, sum: usize) -> &[Vec<Lit>] {
        &self.occupants[sum * self.stride..][..self.widths[sum]]
    }

    pub fn depth(&self, wire: Net) -> u32 {
        self.depths[wire.index()]
    }

    pub fn inverters(&self) -> usize {
        self.inverters
    }

    /// Whether any wire began above the first column. Without that, rows are too rare to look for.
    pub fn has_words(&self) -> bool {
        self.has_words
    }

    /// The best two of the candidates that all the row's uses have in the column after its last.
    pub fn best_pair(&self, row: &Row, candidates: impl Iterator<Item = Lit>) -> Option<[Lit; 2]> {
        let column = row.rest.len() + 1;

        let is_everywhere = |lit: &Lit| {
            let places = self.places(lit.net());
            places.len() >= row.uses.len()
                && row.uses.iter().all(|at| places.binary_search(&at.of(*lit, column)).is_ok())
        };
        // A wire that the row takes from one slot is not there for another of its columns.
        let is_untaken = |lit: &Lit| {
            let earlier = row.operands().filter(|(_, other)| other.net() == lit.net());
            let mut clashes = earlier.cartesian_product(&row.uses).map(|((at, _), place)| place.slot() + column - at);
            !clashes.any(|slot| row.uses.iter().any(|place| place.slot() == slot))
        };

        let rank = |&lit: &Lit| {
            let agrees = self.has_inverter[lit.net().index()] || self.polarity.agree(lit, row.first[0]);
            (!agrees, self.places(lit.net()).len(), lit)
        };
        let ranked = candidates.filter(is_everywhere).filter(is_untaken).map(|lit| rank(&lit));
        ranked.k_smallest(2).map(|(.., lit)| lit).collect_array().filter(|_| column < LONGEST_ROW)
    }

    /// How many inverters the row's chain needs that nothing else has needed yet.
    pub fn new_inverters(&self, row: &Row) -> usize {
        let lits = row.operands().map(|(_, lit)| lit).collect_vec();
        self.cheapest_to_invert(&lits).into_iter().filter(|&at| !self.has_inverter[lits[at].net().index()]).count()
    }

    /// Puts the rows' results in place of their operands, and returns the new wires. Several rows are adders of the
    /// same three wires with different signs, and so have one sum.
    pub fn extract(&mut self, rows: Vec<Row>) -> Range<u32> {
        let depth = rows[0].operands().map(|(_, lit)| self.depth(lit.net())).max().unwrap_or(0) + 1;
        let sum = self.wire(depth);
        for mut row in rows {
            let parity = row.first.iter().fold(false, |parity, lit| parity != lit.is_inverted());
            row.results = vec![sum.lit() ^ parity];
            row.results.extend((0..=row.rest.len()).map(|_| self.wire(depth).lit()));
            if !row.rest.is_empty() {
                self.align(&row);
            }
            for &place in &row.uses {
                row.operands().for_each(|(column, lit)| self.remove(lit.net(), place.of(lit, column)));
            }
            for (&place, (column, &lit)) in row.uses.iter().cartesian_product(row.results.iter().enumerate()) {
                let (sum, first) = self.locate(place.slot());
                if first + column < self.widths[sum] {
                    self.insert(lit.net(), place.of(lit, column));
                }
            }
            self.rows.push(row);
        }
        sum.0..self.wires() as u32
    }

    fn cheapest_to_invert(&self, lits: &[Lit]) -> Vec<usize> {
        self.polarity.cheapest_to_invert(lits, |lit| if self.has_inverter[lit.net().index()] { 1 } else { 16 })
    }

    fn align(&mut self, row: &Row) {
        let mut lits = row.operands().map(|(_, lit)| lit).collect_vec();
        for at in self.cheapest_to_invert(&lits) {
            self.inverters += usize::from(!std::mem::replace(&mut self.has_inverter[lits[at].net().index()], true));
            lits[at] = !lits[at];
        }
        lits.iter().for_each(|&lit| self.polarity.tie(lits[0], lit));
    }

    fn insert(&mut self, wire: Net, place: Place) {
        let places = &mut self.places[wire.index()];
        places.insert(places.partition_point(|&other| other < place), place);
        self.occupants[place.slot()].push(wire.lit() ^ place.is_inverted());
    }

    fn remove(&mut self, wire: Net, place: Place) {
        let (places, occupants) = (&mut self.places[wire.index()], &mut self.occupants[place.slot()]);
        places.remove(places.binary_search(&place).expect("the wire is in the slot"));
        occupants.swap_remove(occupants.iter().position(|lit| lit.net() == wire).expect("the slot has the wire"));
    }
}
