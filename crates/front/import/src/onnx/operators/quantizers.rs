//! The standard's quantizers and integer operators, and onnxruntime's, in the steps that onnx.reference takes.

use itertools::Itertools;
use nngen_spec::Rounding;

use super::arithmetic::matrix;
use super::{Operator, classes, shapes, windows};
use crate::flow::{Binary, Curve, DataType, Op, Pooling};
use crate::onnx::call::Call;
use crate::trace::shape::position;
use crate::trace::{Activation, Tensor, Tracer, same_type};

pub fn find(name: &str) -> Option<Operator> {
    Some(Operator::Plain(match name {
        "QuantizeLinear" => quantize_linear,
        "DequantizeLinear" => dequantize_linear,
        "MatMulInteger" => |call, tracer| {
            let (a, b) = (centred(call, tracer, 0, 2, -2)?, centred(call, tracer, 1, 3, -1)?);
            tracer.product(&a, &b, 1.0, None)
        },
        "ConvInteger" => |call, tracer| {
            let (x, weights) = (centred(call, tracer, 0, 2, 1)?, centred(call, tracer, 1, 3, 0)?);
            windows::convolve(call, tracer, &x, weights, None)
        },
        "QLinearMatMul" => |call, tracer| {
            let (a, b) = (centred(call, tracer, 0, 2, -2)?, centred(call, tracer, 3, 5, -1)?);
            let sums = tracer.product(&a, &b, 1.0, None)?;
            let scaled = rescaled(call, tracer, &sums, 1.0, 6, -1)?;
            saturate(tracer, &scaled, &call.tensor(7)?)
        },
        "QLinearConv" => linear_convolution,
        _ => return None,
    }))
}

/// What onnxruntime's quantizer writes in its QOperator format.
pub fn find_microsoft(name: &str) -> Option<Operator> {
    Some(Operator::Plain(match name {
        "QuantizeLinear" => quantize_linear,
        "DequantizeLinear" => dequantize_linear,
        "Gelu" => |call, tracer| tracer.activate(&call.real(0)?, Activation::Gelu),
        "QGemm" => gemm,
        "QLinearAdd" => |call, tracer| of_two(call, tracer, Binary::Add),
        "QLinearMul" => |call, tracer| of_two(call, tracer, Binary::Mul),
        "QLinearSigmoid" => |call, tracer| of_one(call, tracer, |tracer, x| tracer.map(x, Op::Curve(Curve::Sigmoid))),
        "QLinearLeakyRelu" => {
            |call, tracer| of_one(call, tracer, |tracer, x| tracer.map(x, Op::leaky(call.float("alpha", 0.01))))
        }
        "QLinearSoftmax" => |call, tracer| {
            of_one(call, tracer, |tracer, x| classes::softmax(call, tracer, x, call.int("opset", 13), false))
        },
        "QLinearAveragePool" => |call, tracer| of_map(call, tracer, |tracer, x| windows::average_pool(call, tracer, x)),
        "QLinearGlobalAveragePool" => {
            |call, tracer| of_map(call, tracer, |tracer, x| windows::global_pool(tracer, x, Pooling::Mean(None)))
        }
        "QLinearConcat" => |call, tracer| {
            let parts = (2..call.operand_count()).step_by(3).map(|index| real(call, tracer, index)).try_collect()?;
            quantized(call, tracer, &shapes::concat(call, parts)?, 0, call.tensor(2)?.ty)
        },
        _ => return None,
    }))
}

pub fn dequantize(tracer: &mut Tracer, levels: &Tensor, scale: &Tensor, zero: &Tensor) -> Result<Tensor, String> {
    let centred = tracer.map_with(levels, zero, |zero| Op::Add(-zero))?;
    tracer.map_with(&centred, scale, Op::Mul)
}

/// Rounds, adds the zero point, and clamps into its type.
fn saturate(tracer: &mut Tracer, scaled: &Tensor, zero: &Tensor) -> Result<Tensor, String> {
    if zero.ty.port().is_none() || zero.ty == DataType::BOOL {
        return Err(format!("quantizing to {} is not supported", zero.ty));
    }
    let whole = tracer.map(scaled, Op::Round(Rounding::HalfEven))?;
    let shifted = tracer.map_with(&whole.retyped(DataType::Double), zero, Op::Add)?;
    let (low, high) = zero.ty.bounds();
    tracer.map(&shifted.retyped(zero.ty), Op::Clip(low, high))
}

/// A scale or zero point that is one number, or a list along an axis, shaped to stretch over `x`.
fn spread(parameter: &Tensor, x: &Tensor, axis: i64) -> Result<Tensor, String> {
    match parameter.shape.len() {
        _ if parameter.cells.len() == 1 => parameter.reshape(Vec::new()),
        1 => parameter.along(position(axis, x.shape.len())?, x.shape.len())?.broadcast(&x.shape),
        _ => parameter.broadcast(&x.shape),
    }
}

/// The scale and zero point of QuantizeLinear or DequantizeLinear, which may also go by blocks.
fn parameters(call: &Call, x: &Tensor, ty: DataType) -> Result<(Tensor, Tensor), String> {
    let (axis, block) = (call.int("axis", 1), call.int("block_size", 0));
    let spread = |parameter: Tensor| {
        if block == 0 || parameter.cells.len() == 1 {
            return spread(&parameter, x, axis);
        }
        let axis = position(axis, x.shape.len())?;
        let blocks = usize::try_from(block).ok().map(|block| x.shape[axis].div_ceil(block));
        if parameter.shape.len() != x.shape.len() || blocks != Some(parameter.shape[axis]) {
            return Err(format!("blocks of {block} do not match the shapes {:?} and {:?}", x.shape, parameter.shape));
        }
        parameter.pick(axis, &(0..x.shape[axis]).map(|i| i / block as usize).collect_vec())?.broadcast(&x.shape)
    };
    Ok((spread(call.real(1)?)?, spread(call.optional(2)?.unwrap_or(Tensor::scalar(0.0, ty)))?))
}

fn quantize_linear(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    // It applies only to float8.
    call.pass_over(&["saturate"]);
    let (x, wanted) = (call.tensor(0)?, call.data_type("output_dtype")?);
    let (scale, zero) = parameters(call, &x, wanted.unwrap_or(DataType::UINT8))?;
    if wanted.is_some_and(|ty| ty != zero.ty) {
        return Err("its attribute \"output_dtype\" is not the type of its zero point".into());
    }
    let precision = match call.data_type("precision")? {
        Some(ty) if !ty.is_integer() => ty,
        None if x.ty == scale.ty || (scale.ty == DataType::Float && x.ty != DataType::Double) => scale.ty,
        _ => return Err(format!("it divides {} by {}, and gives no float as its \"precision\"", x.ty, scale.ty)),
    };
    let (x, scale) = (tracer.cast(&x, precision)?, tracer.cast(&scale, precision)?);
    let scaled = tracer.map_with(&x, &scale, Op::Div)?;
    saturate(tracer, &scaled, &zero)
}

fn integers(call: &Call, index: usize) -> Result<Tensor, String> {
    let x = call.tensor(index)?;
    if x.ty.is_integer() { Ok(x) } else { Err(format!("its input {index} is {}, and not an integer type", x.ty)) }
}

fn dequantize_linear(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    let x = integers(call, 0)?;
    let (scale, zero) = parameters(call, &x, x.ty)?;
    same_type(&x, &zero)?;
    let levels = tracer.cast(&x, DataType::Float)?;
    let real = dequantize(tracer, &levels, &scale, &zero)?;
    match call.data_type("output_dtype")?.unwrap_or(scale.ty) {
        ty if ty.is_integer() => Err(format!("its attribute \"output_dtype\" is {ty}, and not floating-point")),
        ty => tracer.cast(&real, ty),
    }
}

/// An operand less its zero point, which is one number or a list along the axis.
fn centred(call: &Call, tracer: &mut Tracer, index: usize, zero: usize, axis: i64) -> Result<Tensor, String> {
    let x = integers(call, index)?;
    let zero = call.optional(zero)?.unwrap_or(Tensor::scalar(0.0, x.ty));
    same_type(&x, &zero)?;
    tracer.map_with(&x.retyped(DataType::INT32), &spread(&zero, &x, axis)?, |zero| Op::Add(-zero))
}

/// Integer sums in steps of the scale at this index. The operands' scales are the inputs 1 and 4.
fn rescaled(
    call: &Call,
    tracer: &mut Tracer,
    sums: &Tensor,
    alpha: f64,
    scale: usize,
    axis: i64,
) -> Result<Tensor, String> {
    let input = call.real(1)?.reshape(Vec::new())?;
    let product = input.fold(&input, |scale, _| alpha * scale)?.fold(&call.real(4)?, |a, b| a * b)?;
    let divisor = call.optional(scale)?.map_or(Ok(1.0), |scale| scale.number())?;
    let factor = product.fold(&product, |product, _| product / divisor)?;
    tracer.map_with(&sums.retyped(DataType::Double), &spread(&factor, sums, axis)?, Op::Mul)
}

fn linear_convolution(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    let (x, weights) = (centred(call, tracer, 0, 2, 1)?, centred(call, tracer, 3, 5, 0)?);
    let sums = windows::convolve(call, tracer, &x, weights, call.optional(8)?)?;
    let (scaled, zero) = (rescaled(call, tracer, &sums, 1.0, 6, 1)?, call.tensor(7)?);
    // Here the zero point goes in before the rounding, which decides where a half goes.
    let shifted = tracer.map(&scaled, Op::Add(zero.number()?))?;
    saturate(tracer, &shifted, &Tensor::scalar(0.0, zero.ty))
}

fn gemm(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    let columns = if call.int("transB", 0) == 0 { 1 } else { 0 };
    let (a, b) = (centred(call, tracer, 0, 2, 0)?, centred(call, tracer, 3, 5, columns)?);
    let sums = tracer.product(&matrix(call, a, "transA")?, &matrix(call, b, "transB")?, 1.0, call.optional(6)?)?;
    // onnxruntime, which defines this operator, scales in float32.
    let sums = tracer.cast(&sums, DataType::Float)?;
    let scaled = rescaled(call, tracer, &sums, call.float("alpha", 1.0), 7, 1)?;
    let scaled = tracer.cast(&scaled, DataType::Float)?;
    call.optional(8)?.map_or(Ok(scaled.clone()), |zero| saturate(tracer, &scaled, &zero))
}

/// The operand at this index, dequantized by the two after it.
fn real(call: &Call, tracer: &mut Tracer, index: usize) -> Result<Tensor, String> {
    let levels = centred(call, tracer, index, index + 2, 1)?.retyped(DataType::Float);
    tracer.map(&levels, Op::Mul(call.real(index + 1)?.number()?))
}

/// Quantized by the scale at this index, and the zero point after it.
fn quantized(call: &Call, tracer: &mut Tracer, x: &Tensor, index: usize, ty: DataType) -> Result<Tensor, String> {
    let scaled = tracer.map(x, Op::Div(call.real(index)?.number()?))?;
    saturate(tracer, &scaled, &call.optional(index + 1)?.unwrap_or(Tensor::scalar(0.0, ty)).reshape(Vec::new())?)
}

fn of_one(
    call: &Call,
    tracer: &mut Tracer,
    function: impl FnOnce(&mut Tracer, &Tensor) -> Result<Tensor, String>,
) -> Result<Tensor, String> {
    let x = real(call, tracer, 0)?;
    let result = function(tracer, &x)?;
    quantized(call, tracer, &result, 3, call.tensor(0)?.ty)
}

fn of_map(
    call: &Call,
    tracer: &mut Tracer,
    function: impl FnOnce(&mut Tracer, &Tensor) -> Result<Tensor, String>,
) -> Result<Tensor, String> {
    of_one(call, tracer, |tracer, x| match call.flag("channels_last", false)? {
        true => x.with_channels_first(|x| function(tracer, x)),
        false => function(tracer, x),
    })
}

fn of_two(call: &Call, tracer: &mut Tracer, binary: Binary) -> Result<Tensor, String> {
    let (a, b) = (real(call, tracer, 0)?, real(call, tracer, 3)?);
    let result = tracer.binary(binary, &a, &b)?;
    quantized(call, tracer, &result, 6, call.tensor(0)?.ty)
}
