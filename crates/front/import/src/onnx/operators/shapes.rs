//! Operators that move elements about, or describe a shape.

use itertools::{Itertools, izip};

use super::{Operator, Results};
use crate::flow::DataType;
use crate::onnx::call::{Call, Value, unsupported};
use crate::trace::shape::{common_shape, lengths, position, positions, size, sliced};
use crate::trace::{Border, Tensor, Tracer, same_type};

pub fn find(name: &str) -> Option<Operator> {
    Some(match name {
        "Reshape" => Operator::Reshaping(reshape),
        "Flatten" => Operator::Reshaping(flatten),
        "Squeeze" => Operator::Reshaping(squeeze),
        "Unsqueeze" => Operator::Reshaping(unsqueeze),
        "Shape" => Operator::Plain(shape),
        "ConstantOfShape" => Operator::Plain(constant_of_shape),
        "Transpose" => Operator::Plain(transpose),
        "Concat" => {
            Operator::Plain(|call, _| concat(call, (0..call.operand_count()).map(|i| call.tensor(i)).try_collect()?))
        }
        "Slice" => Operator::Plain(slice),
        "Pad" => Operator::Plain(pad),
        "Expand" => Operator::Plain(expand),
        "Split" => Operator::General(split),
        _ => return None,
    })
}

fn shape(call: &Call, _: &mut Tracer) -> Result<Tensor, String> {
    let x = call.tensor(0)?;
    let axes = sliced(call.int("start", 0), call.int("end", i64::MAX), 1, x.shape.len())?;
    let samples = |axis| if axis == 0 && call.is_batch(&x) { call.batch as f64 } else { 1.0 };
    Ok(Tensor::list(axes.into_iter().map(|axis| x.shape[axis] as f64 * samples(axis)), DataType::INT64))
}

fn constant_of_shape(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    let value = match call.constant("value", tracer)? {
        None => Tensor::scalar(0.0, DataType::Float),
        Some(Value::Tensor(value)) => value.reshape(Vec::new())?,
        Some(Value::Names(_) | Value::Class(_)) => return Err("its value is not a number".into()),
    };
    value.broadcast(&lengths(&call.tensor(0)?.integers()?)?)
}

/// Exporters freeze their example's batch size into shapes, but one sample is traced.
fn for_one_sample(call: &Call, x: &Tensor, mut dims: Vec<i64>) -> Result<Vec<i64>, String> {
    if let (Some(first @ 1..), true) = (dims.first_mut(), call.is_batch(x)) {
        if *first % call.batch != 0 {
            return Err(call.mixes_samples());
        }
        *first /= call.batch;
    }
    Ok(dims)
}

fn reshape(call: &Call, x: &Tensor) -> Result<Tensor, String> {
    let mut dims = for_one_sample(call, x, call.list("shape", 1)?.ok_or("its shape is missing")?)?;
    if !call.flag("allowzero", false)? {
        dims.iter_mut().zip(&x.shape).filter(|(dim, _)| **dim == 0).for_each(|(dim, &own)| *dim = own as i64);
    }
    x.reshape_free(&dims)
}

fn expand(call: &Call, _: &mut Tracer) -> Result<Tensor, String> {
    let (x, mut dims) = (call.tensor(0)?, call.tensor(1)?.integers()?);
    if dims.len() == x.shape.len() && dims.first() == Some(&call.batch) {
        dims = for_one_sample(call, &x, dims)?;
    }
    x.broadcast(&common_shape(&x.shape, &lengths(&dims)?)?)
}

fn flatten(call: &Call, x: &Tensor) -> Result<Tensor, String> {
    let axis = call.int("axis", 1);
    let (outer, inner) =
        x.shape.split_at(if axis == x.shape.len() as i64 { x.shape.len() } else { call.axis(axis, x)? });
    x.reshape(vec![size(outer)?, size(inner)?])
}

fn squeeze(call: &Call, x: &Tensor) -> Result<Tensor, String> {
    let is_one = |&axis: &usize| x.shape[axis] == 1 && (axis > 0 || !call.is_batch(x));
    let axes = match call.list("axes", 1)? {
        Some(axes) => axes.into_iter().map(|axis| call.axis(axis, x)).try_collect()?,
        None => (0..x.shape.len()).filter(is_one).collect_vec(),
    };
    x.without_axes(&axes)
}

fn unsqueeze(call: &Call, x: &Tensor) -> Result<Tensor, String> {
    let axes = call.list("axes", 1)?.ok_or("its axes are missing")?;
    if call.is_batch(x) && positions(&axes, x.shape.len() + axes.len())?.contains(&0) {
        return Err(call.mixes_samples());
    }
    x.with_axes(&axes)
}

fn transpose(call: &Call, _: &mut Tracer) -> Result<Tensor, String> {
    let x = call.tensor(0)?;
    let order = match call.ints("perm") {
        Some(order) => positions(order, x.shape.len())?,
        None => (0..x.shape.len()).rev().collect(),
    };
    if call.is_batch(&x) && order.first() > Some(&0) {
        return Err(call.mixes_samples());
    }
    x.transpose(&order)
}

pub fn concat(call: &Call, parts: Vec<Tensor>) -> Result<Tensor, String> {
    let live = parts.iter().find(|part| !part.is_known()).or(parts.first()).ok_or("it has no inputs")?;
    Tensor::concat(&parts, call.axis(call.int("axis", 1), live)?)
}

fn split(call: &Call, _: &mut Tracer) -> Result<Results, String> {
    let x = call.tensor(0)?;
    let (axis, count) = (call.axis(call.int("axis", 0), &x)?, call.node.outputs.len().max(1));
    if call.int("num_outputs", count as i64) != count as i64 {
        return Err("its attribute \"num_outputs\" is not the number of its outputs".into());
    }
    let (length, share) = (x.shape[axis], x.shape[axis].div_ceil(count));
    let equal = || (0..count).map(|part| length.saturating_sub(part * share).min(share)).collect();
    let parts = call.list("split", 1)?.map_or_else(|| Ok(equal()), |parts| lengths(&parts))?;
    Ok(x.split(axis, &parts)?.into_iter().map(|part| Ok(Value::Tensor(part))).collect())
}

fn slice(call: &Call, _: &mut Tracer) -> Result<Tensor, String> {
    let mut x = call.tensor(0)?;
    let starts = call.list("starts", 1)?.ok_or("its starts are missing")?;
    let ends = call.list("ends", 2)?.ok_or("its ends are missing")?;
    let axes = call.list("axes", 3)?.unwrap_or_else(|| (0..starts.len() as i64).collect());
    let steps = call.list("steps", 4)?.unwrap_or_else(|| vec![1; starts.len()]);
    let axes = positions(&axes, x.shape.len())?;
    if [ends.len(), axes.len(), steps.len()] != [starts.len(); 3] || !axes.iter().all_unique() {
        return Err("its starts, ends, axes and steps do not match".into());
    }
    for (start, end, axis, step) in izip!(starts, ends, axes, steps) {
        if axis == 0 && call.is_batch(&x) && (start != 0 || end < call.batch || step != 1) {
            return Err(call.mixes_samples());
        }
        x = x.pick(axis, &sliced(start, end, step, x.shape[axis])?)?;
    }
    Ok(x)
}

fn pad(call: &Call, _: &mut Tracer) -> Result<Tensor, String> {
    let mut x = call.tensor(0)?;
    let pads = call.list("pads", 1)?.ok_or("its pads are missing")?;
    let value = match call.optional(2)? {
        Some(value) => same_type(&x, &value).and(value.number())?,
        None => x.ty.store(call.float("value", 0.0)),
    };
    let border = match call.text("mode", "constant").as_str() {
        "constant" => Border::Constant(value),
        "edge" => Border::Edge,
        "reflect" => Border::Reflect,
        "wrap" => Border::Wrap,
        other => return Err(unsupported("mode", other)),
    };
    let axes = call.optional(3)?.map_or(Ok((0..x.shape.len() as i64).collect()), |axes| axes.integers())?;
    if pads.len() != 2 * axes.len() || axes.len() > x.shape.len() {
        return Err(format!("it has {} pads for {} axes", pads.len(), axes.len()));
    }
    for (&axis, &before, &after) in izip!(&axes, &pads, &pads[axes.len()..]) {
        position(axis, x.shape.len())?;
        if [before, after] != [0, 0] {
            x = x.pad(call.axis(axis, &x)?, [before, after], border)?;
        }
    }
    Ok(x)
}
