//! TensorFlow Lite's roundings, which a spec has as they are.

use nngen_spec::{Pooling, Round, Rounding};

use super::Lowering;
use super::chain::{Chain, Levels};
use super::ramp::Ramp;
use super::units::{Form, Reach, Role, Row, Transfer, bounds};
use crate::Error;
use crate::flow::rescale::Rescale;
use crate::flow::{Line, Op};

impl Lowering<'_> {
    /// A chain that ends in the rescaling. The wire holds the model's own integer.
    pub(super) fn rescaled(&mut self, row: Row, chain: Chain, rescale: &Rescale) -> Result<Row, Error> {
        let (before, last) = chain.split(chain.nodes.len() - 1);
        let row =
            if matches!(row.sum.reach, Reach::Pool(_, Pooling::Max)) { self.wired(row, chain.source)? } else { row };
        let (row, id) = (self.through(row, before)?, chain.end());
        let (low, high) = self.range(&row.sum, id)?;
        let (Line { unit, offset }, multiplier) = (row.line, rescale.multiplier);
        let size = row.line.at(low as f64).abs().max(row.line.at(high as f64).abs());
        if size * 2f64.powi(multiplier.shift.max(0)) > 2f64.powi(31) {
            return Err(self.fault(id, "a sum can overflow int32 when it is rescaled"));
        }
        let ty = self.model.flow.nodes[id].ty.port();
        let fits = unit.fract() == 0.0 && offset.fract() == 0.0 && !matches!(row.sum.reach, Reach::Pool(..));
        // A constant among the rows of a dense layer stays in it.
        let is_dropped = row.is_constant() && (ty.is_none() || self.model.flow.places(id) > 1);
        if !fits || is_dropped || !multiplier.is_normalized() {
            return self.finish(row, (low, high), last);
        }

        let scale = nngen_spec::exact_float(multiplier.value()).expect("a multiplier is finite");
        let [a, b] = [low, high].map(|sum| rescale.apply(row.line.at(sum as f64)) as i64);
        let (range, origin) = ((a.min(b), a.max(b)), self.origin(id));
        let wire = match (ty, row.as_wire()) {
            (Some(ty), _) => {
                let form = Form::Rounded { ty, round: Round::Double, zero: rescale.zero, clamp: rescale.clamp };
                let transfer = Transfer::Dense(Ramp { scale, bias: (offset as i64).into() }, form);
                self.neuron(row.clone().times(unit as i64).sum, transfer, rescale.clamp, origin)
            }
            (None, Some(wire)) if offset % unit == 0.0 => {
                let rescale =
                    nngen_spec::Rescale { zero_point: (-(offset / unit) as i64).into(), scale, round: Round::Double };
                self.unit(Role::Term(wire, unit as i64, rescale), self.shape(&row.sum), range, origin)
            }
            (None, _) => {
                let (wired, wide) = (self.wired(row, id)?, Line::IDENTITY);
                let own = Row::wire(self.onto(wired.clone(), wide, id)?, wide, wired.exact);
                return self.rescaled(own, last, rescale);
            }
        };
        Ok(Row::wire(wire, Line::IDENTITY, row.exact))
    }

    /// The mean of integers, with halves going away from zero, if that is what the chain makes of the row.
    pub(super) fn rounded_mean(&mut self, row: &Row, levels: &Levels) -> Option<Row> {
        let (Reach::Pool(_, Pooling::Average { .. }), &[(_, weight)]) = (&row.sum.reach, &row.sum.terms[..]) else {
            return None;
        };
        let ty = self.model.flow.nodes[levels.head.end()].ty.port()?;
        if !levels.head.ops().eq([&Op::Round(Rounding::HalfAwayFromZero)])
            || row.line != (Line { unit: 1.0 / weight as f64, offset: 0.0 })
        {
            return None;
        }
        let (least, greatest) = bounds(ty);
        let clamp = (least.max(levels.clamp.0 as i64), greatest.min(levels.clamp.1 as i64));
        let ramp = Ramp { scale: nngen_spec::Number::ONE / nngen_spec::Int::from(weight), bias: 0.into() };
        let transfer = Transfer::Dense(ramp, Form::Rounded { ty, round: Round::HalfAwayFromZero, zero: 0, clamp });
        Some(Row::wire(self.neuron(row.sum.clone(), transfer, clamp, levels.head.origin()), levels.line, row.exact))
    }
}
