//! The bits of one column that are ready in the present stage.

use std::collections::VecDeque;

use arrayvec::ArrayVec;
use itertools::Itertools;
use nngen_netlist::{Lit, Logic, Time};

use super::adder::Bit;

/// How far down a queue a search looks, so that a tall column takes linear time.
const REACH: usize = 24;
/// A bit without room takes up those with room pair after pair. Beyond this many for each, another such bit is made.
const MOST_ABSORBED: usize = 32;

/// Which bits a chain takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    NoRoom,
    LeastRoom,
    Earliest,
}

pub struct Pool {
    stage: u32,
    /// The bits with no room in their LUT, with room for one input, and with more; each queue earliest first.
    queues: [VecDeque<(Time, Bit)>; 3],
    /// The bits without room that have a guest.
    hosts: Vec<Bit>,
}

impl Pool {
    pub fn new(logic: &Logic, stage: u32, mut bits: Vec<Bit>) -> Self {
        let mut pool = Self { stage, queues: Default::default(), hosts: Vec::new() };
        bits.sort_by_key(|bit| logic.time(bit.lit));
        bits.into_iter().for_each(|bit| pool.push(logic, bit));
        pool
    }

    pub fn len(&self) -> usize {
        self.queues.iter().map(VecDeque::len).sum()
    }

    pub fn push(&mut self, logic: &Logic, bit: Bit) {
        let (room, time) = (bit.room(logic, self.stage).min(2), logic.time(bit.lit));
        let queue = &mut self.queues[room];
        queue.insert(queue.partition_point(|&(other, _)| other <= time), (time, bit));
        if bit.has_guest && room == 0 {
            self.hosts.push(bit);
        }
    }

    pub fn remove(&mut self, bit: Bit) {
        let longest = self.queues.iter().map(VecDeque::len).max().unwrap_or(0);
        let ends = (0..longest).cartesian_product([false, true]).cartesian_product(0..3);
        let found = ends.into_iter().find_map(|((step, from_back), room)| {
            let queue = &self.queues[room];
            let at = if from_back { queue.len().checked_sub(step + 1)? } else { step };
            (queue.get(at)?.1 == bit).then_some((room, at))
        });
        let (room, at) = found.expect("the bit is in the pool");
        self.queues[room].remove(at);
        if let Some(at) = bit.has_guest.then(|| self.hosts.iter().rposition(|&host| host == bit)).flatten() {
            self.hosts.remove(at);
        }
    }

    pub fn into_bits(self) -> impl Iterator<Item = Bit> {
        self.queues.into_iter().flatten().map(|(_, bit)| bit)
    }

    /// Whether there are more than `ratio` bits without room for each one with.
    pub fn is_short_of_room(&self, ratio: usize) -> bool {
        self.queues[0].len() > ratio * (self.queues[1].len() + self.queues[2].len())
    }

    /// The first bits without room.
    pub fn earliest(&self) -> impl Iterator<Item = Bit> {
        self.queue(0)
    }

    /// A few bits that can be fed into a chain for nothing.
    pub fn hosts(&self) -> impl Iterator<Item = Bit> {
        self.hosts.iter().rev().take(3).copied()
    }

    pub fn roomiest(&self) -> Option<Bit> {
        self.queue(2).chain(self.queue(1)).next()
    }

    /// The bits that leave time for one more LUT, those with the least room first.
    pub fn in_time(&self, logic: &Logic) -> impl Iterator<Item = Bit> + use<'_> {
        let timing = logic.timing;
        let fits = move |(time, _): &&(Time, Bit)| timing.after(*time, timing.lut()).stage <= self.stage;
        self.queues.iter().flat_map(move |queue| queue.iter().take_while(fits)).map(|&(_, bit)| bit)
    }

    /// Triples with the room for an adder of one LUT, the least wasteful first, unless that would make a deep path.
    pub fn absorbers(&self) -> impl Iterator<Item = [Bit; 3]> + use<> {
        let pick = |rooms: [usize; 3]| {
            let mut queues = [0, 1, 2].map(|room| self.queue(room));
            let [a, b, c] = rooms.map(|room| queues[room].next());
            Some([a?, b?, c?])
        };
        let is_half = self.earliest().next().is_some_and(|bit| bit.lit.is_constant());
        let half = is_half.then(|| pick([0, 0, 1])).flatten();
        let others = [[0, 0, 2], [0, 1, 1], [0, 1, 2], [0, 2, 2], [1, 1, 1], [1, 1, 2], [1, 2, 2], [2, 2, 2]].map(pick);
        let is_deep = self.queues[1].len() + self.queues[2].len() > MOST_ABSORBED * self.queues[0].len().max(1);
        let fresh =
            if is_deep { [[1, 1, 1], [1, 1, 2], [1, 2, 2], [2, 2, 2]].into_iter().find_map(pick) } else { None };
        half.into_iter().chain(fresh).chain(others.into_iter().flatten())
    }

    /// Two bits that a chain can add to `carry` in this stage, and the wires to take them from.
    pub fn operands(&self, logic: &Logic, carry: Lit, choice: Choice) -> Option<([Lit; 2], [Bit; 2])> {
        let timing = logic.timing;
        let is_link = logic.is_carry(carry);
        let delay = if is_link || carry.is_constant() { timing.operand() } else { timing.feed() };
        let fits = |lit: Lit, delay: u32| timing.after(logic.time(lit), delay).stage <= self.stage;
        if !fits(carry, if is_link { timing.link() } else { delay }) {
            return None;
        }
        let rooms = if choice == Choice::NoRoom { 1 } else { 3 };
        let mut bits: ArrayVec<_, { 3 * REACH }> =
            self.queues[..rooms].iter().flat_map(|queue| queue.iter().take(REACH)).collect();
        if choice == Choice::Earliest {
            bits.sort_by_key(|(time, _)| time);
        }
        let usable = |others: [Lit; 2]| {
            bits.iter().filter_map(move |&&(_, bit)| {
                let is_new = |lit: Lit| others.iter().all(|other| other.net() != lit.net());
                let lit = logic.agreeing(bit.lit, &others)?;
                (is_new(bit.lit) && is_new(lit) && fits(lit, delay)).then_some((lit, bit))
            })
        };
        usable([carry, carry]).take(2).find_map(|(a, first)| {
            let (b, second) = usable([carry, a]).find(|&(_, second)| second != first)?;
            Some(([a, b], [first, second]))
        })
    }

    fn queue(&self, room: usize) -> impl Iterator<Item = Bit> {
        self.queues[room].iter().take(REACH).map(|&(_, bit)| bit)
    }
}
