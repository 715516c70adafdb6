//! Weighted sums, in integer weights.

use itertools::Itertools;

use super::units::{Row, Wire};
use super::{Lowering, Part, lattice};
use crate::Error;
use crate::flow::{Kind, Line, NodeId};

/// The greatest integer weight that is recognized behind a floating-point one.
const MAX_WEIGHT: f64 = 65536.0;

/// `Σ weight · wire + offset`, in real numbers.
pub struct RealRow {
    terms: Vec<(Wire, f64)>,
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
        let terms = terms.filter(|&(_, weight)| weight != 0).collect();
        Row { terms, line: Line { unit, offset: self.offset }, exact: self.exact }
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

    pub(super) fn real_row(&self, id: NodeId) -> Result<RealRow, Error> {
        let Kind::Sum { terms, bias, .. } = &self.model.flow.nodes[id].kind else {
            return Err(self.fault(id, "a softmax is supported only at the end of the model, and whole"));
        };
        let mut real = RealRow { terms: Vec::new(), offset: *bias, exact: true };
        for &(operand, weight) in terms {
            let value = self.values[operand].as_ref().expect("operands are settled before their sums");
            real.terms.extend(value.as_wire().map(|wire| (wire, weight * value.line.unit)));
            real.offset += weight * value.line.offset;
            real.exact &= value.exact;
        }
        real.terms.sort_by_key(|&(wire, _)| wire);
        let merged = real.terms.drain(..).coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 + b.1)) } else { Err((a, b)) });
        real.terms = merged.filter(|&(_, weight)| weight != 0.0).collect();
        if !real.offset.is_finite() || real.weights().any(|weight| !weight.is_finite()) {
            return Err(self.fault(id, "a result is infinite"));
        }
        Ok(real)
    }

    /// The row in the integers that the model was trained with, if it was.
    pub(super) fn recover(&self, real: &RealRow, id: NodeId) -> Option<Row> {
        let node = &self.model.flow.nodes[id];
        // Any few numbers are near multiples of something small, so a width that was asked for sets the limit.
        let limit = match self.width(Part::Weights(node.origin)) {
            None => MAX_WEIGHT,
            Some(bits) if real.exact => top(bits).max(255.0),
            Some(bits) => top(bits),
        };
        let unit = lattice::unit(real.weights(), limit).or_else(|| {
            // Where the weights are integers but the inputs differ in scale, keep all the digits that a float has.
            let Kind::Sum { terms, learned, .. } = &node.kind else { return None };
            let whole = || !learned || lattice::unit(terms.iter().map(|&(_, weight)| weight), limit).is_some();
            let (least, greatest) = real.weights().map(f64::abs).minmax().into_option()?;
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
        let weights = rows.iter().flat_map(RealRow::weights).collect_vec();
        let step = match bits {
            1 => (weights.iter().map(|weight| weight.abs()).sum::<f64>() / weights.len() as f64).max(f64::MIN_POSITIVE),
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
