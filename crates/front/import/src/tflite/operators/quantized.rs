//! The steps that operators on quantized tensors share.

use std::sync::Arc;

use crate::flow::rescale::{Multiplier, Rescale};
use crate::flow::{DataType, Op};
use crate::tflite::call::Call;
use crate::tflite::schema::Declared;
use crate::trace::{Tensor, Tracer};

/// Whether an operator computes in int8, and not in float32. Its first input and its output must agree.
pub fn is_int8(call: &Call) -> Result<bool, String> {
    match (call.tensor(0)?.ty, call.output()?.ty) {
        (DataType::INT8, DataType::INT8) => Ok(true),
        (DataType::Float, DataType::Float) => Ok(false),
        (from, to) => Err(format!("it takes {from} to {to}, and only int8 and float32 are supported")),
    }
}

/// An operand less its zero point, and its scale.
pub fn centred(call: &Call, tracer: &mut Tracer, index: usize) -> Result<(Tensor, f32), String> {
    let (scale, zero) = call.input(index)?.quantization()?;
    Ok((tracer.map(&call.tensor(index)?.retyped(DataType::INT32), Op::Add(-zero as f64))?, scale))
}

/// The limits of a fused activation, from its number in `ActivationFunctionType`.
#[derive(Clone, Copy)]
pub struct Fused(f32, f32);

impl Fused {
    pub const NONE: Fused = Fused(f32::NEG_INFINITY, f32::INFINITY);
    pub const RELU: Fused = Fused(0.0, f32::INFINITY);
    pub const RELU_N1_TO_1: Fused = Fused(-1.0, 1.0);
    pub const RELU6: Fused = Fused(0.0, 6.0);

    pub fn numbered(code: u8) -> Result<Self, String> {
        let known = [Self::NONE, Self::RELU, Self::RELU_N1_TO_1, Self::RELU6].get(usize::from(code)).copied();
        known.ok_or_else(|| format!("its fused activation, number {code}, is not supported"))
    }

    /// In the integers of a quantized tensor.
    pub fn limits(self, tensor: &Declared) -> Result<(i64, i64), String> {
        let ((scale, zero), (low, high)) = (tensor.quantization()?, tensor.ty.bounds());
        let level = |limit: f32| (f64::from((limit / scale).round()) + zero as f64).clamp(low, high) as i64;
        Ok((level(self.0), level(self.1)))
    }

    /// Clips a result of the operator.
    pub fn apply(self, call: &Call, tracer: &mut Tracer, x: &Tensor) -> Result<Tensor, String> {
        if !x.ty.is_integer() || self.0.is_infinite() {
            return tracer.map(x, Op::Clip(self.0.into(), self.1.into()));
        }
        let (low, high) = self.limits(&call.output()?)?;
        tracer.map(x, Op::Clip(low as f64, high as f64))
    }
}

/// Integers in the steps of the operator's output. There is one multiplier, or one for each place of the last axis.
pub fn rescaled(
    call: &Call,
    tracer: &mut Tracer,
    x: &Tensor,
    multipliers: &[Multiplier],
    fused: Fused,
) -> Result<Tensor, String> {
    let output = call.output()?;
    let (zero, clamp) = (output.quantization()?.1, fused.limits(&output)?);
    let ops: Vec<Op> =
        multipliers.iter().map(|&multiplier| Op::Rescale(Arc::new(Rescale { multiplier, zero, clamp }))).collect();
    tracer.map_each(&x.retyped(output.ty), |i| ops[i % ops.len()].clone())
}

pub fn output_scale(call: &Call) -> Result<f64, String> {
    Ok(call.output()?.quantization()?.0.into())
}

/// The real numbers that an operand stands for.
pub fn dequantized(call: &Call, tracer: &mut Tracer, index: usize) -> Result<Tensor, String> {
    let x = call.tensor(index)?;
    if !x.ty.is_integer() {
        return tracer.cast(&x, DataType::Float);
    }
    let (scale, zero) = call.input(index)?.quantization()?;
    tracer.maps(&x.retyped(DataType::Float), [Op::Add(-zero as f64), Op::Mul(scale.into())])
}

/// Real numbers in the type of the operator's output.
pub fn quantized(call: &Call, tracer: &mut Tracer, x: &Tensor) -> Result<Tensor, String> {
    let output = call.output()?;
    if !output.ty.is_integer() {
        return Ok(x.clone());
    }
    let ((scale, zero), (low, high)) = (output.quantization()?, output.ty.bounds());
    let steps = [Op::Div(scale.into()), Op::Round(nngen_spec::Rounding::HalfAwayFromZero), Op::Add(zero as f64)];
    let whole = tracer.maps(x, steps)?;
    tracer.map(&whole.retyped(output.ty), Op::Clip(low, high))
}
