//! QONNX's quantizers, each spelled out in the steps that its reference implementation takes.

use std::sync::Arc;

use nngen_spec::Rounding;

use super::quantizers::dequantize;
use super::{Operator, windows};
use crate::flow::{DataType, Op};
use crate::onnx::call::{Call, unsupported};
use crate::trace::shape::position;
use crate::trace::{Tensor, Tracer};

pub fn find(name: &str) -> Option<Operator> {
    Some(Operator::Plain(match name {
        "Quant" | "IntQuant" => int_quant,
        "BipolarQuant" => |call, tracer| {
            let signs = bipolar(tracer, &float(call, 0)?)?;
            tracer.map_with(&signs, &float(call, 1)?, Op::Mul)
        },
        "Trunc" => trunc,
        "MultiThreshold" => multi_threshold,
        "MaxPoolNHWC" => windows::max_pool_channels_last,
        _ => return None,
    }))
}

/// QONNX computes in float32.
fn float(call: &Call, index: usize) -> Result<Tensor, String> {
    let x = call.tensor(index)?;
    let is_float = |numbers: Vec<f64>| numbers.iter().all(|&value| DataType::Float.store(value) == value);
    if x.ty == DataType::Float || x.ty.port().is_some() || x.numbers().is_ok_and(is_float) {
        return Ok(x.retyped(DataType::Float));
    }
    Err(format!("its input {index} is {}, and only float32 is supported", x.ty))
}

fn rounding(call: &Call, default: &str) -> Result<Op, String> {
    Ok(Op::Round(match call.text("rounding_mode", default).to_uppercase().as_str() {
        "ROUND" | "HALF_EVEN" => Rounding::HalfEven,
        "CEIL" => Rounding::Ceiling,
        "FLOOR" => Rounding::Floor,
        "UP" => Rounding::AwayFromZero,
        "DOWN" | "ROUND_TO_ZERO" => Rounding::TowardZero,
        "HALF_UP" => Rounding::HalfAwayFromZero,
        "HALF_DOWN" => Rounding::HalfTowardZero,
        other => return Err(unsupported("rounding_mode", other)),
    }))
}

fn clamp(bits: f64, signed: bool, narrow: bool) -> Op {
    let (half, narrow) = ((bits - 1.0).exp2(), f64::from(narrow));
    if signed { Op::Clip(narrow - half, half - 1.0) } else { Op::Clip(0.0, 2.0 * half - 1.0 - narrow) }
}

fn bit_widths(call: &Call, index: usize) -> Result<Tensor, String> {
    let bits = float(call, index)?;
    match bits.numbers()?.iter().find(|bits| !(1.0..=64.0).contains(*bits) || bits.fract() != 0.0) {
        Some(odd) => Err(format!("its bit width, {odd}, is not a whole number from 1 to 64")),
        None => Ok(bits),
    }
}

/// +1 from zero upwards, and -1 below.
fn bipolar(tracer: &mut Tracer, x: &Tensor) -> Result<Tensor, String> {
    tracer.maps(x, [Op::Count([0.0].into()), Op::Mul(2.0), Op::Add(-1.0)])
}

/// A quantizer's input, in steps of its scale.
fn in_steps(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    let scaled = tracer.map_with(&float(call, 0)?, &float(call, 1)?, Op::Div)?;
    tracer.map_with(&scaled, &float(call, 2)?, Op::Add)
}

fn int_quant(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    let (x, bits, rounding) = (in_steps(call, tracer)?, bit_widths(call, 3)?, rounding(call, "ROUND")?);
    let (signed, narrow) = (call.flag("signed", true)?, call.flag("narrow", true)?);
    let widths = bits.numbers()?;
    let levels = if !signed || !widths.contains(&1.0) {
        let clamped = tracer.map_with(&x, &bits, |bits| clamp(bits, signed, narrow))?;
        tracer.map(&clamped, rounding)?
    } else if widths.iter().all(|&bits| bits == 1.0) {
        bipolar(tracer, &x)?
    } else {
        return Err("a signed bit width of 1 among other widths is not supported".into());
    };
    dequantize(tracer, &levels, &float(call, 1)?, &float(call, 2)?)
}

/// The second version has an output scale, and clamps.
fn trunc(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    let x = in_steps(call, tracer)?;
    let whole = tracer.map(&x, Op::Round(Rounding::HalfEven))?;
    let (scale, zero, input_bits) = (float(call, 1)?, float(call, 2)?, bit_widths(call, 3)?);
    let (shifted, scale, zero) = if call.operand_count() < 6 {
        let divisor = input_bits.fold(&bit_widths(call, 4)?, |from, to| (from - to).exp2())?;
        (tracer.map_with(&whole, &divisor, Op::Div)?, scale, zero)
    } else {
        let output_scale = float(call, 4)?;
        let divisor = output_scale.fold(&scale, |to, from| (to / from).log2().round_ties_even().exp2())?;
        let shifted = tracer.map_with(&whole, &divisor, Op::Div)?;
        let (signed, narrow) = (call.flag("signed", true)?, call.flag("narrow", false)?);
        let clamped = tracer.map_with(&shifted, &bit_widths(call, 5)?, |bits| clamp(bits, signed, narrow))?;
        (clamped, output_scale, zero.fold(&divisor, |zero, divisor| zero / divisor)?)
    };
    let levels = tracer.map(&shifted, rounding(call, "FLOOR")?)?;
    dequantize(tracer, &levels, &scale, &zero)
}

fn multi_threshold(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    // It only states the range of the results.
    call.pass_over(&["out_dtype"]);
    let (x, table) = (float(call, 0)?, call.tensor(1)?);
    let [channels, steps @ 1..=usize::MAX] = table.shape[..] else {
        return Err("its thresholds are not a matrix".into());
    };
    let mut thresholds = table.numbers()?;
    thresholds.chunks_mut(steps).for_each(|row| row.sort_by(f64::total_cmp));
    let rows: Vec<Arc<[f64]>> = thresholds.chunks(steps).map(Arc::from).collect();
    let rank = x.shape.len();
    let layout = call.text("data_layout", "");
    let axis = position(layout.find('C').unwrap_or(if rank == 3 && layout.is_empty() { 2 } else { 1 }) as i64, rank)?;
    let channel = Tensor::list((0..channels).map(|i| i as f64), x.ty).along(axis, rank)?.broadcast(&x.shape)?;
    let counts = tracer.map_with(&x, &channel, |i| Op::Count(rows[i as usize].clone()))?;
    tracer.maps(&counts, [Op::Mul(call.float("out_scale", 1.0)), Op::Add(call.float("out_bias", 0.0))])
}
