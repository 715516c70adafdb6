//! Sums, scalings, normalization and activations.

use nngen_spec::Rounding;

use super::Operator;
use crate::flow::{Binary, Curve, DataType, Op};
use crate::onnx::call::{Call, unsupported};
use crate::trace::{Activation, Tensor, Tracer, same_type};

pub const TRAINING: &str = "it is in training mode; export the model in evaluation mode";

pub fn find(name: &str) -> Option<Operator> {
    Some(Operator::Plain(match name {
        "Add" => |call, tracer| pair(call, tracer, Binary::Add),
        "Sub" => |call, tracer| pair(call, tracer, Binary::Sub),
        "Mul" => |call, tracer| pair(call, tracer, Binary::Mul),
        "Div" => |call, tracer| pair(call, tracer, Binary::Div),
        "Sum" => |call, tracer| several(call, tracer, Binary::Add),
        "Max" => |call, tracer| several(call, tracer, Binary::Max),
        "Min" => |call, tracer| several(call, tracer, Binary::Min),
        "Greater" => |call, tracer| exceeds(tracer, &call.tensor(0)?, &call.tensor(1)?, false),
        "GreaterOrEqual" => |call, tracer| exceeds(tracer, &call.tensor(0)?, &call.tensor(1)?, true),
        "Less" => |call, tracer| exceeds(tracer, &call.tensor(1)?, &call.tensor(0)?, false),
        "LessOrEqual" => |call, tracer| exceeds(tracer, &call.tensor(1)?, &call.tensor(0)?, true),
        "MatMul" => |call, tracer| tracer.product(&call.tensor(0)?, &call.tensor(1)?, 1.0, None),
        "Gemm" => gemm,
        "BatchNormalization" => |call, tracer| batch_normalization(call, tracer, &call.real(0)?),
        "Clip" => clip,
        "Pow" => power,
        "Sqrt" => |call, _| call.real(0).and_then(|x| x.fold(&x, |value, _| value.sqrt())),
        "Reciprocal" => |call, _| call.real(0).and_then(|x| x.fold(&x, |value, _| value.recip())),

        "Neg" => |call, tracer| tracer.map(&call.tensor(0)?, Op::Mul(-1.0)),
        "Abs" => |call, tracer| tracer.map(&call.tensor(0)?, Op::Curve(Curve::Abs)),
        "Sign" => |call, tracer| tracer.map(&call.tensor(0)?, Op::Sign),
        "Round" => |call, tracer| tracer.map(&call.real(0)?, Op::Round(Rounding::HalfEven)),
        "Floor" => |call, tracer| tracer.map(&call.real(0)?, Op::Round(Rounding::Floor)),
        "Ceil" => |call, tracer| tracer.map(&call.real(0)?, Op::Round(Rounding::Ceiling)),

        "Relu" => |call, tracer| tracer.map(&call.tensor(0)?, Op::RELU),
        "LeakyRelu" => |call, tracer| tracer.map(&call.real(0)?, Op::leaky(call.float("alpha", 0.01))),
        "PRelu" => prelu,
        "Sigmoid" => |call, tracer| tracer.map(&call.real(0)?, Op::Curve(Curve::Sigmoid)),
        "Tanh" => |call, tracer| tracer.map(&call.real(0)?, Op::Curve(Curve::Tanh)),
        "Erf" => |call, tracer| tracer.map(&call.real(0)?, Op::Curve(Curve::Erf)),
        // It is in no standard, but tf2onnx writes it for GELU.
        "Erfc" => |call, tracer| tracer.maps(&call.real(0)?, [Op::Curve(Curve::Erf), Op::Mul(-1.0), Op::Add(1.0)]),
        "Exp" => |call, tracer| tracer.map(&call.real(0)?, Op::Curve(Curve::Exp)),
        "Softplus" => |call, tracer| tracer.map(&call.real(0)?, Op::Curve(Curve::Softplus)),
        "Softsign" => |call, tracer| tracer.map(&call.real(0)?, Op::Curve(Curve::Softsign)),
        "Elu" => |call, tracer| tracer.map(&call.real(0)?, elu(call.float("alpha", 1.0))?),
        "Selu" => |call, tracer| {
            let (alpha, gamma) = (call.float("alpha", 1.673_263_2), call.float("gamma", 1.050_701));
            tracer.maps(&call.real(0)?, [elu(alpha)?, Op::Mul(gamma)])
        },
        "HardSigmoid" => |call, tracer| {
            let (slope, offset) = (call.float("alpha", 0.2), call.float("beta", 0.5));
            tracer.activate(&call.real(0)?, Activation::HardSigmoid { slope, offset })
        },
        "HardSwish" => |call, tracer| tracer.activate(&call.real(0)?, Activation::HardSwish),
        "Swish" => |call, tracer| tracer.activate(&call.real(0)?, Activation::Swish(call.float("alpha", 1.0))),
        "Mish" => |call, tracer| tracer.activate(&call.real(0)?, Activation::Mish),
        "Gelu" => |call, tracer| match call.text("approximate", "none").as_str() {
            "none" => tracer.activate(&call.real(0)?, Activation::Gelu),
            "tanh" => tracer.activate(&call.real(0)?, Activation::GeluTanh),
            other => Err(unsupported("approximate", other)),
        },
        _ => return None,
    }))
}

fn pair(call: &Call, tracer: &mut Tracer, binary: Binary) -> Result<Tensor, String> {
    tracer.binary(binary, &call.tensor(0)?, &call.tensor(1)?)
}

fn several(call: &Call, tracer: &mut Tracer, binary: Binary) -> Result<Tensor, String> {
    (1..call.operand_count()).try_fold(call.tensor(0)?, |a, i| tracer.binary(binary, &a, &call.tensor(i)?))
}

fn exceeds(tracer: &mut Tracer, a: &Tensor, b: &Tensor, or_equals: bool) -> Result<Tensor, String> {
    same_type(a, b)?;
    let test = |bound: f64| if or_equals { Op::Count([bound].into()) } else { Op::above(bound) };
    if b.is_known() {
        return tracer.map_with(&a.retyped(DataType::BOOL), b, test);
    }
    let negated = tracer.map(&b.retyped(DataType::Double), Op::Mul(-1.0))?;
    tracer.map_with(&negated.retyped(DataType::BOOL), a, |bound| test(-bound))
}

fn elu(alpha: f64) -> Result<Op, String> {
    match alpha {
        0.0 => Ok(Op::RELU),
        _ if alpha > 0.0 && alpha.is_finite() => Ok(Op::Curve(Curve::Elu(alpha))),
        _ => Err(unsupported("alpha", alpha)),
    }
}

fn prelu(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    let (x, slopes) = (call.real(0)?, call.real(1)?);
    if call.opset() < 7 && slopes.cells.len() > 1 {
        return Err("several slopes are supported from opset 7".into());
    }
    tracer.map_with(&x, &slopes.broadcast(&x.shape)?, Op::leaky)
}

fn power(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    let (x, exponent) = (call.tensor(0)?, call.tensor(1)?);
    if x.is_known() {
        return x.fold(&exponent, f64::powf);
    }
    if exponent.numbers()?.iter().any(|power| ![1.0, 2.0, 3.0].contains(power)) {
        return Err("of a value that depends on the input, only the powers 1, 2 and 3 are supported".into());
    }
    tracer.map_with(&x, &exponent, |power| Op::Curve(Curve::Power(power as i32)))
}

fn clip(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    let x = call.tensor(0)?;
    let bound = |name, index, default| match call.optional(index)? {
        Some(bound) => same_type(&x, &bound).and(bound.number()),
        None => Ok(call.float(name, default)),
    };
    tracer.map(&x, Op::Clip(bound("min", 1, f32::NEG_INFINITY)?, bound("max", 2, f32::INFINITY)?))
}

/// An operand of a Gemm, transposed if the attribute says so.
pub fn matrix(call: &Call, x: Tensor, attribute: &str) -> Result<Tensor, String> {
    match (x.shape.len(), call.int(attribute, 0)) {
        (2, 0) => Ok(x),
        (2, _) if call.is_batch(&x) => Err(call.mixes_samples()),
        (2, _) => x.transpose(&[1, 0]),
        _ => Err(format!("the shape {:?} is not that of a matrix", x.shape)),
    }
}

fn gemm(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    let (a, b) = (matrix(call, call.real(0)?, "transA")?, matrix(call, call.real(1)?, "transB")?);
    // Before opset 7 the addend stretched only on request.
    call.pass_over(&["broadcast"]);
    let beta = Op::Mul(call.float("beta", 1.0));
    let addend = call.optional(2)?.map(|c| same_type(&a, &c).and_then(|()| tracer.map(&c, beta))).transpose()?;
    tracer.product(&a, &b, call.float("alpha", 1.0), addend)
}

pub fn batch_normalization(call: &Call, tracer: &mut Tracer, x: &Tensor) -> Result<Tensor, String> {
    let has_statistics = call.node.outputs.iter().skip(1).any(|name| !name.is_empty());
    if call.flag("training_mode", false)? || has_statistics || (call.opset() < 7 && !call.flag("is_test", false)?) {
        return Err(TRAINING.into());
    }
    if !call.flag("spatial", true)? {
        return Err(unsupported("spatial", 0));
    }
    call.pass_over(&["momentum"]);
    let rank = x.shape.len().max(1);
    let [scale, bias, mean, variance] = [1, 2, 3, 4].map(|index| call.real(index)?.along(1.min(rank - 1), rank));
    let epsilon = call.float("epsilon", 1e-5);
    // In onnxruntime's order, each result rounded, so that a value at a threshold falls on the same side.
    let variance = variance?;
    let store = |value| variance.ty.store(value);
    let factor =
        scale?.fold(&variance, |scale, variance| scale * store(store(store(variance + epsilon).sqrt()).recip()))?;
    let shift = bias?.fold(&mean?.fold(&factor, |mean, factor| mean * factor)?, |bias, mean| bias - mean)?;
    let scaled = tracer.map_with(x, &factor.broadcast(&x.shape)?, Op::Mul)?;
    tracer.map_with(&scaled, &shift.broadcast(&x.shape)?, Op::Add)
}
