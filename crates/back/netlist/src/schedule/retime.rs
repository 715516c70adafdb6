//! Moves units to later stages where that saves registers.
//!
//! A net needs one register for each stage up to its last reader. The first is free if a LUT drives the net and
//! nothing reads it unregistered. Which units to move on is then a closure problem.

use std::ops::RangeInclusive;

use super::Schedule;
use super::closure::Closure;
use crate::{Net, Node};

/// Rounds in a row without a gain, which still let units drift out of the way of others.
const PATIENCE: u32 = 2;
/// The nets that the rounds with one stride may look at in all, which bounds the time for a huge circuit.
const WORK: usize = 400_000;

impl Schedule<'_> {
    pub(super) fn retime(&mut self) {
        let mut readers: Vec<Vec<Net>> = vec![Vec::new(); self.unit_of.len()];
        for net in self.nets() {
            self.logic[net].reads().iter().for_each(|input| readers[input.index()].push(net));
        }
        let mut is_output = vec![false; readers.len()];
        self.logic.outputs().iter().for_each(|output| is_output[output.net().index()] = true);
        // Long strides first, so that a deep pipeline takes few rounds.
        for stride in (0..=(self.latency / 8).max(1).ilog2()).rev().map(|power| 1 << power) {
            let mut idle = 0;
            for _ in 0..if self.latency > 1 { (WORK / readers.len()).clamp(2, 16) } else { 0 } {
                let (moves, saved) = self.best_moves(stride, &readers, &is_output);
                let units = self.stages.iter_mut().zip(moves).filter(|(_, moves)| *moves && (saved > 0 || stride == 1));
                let moved = units.map(|(stage, _)| *stage += stride).count();
                idle = if saved > 0 { 0 } else { idle + 1 };
                if moved == 0 || idle == PATIENCE {
                    break;
                }
            }
        }
    }

    /// Which units move on by `stride` stages, and how many registers that saves in each. The count is exact for a
    /// stride of 1, and cautious for a longer one.
    fn best_moves(&self, stride: u32, readers: &[Vec<Net>], is_output: &[bool]) -> (Vec<bool>, i32) {
        let mut closure = Closure::new(self.units.len());
        let tails = self.tails_if_moved(readers);
        for net in self.nets() {
            let (unit, stage, node) = (self.unit_of[net.index()], self.stage(net), &self.logic[net]);
            let lead = node.reads().iter().map(|&input| self.logic.delay(self.timing, input, node)).max().unwrap_or(0);
            let too_slow = lead.saturating_add(tails[net.index()]) > self.timing.budget;
            if too_slow && stride == 1 || stage + stride >= self.latency || *node == Node::Input {
                closure.forbid(unit);
            }
            let readers = &readers[net.index()];
            let units_in = |stages: RangeInclusive<u32>| {
                let readers = readers.iter().filter(move |&&reader| stages.contains(&self.stage(reader)));
                readers.map(|reader| self.unit_of[reader.index()])
            };
            // A long stride stops short of the readers that stay, and so lengthens no path.
            units_in(stage..=stage + if stride == 1 { 0 } else { stride })
                .for_each(|reader| closure.require(unit, reader));
            if matches!(node, Node::Carry { .. }) {
                continue;
            }
            let stages = || readers.iter().map(|&reader| self.stage(reader));
            if let Some(last) = stages().max().filter(|_| !is_output[net.index()]) {
                closure.charge_if_any(units_in((last + 1).saturating_sub(stride)..=last));
            }
            let first = stages().min().unwrap_or(self.latency);
            match node {
                Node::Lut(_) if first <= stage + 1 && stride == 1 => {
                    closure.credit_if_all(units_in(first..=first).chain((first > stage).then_some(unit)));
                }
                _ => closure.credit_if_all([unit].into_iter()),
            }
        }
        closure.solve()
    }

    /// The longest path after each net, were it in the next stage. Whatever is there now is assumed to stay.
    fn tails_if_moved(&self, readers: &[Vec<Net>]) -> Vec<u32> {
        let (mut now, mut moved) = (vec![0u32; readers.len()], vec![0u32; readers.len()]);
        for net in self.nets().rev() {
            for &reader in &readers[net.index()] {
                let node = &self.logic[reader];
                let delay = self.logic.delay(self.timing, net, node);
                let after = |tails: &[u32]| match node {
                    Node::State { .. } => delay,
                    _ => delay.saturating_add(tails[reader.index()]),
                };
                let (stays, moves) = match self.stage(reader) - self.stage(net) {
                    0 => (after(&now), after(&moved)),
                    1 => (0, after(&now)),
                    _ => (0, 0),
                };
                now[net.index()] = now[net.index()].max(stays);
                moved[net.index()] = moved[net.index()].max(moves);
            }
        }
        moved
    }
}
