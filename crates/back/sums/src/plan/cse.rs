//! Common subexpression elimination: finds adders that several sums, or several columns of one sum, can share.
//!
//! A slot is one column of one sum, and each wire sits in some slots, true or inverted. Three wires that meet in many
//! slots are added once, and their sum and carry take their place. A full adder is self-dual, so a slot may have all
//! three inverted. Where the next columns of the same slots have two wires in common, the adder grows into a row.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;
use itertools::Itertools;
use nngen_netlist::{Lit, Net};

use super::scoring::Scoring;
use super::slots::{Place, Row, Slots};

/// How many triples and pairs are tried as the start of a row.
const ROW_STARTS: usize = 4;
/// A score within this share of the best known is good enough to act on.
const TOLERANCE: f32 = 0.92;

/// Moves adders out of the slots and into rows for as long as that pays, the best first. Scores only tend to fall as
/// others are taken, so each wire is queued by its last one, and scored again when it reaches the front.
pub fn eliminate(slots: &mut Slots, scoring: Scoring, rng: &mut Rng) {
    let mut search = Search { scoring, masks: Vec::new(), seen: Vec::new() };
    // The bits of a positive float sort like the float.
    let mut queue: BinaryHeap<(u32, u32, Net)> = BinaryHeap::new();
    // A row starts best at a word's lowest bit, so each higher bit waits until the one below is spent.
    let (mut is_waiting, mut fresh) = (Vec::new(), 0..slots.wires() as u32);
    loop {
        for wire in std::mem::take(&mut fresh).map(Net) {
            is_waiting.push(scoring.chains && slots.follows(wire));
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

/// The first column of a row, and where it occurs, as bits over the places of the searched wire.
struct Start {
    operands: [Lit; 3],
    at: u64,
}

struct Search {
    scoring: Scoring,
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
        let (mut best, triples) = self.best_adder(slots, wire, &neighbours, rng);
        if !self.scoring.chains || !slots.has_words() {
            return best;
        }
        let pairs = neighbours.iter().cartesian_product([false, true]).map(|(&(other, meeting), sign)| Start {
            operands: [wire.lit(), other.lit() ^ sign, Lit::ZERO],
            at: meeting.with_sign(sign),
        });
        // Most starts have nothing in the next column, which one look tells for all of them.
        let above = self.meetings(slots, places, 1).collect_vec();
        let can_grow = |&Start { at, .. }: &Start| {
            let is_there = |(_, other): &&(Net, Meeting)| other.with_sign(false) & at == at || other.opposed & at == at;
            above.iter().filter(is_there).nth(1).is_some()
        };
        for start in commonest(slots, triples).chain(commonest(slots, pairs.collect())).filter(can_grow) {
            let Some((gain, cells, row)) = self.grow(slots, start.operands, chosen(places, start.at)) else { continue };
            let score = self.scoring.score(slots, gain, cells, start.operands.map(Lit::net), rng);
            if score > best.as_ref().map_or(0.0, |(best, _)| *best) {
                best = Some((score, vec![row]));
            }
        }
        best
    }

    /// The best single adder of the wire and two neighbours, with a carry for each choice of signs that pays; and the
    /// triples that are common enough to start a row.
    fn best_adder(
        &self,
        slots: &Slots,
        wire: Net,
        neighbours: &[(Net, Meeting)],
        rng: &mut Rng,
    ) -> (Option<(f32, Vec<Row>)>, Vec<Start>) {
        let Scoring { lut, heap_bit, other_carry, .. } = self.scoring;
        let saving = |uses: u32| uses as f32 * heap_bit - 2.0 * lut;
        let (mut best_score, mut best_wires, mut best_masks) = (0.0, [wire; 3], [0; 4]);
        let (mut starts, mut most_uses) = (Vec::new(), 2);
        for (at, &(b, with_b)) in neighbours.iter().enumerate() {
            for &(c, with_c) in &neighbours[at + 1..] {
                let common = (with_b.at & with_c.at).count_ones();
                if common < 2 || common + 1 < most_uses && saving(common) < best_score {
                    continue;
                }
                let mut masks = SIGNS.map(|[sign_b, sign_c]| with_b.with_sign(sign_b) & with_c.with_sign(sign_c));
                let uses = masks.map(u64::count_ones);
                let main = (0..4).max_by_key(|&signs| uses[signs]).unwrap_or(0);
                if uses[main] + 1 >= most_uses && uses[main] >= 2 {
                    most_uses = most_uses.max(uses[main]);
                    starts.push(Start { operands: signed([wire, b, c], main), at: masks[main] });
                }
                let (mut gain, mut cells) = (saving(uses[main]), 2.0 * lut);
                for signs in (0..4).filter(|&signs| signs != main) {
                    let extra = uses[signs] as f32 * heap_bit - other_carry;
                    if extra > 0.0 { (gain, cells) = (gain + extra, cells + lut) } else { masks[signs] = 0 }
                }
                if gain > best_score {
                    let score = self.scoring.score(slots, gain, cells, [wire, b, c], rng);
                    if score > best_score {
                        (best_score, best_wires, best_masks) = (score, [wire, b, c], masks);
                    }
                }
            }
        }
        let row =
            |signs| Row::new(signed(best_wires, signs), Vec::new(), chosen(slots.places(wire), best_masks[signs]));
        let rows = (0..4).filter(|&signs| best_masks[signs] != 0).map(row);
        ((best_score > 0.0).then(|| (best_score, rows.collect())), starts)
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
        if ranked.len() > self.scoring.neighbours {
            ranked.select_nth_unstable_by_key(self.scoring.neighbours, |&(rank, other, _)| (rank, other));
            ranked.truncate(self.scoring.neighbours);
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
            let carry_in = if is_half { 0.0 } else { self.scoring.carry_in };
            let cells = (row.rest.len() + 1) as f32 + self.scoring.chain_ends + carry_in;
            let saved = (row.rest.len() + usize::from(!is_half)) * row.uses.len();
            let gain = saved as f32 * self.scoring.heap_bit - cells;
            let gain =
                if gain > best.0 { gain - self.scoring.inverter * slots.new_inverters(&row) as f32 } else { gain };
            if gain > best.0 {
                best = (gain, cells, row.rest.len());
            }
        }
        row.rest.truncate(best.2);
        (best.2 > 0).then_some((best.0, best.1, row))
    }
}

/// The starts that occur most often, and of those the ones whose wires are least wanted elsewhere.
fn commonest(slots: &Slots, starts: Vec<Start>) -> impl Iterator<Item = Start> {
    let rank = |start: &Start| (Reverse(start.at.count_ones()), slots.fanout(start.operands.map(Lit::net)));
    starts.into_iter().filter(|start| start.at.count_ones() >= 2).k_smallest_by_key(ROW_STARTS, rank)
}

fn chosen(places: &[Place], mask: u64) -> Vec<Place> {
    places.iter().zip(0..64).filter(|(_, at)| mask >> at & 1 == 1).map(|(&place, _)| place).collect()
}

/// Whether the second and the third wire are inverted against the first.
const SIGNS: [[bool; 2]; 4] = [[false, false], [false, true], [true, false], [true, true]];

fn signed([a, b, c]: [Net; 3], signs: usize) -> [Lit; 3] {
    [a.lit(), b.lit() ^ SIGNS[signs][0], c.lit() ^ SIGNS[signs][1]]
}

#[cfg(test)]
mod tests {
    use nngen_target::{Part, Timing};

    use super::*;
    use crate::effort::Effort;
    use crate::plan::Strategy;

    /// The rows that come of sums that each add the same words of this many bits.
    fn rows(part: Part, sums: usize, words: usize, bits: usize) -> Vec<Row> {
        let mut slots = Slots::new(vec![bits + 2; sums]);
        for (_, column) in (0..words).cartesian_product(0..bits) {
            let wire = slots.wire(0);
            (0..sums).for_each(|sum| slots.put(sum, column, wire.lit()));
        }
        let effort = Effort { plans: 1, finalists: 1, trials: 1, chains: true };
        let scoring = Strategy::new(0, Timing::unclocked(part.family(), 0), effort).scoring;
        eliminate(&mut slots, scoring, &mut Rng::with_seed(0));
        slots.rows
    }

    #[test]
    fn three_bits_that_meet_in_several_sums_are_added_once() {
        assert!(matches!(&rows(Part::Hx8k, 3, 3, 1)[..], [row] if row.rest.is_empty() && row.uses.len() == 3));
        assert!(rows(Part::Hx8k, 1, 3, 1).is_empty());
    }

    #[test]
    fn two_words_are_added_once_where_the_family_gains_by_it() {
        assert!(matches!(&rows(Part::Hx8k, 2, 2, 3)[..], [row] if row.rest.len() == 2));
        assert!(rows(Part::Lfe5u25f, 2, 2, 3).is_empty(), "the ends of so short a chain cost more than it saves");
    }
}
