//! Functions of each element, and casts.

use nngen_spec::Rounding;
use rustc_hash::FxHashMap;

use super::shape::common_shape;
use super::{Tensor, Tracer};
use crate::flow::{Binary, Cell, Curve, DataType, Kind, NodeId, Op, Pooling};

/// How many functions before a pool are looked at.
const LOOK_BACK: usize = 32;

impl Tracer {
    pub fn map(&mut self, x: &Tensor, op: Op) -> Result<Tensor, String> {
        self.map_each(x, |_| op.clone())
    }

    pub fn maps(&mut self, x: &Tensor, ops: impl IntoIterator<Item = Op>) -> Result<Tensor, String> {
        ops.into_iter().try_fold(x.clone(), |x, op| self.map(&x, op))
    }

    /// Applies to each element the function for its parameter.
    pub fn map_with(&mut self, x: &Tensor, parameters: &Tensor, op: impl Fn(f64) -> Op) -> Result<Tensor, String> {
        let shape = common_shape(&x.shape, &parameters.shape)?;
        let parameters = parameters.broadcast(&shape)?.numbers()?;
        self.map_each(&x.broadcast(&shape)?, |i| op(parameters[i]))
    }

    /// Applies to each element the function for its index. A channel stays one node if its places are treated alike.
    pub fn map_each(&mut self, x: &Tensor, op: impl Fn(usize) -> Op) -> Result<Tensor, String> {
        let mut alike: FxHashMap<NodeId, Option<Op>> = FxHashMap::default();
        for (i, cell) in x.cells.iter().enumerate() {
            if let Cell::Live(id, _) = *cell {
                let op = op(i);
                alike.entry(id).or_insert_with(|| Some(op.clone())).take_if(|first| *first != op);
            }
        }
        // Quantizing before a max pool gives the same as after it, and the pool then compares fewer bits.
        let commutes = |(&id, op): (&NodeId, &Option<Op>)| {
            let (&Kind::Pool(operand, _, Pooling::Max), Some(op)) = (&self.flow.nodes[id].kind, op) else {
                return false;
            };
            // A curve may be the model's tail, so it moves only on the way from an activation to its quantizer.
            let mut earlier = self.flow.lineage(operand).take(LOOK_BACK).filter_map(|id| Some(self.flow.map(id)?.1));
            let is_unquantized = earlier.find(|op| op.line().is_none()).is_some_and(|op| !op.is_step());
            op.never_falls()
                && (is_unquantized || !matches!(op, Op::Curve(_)))
                && (!x.ty.is_integer() || matches!(op, Op::Clip(..)))
        };
        let before_pool = alike.iter().all(commutes);

        let (mut mapped, mut cells) = (FxHashMap::default(), Vec::with_capacity(x.cells.len()));
        for (i, &cell) in x.cells.iter().enumerate() {
            cells.push(match cell {
                Cell::Live(id, at) if let Some(&result) = mapped.get(&id) => Cell::Live(result, at),
                Cell::Live(id, _) if self.flow.places(id) == 1 && op(i) == Op::Mul(0.0) => Cell::Known(0.0),
                Cell::Live(id, at) if alike[&id].is_some() => {
                    let result = match &self.flow.nodes[id].kind {
                        Kind::Pool(operand, window, pooling) if before_pool && !is_idle(&op(i)) => {
                            let (operand, window, pooling) = (*operand, window.clone(), *pooling);
                            let operand = self.apply(operand, op(i), x.ty)?;
                            let pool = self.push(Kind::Pool(operand, window, pooling), x.ty)?;
                            self.moved.insert(pool, (id, op(i)));
                            pool
                        }
                        _ => self.apply(id, op(i), x.ty)?,
                    };
                    mapped.insert(id, result);
                    Cell::Live(result, at)
                }
                Cell::Live(..) => {
                    let single = self.single(cell, x.ty)?;
                    Cell::Live(self.apply(single, op(i), x.ty)?, 0)
                }
                Cell::Known(value) => Cell::Known(x.ty.wrap(sound(op(i))?.apply(value))),
            });
        }
        Ok(Tensor { cells: cells.into(), ..x.clone() })
    }

    pub fn apply(&mut self, id: NodeId, op: Op, ty: DataType) -> Result<NodeId, String> {
        if is_idle(&op) { Ok(id) } else { self.push(Kind::Map(id, sound(op)?), ty) }
    }

    /// Anything but zero becomes true; a float loses its fraction; an integer loses its high bits.
    pub fn cast(&mut self, x: &Tensor, ty: DataType) -> Result<Tensor, String> {
        let (from, to) = (x.ty.bounds(), ty.bounds());
        let fits = to.0 <= from.0 && from.1 <= to.1;
        match (x.ty.is_integer(), ty.is_integer()) {
            _ if x.ty == ty => Ok(x.clone()),
            _ if ty == DataType::BOOL => {
                let size = if from.0 < 0.0 {
                    self.map(&x.retyped(DataType::Double), Op::Curve(Curve::Abs))?
                } else {
                    x.clone()
                };
                self.map(&size.retyped(ty), Op::above(0.0))
            }
            (true, true) if fits => Ok(x.retyped(ty)),
            (true, true) if ty.port().is_some() && !x.is_known() => {
                let (wide, count) = (x.retyped(DataType::Double), to.1 - to.0 + 1.0);
                let turns = [Op::Add(-to.0), Op::Div(count), Op::Round(Rounding::Floor), Op::Mul(count)];
                let lost = self.maps(&wide, turns)?;
                Ok(self.binary(Binary::Sub, &wide, &lost)?.retyped(ty))
            }
            (false, true) => {
                let whole = self.map(x, Op::Round(Rounding::TowardZero))?;
                if whole.cells.iter().any(|cell| matches!(*cell, Cell::Known(value) if !ty.holds(value))) {
                    return Err(format!("a value does not fit {ty}, and the standard leaves such a cast undefined"));
                }
                self.map(&whole.retyped(ty), Op::Store)
            }
            (true, false) if from.1 <= ty.whole_up_to() => Ok(x.retyped(ty)),
            (false, false) if fits && x.ty.whole_up_to() <= ty.whole_up_to() => Ok(x.retyped(ty)),
            (_, false) | (true, true) => self.map(&x.retyped(ty), Op::Store),
        }
    }
}

fn is_idle(op: &Op) -> bool {
    matches!(op, Op::Add(0.0) | Op::Mul(1.0) | Op::Div(1.0) | Op::Clip(f64::NEG_INFINITY, f64::INFINITY))
}

fn sound(op: Op) -> Result<Op, String> {
    let is_sound = match op {
        Op::Clip(low, high) => !low.is_nan() && !high.is_nan(),
        Op::Leaky(slope) => slope.is_finite(),
        _ => op.line().is_none_or(|line| line.unit.is_finite() && line.offset.is_finite()),
    };
    if is_sound { Ok(op) } else { Err("a parameter is infinite, not a number or a zero divisor".into()) }
}
