//! One node being run: its operands and attributes, and the two ways to add to the flow.

use super::tensor::{Cell, Tensor};
use super::{MAX_NODES, Value};
use crate::flow::{Flow, Kind, NodeId, Op};
use crate::onnx::{DataType, File, proto};

pub struct Call<'a> {
    pub node: &'a proto::Node,
    pub origin: usize,
    /// `None` where an optional one is left out.
    pub operands: Vec<Option<Value>>,
    pub file: &'a File<'a>,
    pub flow: &'a mut Flow,
    pub work: &'a mut usize,
}

impl<'a> Call<'a> {
    pub fn operator(&self) -> &'a str {
        &self.node.operator
    }

    pub fn operand(&self, index: usize) -> Option<&Value> {
        self.operands.get(index)?.as_ref()
    }

    pub fn optional(&self, index: usize) -> Result<Option<Tensor>, String> {
        match self.operand(index) {
            None => Ok(None),
            Some(Value::Tensor(tensor)) => Ok(Some(tensor.clone())),
            Some(_) => Err("arithmetic on a class is not supported".into()),
        }
    }

    pub fn tensor(&self, index: usize) -> Result<Tensor, String> {
        self.optional(index)?.ok_or_else(|| format!("its input {index} is missing"))
    }

    pub fn attribute(&self, name: &str) -> Option<&'a proto::Attribute> {
        self.node.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub fn int(&self, name: &str, default: i64) -> i64 {
        self.attribute(name).map_or(default, |found| found.int.unwrap_or(found.float.unwrap_or_default() as i64))
    }

    pub fn float(&self, name: &str, default: f32) -> f64 {
        self.attribute(name).map_or(default, |found| found.float.unwrap_or(found.int.unwrap_or_default() as f32)).into()
    }

    pub fn floats(&self, name: &str) -> Option<Tensor> {
        Some(Tensor::list(self.attribute(name)?.floats.iter().map(|&value| value.into()), DataType::Float))
    }

    pub fn text(&self, name: &str, default: &str) -> String {
        self.attribute(name).map_or(default.into(), |found| String::from_utf8_lossy(&found.text).into())
    }

    /// A list that older operator sets give as an attribute, and newer ones as an input.
    pub fn ints(&self, name: &str, index: usize) -> Result<Option<Vec<i64>>, String> {
        match self.attribute(name) {
            Some(found) => Ok(Some(found.ints.clone())),
            None => self.optional(index)?.map(|tensor| tensor.integers()).transpose(),
        }
    }

    /// The batch size that the model was exported with; 0 if it is left open.
    pub fn batch(&self) -> i64 {
        let info = self.file.graph.inputs.iter().find(|info| self.flow.inputs.iter().any(|x| x.name == info.name));
        let first = || info?.ty.as_ref()?.tensor.as_ref()?.shape.as_ref()?.dims.first()?.size;
        first().unwrap_or(0)
    }

    pub fn spend(&mut self, amount: usize) -> Result<(), String> {
        super::spend(self.work, amount)
    }

    pub fn push(&mut self, kind: Kind, ty: DataType) -> Result<Cell, String> {
        if self.flow.nodes.len() >= MAX_NODES {
            return Err(format!("the model is past the limit of {MAX_NODES} operations on a sample"));
        }
        Ok(Cell::Live(self.flow.push(kind, ty, self.origin)))
    }

    pub fn apply(&mut self, cell: Cell, op: Op, ty: DataType) -> Result<Cell, String> {
        let sound = match op {
            Op::Clip(low, high) => !low.is_nan() && !high.is_nan(),
            Op::Leaky(slope) => slope.is_finite() && slope >= 0.0,
            _ => op.line().is_none_or(|line| line.unit.is_finite() && line.offset.is_finite()),
        };
        match cell {
            _ if !sound => Err("a parameter is infinite, not a number, a zero divisor or a negative slope".into()),
            Cell::Known(value) => Ok(Cell::Known(ty.store(op.apply(value)))),
            Cell::Live(_) if op == Op::Mul(0.0) => Ok(Cell::Known(0.0)),
            Cell::Live(_) if matches!(op, Op::Add(0.0) | Op::Mul(1.0) | Op::Div(1.0)) => Ok(cell),
            Cell::Live(operand) => self.push(Kind::Map(operand, op), ty),
        }
    }

    /// Applies to each element the function for its index.
    pub fn map_each(&mut self, x: &Tensor, op: impl Fn(usize) -> Op) -> Result<Tensor, String> {
        let cells = x.cells.iter().enumerate().map(|(i, &cell)| self.apply(cell, op(i), x.ty));
        Ok(Tensor { cells: cells.collect::<Result<_, _>>()?, ..x.clone() })
    }

    pub fn map(&mut self, x: &Tensor, op: Op) -> Result<Tensor, String> {
        self.map_each(x, |_| op.clone())
    }

    /// Applies to each element the function for its parameter.
    pub fn map_with(&mut self, x: &Tensor, parameters: &Tensor, op: impl Fn(f64) -> Op) -> Result<Tensor, String> {
        let shape = super::tensor::common_shape(&x.shape, &parameters.shape)?;
        let parameters = parameters.broadcast(&shape)?.numbers()?;
        self.map_each(&x.broadcast(&shape)?, |i| op(parameters[i]))
    }

    /// The sum of the products of pairs, of which at most one side may depend on the input.
    pub fn sum(
        &mut self,
        pairs: impl Iterator<Item = (Cell, Cell)>,
        ty: DataType,
        learned: bool,
    ) -> Result<Cell, String> {
        let (mut terms, mut bias) = (Vec::new(), 0.0);
        for pair in pairs {
            match pair {
                (Cell::Known(a), Cell::Known(b)) => bias += a * b,
                (Cell::Live(x), Cell::Known(weight)) | (Cell::Known(weight), Cell::Live(x)) => terms.push((x, weight)),
                _ => return Err("a product of two values that depend on the input is not supported".into()),
            }
        }
        if !bias.is_finite() || terms.iter().any(|(_, weight)| !weight.is_finite()) {
            return Err("a weight is infinite or not a number".into());
        }
        if terms.is_empty() {
            return Ok(Cell::Known(ty.store(bias)));
        }
        terms.retain(|&(_, weight)| weight != 0.0);
        self.push(Kind::Sum { terms, bias, learned }, ty)
    }
}

/// A node for each element; a known one becomes a sum of nothing.
pub fn nodes(tensor: &Tensor, flow: &mut Flow, origin: usize) -> Vec<NodeId> {
    let node = |cell: &Cell| match *cell {
        Cell::Live(id) => id,
        Cell::Known(bias) => flow.push(Kind::Sum { terms: Vec::new(), bias, learned: false }, tensor.ty, origin),
    };
    tensor.cells.iter().map(node).collect()
}
