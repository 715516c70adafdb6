//! Activations, and the tail of a classifier. An int8 curve is a table of its 256 results.

use std::sync::Arc;

use super::quantized::{Fused, centred, dequantized, is_int8, quantized, rescaled};
use super::{Operator, Results, kind};
use crate::flow::rescale::Multiplier;
use crate::flow::{Curve, Op};
use crate::tflite::call::Call;
use crate::tflite::fixed_point;
use crate::trace::shape::position;
use crate::trace::{Activation, Tensor, Tracer};

pub fn find(name: &str) -> Option<Operator> {
    Some(Operator::Plain(match name {
        "RELU" => relu,
        "RELU6" => relu6,
        "RELU_N1_TO_1" => |call, tracer| Fused::RELU_N1_TO_1.apply(call, tracer, &float(call)?),
        "LEAKY_RELU" => leaky_relu,
        "LOGISTIC" => |call, tracer| match is_int8(call)? {
            true => table(call, tracer, |x, scale| fixed_point::logistic(x, scale) - 128),
            false => tracer.map(&call.tensor(0)?, Op::Curve(Curve::Sigmoid)),
        },
        "TANH" => |call, tracer| match is_int8(call)? {
            true => table(call, tracer, fixed_point::tanh),
            false => tracer.map(&call.tensor(0)?, Op::Curve(Curve::Tanh)),
        },
        "HARD_SWISH" => hard_swish,
        "ELU" => |call, tracer| tracer.map(&float(call)?, Op::Curve(Curve::Elu(1.0))),
        "ABS" => |call, tracer| tracer.map(&float(call)?, Op::Curve(Curve::Abs)),
        "NEG" => |call, tracer| tracer.map(&float(call)?, Op::Mul(-1.0)),
        "PRELU" => |call, tracer| tracer.map_with(&float(call)?, &call.tensor(1)?, Op::leaky),
        "GELU" => |call, tracer| match call.options(kind::GELU)?.byte(0)? {
            0 => tracer.activate(&float(call)?, Activation::Gelu),
            _ => tracer.activate(&float(call)?, Activation::GeluTanh),
        },
        "SOFTMAX" => |call, tracer| softmax(call, tracer, call.options(kind::SOFTMAX)?.float(0)?, false),
        "LOG_SOFTMAX" => |call, tracer| float(call).and_then(|_| softmax(call, tracer, 1.0, true)),
        "ARG_MAX" => return Some(Operator::General(arg_max)),
        _ => return None,
    }))
}

fn float(call: &Call) -> Result<Tensor, String> {
    if is_int8(call)? { Err("it is supported only in float32".into()) } else { call.tensor(0) }
}

/// `function` takes the operand less its zero point, and its scale.
fn table(call: &Call, tracer: &mut Tracer, function: impl Fn(i64, f32) -> i64) -> Result<Tensor, String> {
    let (scale, zero) = call.input(0)?.quantization()?;
    let results = std::array::from_fn(|index| function(index as i64 - 128 - zero, scale).clamp(-128, 127) as f64);
    tracer.map(&call.tensor(0)?, Op::Table(Arc::new(results)))
}

fn relu(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    if !is_int8(call)? {
        return tracer.map(&call.tensor(0)?, Op::RELU);
    }
    let (x, scale) = centred(call, tracer, 0)?;
    rescaled(call, tracer, &x, &[Multiplier::new((scale / call.output()?.quantization()?.0).into())], Fused::RELU)
}

/// In int8 it only clips, in the steps of its input.
fn relu6(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    let (low, high) = if is_int8(call)? { Fused::RELU6.limits(&call.input(0)?)? } else { (0, 6) };
    tracer.map(&call.tensor(0)?, Op::Clip(low as f64, high as f64))
}

fn leaky_relu(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    let slope = call.options(kind::LEAKY_RELU)?.float(0)?;
    if !is_int8(call)? {
        return tracer.map(&call.tensor(0)?, Op::leaky(slope.into()));
    }
    let (output_scale, zero) = call.output()?.quantization()?;
    let factor = |x: i64, scale: f32| if x < 0 { scale * slope / output_scale } else { scale / output_scale };
    let scale = call.input(0)?.quantization()?.0;
    if ![-1, 1].iter().all(|&x| factor(x, scale).abs() < 1e6) {
        return Err("its scales and its slope would overflow int32".into());
    }
    table(call, tracer, |x, scale| Multiplier::new(factor(x, scale).into()).times(x) + zero)
}

fn hard_swish(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    if !is_int8(call)? {
        return tracer.activate(&call.tensor(0)?, Activation::HardSwish);
    }
    let (output_scale, zero) = call.output()?.quantization()?;
    if call.input(0)?.quantization()?.0 / 128.0 >= output_scale {
        return Err("its output's scale is not above a 128th of its input's".into());
    }
    table(call, tracer, |x, scale| fixed_point::hard_swish(x, scale, output_scale) + zero)
}

/// Only the order of its results is ever used, so its fixed-point form does not matter.
fn softmax(call: &Call, tracer: &mut Tracer, beta: f32, log: bool) -> Result<Tensor, String> {
    let real = dequantized(call, tracer, 0)?;
    let scores = tracer.map(&real, Op::Mul(beta.into()))?;
    let shares = tracer.softmax(&scores, position(-1, scores.shape.len())?, log)?;
    quantized(call, tracer, &shares)
}

fn arg_max(call: &Call, tracer: &mut Tracer) -> Result<Results, String> {
    // The type of the index.
    call.options(kind::ARG_MAX)?.pass_over(0);
    let x = call.tensor(0)?;
    Ok(Results::Class(tracer.class(&x, position(call.tensor(1)?.number()? as i64, x.shape.len())?, true)?))
}
