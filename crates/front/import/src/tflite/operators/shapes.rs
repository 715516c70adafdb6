//! Operators that move elements about, or describe a shape. None of them looks at a tensor's scale.

use itertools::{Itertools, izip};

use super::{Operator, Results, kind};
use crate::flow::DataType;
use crate::tflite::call::Call;
use crate::trace::shape::{lengths, position, positions, sliced};
use crate::trace::{Border, Tensor, Tracer, same_type};

pub fn find(name: &str) -> Option<Operator> {
    Some(match name {
        "RESHAPE" => Operator::Plain(|call, _| reshape(call, Some(kind::RESHAPE))),
        "SQUEEZE" => Operator::Plain(|call, _| reshape(call, Some(kind::SQUEEZE))),
        "EXPAND_DIMS" => Operator::Plain(|call, _| reshape(call, None)),
        "SHAPE" => Operator::Plain(shape),
        "TRANSPOSE" => Operator::Plain(|call, _| {
            let x = call.tensor(0)?;
            x.transpose(&positions(&call.tensor(1)?.integers()?, x.shape.len())?)
        }),
        "CONCATENATION" => Operator::Plain(concatenation),
        "PACK" => Operator::Plain(pack),
        "GATHER" => Operator::Plain(gather),
        "SLICE" => Operator::Plain(slice),
        "STRIDED_SLICE" => Operator::Plain(strided_slice),
        "PAD" | "PADV2" => Operator::Plain(pad),
        "SPLIT" => Operator::General(split),
        "SPLIT_V" => Operator::General(split_by_lengths),
        "UNPACK" => Operator::General(unpack),
        _ => return None,
    })
}

/// The file states the output's shape, so the option or operand that leads to it is not needed.
fn reshape(call: &Call, options: Option<u8>) -> Result<Tensor, String> {
    options.map(|kind| call.options(kind)).transpose()?.inspect(|options| options.pass_over(0));
    call.optional(1).map(|shape| shape.numbers()).transpose()?;
    call.tensor(0)?.reshape(call.output()?.shape)
}

fn shape(call: &Call, _: &mut Tracer) -> Result<Tensor, String> {
    // The type of the result.
    call.options(kind::SHAPE)?.pass_over(0);
    Ok(Tensor::list(call.tensor(0)?.shape.iter().map(|&length| length as f64), call.output()?.ty))
}

/// All the operands. Runtimes disagree on those that are quantized in different ways.
fn parts(call: &Call) -> Result<Vec<Tensor>, String> {
    let output = call.output()?;
    let part = |index| match call.input(index)? {
        input if output.ty == DataType::INT8 && input.quantization()? != output.quantization()? => {
            Err(format!("its input {index} has another scale or zero point than its output"))
        }
        _ => call.tensor(index),
    };
    (0..call.operand_count().max(1)).map(part).collect()
}

fn concatenation(call: &Call, _: &mut Tracer) -> Result<Tensor, String> {
    let (options, parts) = (call.options(kind::CONCATENATION)?, parts(call)?);
    if options.byte(1)? != 0 {
        return Err("a fused activation is not supported here".into());
    }
    Tensor::concat(&parts, position(options.int(0, 0)?, parts[0].shape.len())?)
}

fn pack(call: &Call, _: &mut Tracer) -> Result<Tensor, String> {
    let options = call.options(kind::PACK)?;
    // The number of operands.
    options.pass_over(0);
    let axis = options.int(1, 0)?;
    let parts: Vec<Tensor> = parts(call)?.iter().map(|part| part.with_axes(&[axis])).try_collect()?;
    Tensor::concat(&parts, position(axis, parts[0].shape.len())?)
}

fn gather(call: &Call, _: &mut Tracer) -> Result<Tensor, String> {
    let (options, x) = (call.options(kind::GATHER)?, call.tensor(0)?);
    if options.int(1, 0)? != 0 {
        return Err("its batch_dims is not supported".into());
    }
    x.gather(position(options.int(0, 0)?, x.shape.len())?, &call.tensor(1)?)
}

/// An operand with so many numbers for each axis of the first.
fn by_axis(call: &Call, index: usize, each: usize) -> Result<Vec<i64>, String> {
    call.tensor(index)?.reshape(vec![each * call.tensor(0)?.shape.len()])?.integers()
}

fn slice(call: &Call, _: &mut Tracer) -> Result<Tensor, String> {
    let mut x = call.tensor(0)?;
    for (axis, start, length) in izip!(0.., by_axis(call, 1, 1)?, by_axis(call, 2, 1)?) {
        let end = if length == -1 { i64::MAX } else { start.saturating_add(length) };
        x = x.pick(axis, &sliced(start, end, 1, x.shape[axis])?)?;
    }
    Ok(x)
}

fn strided_slice(call: &Call, _: &mut Tracer) -> Result<Tensor, String> {
    let (options, mut x) = (call.options(kind::STRIDED_SLICE)?, call.tensor(0)?);
    if options.int(2, 0)? != 0 || options.int(3, 0)? != 0 || options.byte(5)? != 0 {
        return Err("its ellipsis_mask, new_axis_mask and offset are not supported".into());
    }
    let (open_starts, open_ends, shrunk) = (options.int(0, 0)?, options.int(1, 0)?, options.int(4, 0)?);
    for (axis, start, end, step) in izip!(0.., by_axis(call, 1, 1)?, by_axis(call, 2, 1)?, by_axis(call, 3, 1)?) {
        let (has, far) = (|mask: i64| mask >> axis & 1 == 1, i64::from(i32::MAX) * step.signum());
        let (start, end) =
            (if has(open_starts) { -far } else { start }, if has(open_ends) || has(shrunk) { far } else { end });
        let picked = sliced(start, end, step, x.shape[axis])?;
        x = x.pick(axis, &picked[..if has(shrunk) { picked.len().min(1) } else { picked.len() }])?;
    }
    Ok(x)
}

fn pad(call: &Call, _: &mut Tracer) -> Result<Tensor, String> {
    let mut x = call.tensor(0)?;
    let value = match call.optional(2) {
        Some(value) => same_type(&x, &value).and(value.number())?,
        None if x.ty.port().is_some() => call.output()?.quantization()?.1 as f64,
        None => 0.0,
    };
    for (axis, &ends) in by_axis(call, 1, 2)?.as_chunks().0.iter().enumerate().filter(|&(_, &ends)| ends != [0, 0]) {
        x = x.pad(axis, ends, Border::Constant(value))?;
    }
    Ok(x)
}

/// The first option of these three is the number of their outputs.
fn equal_parts(call: &Call, kind: u8, x: &Tensor, axis: i64) -> Result<Results, String> {
    call.options(kind)?.pass_over(0);
    let (axis, count) = (position(axis, x.shape.len())?, call.result_count().max(1));
    x.split(axis, &vec![x.shape[axis] / count; count]).map(Results::Tensors)
}

fn split(call: &Call, _: &mut Tracer) -> Result<Results, String> {
    equal_parts(call, kind::SPLIT, &call.tensor(1)?, call.tensor(0)?.number()? as i64)
}

fn unpack(call: &Call, _: &mut Tracer) -> Result<Results, String> {
    equal_parts(call, kind::UNPACK, &call.tensor(0)?, call.options(kind::UNPACK)?.int(1, 0)?)
}

fn split_by_lengths(call: &Call, _: &mut Tracer) -> Result<Results, String> {
    call.options(kind::SPLIT_V)?.pass_over(0);
    let (x, mut parts) = (call.tensor(0)?, call.tensor(1)?.integers()?);
    let axis = position(call.tensor(2)?.number()? as i64, x.shape.len())?;
    if let Some(free) = parts.iter().position(|&part| part == -1) {
        parts[free] = parts.iter().fold(x.shape[axis] as i64 - 1, |rest, &part| rest.saturating_sub(part));
    }
    x.split(axis, &lengths(&parts)?).map(Results::Tensors)
}
