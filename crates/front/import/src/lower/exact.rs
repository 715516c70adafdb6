//! A sum through a chain with evenly spaced results, as the smallest neuron that steps at the same places.

use super::chain::{Chain, Levels, thresholds};
use super::units::{Row, Shape, Transfer};
use super::{Lowering, ramp};
use crate::Error;
use crate::flow::{Line, NodeId, Op};

/// The most steps of one neuron, and of all together.
const MAX_STEPS: usize = (1 << 16) - 1;
const MAX_STEPS_IN_ALL: usize = 1 << 22;
/// So many comparisons take fewer cells than a multiplication.
const FEW_STEPS: usize = 7;

impl Lowering<'_> {
    pub(super) fn exact(&mut self, row: Row, chain: Chain, levels: Levels) -> Result<Row, Error> {
        if levels.head.nodes.is_empty() {
            return self.clipped(row, chain, levels);
        }
        let level = |row: &Row, sum: i64| levels.at(row.line.at(sum as f64));
        let (row, low, high) = self.oriented(row, level, chain.source)?;
        let steps = self.steps(|sum| level(&row, sum), low, high, levels.head.end())?;
        let first = level(&row, low) as i64;
        if steps.is_empty() {
            return Ok(Row::constant(levels.line.at(first as f64)));
        }

        let last = first + steps.len() as i64;
        let (least, greatest) = levels.extremes();
        let nominal =
            if greatest - least <= MAX_STEPS as f64 { (least as i64, greatest as i64) } else { (first, last) };
        let many = nominal.1 - nominal.0 > FEW_STEPS as i64;
        let ramp = ramp::from_steps(&steps, first, nominal, (low, high)).filter(|(ramp, ..)| many || ramp.is_shift());
        let (transfer, base) = match (ramp, levels.head.without_last().ops().rposition(Op::is_step)) {
            (Some((ramp, ty, base)), _) => (Transfer::Dense(ramp, Shape::Clamped(ty)), base),
            // Two roundings in a row make uneven steps, but each alone may be a ramp.
            (None, Some(earlier))
                if steps.len() > 2 * FEW_STEPS + 1
                    && let (before, after) = chain.split_after_node(earlier)
                    && before.nodes.len() < levels.head.nodes.len() =>
            {
                let between = self.through(row, before)?;
                return self.through(between, after);
            }
            (None, _) => (Transfer::Steps(steps), first),
        };
        let wire = self.unit(row.terms, transfer, (first - base, last - base), levels.head.origin());
        Ok(Row::wire(wire, Line::plus(base as f64).then(levels.line), row.exact))
    }

    /// A sum that is clipped at whole numbers, and never rounded. Each end that it can reach takes one ReLU.
    fn clipped(&mut self, row: Row, chain: Chain, levels: Levels) -> Result<Row, Error> {
        let (low, high) = self.range(&row, chain.source)?;
        let clip = |sum: i64| (sum as f64).max(levels.clamp.0).min(levels.clamp.1);
        if clip(low) == clip(high) {
            return Ok(Row::constant(levels.line.at(clip(low))));
        }
        let (first, last, mut row) = (clip(low) as i64, clip(high) as i64, Row { line: levels.line, ..row });
        let mut ceiling = last;
        if first > low {
            row = self.rectified(row, first, high, chain.origin());
            ceiling -= first;
        }
        if last < high {
            row = self.rectified(row.times(-1), -ceiling, last - first - ceiling, chain.origin());
        }
        Ok(row)
    }

    /// The row with its sum, which is at most `top`, raised to at least `floor`.
    fn rectified(&mut self, row: Row, floor: i64, top: i64, origin: usize) -> Row {
        let wire = self.unit(row.terms, Transfer::plus(-floor, Shape::Relu), (0, top - floor), origin);
        Row::wire(wire, Line::plus(floor as f64).then(row.line), row.exact)
    }

    /// The row, negated if the level would fall as its sum rises, and the range of that sum.
    pub(super) fn oriented(
        &self,
        row: Row,
        level: impl Fn(&Row, i64) -> f64,
        id: NodeId,
    ) -> Result<(Row, i64, i64), Error> {
        let (low, high) = self.range(&row, id)?;
        Ok(if level(&row, low) > level(&row, high) { (row.times(-1), -high, -low) } else { (row, low, high) })
    }

    /// The thresholds of a rising function, if they are within the limits.
    pub(super) fn steps(
        &mut self,
        level: impl Fn(i64) -> f64,
        low: i64,
        high: i64,
        id: NodeId,
    ) -> Result<Vec<i64>, Error> {
        let count = level(high) - level(low);
        if !(0.0..=MAX_STEPS as f64).contains(&count) || level(low).abs() > f64::from(u32::MAX) {
            return Err(self.fault(id, format!("a quantizer is past the limit of {} levels", MAX_STEPS + 1)));
        }
        self.thresholds_found += count as usize;
        if self.thresholds_found > MAX_STEPS_IN_ALL {
            return Err(self.fault(id, format!("the model is past the limit of {MAX_STEPS_IN_ALL} levels in all")));
        }
        Ok(thresholds(level, low, high))
    }
}
