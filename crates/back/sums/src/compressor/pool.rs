//! The bits of one column that are ready in the present stage.

use std::collections::VecDeque;

use arrayvec::ArrayVec;
use itertools::Itertools;
use nngen_netlist::{Lit, Logic, Time};

use crate::adder::Bit;

/// How far down a queue a search looks, so that a tall column takes linear time.
const REACH: usize = 24;
/// Adders of one LUT follow each other in series, each taking the sum of the last and two bits with spare inputs.
/// Beyond this many such bits for each series, another is started.
const LONGEST_SERIES: usize = 32;

/// Which bits a chain takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operands {
    WithoutSpares,
    FewestSpares,
    Earliest,
}

pub struct Pool {
    stage: u32,
    /// The bits whose LUT has no spare input, one, and more; each queue earliest first.
    queues: [VecDeque<(Time, Bit)>; 3],
    /// The bits without spare inputs that can be fed into a chain for nothing.
    free_carry_ins: Vec<Bit>,
}

impl Pool {
    pub fn new(logic: &Logic, stage: u32, mut bits: Vec<Bit>) -> Self {
        let mut pool = Self { stage, queues: Default::default(), free_carry_ins: Vec::new() };
        bits.sort_by_key(|bit| logic.time(bit.lit));
        bits.into_iter().for_each(|bit| pool.push(logic, bit));
        pool
    }

    pub fn len(&self) -> usize {
        self.queues.iter().map(VecDeque::len).sum()
    }

    pub fn push(&mut self, logic: &Logic, bit: Bit) {
        let (spares, time) = (bit.spare_inputs(logic, self.stage).min(2), logic.time(bit.lit));
        let queue = &mut self.queues[spares];
        queue.insert(queue.partition_point(|&(other, _)| other <= time), (time, bit));
        if bit.is_free_carry_in && spares == 0 {
            self.free_carry_ins.push(bit);
        }
    }

    pub fn remove(&mut self, bit: Bit) {
        let longest = self.queues.iter().map(VecDeque::len).max().unwrap_or(0);
        let ends = (0..longest).cartesian_product([false, true]).cartesian_product(0..3);
        let found = ends.into_iter().find_map(|((step, from_back), spares)| {
            let queue = &self.queues[spares];
            let at = if from_back { queue.len().checked_sub(step + 1)? } else { step };
            (queue.get(at)?.1 == bit).then_some((spares, at))
        });
        let (spares, at) = found.expect("the bit is in the pool");
        self.queues[spares].remove(at);
        if let Some(at) =
            bit.is_free_carry_in.then(|| self.free_carry_ins.iter().rposition(|&other| other == bit)).flatten()
        {
            self.free_carry_ins.remove(at);
        }
    }

    pub fn into_bits(self) -> impl Iterator<Item = Bit> {
        self.queues.into_iter().flatten().map(|(_, bit)| bit)
    }

    /// Whether there are more than `ratio` bits without spare inputs for each one with.
    pub fn is_short_of_spares(&self, ratio: usize) -> bool {
        self.queues[0].len() > ratio * (self.queues[1].len() + self.queues[2].len())
    }

    /// The first bits without spare inputs.
    pub fn earliest(&self) -> impl Iterator<Item = Bit> {
        self.queue(0)
    }

    /// A few bits that can be fed into a chain for nothing.
    pub fn free_carry_ins(&self) -> impl Iterator<Item = Bit> {
        self.free_carry_ins.iter().rev().take(3).copied()
    }

    /// The first bits of each queue whose LUTs nothing else reads, those that waste the fewest spare inputs first.
    pub fn private(&self) -> impl Iterator<Item = Bit> {
        (0..3).flat_map(|spares| self.queue(spares)).filter(|bit| bit.is_private)
    }

    /// The first bits of each queue, earliest first.
    pub fn by_time(&self) -> ArrayVec<Bit, { 3 * REACH }> {
        let queues = self.queues.iter().map(|queue| queue.iter().take(REACH));
        queues.kmerge_by(|a, b| a.0 < b.0).map(|&(_, bit)| bit).collect()
    }

    /// The earliest bit with as few spare inputs as any that has some.
    pub fn fewest_spares(&self) -> Option<Bit> {
        self.queue(1).chain(self.queue(2)).next()
    }

    /// The latest of the bits with the most spare inputs.
    pub fn most_spares(&self) -> Option<Bit> {
        self.queues[2].back().or(self.queues[1].back()).map(|&(_, bit)| bit)
    }

    /// The bits that leave time for one more LUT, those with the fewest spare inputs first.
    pub fn in_time(&self, logic: &Logic) -> impl Iterator<Item = Bit> + use<'_> {
        let timing = logic.timing;
        let fits = move |(time, _): &&(Time, Bit)| timing.after(*time, timing.lut()).stage <= self.stage;
        self.queues.iter().flat_map(move |queue| queue.iter().take_while(fits)).map(|&(_, bit)| bit)
    }

    /// Triples with the spare inputs for an adder of one LUT, the least wasteful first, unless that would make a deep path.
    pub fn triples_with_spares(&self) -> impl Iterator<Item = [Bit; 3]> + use<> {
        let pick = |spares: [usize; 3]| {
            let mut queues = [0, 1, 2].map(|spares| self.queue(spares));
            let [a, b, c] = spares.map(|count| queues[count].next());
            Some([a?, b?, c?])
        };
        let is_half = self.earliest().next().is_some_and(|bit| bit.lit.is_constant());
        let half = is_half.then(|| pick([0, 0, 1])).flatten();
        let others = [[0, 0, 2], [0, 1, 1], [0, 1, 2], [0, 2, 2], [1, 1, 1], [1, 1, 2], [1, 2, 2], [2, 2, 2]].map(pick);
        let is_deep = self.queues[1].len() + self.queues[2].len() > LONGEST_SERIES * self.queues[0].len().max(1);
        let fresh =
            if is_deep { [[1, 1, 1], [1, 1, 2], [1, 2, 2], [2, 2, 2]].into_iter().find_map(pick) } else { None };
        half.into_iter().chain(fresh).chain(others.into_iter().flatten())
    }

    /// Two bits that a chain can add to `carry` in this stage, and the wires to take them from.
    pub fn operands(&self, logic: &Logic, carry: Lit, choice: Operands) -> Option<([Lit; 2], [Bit; 2])> {
        let timing = logic.timing;
        let is_link = logic.is_carry(carry);
        let delay = if is_link || carry.is_constant() { timing.operand() } else { timing.feed() };
        let fits = |lit: Lit, delay: u32| timing.after(logic.time(lit), delay).stage <= self.stage;
        if !fits(carry, if is_link { timing.link() } else { delay }) {
            return None;
        }
        let queues = if choice == Operands::WithoutSpares { 1 } else { 3 };
        let mut bits: ArrayVec<_, { 3 * REACH }> =
            self.queues[..queues].iter().flat_map(|queue| queue.iter().take(REACH)).collect();
        if choice == Operands::Earliest {
            bits.sort_by_key(|(time, _)| time);
        }
        let usable = |first: Option<Lit>| {
            bits.iter().filter_map(move |&&(_, bit)| {
                let is_new = |lit: Lit| first.into_iter().chain([carry]).all(|other| other.net() != lit.net());
                let lit = logic.as_operand(bit.lit, carry, first)?;
                (is_new(bit.lit) && is_new(lit) && fits(lit, delay)).then_some((lit, bit))
            })
        };
        usable(None).take(2).find_map(|(a, first)| {
            let (b, second) = usable(Some(a)).find(|&(_, second)| second != first)?;
            Some(([a, b], [first, second]))
        })
    }

    fn queue(&self, spares: usize) -> impl Iterator<Item = Bit> {
        self.queues[spares].iter().take(REACH).map(|&(_, bit)| bit)
    }
}
