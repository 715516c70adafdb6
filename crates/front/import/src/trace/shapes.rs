//! Operators that move elements about, or describe a shape.

use super::call::Call;
use super::tensor::{Tensor, common_shape, lengths, position};
use crate::onnx::DataType;

pub fn run(call: &mut Call) -> Result<Option<Tensor>, String> {
    if call.operator() == "Concat" {
        let parts = (0..call.operands.len()).map(|i| call.tensor(i)).collect::<Result<Vec<_>, _>>()?;
        return Tensor::concat(&parts, call.int("axis", 1)).map(Some);
    }
    let operator: fn(&Call, &Tensor) -> Result<Tensor, String> = match call.operator() {
        "Shape" => shape,
        "Reshape" => reshape,
        "Flatten" => flatten,
        "Squeeze" => squeeze,
        "Unsqueeze" => unsqueeze,
        "Transpose" => transpose,
        "Gather" => |call, x| gather(x, &call.tensor(1)?, call.int("axis", 0)),
        "ArrayFeatureExtractor" => |call, x| {
            let indices = call.tensor(1)?;
            gather(x, &indices.along(0, 1)?, -1)
        },
        "Slice" => slice,
        "Expand" => |call, x| x.broadcast(&common_shape(&x.shape, &lengths(&call.tensor(1)?.integers()?)?)?),
        _ => return Ok(None),
    };
    operator(call, &call.tensor(0)?).map(Some)
}

/// The end of a slice, as Python takes it.
fn clamped(index: i64, count: usize) -> usize {
    (if index < 0 { index + count as i64 } else { index }).clamp(0, count as i64) as usize
}

fn shape(call: &Call, x: &Tensor) -> Result<Tensor, String> {
    let rank = x.shape.len();
    let axes = clamped(call.int("start", 0), rank)..clamped(call.int("end", i64::MAX), rank);
    Ok(Tensor::list(axes.map(|axis| x.shape[axis] as f64), DataType::INT64))
}

fn reshape(call: &Call, x: &Tensor) -> Result<Tensor, String> {
    let wanted = call.ints("shape", 1)?.ok_or("its shape is missing")?;
    let length = |(axis, &dim): (usize, &i64)| match dim {
        0 if call.int("allowzero", 0) == 0 => x.shape.get(axis).map_or(0, |&length| length as i64),
        -1 => 1,
        // Exporters freeze their example's batch size into shapes, but one sample is traced.
        _ if axis == 0 && wanted.len() > 1 && dim == call.batch() && x.shape.first() == Some(&1) && !x.is_known() => 1,
        _ => dim,
    };
    let mut shape = lengths(&wanted.iter().enumerate().map(length).collect::<Vec<_>>())?;
    if let Some(free) = wanted.iter().position(|&dim| dim == -1) {
        shape[free] = x.cells.len() / super::tensor::size(&shape)?.max(1);
    }
    x.reshape(shape)
}

fn flatten(call: &Call, x: &Tensor) -> Result<Tensor, String> {
    let (outer, inner) = x.shape.split_at(clamped(call.int("axis", 1), x.shape.len()));
    x.reshape(vec![outer.iter().product(), inner.iter().product()])
}

fn positions(indices: &[i64], count: usize) -> Result<Vec<usize>, String> {
    indices.iter().map(|&index| position(index, count)).collect()
}

fn squeeze(call: &Call, x: &Tensor) -> Result<Tensor, String> {
    let axes = call.ints("axes", 1)?.map(|axes| positions(&axes, x.shape.len())).transpose()?;
    let dropped = |axis: usize| match &axes {
        Some(axes) => axes.contains(&axis),
        None => x.shape[axis] == 1 && (axis > 0 || call.batch() == 1 || x.is_known()),
    };
    x.reshape((0..x.shape.len()).filter(|&axis| !dropped(axis)).map(|axis| x.shape[axis]).collect())
}

fn unsqueeze(call: &Call, x: &Tensor) -> Result<Tensor, String> {
    let axes = call.ints("axes", 1)?.ok_or("its axes are missing")?;
    let mut shape = vec![None; x.shape.len() + axes.len()];
    for axis in positions(&axes, shape.len())? {
        shape[axis] = Some(1);
    }
    let mut old = x.shape.iter().copied();
    x.reshape(shape.into_iter().filter_map(|length| length.or_else(|| old.next())).collect())
}

fn transpose(call: &Call, x: &Tensor) -> Result<Tensor, String> {
    match call.attribute("perm") {
        Some(order) => x.transpose(&positions(&order.ints, x.shape.len())?),
        None => x.transpose(&(0..x.shape.len()).rev().collect::<Vec<_>>()),
    }
}

fn gather(x: &Tensor, indices: &Tensor, axis: i64) -> Result<Tensor, String> {
    let axis = position(axis, x.shape.len())?;
    let picked = x.pick(axis, &positions(&indices.integers()?, x.shape[axis])?)?;
    picked.reshape([&x.shape[..axis], &indices.shape, &x.shape[axis + 1..]].concat())
}

fn slice(call: &Call, x: &Tensor) -> Result<Tensor, String> {
    let starts = call.ints("starts", 1)?.ok_or("its starts are missing")?;
    let ends = call.ints("ends", 2)?.ok_or("its ends are missing")?;
    let axes = call.ints("axes", 3)?.unwrap_or_else(|| (0..starts.len() as i64).collect());
    let steps = call.ints("steps", 4)?.unwrap_or_else(|| vec![1; starts.len()]);
    let mut sliced = x.clone();
    for (start, end, axis, step) in itertools::izip!(starts, ends, axes, steps).take(x.shape.len()) {
        let axis = position(axis, x.shape.len())?;
        let step = usize::try_from(step).ok().filter(|&step| step > 0).ok_or("only forward steps are supported")?;
        let length = sliced.shape[axis];
        sliced =
            sliced.pick(axis, &(clamped(start, length)..clamped(end, length)).step_by(step).collect::<Vec<_>>())?;
    }
    Ok(sliced)
}
