//! Finds adders that several sums, or several columns of one sum, can have in common.
//!
//! A slot is one column of one sum, and each wire sits in some slots, true or inverted. Three wires that meet in many
//! slots are added once, and their sum and carry take their place. A full adder is self-dual, so a slot may have all
//! three inverted. Where the next columns of the same slots have two wires in common, the adder grows into a row.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;
use itertools::Itertools;
use nngen_netlist::{Lit, Net};

use super::slots::{Place, Row, Slots};

/// How the search weighs its options. No one setting is best for every layer, so several are tried.
#[derive(Clone, Copy, Debug)]
pub struct Taste {
    /// Whether an adder may grow into a row.
    pub chains: bool,
    /// The cells that one bit fewer in a heap saves.
    pub bit: f32,
    /// The cells that feeding a chain is expected to take.
    pub feed: f32,
    /// What an inverter counts for, given that others may share it.
    pub inverter: f32,
    /// 0 prefers the greatest saving, 1 the greatest saving for each cell.
    pub thrift: f32,
    /// What another carry of the same three wires counts for, with other signs.
    pub variant: f32,
    /// The penalty for using wires that have many other slots.
    pub crowding: f32,
    /// The penalty for each level of adders beneath the new one.
    pub depth: f32,
    pub noise: f32,
    /// How many of a wire's most frequent neighbours are tried in pairs.
    pub neighbours: usize,
}

/// How many triples and pairs are tried as the start of a row.
const ROW_STARTS: usize = 4;
/// A score within this share of the best known is good enough to act on.
const TOLERANCE: f32 = 0.92;

/// Moves adders out of the slots and into rows for as long as that pays.
pub fn share(slots: &mut Slots, taste: Taste, rng: &mut Rng) {
    let mut search = Search { taste, masks: Vec::new(), seen: Vec::new() };
    // The bits of a positive float sort like the float.
    let mut queue: BinaryHeap<(u32, u32, Net)> = BinaryHeap::new();
    // A row starts best at a word's lowest bit, so each higher bit waits until the one below is spent.
    let (mut is_waiting, mut fresh) = (Vec::new(), 0..slots.wires() as u32);
    loop {
        for wire in std::mem::take(&mut fresh).map(Net) {
            is_waiting.push(taste.chains && slots.follows(wire));
            queue.extend((!is_waiting[wire.index()]).then(|| (u32::MAX, rng.u32(..), wire)));
        }
        let Some((_, _, wire)) = queue.pop() else { return };
        let Some((score, rows)) = search.best(slots, wire, rng) else {
            if is_waiting.get_mut(wire.index() + 1).is_some_and(std::mem::take) {
                queue.push((u32::MAX, rng.u32(..), Net(wire.0 + 1)));
            }
            continue;
        };
        let is_best = queue.peek().is_none_or(|&(rival, ..)| (score / TOLERANCE).to_bits() >= rival);
        if is_best {
            fresh = slots.extract(rows);
        }
        queue.push((if is_best { u32::MAX } else { score.to_bits() }, rng.u32(..), wire));
    }
}

/// Where another wire meets the searched one, as bits over the places of that one.
#[derive(Clone, Copy, Default)]
struct Meeting {
    at: u64,
    /// Where just one of the two is inverted.
    opposed: u64,
}

impl Meeting {
    fn with_sign(self, opposed: bool) -> u64 {
        if opposed { self.opposed } else { self.at & !self.opposed }
    }
}

struct Search {
    taste: Taste,
    masks: Vec<Meeting>,
    seen: Vec<Net>,
}

impl Search {
    /// The best adders that read the wire in their first column, and their score.
    fn best(&mut self, slots: &Slots, wire: Net, rng: &mut Rng) -> Option<(f32, Vec<Row>)> {
        let places = &slots.places(wire)[..slots.places(wire).len().min(64)];
        if places.len() < 2 {
            return None;
        }
        let neighbours = self.neighbours(slots, wire, places, rng);
        let uses =
            |mask: u64| places.iter().enumerate().filter(|(at, _)| mask >> at & 1 == 1).map(|(_, &p)| p).collect();
        let crowd = |wires: [Net; 3]| wires.iter().map(|&wire| slots.places(wire).len()).sum::<usize>() as f32;
        let taste = self.taste;
        let rate = |gain: f32, cells: f32, wires: [Net; 3], rng: &mut Rng| {
            let depth = wires.iter().map(|&wire| slots.depth(wire)).max().unwrap_or(0) as f32;
            let penalty = 1.0 + taste.crowding * crowd(wires) + taste.depth * depth;
            gain / power(cells, taste.thrift) * (1.0 + taste.noise * rng.f32()) / penalty
        };

        let mut triple = (0.0, [wire; 3], [0; 4]);
        let mut starts: Vec<(u32, [Lit; 3], u64)> = Vec::new();
        let mut most = 2;
        for (at, &(b, with_b)) in neighbours.iter().enumerate() {
            for &(c, with_c) in &neighbours[at + 1..] {
                let common = (with_b.at & with_c.at).count_ones();
                if common < 2 || common + 1 < most && (common as f32 * taste.bit - 2.0) < triple.0 {
                    continue;
                }
                let mut masks = SIGNS.map(|[sign_b, sign_c]| with_b.with_sign(sign_b) & with_c.with_sign(sign_c));
                let counts = masks.map(u64::count_ones);
                let main = (0..4).max_by_key(|&signs| counts[signs]).unwrap_or(0);
                if counts[main] + 1 >= most && counts[main] >= 2 {
                    most = most.max(counts[main]);
                    starts.push((counts[main], signed([wire, b, c], main), masks[main]));
                }
                let (mut gain, mut cells) = (counts[main] as f32 * taste.bit - 2.0, 2.0);
                for signs in (0..4).filter(|&signs| signs != main) {
                    let extra = counts[signs] as f32 * taste.bit - taste.variant;
                    if extra > 0.0 { (gain, cells) = (gain + extra, cells + 1.0) } else { masks[signs] = 0 }
                }
                if gain > triple.0 {
                    let score = rate(gain, cells, [wire, b, c], rng);
                    if score > triple.0 {
                        triple = (score, [wire, b, c], masks);
                    }
                }
            }
        }
        let (score, wires, masks) = triple;
        let variants = (0..4).filter(|&signs| masks[signs] != 0);
        let rows = variants.map(|signs| Row::new(signed(wires, signs), Vec::new(), uses(masks[signs])));
        let mut best = (score > 0.0).then(|| (score, rows.collect()));

        if taste.chains && slots.has_words() {
            let pairs = neighbours.iter().cartesian_product([false, true]).map(|(&(b, meeting), sign)| {
                let mask = meeting.with_sign(sign);
                (mask.count_ones(), [wire.lit(), b.lit() ^ sign, Lit::ZERO], mask)
            });
            let top = |starts: Vec<(u32, [Lit; 3], u64)>| {
                let rank =
                    |&(count, lits, _): &(u32, [Lit; 3], u64)| (Reverse(count), crowd(lits.map(Lit::net)) as u32);
                starts.into_iter().filter(|start| start.0 >= 2).k_smallest_by_key(ROW_STARTS, rank)
            };
            // Most starts have nothing in the next column, which one look tells for all of them.
            let above = self.meetings(slots, places, 1).collect_vec();
            let can_grow = |&(_, _, mask): &(u32, [Lit; 3], u64)| {
                let is_there = |(_, meeting): &&(Net, Meeting)| {
                    meeting.with_sign(false) & mask == mask || meeting.opposed & mask == mask
                };
                above.iter().filter(is_there).nth(1).is_some()
            };
            for (_, first, mask) in top(starts).chain(top(pairs.collect())).filter(can_grow) {
                let Some((gain, cells, row)) = self.grow(slots, first, uses(mask)) else { continue };
                let score = rate(gain, cells, first.map(Lit::net), rng);
                if best.as_ref().is_none_or(|(best, _)| score > *best) {
                    best = Some((score, vec![row]));
                }
            }
        }
        best
    }

    /// The wires that are in more than one of the slots this many columns above the places.
    fn meetings(&mut self, slots: &Slots, places: &[Place], column: usize) -> impl Iterator<Item = (Net, Meeting)> {
        self.masks.resize(slots.wires(), Meeting::default());
        for (at, place) in places.iter().enumerate() {
            for lit in slots.occupants(place.slot() + column) {
                let meeting = &mut self.masks[lit.net().index()];
                if meeting.at == 0 {
                    self.seen.push(lit.net());
                }
                meeting.at |= 1 << at;
                meeting.opposed |= u64::from(lit.is_inverted() != place.is_inverted()) << at;
            }
        }
        let met = self.seen.drain(..).map(|other| (other, std::mem::take(&mut self.masks[other.index()])));
        met.filter(|(_, meeting)| meeting.at & (meeting.at - 1) != 0)
    }

    /// The wires that meet this one most often.
    fn neighbours(&mut self, slots: &Slots, wire: Net, places: &[Place], rng: &mut Rng) -> Vec<(Net, Meeting)> {
        let mut ranked = self
            .meetings(slots, places, 0)
            .filter(|&(other, _)| other != wire)
            .map(|(other, meeting)| {
                let (all, opposed) = (meeting.at.count_ones(), meeting.opposed.count_ones());
                let alike = opposed.max(all - opposed);
                let elsewhere = slots.places(other).len().min(255) as u32;
                ((128 - alike - all) << 16 | elsewhere << 8 | u32::from(rng.u8(..)), other, meeting)
            })
            .collect_vec();
        if ranked.len() > self.taste.neighbours {
            ranked.select_nth_unstable_by_key(self.taste.neighbours, |&(rank, other, _)| (rank, other));
            ranked.truncate(self.taste.neighbours);
        }
        ranked.sort_unstable_by_key(|&(rank, other, _)| (rank, other));
        ranked.into_iter().map(|(_, other, meeting)| (other, meeting)).collect()
    }

    /// Two wires that all the row's uses have in the column after its last.
    fn next_pair(&mut self, slots: &Slots, row: &Row) -> Option<[Lit; 2]> {
        // A few uses rule out nearly every wire.
        let sample = &row.uses[..row.uses.len().min(3)];
        let all = (1 << sample.len()) - 1;
        let met = self.meetings(slots, sample, row.rest.len() + 1);
        let alike = met.filter(|(_, meeting)| meeting.at == all && meeting.opposed % all == 0);
        slots.best_pair(row, alike.map(|(wire, meeting)| wire.lit() ^ (meeting.opposed != 0)))
    }

    /// The most profitable row of two columns or more with this first column: its gain, its cells and the row.
    fn grow(&mut self, slots: &Slots, first: [Lit; 3], uses: Vec<Place>) -> Option<(f32, f32, Row)> {
        let is_half = first[2].is_constant();
        let mut row = Row::new(first, Vec::new(), uses);
        let mut best = (0.0, 0.0, 0);
        while let Some(pair) = self.next_pair(slots, &row) {
            row.rest.push(pair);
            let cells = row.rest.len() as f32 + 2.0 + if is_half { 0.0 } else { self.taste.feed };
            let saved = (row.rest.len() + usize::from(!is_half)) * row.uses.len();
            let gain = saved as f32 * self.taste.bit - cells;
            let gain = if gain > best.0 { gain - self.taste.inverter * slots.new_inverters(&row) as f32 } else { gain };
            if gain > best.0 {
                best = (gain, cells, row.rest.len());
            }
        }
        row.rest.truncate(best.2);
        (best.2 > 0).then_some((best.0, best.1, row))
    }
}

const SIGNS: [[bool; 2]; 4] = [[false, false], [false, true], [true, false], [true, true]];

fn signed([a, b, c]: [Net; 3], signs: usize) -> [Lit; 3] {
    [a.lit(), b.lit() ^ SIGNS[signs][0], c.lit() ^ SIGNS[signs][1]]
}

/// Close to `base.powf(exponent)` for exponents from 0 to 1, but the same on every machine.
fn power(base: f32, exponent: f32) -> f32 {
    let (root, twice) = (base.sqrt(), 2.0 * exponent);
    if twice < 1.0 { 1.0 + (root - 1.0) * twice } else { root + (base - root) * (twice - 1.0) }
}
