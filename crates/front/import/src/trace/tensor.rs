//! Tensors whose elements are known numbers or nodes of the flow, and the ways to rearrange them.

use std::rc::Rc;

use super::shape::{MAX_ELEMENTS, common_shape, lengths, positions, size};
use crate::flow::{Cell, DataType};

#[derive(Clone, Debug)]
pub struct Tensor {
    pub shape: Vec<usize>,
    pub cells: Rc<[Cell]>,
    pub ty: DataType,
}

/// What lies beyond the ends of a padded axis.
#[derive(Clone, Copy)]
pub enum Border {
    Constant(f64),
    Edge,
    Reflect,
    Wrap,
}

pub fn same_type(a: &Tensor, b: &Tensor) -> Result<(), String> {
    if a.ty == b.ty { Ok(()) } else { Err(format!("its operands differ in type: {} and {}", a.ty, b.ty)) }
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
            Cell::Live(..) => Err("an operand that must be constant depends on the model's input".to_string()),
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

    /// The same elements in a shape of which one length may be -1, for whatever is left.
    pub fn reshape_free(&self, dims: &[i64]) -> Result<Tensor, String> {
        let mut dims = dims.to_vec();
        let free = dims.iter().position(|&dim| dim == -1).inspect(|&free| dims[free] = 1);
        let mut shape = lengths(&dims)?;
        if let Some(free) = free {
            shape[free] = self.cells.len() / size(&shape)?.max(1);
        }
        self.reshape(shape)
    }

    pub fn without_axes(&self, axes: &[usize]) -> Result<Tensor, String> {
        self.reshape((0..self.shape.len()).filter(|axis| !axes.contains(axis)).map(|axis| self.shape[axis]).collect())
    }

    /// With new axes of length 1, at these positions of the result.
    pub fn with_axes(&self, axes: &[i64]) -> Result<Tensor, String> {
        let mut shape = vec![None; self.shape.len() + axes.len()];
        for axis in positions(axes, shape.len())? {
            if shape[axis].replace(1).is_some() {
                return Err(format!("the axes {axes:?} repeat"));
            }
        }
        let mut old = self.shape.iter().copied();
        self.reshape(shape.into_iter().filter_map(|length| length.or_else(|| old.next())).collect())
    }

    /// The same values, for the next operation to compute with in another type.
    pub fn retyped(&self, ty: DataType) -> Tensor {
        Tensor { ty, ..self.clone() }
    }

    /// The one number that it holds.
    pub fn number(&self) -> Result<f64, String> {
        match self.numbers()?[..] {
            [number] => Ok(number),
            _ => Err(format!("an operand that must be one number has the shape {:?}", self.shape)),
        }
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

    pub fn move_axis(&self, from: usize, to: usize) -> Result<Tensor, String> {
        if from.max(to) >= self.shape.len() {
            return Err(format!("the shape {:?} has too few axes", self.shape));
        }
        let mut axes: Vec<usize> = (0..self.shape.len()).filter(|&axis| axis != from).collect();
        axes.insert(to, from);
        self.transpose(&axes)
    }

    pub fn gather(&self, axis: usize, indices: &Tensor) -> Result<Tensor, String> {
        let picked = self.pick(axis, &positions(&indices.integers()?, self.shape[axis])?)?;
        picked.reshape([&self.shape[..axis], &indices.shape, &self.shape[axis + 1..]].concat())
    }

    /// Cut along an axis into parts of these lengths.
    pub fn split(&self, axis: usize, parts: &[usize]) -> Result<Vec<Tensor>, String> {
        if parts.iter().try_fold(0usize, |sum, &part| sum.checked_add(part)) != Some(self.shape[axis]) {
            return Err(format!("parts of {parts:?} do not make up axis {axis} of the shape {:?}", self.shape));
        }
        let mut rest = 0..self.shape[axis];
        parts.iter().map(|&length| self.pick(axis, &rest.by_ref().take(length).collect::<Vec<_>>())).collect()
    }

    /// With so many more elements before and after along an axis, or fewer.
    pub fn pad(&self, axis: usize, [before, after]: [i64; 2], border: Border) -> Result<Tensor, String> {
        let length = self.shape[axis] as i64;
        if length == 0 || before.unsigned_abs().max(after.unsigned_abs()) > MAX_ELEMENTS as u64 {
            return Err(format!("the shape {:?} cannot be padded by {before} and {after}", self.shape));
        }
        let position = |index: i64| match border {
            _ if (0..length).contains(&index) => index,
            Border::Constant(_) => length,
            _ if before.min(after) < 0 => -1,
            Border::Edge => index.clamp(0, length - 1),
            Border::Wrap => index.rem_euclid(length),
            Border::Reflect => length - 1 - (index.rem_euclid((2 * length - 2).max(1)) - (length - 1)).abs(),
        };
        let picked = (-before..length + after).map(|index| usize::try_from(position(index)));
        let picked: Vec<_> = picked.collect::<Result<_, _>>().map_err(|_| "only constant padding may also crop")?;
        let Border::Constant(value) = border else { return self.pick(axis, &picked) };
        let mut shape = self.shape.clone();
        shape[axis] = 1;
        let slab = Tensor::scalar(value, self.ty).broadcast(&shape)?;
        Tensor::concat(&[self.clone(), slab], axis)?.pick(axis, &picked)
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

    pub fn concat(parts: &[Tensor], axis: usize) -> Result<Tensor, String> {
        let first = &parts[0];
        let mut shape = first.shape.clone();
        shape[axis] = 0;
        for part in parts {
            if part.shape.len() != shape.len() || (0..shape.len()).any(|i| i != axis && part.shape[i] != shape[i]) {
                return Err(format!("the shapes {:?} and {:?} do not match", first.shape, part.shape));
            }
            same_type(first, part)?;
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
