//! Moves units to later stages where that saves registers.
//!
//! A net needs one register for each stage up to its last reader. The first is free if a LUT drives the net and
//! nothing reads it unregistered. Which units to move on by one stage is then a closure problem.

use super::Schedule;
use super::closure::Closure;
use crate::{Net, Node};

/// Rounds in a row without a gain, which still let units drift out of the way of others.
const PATIENCE: u32 = 2;
/// Bounds the work on very deep pipelines.
const ROUNDS: u32 = 40;

impl Schedule<'_> {
    pub(super) fn retime(&mut self) {
        let mut readers: Vec<Vec<Net>> = vec![Vec::new(); self.unit_of.len()];
        for net in self.nets() {
            self.logic[net].reads().iter().for_each(|input| readers[input.index()].push(net));
        }
        let mut is_output = vec![false; readers.len()];
        self.logic.outputs().iter().for_each(|output| is_output[output.net().index()] = true);
        let mut idle = 0;
        for _ in 0..if self.latency > 1 { ROUNDS } else { 0 } {
            let (moves, saved) = self.best_moves(&readers, &is_output);
            let units = self.stages.iter_mut().zip(moves).filter(|(_, moves)| *moves);
            let moved = units.map(|(stage, _)| *stage += 1).count();
            idle = if saved > 0 { 0 } else { idle + 1 };
            if moved == 0 || idle == PATIENCE {
                break;
            }
        }
    }

    /// Which units move, and how many registers that saves.
    fn best_moves(&self, readers: &[Vec<Net>], is_output: &[bool]) -> (Vec<bool>, i64) {
        let mut closure = Closure::new(self.units.len());
        let tails = self.tails_if_moved(readers);
        for net in self.nets() {
            let (unit, stage, node) = (self.unit_of[net.index()], self.stage(net), &self.logic[net]);
            let lead = node.reads().iter().map(|&input| self.logic.delay(self.timing, input, node)).max().unwrap_or(0);
            let too_slow = lead.saturating_add(tails[net.index()]) > self.timing.budget;
            if too_slow || stage + 1 == self.latency || *node == Node::Input {
                closure.forbid(unit);
            }
            let readers = &readers[net.index()];
            let units_at = |stage: u32| {
                let readers = readers.iter().filter(move |&&reader| self.stage(reader) == stage);
                readers.map(|reader| self.unit_of[reader.index()])
            };
            units_at(stage).for_each(|reader| closure.require(unit, reader));
            if matches!(node, Node::Carry(_)) {
                continue;
            }
            let stages = || readers.iter().map(|&reader| self.stage(reader));
            if let Some(last) = stages().max().filter(|_| !is_output[net.index()]) {
                closure.charge_if_any(units_at(last));
            }
            let first = stages().min().unwrap_or(self.latency);
            match node {
                Node::Lut(_) if first <= stage + 1 => {
                    closure.credit_if_all(units_at(first).chain((first > stage).then_some(unit)));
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
