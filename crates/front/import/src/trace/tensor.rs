//! Tensors whose elements are known numbers or nodes of the flow, and the ways to rearrange them.

use std::rc::Rc;

use crate::flow::NodeId;
use crate::onnx::DataType;

/// The most elements in one tensor.
pub const MAX_ELEMENTS: usize = 1 << 22;
const MAX_RANK: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Known(f64),
    Live(NodeId),
}

#[derive(Clone, Debug)]
pub struct Tensor {
    pub shape: Vec<usize>,
    pub cells: Rc<[Cell]>,
    pub ty: DataType,
}

/// The number of elements of a shape that is within the limits.
pub fn size(shape: &[usize]) -> Result<usize, String> {
    let bound = shape.iter().try_fold(1usize, |size, &length| size.checked_mul(length.max(1)));
    match bound {
        Some(..=MAX_ELEMENTS) if shape.len() <= MAX_RANK => Ok(shape.iter().product()),
        _ => Err(format!("a tensor is past the limit of {MAX_ELEMENTS} elements or {MAX_RANK} axes")),
    }
}

pub fn lengths(dims: &[i64]) -> Result<Vec<usize>, String> {
    dims.iter().map(|&dim| usize::try_from(dim).map_err(|_| format!("the shape {dims:?} is negative"))).collect()
}

/// A position among `count`, where a negative one counts from the end.
pub fn position(index: i64, count: usize) -> Result<usize, String> {
    let from_start = if index < 0 { index + count as i64 } else { index };
    let inside = usize::try_from(from_start).ok().filter(|&position| position < count);
    inside.ok_or_else(|| format!("the axis or index {index} is outside the {count} that there are"))
}

/// The shape that two shapes stretch to, by NumPy's rule.
pub fn common_shape(a: &[usize], b: &[usize]) -> Result<Vec<usize>, String> {
    let from_end = |shape: &[usize], i| shape.iter().rev().nth(i).copied().unwrap_or(1);
    let lengths = (0..a.len().max(b.len())).rev().map(|i| match (from_end(a, i), from_end(b, i)) {
        (1, length) | (length, 1) => Ok(length),
        (m, n) if m == n => Ok(m),
        _ => Err(format!("the shapes {a:?} and {b:?} do not match")),
    });
    lengths.collect()
}

impl Tensor {
    pub fn list(values: impl IntoIterator<Item = f64>, ty: DataType) -> Tensor {
        let cells: Rc<[Cell]> = values.into_iter().map(Cell::Known).collect();
        Tensor { shape: vec![cells.len()], cells, ty }
    }

    pub fn scalar(value: f64, ty: DataType) -> Tensor {
        Tensor { shape: Vec::new(), ..Tensor::list([value], ty) }
    }

    pub fn is_known(&self) -> bool {
        self.cells.iter().all(|cell| matches!(cell, Cell::Known(_)))
    }

    pub fn numbers(&self) -> Result<Vec<f64>, String> {
        let known = self.cells.iter().map(|cell| match cell {
            Cell::Known(value) => Ok(*value),
            Cell::Live(_) => Err("an operand that must be constant depends on the model's input".to_string()),
        });
        known.collect()
    }

    pub fn integers(&self) -> Result<Vec<i64>, String> {
        Ok(self.numbers()?.into_iter().map(|value| value as i64).collect())
    }

    pub fn reshape(&self, shape: Vec<usize>) -> Result<Tensor, String> {
        if size(&shape)? != self.cells.len() {
            return Err(format!("a tensor of shape {:?} cannot take the shape {shape:?}", self.shape));
        }
        Ok(Tensor { shape, ..self.clone() })
    }

    /// A list of parameters, laid along one axis of a tensor of that rank.
    pub fn along(&self, axis: usize, rank: usize) -> Result<Tensor, String> {
        self.reshape((0..rank).map(|i| if i == axis { self.cells.len() } else { 1 }).collect())
    }

    fn stride(&self, axis: usize) -> usize {
        self.shape[axis + 1..].iter().product()
    }

    /// The tensor in which a step along each axis moves by that stride in this one.
    fn view(&self, shape: Vec<usize>, strides: &[usize]) -> Result<Tensor, String> {
        let offset = |flat: usize| {
            let axes = shape.iter().zip(strides).rev();
            axes.fold((flat, 0), |(rest, offset), (length, stride)| (rest / length, offset + rest % length * stride)).1
        };
        let cells = (0..size(&shape)?).map(|flat| self.cells[offset(flat)]).collect();
        Ok(Tensor { shape, cells, ty: self.ty })
    }

    pub fn broadcast(&self, shape: &[usize]) -> Result<Tensor, String> {
        if self.shape == shape {
            return Ok(self.clone());
        }
        if common_shape(&self.shape, shape)? != shape {
            return Err(format!("the shape {:?} does not stretch to {shape:?}", self.shape));
        }
        let mut strides = vec![0; shape.len() - self.shape.len()];
        strides.extend((0..self.shape.len()).map(|axis| if self.shape[axis] == 1 { 0 } else { self.stride(axis) }));
        self.view(shape.to_vec(), &strides)
    }

    pub fn transpose(&self, axes: &[usize]) -> Result<Tensor, String> {
        if axes.len() != self.shape.len() || !(0..axes.len()).all(|axis| axes.contains(&axis)) {
            return Err(format!("{axes:?} is not an order of the axes of {:?}", self.shape));
        }
        let strides: Vec<_> = axes.iter().map(|&axis| self.stride(axis)).collect();
        self.view(axes.iter().map(|&axis| self.shape[axis]).collect(), &strides)
    }

    /// These positions along an axis.
    pub fn pick(&self, axis: usize, positions: &[usize]) -> Result<Tensor, String> {
        let mut shape = self.shape.clone();
        shape[axis] = positions.len();
        let inner = self.stride(axis);
        let cell = |flat: usize| {
            let (outer, position) = (flat / inner / positions.len(), positions[flat / inner % positions.len()]);
            self.cells[(outer * self.shape[axis] + position) * inner + flat % inner]
        };
        Ok(Tensor { cells: (0..size(&shape)?).map(cell).collect(), shape, ty: self.ty })
    }

    pub fn concat(parts: &[Tensor], axis: i64) -> Result<Tensor, String> {
        let first = parts.first().ok_or("it has no inputs")?;
        let axis = position(axis, first.shape.len())?;
        let mut shape = first.shape.clone();
        shape[axis] = 0;
        for part in parts {
            if part.shape.len() != shape.len() || (0..shape.len()).any(|i| i != axis && part.shape[i] != shape[i]) {
                return Err(format!("the shapes {:?} and {:?} do not match", first.shape, part.shape));
            }
            shape[axis] += part.shape[axis];
        }
        let mut cells = Vec::with_capacity(size(&shape)?);
        for outer in 0..shape[..axis].iter().product() {
            for part in parts {
                let run = part.shape[axis] * part.stride(axis);
                cells.extend_from_slice(&part.cells[outer * run..][..run]);
            }
        }
        Ok(Tensor { shape, cells: cells.into(), ty: first.ty })
    }
}
