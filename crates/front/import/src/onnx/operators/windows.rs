//! Convolutions, pools and reductions.

use itertools::Itertools;
use nngen_spec::Axis;

use super::{Operator, arithmetic};
use crate::flow::Pooling;
use crate::onnx::call::{Call, unsupported};
use crate::trace::shape::lengths;
use crate::trace::{Convolution, Tensor, Tracer};

pub fn find(name: &str) -> Option<Operator> {
    Some(Operator::Plain(match name {
        "Conv" => |call, tracer| convolve(call, tracer, &call.real(0)?, call.real(1)?, call.optional(2)?),
        "MaxPool" => |call, tracer| max_pool(call, tracer, &call.tensor(0)?),
        "AveragePool" => |call, tracer| average_pool(call, tracer, &call.real(0)?),
        "GlobalMaxPool" => |call, tracer| global_pool(tracer, &call.real(0)?, Pooling::Max),
        "GlobalAveragePool" => |call, tracer| global_pool(tracer, &call.real(0)?, Pooling::Mean(None)),
        "ReduceMax" => |call, tracer| reduce(call, tracer, &call.tensor(0)?, Pooling::Max),
        "ReduceSum" => |call, tracer| reduce(call, tracer, &call.tensor(0)?, Pooling::Total),
        "ReduceMean" => |call, tracer| reduce(call, tracer, &call.real(0)?, Pooling::Mean(None)),
        _ => return None,
    }))
}

/// What QONNX's conversion to channels last writes.
pub fn find_channels_last(name: &str) -> Option<Operator> {
    Some(Operator::Plain(match name {
        "Conv" => |call, tracer| {
            let weights = call.real(1)?.channels_first()?;
            call.real(0)?.with_channels_first(|x| convolve(call, tracer, x, weights, call.optional(2)?))
        },
        "MaxPool" => max_pool_channels_last,
        "BatchNormalization" => {
            |call, tracer| call.real(0)?.with_channels_first(|x| arithmetic::batch_normalization(call, tracer, x))
        }
        _ => return None,
    }))
}

/// How the window slides along each axis of `x`.
fn axes(call: &Call, x: &Tensor, kernel: Option<&[usize]>, ceil_mode: bool) -> Result<Vec<Axis>, String> {
    let sizes = x.map_shape()?;
    let list = |name: &str, each: usize, default: Option<Vec<usize>>| {
        let found = call.ints(name).filter(|list| !list.is_empty()).map(lengths).transpose()?.or(default);
        let fitting = found.filter(|list| list.len() == each * sizes.len());
        fitting.ok_or_else(|| format!("its attribute {name:?} does not fit the shape {:?}", x.shape))
    };
    let ones = || Some(vec![1; sizes.len()]);
    let kernel = list("kernel_shape", 1, kernel.map(<[usize]>::to_vec))?;
    let (strides, dilations) = (list("strides", 1, ones())?, list("dilations", 1, ones())?);
    let (pads, automatic) = (list("pads", 2, Some(vec![0; 2 * sizes.len()]))?, call.text("auto_pad", "NOTSET"));
    let axis = |i: usize| {
        let plain = Axis { stride: strides[i], dilation: dilations[i], ..Axis::new(sizes[i], kernel[i]) };
        let (padding, same) = ([pads[i], pads[i + sizes.len()]], plain.padded_same());
        match automatic.as_str() {
            "NOTSET" | "" => Ok(Axis { padding, ceil_mode, ..plain }),
            _ if ceil_mode || padding != [0, 0] => {
                Err("\"auto_pad\" together with \"pads\" or \"ceil_mode\" is ambiguous".into())
            }
            "VALID" => Ok(plain),
            "SAME_UPPER" => Ok(same),
            "SAME_LOWER" => Ok(Axis { padding: [same.padding[1], same.padding[0]], ..same }),
            other => Err(unsupported("auto_pad", other)),
        }
    };
    (0..sizes.len()).map(axis).collect()
}

pub fn convolve(
    call: &Call,
    tracer: &mut Tracer,
    x: &Tensor,
    weights: Tensor,
    bias: Option<Tensor>,
) -> Result<Tensor, String> {
    let groups = usize::try_from(call.int("group", 1)).unwrap_or(0);
    let axes = axes(call, x, weights.shape.get(2..), false)?;
    tracer.convolve(x, Convolution { weights, bias, groups, axes })
}

fn max_pool(call: &Call, tracer: &mut Tracer, x: &Tensor) -> Result<Tensor, String> {
    // It orders the second output, the indices.
    call.pass_over(&["storage_order"]);
    tracer.pool(x, axes(call, x, None, call.flag("ceil_mode", false)?)?, Pooling::Max)
}

pub fn max_pool_channels_last(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    call.tensor(0)?.with_channels_first(|x| max_pool(call, tracer, x))
}

pub fn average_pool(call: &Call, tracer: &mut Tracer, x: &Tensor) -> Result<Tensor, String> {
    let pad = call.flag("count_include_pad", false)?.then_some(0.0);
    tracer.pool(x, axes(call, x, None, call.flag("ceil_mode", false)?)?, Pooling::Mean(pad))
}

pub fn global_pool(tracer: &mut Tracer, x: &Tensor, pooling: Pooling) -> Result<Tensor, String> {
    tracer.reduce(x, &(2..x.shape.len()).collect_vec(), pooling)
}

fn reduce(call: &Call, tracer: &mut Tracer, x: &Tensor, pooling: Pooling) -> Result<Tensor, String> {
    let (keeps, none_is_none) = (call.flag("keepdims", true)?, call.flag("noop_with_empty_axes", false)?);
    let axes = match call.list("axes", 1)?.filter(|axes| !axes.is_empty()) {
        Some(axes) => axes,
        None if none_is_none => return Ok(x.clone()),
        None => (0..x.shape.len() as i64).collect(),
    };
    let axes: Vec<usize> = axes.into_iter().map(|axis| call.axis(axis, x)).try_collect()?;
    let reduced = tracer.reduce(x, &axes, pooling)?;
    if keeps { Ok(reduced) } else { reduced.without_axes(&axes) }
}
