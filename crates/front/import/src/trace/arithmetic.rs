//! Arithmetic on two tensors.

use std::sync::Arc;

use itertools::Itertools;
use nngen_spec::Rounding;

use super::shape::{common_shape, size};
use super::{Tensor, Tracer, same_type};
use crate::flow::{Binary, Cell, Curve, DataType, Formula, Kind, NodeId, Op, Steps};

/// The most functions in one formula.
const MAX_FORMULA: usize = 32;

impl Tensor {
    /// A function that is supported only of constants.
    pub fn fold(&self, other: &Tensor, function: impl Fn(f64, f64) -> f64) -> Result<Tensor, String> {
        let shape = common_shape(&self.shape, &other.shape)?;
        let pairs = self.broadcast(&shape)?.numbers()?.into_iter().zip(other.broadcast(&shape)?.numbers()?);
        let results = pairs.map(|(x, y)| function(x, y)).collect_vec();
        if results.iter().any(|result| result.is_nan()) {
            return Err("a result is not a number".into());
        }
        let stored = |result: f64| self.ty.wrap(if self.ty.is_integer() { result.trunc() } else { result });
        Tensor::list(results.into_iter().map(stored), self.ty).reshape(shape)
    }
}

impl Tracer {
    pub fn binary(&mut self, binary: Binary, a: &Tensor, b: &Tensor) -> Result<Tensor, String> {
        same_type(a, b)?;
        let shape = common_shape(&a.shape, &b.shape)?;
        self.spend(size(&shape)?)?;
        let (x, constant) = match (a.is_known(), b.is_known(), binary) {
            (true, true, _) => return a.fold(b, |a, b| binary.apply(a, b)),
            (false, false, _) => return self.combine(binary, &a.broadcast(&shape)?, &b.broadcast(&shape)?),
            (true, false, Binary::Div) => return Err("a divisor that depends on the input is not supported".into()),
            (true, false, Binary::Sub) => {
                let wide = if a.ty.is_integer() { DataType::INT64 } else { a.ty };
                let negated = self.map(&b.retyped(wide), Op::Mul(-1.0))?;
                let sum = self.map_with(&negated.retyped(a.ty), a, Op::Add)?;
                return if a.ty.is_integer() { self.map(&sum, Op::Store) } else { Ok(sum) };
            }
            (true, false, Binary::Add | Binary::Mul | Binary::Max | Binary::Min) => (b, a),
            (false, true, _) => (a, b),
        };
        if binary == Binary::Div && x.ty.is_integer() {
            let quotient = self.map_with(&x.retyped(DataType::Double), constant, Op::Div)?;
            return self.map(&quotient.retyped(x.ty), Op::Round(Rounding::TowardZero));
        }
        self.map_with(x, constant, |constant| match binary {
            Binary::Add => Op::Add(constant),
            Binary::Sub => Op::Add(-constant),
            Binary::Mul => Op::Mul(constant),
            Binary::Div => Op::Div(constant),
            Binary::Max => Op::Clip(constant, f64::INFINITY),
            Binary::Min => Op::Clip(f64::NEG_INFINITY, constant),
        })
    }

    /// Two tensors of one shape that both depend on the input. A whole channel of either stays a channel.
    fn combine(&mut self, binary: Binary, a: &Tensor, b: &Tensor) -> Result<Tensor, String> {
        let mut cells = vec![None; a.cells.len()];
        for guide in [a, b] {
            let place = |(i, cell): (usize, &Cell)| match *cell {
                Cell::Live(id, at) if cells[i].is_none() && self.flow.places(id) > 1 => Some((id, at, i)),
                Cell::Live(..) | Cell::Known(_) => None,
            };
            let places = guide.cells.iter().enumerate().filter_map(place).sorted_unstable().collect_vec();
            for channel in places.chunk_by(|a, b| a.0 == b.0) {
                let count = self.flow.places(channel[0].0);
                if channel.iter().map(|&(_, at, _)| at as usize).eq(0..count) {
                    let [x, y] = [a, b].map(|x| channel.iter().map(|&(.., i)| x.cells[i]).collect_vec());
                    let (x, y) = (self.channel(&x, &[count], a.ty)?, self.channel(&y, &[count], a.ty)?);
                    let result = self.combine_nodes(binary, x, y, a.ty)?;
                    channel.iter().for_each(|&(_, at, i)| cells[i] = Some(Cell::Live(result, at)));
                }
            }
        }
        let mut rest = |(i, cell): (usize, Option<Cell>)| {
            let pair = [a, b].map(|x| Tensor { shape: Vec::new(), cells: [x.cells[i]].into(), ty: x.ty });
            match cell {
                Some(cell) => Ok(cell),
                None if pair.iter().any(Tensor::is_known) => Ok(self.binary(binary, &pair[0], &pair[1])?.cells[0]),
                None => {
                    let (x, y) = (self.single(a.cells[i], a.ty)?, self.single(b.cells[i], a.ty)?);
                    Ok(Cell::Live(self.combine_nodes(binary, x, y, a.ty)?, 0))
                }
            }
        };
        Ok(Tensor { cells: cells.into_iter().enumerate().map(&mut rest).collect::<Result<_, String>>()?, ..a.clone() })
    }

    fn combine_nodes(&mut self, binary: Binary, a: NodeId, b: NodeId, ty: DataType) -> Result<NodeId, String> {
        let common = self.common_source(a, b).filter(|_| !ty.is_integer());
        let is_compound = |(op, _): &(Op, _)| matches!(op, Op::Formula(_) | Op::Curve(Curve::Power(_)));
        match (binary, common) {
            (Binary::Add | Binary::Sub, common)
                if common.as_ref().is_none_or(|(_, sides)| !sides.iter().flatten().any(is_compound)) =>
            {
                let terms = vec![(a, 1.0), (b, binary.apply(0.0, 1.0))];
                self.push(Kind::Sum { terms, bias: 0.0, learned: false }, ty)
            }
            (_, Some((source, sides))) => {
                let formula = match self.last_formula.take().filter(|last| last.binary == binary && last.sides == sides)
                {
                    Some(last) => last,
                    None => {
                        self.spend(1 << 14)?;
                        Arc::new(Formula::new(binary, sides))
                    }
                };
                if formula.size() > MAX_FORMULA {
                    return Err(format!("an activation is past the limit of {MAX_FORMULA} operations"));
                }
                self.last_formula = Some(formula.clone());
                self.apply(source, Op::Formula(formula), ty)
            }
            (_, None) => Err("both its operands depend on the input, which is supported only in a sum, or where they \
                              are functions of one value, as in SiLU"
                .into()),
        }
    }

    /// The last node of which both are functions, and those functions.
    fn common_source(&self, a: NodeId, b: NodeId) -> Option<(NodeId, [Steps; 2])> {
        let function =
            |id: NodeId| self.flow.map(id).or_else(|| self.moved.get(&id).map(|(operand, op)| (*operand, op)));
        let lineage = |id| std::iter::successors(Some(id), |&id| Some(function(id)?.0));
        let lineages = [a, b].map(|id| lineage(id).take(MAX_FORMULA).collect_vec());
        let source = *lineages[0].iter().find(|id| lineages[1].contains(id))?;
        let step = |&id: &NodeId| Some((function(id)?.1.clone(), self.flow.nodes[id].ty));
        Some((source, lineages.map(|ids| ids.iter().rev().filter(|&&id| id > source).filter_map(step).collect())))
    }

    /// `factor · a · b + addend`, where `b` is a matrix or a vector.
    pub fn product(&mut self, a: &Tensor, b: &Tensor, factor: f64, addend: Option<Tensor>) -> Result<Tensor, String> {
        same_type(a, b)?;
        let mismatch = || format!("the shapes {:?} and {:?} cannot be multiplied", a.shape, b.shape);
        let (&inner, outer) = a.shape.split_last().ok_or_else(mismatch)?;
        let columns = match b.shape[..] {
            [length] if length == inner => None,
            [length, columns] | [1, length, columns] if length == inner => Some(columns),
            _ => return Err(mismatch()),
        };
        let stack = (b.shape.len() == 3 && a.shape.len() < 3).then_some(1);
        let shape: Vec<usize> = stack.into_iter().chain(outer.iter().copied()).chain(columns).collect();
        let (count, columns) = (size(&shape)?, columns.unwrap_or(1));
        self.spend(count * (inner + 1))?;
        let addend = addend.unwrap_or(Tensor::scalar(0.0, a.ty)).broadcast(&shape)?;
        let cells = (0..count).map(|i| {
            let pairs =
                (0..inner).map(|k| (a.cells[i / columns * inner + k], b.cells[k * columns + i % columns], factor));
            self.sum(pairs.chain([(addend.cells[i], Cell::Known(1.0), 1.0)]), a.ty)
        });
        Ok(Tensor { cells: cells.collect::<Result<_, _>>()?, shape, ty: a.ty })
    }

    /// A sum of products, in each of which at most one side may depend on the input.
    fn sum(&mut self, products: impl Iterator<Item = (Cell, Cell, f64)>, ty: DataType) -> Result<Cell, String> {
        let (mut terms, mut bias) = (Vec::new(), 0.0);
        for (a, b, factor) in products {
            match (a, b) {
                (Cell::Known(a), Cell::Known(b)) => bias += a * b * factor,
                (x, Cell::Known(weight)) | (Cell::Known(weight), x) => {
                    terms.push((self.single(x, ty)?, weight * factor))
                }
                (Cell::Live(..), Cell::Live(..)) => {
                    return Err("a product of two values that depend on the input is not supported".into());
                }
            }
        }
        if !bias.is_finite() || terms.iter().any(|(_, weight)| !weight.is_finite()) {
            return Err("a weight is infinite or not a number".into());
        }
        if terms.is_empty() {
            return Ok(Cell::Known(ty.wrap(bias)));
        }
        terms.retain(|&(_, weight)| weight != 0.0);
        Ok(Cell::Live(self.push(Kind::Sum { terms, bias, learned: true }, ty)?, 0))
    }
}
