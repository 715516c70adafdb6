//! Weighted sums, in integer weights.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::units::{Reach, Row, Sum, Wire};
use super::{Lowering, Part, lattice};
use crate::Error;
use crate::flow::{Filter, Kind, Line, NodeId};

/// The greatest integer weight that is recognized behind a floating-point one.
const MAX_WEIGHT: f64 = 65536.0;

/// `Σ weight · wire + offset`, in real numbers.
pub struct RealRow {
    terms: Vec<(Wire, f64)>,
    reach: Reach,
    offset: f64,
    exact: bool,
}

impl RealRow {
    pub fn then(mut self, line: Line) -> Self {
        self.terms.iter_mut().for_each(|(_, weight)| *weight *= line.unit);
        Self { offset: line.at(self.offset), ..self }
    }

    fn weights(&self) -> impl Iterator<Item = f64> + Clone {
        self.terms.iter().map(|&(_, weight)| weight)
    }

    fn in_units(&self, unit: f64, round: impl Fn(f64) -> f64) -> Row {
        let terms = self.terms.iter().map(|&(wire, weight)| (wire, round(weight / unit) as i64));
        let terms = terms.filter(|&(_, weight)| weight != 0 || self.reach != Reach::Place).collect();
        Row {
            sum: Sum { terms, reach: self.reach.clone() },
            line: Line { unit, offset: self.offset },
            exact: self.exact,
        }
    }
}

/// The greatest weight of so many bits.
fn top(bits: u32) -> f64 {
    f64::from((1 << (bits - 1)) - 1).max(1.0)
}

impl Lowering<'_> {
    pub(super) fn sum(&mut self, id: NodeId) -> Result<Row, Error> {
        let real = self.real_row(id)?;
        match self.recover(&real, id) {
            Some(row) => Ok(row),
            None => Ok(self.quantize(&[real], id)?.remove(0)),
        }
    }

    /// Of a sum or a filter.
    pub(super) fn real_row(&mut self, id: NodeId) -> Result<RealRow, Error> {
        let (operands, bias, reach) = match &self.model.flow.nodes[id].kind {
            Kind::Filter(filter) => {
                let (channels, pad) = self.filter_channels(id, filter)?;
                let operands = channels.into_iter().cycle().zip(filter.weights.iter().copied()).collect_vec();
                (operands, filter.bias, Reach::Kernel(filter.window.clone(), pad))
            }
            Kind::Sum { terms, bias, .. } => {
                let operands = terms.iter().map(|&(operand, weight)| self.value(operand).map(|value| (value, weight)));
                (operands.try_collect()?, *bias, Reach::Place)
            }
            _ => unreachable!("only sums and filters come here"),
        };
        let mut real = RealRow { terms: Vec::new(), reach, offset: bias, exact: true };
        for (value, weight) in operands {
            real.terms.extend(value.as_wire().map(|wire| (wire, weight * value.line.unit)));
            real.offset += weight * value.line.offset;
            real.exact &= value.exact;
        }
        if real.reach == Reach::Place {
            real.terms.sort_by_key(|&(wire, _)| wire);
            let merged =
                real.terms.drain(..).coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 + b.1)) } else { Err((a, b)) });
            real.terms = merged.filter(|&(_, weight)| weight != 0.0).collect();
        }
        if !real.offset.is_finite() || real.weights().any(|weight| !weight.is_finite()) {
            return Err(self.fault(id, "a result is infinite"));
        }
        Ok(real)
    }

    /// A wire for each channel that a filter reads, and what their padding reads.
    fn filter_channels(&mut self, id: NodeId, filter: &Filter) -> Result<(Vec<Row>, i64), Error> {
        let origin = self.origin(id);
        if !self.layer_inputs.contains_key(&origin) {
            let found = self.layer_input(id, filter)?;
            self.layer_inputs.insert(origin, found);
        }
        let (rows, pad) = &self.layer_inputs[&origin];
        Ok((filter.channels.iter().map(|channel| rows[channel].clone()).collect(), *pad))
    }

    /// The same for all the filters of its layer, whose groups have to share their padding.
    fn layer_input(&mut self, id: NodeId, filter: &Filter) -> Result<(FxHashMap<NodeId, Row>, i64), Error> {
        let (flow, uses) = (&self.model.flow, &self.model.uses);
        let is_sibling = |&other: &NodeId| matches!(&flow.nodes[other].kind, Kind::Filter(own) if Arc::ptr_eq(&own.window, &filter.window));
        let siblings = (0..id).rev().take_while(is_sibling).chain((id..flow.nodes.len()).take_while(is_sibling));
        let read = siblings.filter(|&other| uses[other] > 0).flat_map(|other| flow.nodes[other].kind.operands());
        let channels = read.sorted_unstable().dedup().collect_vec();
        let (mut rows, mut pad) = (Vec::new(), 0);
        if filter.window.is_padded() {
            (rows, pad) = self.pad(&channels, filter.pad)?;
        }
        for &channel in &channels[rows.len()..] {
            let value = self.value(channel)?;
            let wire = self.onto(value.clone(), value.line, channel)?;
            // A constant's wire is zero, so any step will do, and none leaves the other weights' step alone.
            let line = Line { unit: if value.is_constant() { 0.0 } else { value.line.unit }, ..value.line };
            rows.push(Row::wire(self.spread(wire, channel), line, value.exact));
        }
        Ok((channels.into_iter().zip(rows).collect(), pad))
    }

    /// The row in the integers that the model was trained with, if it was.
    pub(super) fn recover(&self, real: &RealRow, id: NodeId) -> Option<Row> {
        let node = &self.model.flow.nodes[id];
        if node.ty.is_integer() && real.weights().all(|weight| weight.fract() == 0.0) {
            return Some(real.in_units(1.0, f64::round));
        }
        // Any few numbers are near multiples of something small, so a width that was asked for sets the limit.
        let limit = match self.width(Part::Weights(node.origin)) {
            None => MAX_WEIGHT,
            Some(bits) if real.exact => top(bits).max(255.0),
            Some(bits) => top(bits),
        };
        let unit = lattice::unit(real.weights(), limit).or_else(|| {
            // Where the weights are integers but the inputs differ in scale, keep all the digits that a float has.
            let whole = || match &node.kind {
                Kind::Sum { terms, learned: true, .. } => {
                    lattice::unit(terms.iter().map(|term| term.1), limit).is_some()
                }
                Kind::Filter(filter) => lattice::unit(filter.weights.iter().copied(), limit).is_some(),
                _ => true,
            };
            let (least, greatest) = real.weights().map(f64::abs).filter(|&size| size > 0.0).minmax().into_option()?;
            (real.exact && whole()).then(|| (least.max(greatest / 64.0).log2().floor() - 23.0).exp2())
        });
        unit.filter(|unit| unit.is_normal()).map(|unit| real.in_units(unit, f64::round))
    }

    /// Rounds the weights of these rows to one common step.
    pub(super) fn quantize(&mut self, rows: &[RealRow], id: NodeId) -> Result<Vec<Row>, Error> {
        let origin = self.model.flow.nodes[id].origin;
        let Some((bits, _)) = self.round_off(Part::Weights(origin)) else {
            return Err(Error::Float { node: self.model.describe(origin), cause: "has floating-point weights" });
        };
        // A weight's error counts by how much its input varies. One that the rows never varied may yet.
        let importance = |wire: Wire| match &self.units[wire] {
            unit if unit.variance > 0.0 => unit.variance,
            unit => ((unit.range.1 - unit.range.0) as f64 / 16.0).powi(2),
        };
        let weights =
            rows.iter().flat_map(|real| &real.terms).map(|&(wire, weight)| (weight, importance(wire))).collect_vec();
        let total =
            |of: fn(f64) -> f64| weights.iter().map(|&(weight, importance)| of(weight) * importance).sum::<f64>();
        let step = match bits {
            1 => (total(f64::abs) / total(|_| 1.0)).max(f64::MIN_POSITIVE),
            _ => lattice::best_step(&weights, top(bits)),
        };
        let round = |weight: f64| if bits == 1 { weight.signum() } else { weight.round().clamp(-top(bits), top(bits)) };
        let quantized = |real: &RealRow| {
            // The bias makes up for the rounding on the average row.
            let lost = |&(wire, weight): &(Wire, f64)| (weight - round(weight / step) * step) * self.units[wire].mean;
            let offset = real.terms.iter().map(lost).sum();
            Row { exact: false, ..real.in_units(step, round).then(Line::plus(offset)) }
        };
        Ok(rows.iter().map(quantized).collect())
    }
}
