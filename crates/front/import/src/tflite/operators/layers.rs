//! Fully connected layers, convolutions, pools and reductions.

use itertools::Itertools;
use nngen_spec::{Axis, Rounding};

use super::quantized::{Fused, centred, is_int8, output_scale, rescaled};
use super::{Operator, kind};
use crate::flow::rescale::Multiplier;
use crate::flow::{DataType, Op, Pooling};
use crate::tflite::call::{Call, Options};
use crate::trace::shape::positions;
use crate::trace::{Convolution, Tensor, Tracer};

pub fn find(name: &str) -> Option<Operator> {
    Some(Operator::Plain(match name {
        "FULLY_CONNECTED" => fully_connected,
        "CONV_2D" => convolution,
        "DEPTHWISE_CONV_2D" => depthwise_convolution,
        "MAX_POOL_2D" => |call, tracer| pool(call, tracer, Pooling::Max),
        "AVERAGE_POOL_2D" => |call, tracer| pool(call, tracer, Pooling::Mean(None)),
        "REDUCE_MAX" => |call, tracer| reduce(call, tracer, Pooling::Max),
        "MEAN" => |call, tracer| reduce(call, tracer, Pooling::Mean(None)),
        "SUM" => |call, tracer| reduce(call, tracer, Pooling::Total),
        _ => return None,
    }))
}

/// Runs a layer whose inputs are values, weights and a bias. `sums` takes those three, and gives the channels last.
fn weighted(
    call: &Call,
    tracer: &mut Tracer,
    fused: Fused,
    is_dense: bool,
    sums: impl FnOnce(&mut Tracer, &Tensor, Tensor, Option<Tensor>) -> Result<Tensor, String>,
) -> Result<Tensor, String> {
    let (weights, bias, is_int8) = (call.tensor(1)?, call.optional(2), is_int8(call)?);
    let types = (weights.ty, bias.as_ref().map(|bias| bias.ty));
    if !is_int8 && weights.ty.is_integer() {
        return Err("its weights are integers and its input is not, so the runtime quantizes each sample afresh; \
                    convert the model with a representative data set, or without optimizations"
            .into());
    }
    if !is_int8 {
        let sums = sums(tracer, &call.tensor(0)?, weights, bias)?;
        return fused.apply(call, tracer, &sums);
    }
    if !matches!(types, (DataType::Integer { bits: 4 | 8, signed: true }, None | Some(DataType::INT32))) {
        return Err("only weights of int8 or int4, with a bias of int32, are supported".into());
    }

    let ((x, scale), declared, output) = (centred(call, tracer, 0)?, call.input(1)?, output_scale(call)?);
    // A dense layer with one scale has a kernel of its own, which alone honours a zero point and multiplies in float32.
    let has_one_scale = is_dense && declared.scales.len() == 1;
    if !has_one_scale && declared.zero_points.iter().any(|&zero| zero != 0) {
        return Err(
            "its weights have a zero point, which the int8 scheme forbids and TensorFlow Lite Micro ignores".into()
        );
    }
    let weights = if has_one_scale { centred(call, tracer, 1)?.0 } else { weights.retyped(DataType::INT32) };
    let sums = sums(tracer, &x, weights, bias)?;
    let is_sound = declared.scales.iter().all(|scale| scale.is_finite() && *scale >= 0.0);
    if !is_sound || ![Some(&1), sums.shape.last()].contains(&Some(&declared.scales.len())) {
        return Err("its weights need one scale, or one for each output channel".into());
    }
    let product =
        |weight: f32| if has_one_scale { f64::from(scale * weight) } else { f64::from(scale) * f64::from(weight) };
    let multipliers = declared.scales.iter().map(|&weight| Multiplier::new(product(weight) / output)).collect_vec();
    rescaled(call, tracer, &sums, &multipliers, fused)
}

fn fully_connected(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    let options = call.options(kind::FULLY_CONNECTED)?;
    if options.byte(1)? != 0 {
        return Err("shuffled weights are not supported".into());
    }
    // The output's shape and the bias's type are in the file anyway, and the other is for layers that are refused.
    [2, 3, 4].into_iter().for_each(|slot| options.pass_over(slot));
    let result = weighted(call, tracer, Fused::numbered(options.byte(0)?)?, true, |tracer, x, weights, bias| {
        let weights = weights.transpose(&[1, 0])?;
        tracer.product(&x.reshape_free(&[-1, weights.shape[0] as i64])?, &weights, 1.0, bias)
    })?;
    result.reshape(call.output()?.shape)
}

/// Every windowed operator's options start with the padding and the strides. Kernel and dilation are vertical first.
fn axes(options: &Options, x: &Tensor, kernel: &[usize], dilation: [usize; 2]) -> Result<Vec<Axis>, String> {
    let (sizes, strides) = (x.map_shape()?, [options.length(2, 0)?, options.length(1, 0)?]);
    if sizes.len() != 2 || kernel.len() != 2 {
        return Err("its input and its weights must have four axes".into());
    }
    let axes = (0..2).map(|i| Axis { stride: strides[i], dilation: dilation[i], ..Axis::new(sizes[i], kernel[i]) });
    match options.byte(0)? {
        0 => Ok(axes.map(Axis::padded_same).collect()),
        1 => Ok(axes.collect()),
        other => Err(format!("its padding, number {other}, is not supported")),
    }
}

/// `first` is the field of the options that holds the activation, which the dilations follow. `order` takes the
/// weights' axes to filter, channel, row and column.
fn convolve(
    call: &Call,
    tracer: &mut Tracer,
    options: &Options,
    first: u16,
    order: [usize; 4],
) -> Result<Tensor, String> {
    let dilation = [options.length(first + 2, 1)?, options.length(first + 1, 1)?];
    weighted(call, tracer, Fused::numbered(options.byte(first)?)?, false, |tracer, x, weights, bias| {
        x.with_channels_first(|x| {
            let weights = weights.transpose(&order)?;
            let (axes, groups) =
                (axes(options, x, &weights.shape[2..], dilation)?, x.shape[1] / weights.shape[1].max(1));
            tracer.convolve(x, Convolution { weights, bias, groups, axes })
        })
    })
}

fn convolution(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    let options = call.options(kind::CONV)?;
    // The bias's type.
    options.pass_over(6);
    convolve(call, tracer, &options, 3, [0, 3, 1, 2])
}

fn depthwise_convolution(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    let options = call.options(kind::DEPTHWISE_CONV)?;
    let (multiplier, x, weights) = (options.length(3, 0)?, call.tensor(0)?, call.tensor(1)?);
    let filters = x.shape.last().map(|channels| channels * multiplier);
    if weights.shape.first() != Some(&1) || (multiplier > 0 && weights.shape.last().copied() != filters) {
        return Err(format!(
            "its depth multiplier, {multiplier}, does not fit weights of the shape {:?}",
            weights.shape
        ));
    }
    convolve(call, tracer, &options, 4, [3, 0, 1, 2])
}

/// An int8 pool works on the integers as they are.
fn pool(call: &Call, tracer: &mut Tracer, pooling: Pooling) -> Result<Tensor, String> {
    let (options, x) = (call.options(kind::POOL)?, call.tensor(0)?);
    let (kernel, rounds) = ([options.length(4, 0)?, options.length(3, 0)?], is_int8(call)? && pooling != Pooling::Max);
    let wide = if rounds { x.retyped(DataType::Float) } else { x.clone() };
    let mut pooled = wide.with_channels_first(|x| tracer.pool(x, axes(&options, x, &kernel, [1, 1])?, pooling))?;
    if rounds {
        pooled = tracer.map(&pooled.retyped(x.ty), Op::Round(Rounding::HalfAwayFromZero))?;
    }
    Fused::numbered(options.byte(5)?)?.apply(call, tracer, &pooled)
}

fn reduce(call: &Call, tracer: &mut Tracer, pooling: Pooling) -> Result<Tensor, String> {
    // Whether the axes are kept shows in the output's shape.
    call.options(kind::REDUCER)?.pass_over(0);
    let x = call.tensor(0)?;
    let axes = positions(&call.tensor(1)?.integers()?, x.shape.len())?;
    if !is_int8(call)? || pooling == Pooling::Max {
        return tracer.reduce(&x, &axes, pooling);
    }
    let (centred, scale) = centred(call, tracer, 0)?;
    let totals = tracer.reduce(&centred, &axes, Pooling::Total)?;
    let mut multiplier = Multiplier::new(f64::from(scale) / output_scale(call)?);
    if pooling != Pooling::Total {
        // The division goes into the multiplier, which is not normalized again.
        let count = (x.cells.len() / totals.cells.len()) as i64;
        let places = (count.ilog2() as i32).min(31 + multiplier.shift);
        multiplier = Multiplier { mantissa: (multiplier.mantissa << places) / count, shift: multiplier.shift - places };
    }
    rescaled(call, tracer, &totals, &[multiplier], Fused::NONE)
}
