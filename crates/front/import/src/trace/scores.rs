//! The tail of a classifier.

use super::{Tensor, Tracer};
use crate::flow::{Cell, Kind, NodeId, Op};

/// The index of the first greatest score, or the name at that index.
#[derive(Clone)]
pub struct Class {
    pub scores: Vec<NodeId>,
    pub names: Option<Vec<String>>,
}

impl Tracer {
    /// The nodes of a tensor that lies wholly along the axis.
    fn scores(&mut self, x: &Tensor, axis: usize) -> Result<Vec<NodeId>, String> {
        self.spend(x.cells.len())?;
        if x.shape[axis] != x.cells.len() || x.cells.len() < 2 || x.is_known() {
            return Err(format!("axis {axis} of the shape {:?} is not one list of a sample's scores", x.shape));
        }
        self.singles(x)
    }

    pub fn softmax(&mut self, x: &Tensor, axis: usize, log: bool) -> Result<Tensor, String> {
        let shares = self.scores(x, axis)?.into_iter().map(|score| self.push(Kind::Softmax { score, log }, x.ty));
        Ok(Tensor { cells: shares.map(|id| Ok(Cell::Live(id?, 0))).collect::<Result<_, String>>()?, ..x.clone() })
    }

    /// The first of the greatest scores, or of the least.
    pub fn class(&mut self, x: &Tensor, axis: usize, greatest: bool) -> Result<Class, String> {
        let ty = if x.ty.is_integer() { crate::flow::DataType::Double } else { x.ty };
        let x = self.map(&x.retyped(ty), Op::Mul(if greatest { 1.0 } else { -1.0 }))?;
        Ok(Class { scores: self.scores(&x, axis)?, names: None })
    }
}
