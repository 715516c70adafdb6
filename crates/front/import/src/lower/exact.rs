//! A sum through a chain with evenly spaced results, as the smallest neuron that steps at the same places.

use itertools::Itertools;
use nngen_spec::{Round, Type};

use super::chain::{Chain, Levels, thresholds};
use super::units::{Form, Row, Sum, Transfer, bounds, narrowest};
use super::{Lowering, ramp};
use crate::Error;
use crate::flow::{Line, NodeId, Op};

/// The most steps of one neuron, and of all together.
const MAX_STEPS: usize = (1 << 16) - 1;
const MAX_STEPS_IN_ALL: usize = 1 << 22;
/// So many comparisons take fewer cells than a multiplication.
const FEW_STEPS: usize = 7;
/// Up to so many comparisons are worth keeping a layer whole for.
const SOME_STEPS: i64 = 63;

impl Lowering<'_> {
    pub(super) fn exact(&mut self, row: Row, chain: Chain, levels: Levels) -> Result<Row, Error> {
        if levels.head.nodes.is_empty() {
            return self.clipped(row, chain, levels);
        }
        if !levels.head.ops().all(Op::is_monotone) {
            return Ok(self.staircase(row, levels.head, |x| levels.at(x), |_| ())?.then(levels.line));
        }
        if let Some(mean) = self.rounded_mean(&row, &levels) {
            return Ok(mean);
        }
        let level = |row: &Row, sum: i64| levels.at(row.line.at(sum as f64));
        let (low, high) = self.range(&row.sum, chain.source)?;
        let (row, low, high) =
            if level(&row, low) > level(&row, high) { (row.times(-1), -high, -low) } else { (row, low, high) };
        let mut steps = self.steps(|sum| level(&row, sum), low, high, levels.head.end())?;
        let (first, is_channel) = (level(&row, low) as i64, self.is_channel(&row.sum));
        let last = first + steps.len() as i64;
        let (least, greatest) = levels.extremes();
        let nominal =
            if greatest - least <= MAX_STEPS as f64 { (least as i64, greatest as i64) } else { (first, last) };
        if steps.is_empty() && !(is_channel && nominal.0 < nominal.1) {
            return Ok(Row::constant(levels.line.at(first as f64)));
        }

        let many = nominal.1 - nominal.0 > FEW_STEPS as i64;
        let fit = |steps: &[i64]| {
            forms(nominal, is_channel).into_iter().find_map(|(ty, base, clamp)| {
                let ramp = ramp::from_steps(steps, first - base, clamp, (low, high))?;
                Some((ramp, Form::Rounded { ty, round: Round::Floor, zero: 0, clamp }, base))
            })
        };
        let mut ramp = fit(&steps).filter(|(ramp, ..)| many || (ramp.is_shift() && !is_channel));
        // Where the runtime rounds the sum itself, its last digit decides which side of a step it falls on anyway.
        if ramp.is_none() && many && row.sum.terms.len() > 1 && row.line.unit.abs().log2().fract() != 0.0 {
            let ideal = |sum| levels.ideal(row.line.at(sum as f64)).clamp(first as f64, last as f64);
            ramp = (ideal(low) == first as f64).then(|| fit(&thresholds(ideal, low, high))).flatten();
        }
        if is_channel && nominal.1 - nominal.0 <= SOME_STEPS {
            let origin = levels.head.origin();
            ramp.take_if(|_| self.uneven.contains(&origin));
            if ramp.is_some() { &mut self.ramped } else { &mut self.uneven }.insert(origin);
        }
        let (transfer, base) = match (ramp, levels.head.without_last().ops().rposition(Op::is_step)) {
            (Some((ramp, form, base)), _) => (Transfer::Dense(ramp, form), base),
            // Two roundings in a row make uneven steps, but each alone may be a ramp.
            (None, Some(earlier))
                if steps.len() > 2 * FEW_STEPS + 1
                    && let (before, after) = chain.split_after_node(earlier)
                    && before.nodes.len() < levels.head.nodes.len() =>
            {
                let between = self.through(row, before)?;
                return self.through(between, after);
            }
            // The channels of a layer count from the same level, so that they can share their padding.
            (None, _) if is_channel => {
                steps.splice(..0, std::iter::repeat_n(low, (first - nominal.0) as usize));
                steps.extend(steps.is_empty().then_some(high + 1));
                (Transfer::Steps(steps), nominal.0)
            }
            (None, _) => (Transfer::Steps(steps), first),
        };
        let wire = self.neuron(row.sum, transfer, (first - base, last - base), levels.head.origin());
        Ok(Row::wire(wire, Line::plus(base as f64).then(levels.line), row.exact))
    }

    /// A row for a whole-number function of a chain's operand: the steps up, less the steps down. `adjust` may
    /// move them.
    pub(super) fn staircase(
        &mut self,
        mut row: Row,
        chain: Chain,
        level: impl Fn(f64) -> f64,
        adjust: impl Fn(&mut [i64]),
    ) -> Result<Row, Error> {
        let (id, range, line) = (chain.end(), self.range(&row.sum, chain.source)?, row.line);
        let level = |sum: i64| level(line.at(sum as f64));
        let mut flights = [(1, Vec::new()), (-1, Vec::new())];
        let breaks = chain.breaks(line, range).map_err(|cause| self.fault(id, cause))?;
        for (&low, &high) in breaks.iter().tuple_windows() {
            let (sign, steps) = &mut flights[usize::from(level(low) > level(high))];
            steps.extend(self.steps(|sum| *sign as f64 * level(sum), low, high, id)?);
        }
        let flights = flights.into_iter().filter(|(_, steps)| !steps.is_empty()).collect_vec();
        if flights.len() > 1 && row.as_wire().is_none() {
            row = self.linear(row, 0, chain.source)?;
        }
        let mut terms = Vec::new();
        for (sign, mut steps) in flights {
            adjust(&mut steps);
            let range = (0, steps.len() as i64);
            terms.push((self.neuron(row.sum.clone(), Transfer::Steps(steps), range, chain.origin()), sign));
        }
        let (first, sum) = (level(range.0), Sum::of(terms));
        let row = Row { sum, line: Line::plus(first), ..row };
        Ok(match row.sum.terms[..] {
            [(_, -1)] => row.times(-1),
            [_, _] => {
                // Clamped, so that its type is as narrow as its values, though intervals cannot tell.
                let (least, greatest) = breaks.iter().map(|&sum| level(sum)).minmax().into_option().unwrap_or_default();
                let span = (0, (greatest - least) as i64);
                let transfer = Transfer::plus((first - least) as i64, Form::clamped(narrowest(span)));
                Row::wire(self.neuron(row.sum, transfer, span, chain.origin()), Line::plus(least), row.exact)
            }
            _ => row,
        })
    }

    /// A sum that is clipped at whole numbers, and never rounded. Each end that it can reach takes one ReLU.
    fn clipped(&mut self, row: Row, chain: Chain, levels: Levels) -> Result<Row, Error> {
        let (low, high) = self.range(&row.sum, chain.source)?;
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
        let wire = self.neuron(row.sum, Transfer::plus(-floor, Form::Relu), (0, top - floor), origin);
        Row::wire(wire, Line::plus(floor as f64).then(row.line), row.exact)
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

/// The ways to hold a quantizer's levels: a type, the level that it holds as zero, and what it is clamped to.
fn forms(nominal: (i64, i64), is_channel: bool) -> Vec<(Type, i64, (i64, i64))> {
    let span = (0, nominal.1 - nominal.0);
    let unsigned = narrowest(span);
    let (signed, whole) = (Type::Signed(unsigned.bits()), bounds(unsigned));
    match bounds(signed) == nominal {
        _ if unsigned == Type::BIT => Vec::new(),
        true => vec![(signed, 0, nominal)],
        false if is_channel => vec![(unsigned, nominal.0, span)],
        // A type with more values than the quantizer can still share one of its ends, and that saves a comparison.
        false => vec![(unsigned, nominal.0, whole), (unsigned, nominal.1 - whole.1, whole)],
    }
}
