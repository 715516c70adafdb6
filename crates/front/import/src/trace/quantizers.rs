//! Quantizers, each spelled out in the steps that its reference implementation takes.

use std::rc::Rc;

use nngen_spec::Rounding;

use super::arithmetic::{fold, product};
use super::call::Call;
use super::tensor::{Tensor, position};
use crate::flow::Op;
use crate::onnx::DataType;

pub fn run(call: &mut Call) -> Result<Option<Tensor>, String> {
    Ok(Some(match call.operator() {
        "Quant" | "IntQuant" => int_quant(call)?,
        "BipolarQuant" => {
            let signs = bipolar(call, &call.tensor(0)?)?;
            call.map_with(&signs, &call.tensor(1)?, Op::Mul)?
        }
        "Trunc" => trunc(call)?,
        "MultiThreshold" => multi_threshold(call)?,
        "QuantizeLinear" => {
            let x = call.tensor(0)?;
            let (scale, zero) = linear_parameters(call, &x)?;
            let scaled = call.map_with(&Tensor { ty: scale.ty, ..x }, &scale, Op::Div)?;
            saturate(call, &scaled, &zero)?
        }
        "DequantizeLinear" => {
            let x = call.tensor(0)?;
            let (scale, zero) = linear_parameters(call, &x)?;
            dequantize(call, &Tensor { ty: scale.ty, ..x }, &scale, &zero)?
        }
        "QLinearMatMul" => {
            let mut centred = |x, zero| {
                let x = Tensor { ty: DataType::Float, ..call.tensor(x)? };
                call.map_with(&x, &call.tensor(zero)?, |zero| Op::Add(-zero))
            };
            let (a, b) = (centred(0, 2)?, centred(3, 5)?);
            let sums = product(call, &a, &b, 1.0, None)?;
            let factor =
                fold(&fold(&call.tensor(1)?, &call.tensor(4)?, |a, b| a * b)?, &call.tensor(6)?, |a, b| a / b)?;
            let scaled = call.map_with(&sums, &factor, Op::Mul)?;
            saturate(call, &scaled, &call.tensor(7)?)?
        }
        _ => return Ok(None),
    }))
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
        other => return Err(format!("the rounding mode {other:?} is unknown")),
    }))
}

fn clamp(bits: f64, signed: bool, narrow: bool) -> Op {
    let (half, narrow) = ((bits - 1.0).exp2(), f64::from(narrow));
    if signed { Op::Clip(narrow - half, half - 1.0) } else { Op::Clip(0.0, 2.0 * half - 1.0 - narrow) }
}

fn bit_widths(call: &Call, index: usize) -> Result<Tensor, String> {
    let bits = Tensor { ty: DataType::Float, ..call.tensor(index)? };
    match bits.numbers()?.iter().find(|bits| !(1.0..=64.0).contains(*bits) || bits.fract() != 0.0) {
        Some(odd) => Err(format!("its bit width, {odd}, is not a whole number from 1 to 64")),
        None => Ok(bits),
    }
}

/// +1 from zero upwards, and -1 below.
fn bipolar(call: &mut Call, x: &Tensor) -> Result<Tensor, String> {
    [Op::Count([0.0].into()), Op::Mul(2.0), Op::Add(-1.0)].into_iter().try_fold(x.clone(), |x, op| call.map(&x, op))
}

/// A QONNX quantizer's input, in steps of its scale.
fn in_steps(call: &mut Call) -> Result<Tensor, String> {
    let scaled = call.map_with(&Tensor { ty: DataType::Float, ..call.tensor(0)? }, &call.tensor(1)?, Op::Div)?;
    call.map_with(&scaled, &call.tensor(2)?, Op::Add)
}

fn dequantize(call: &mut Call, levels: &Tensor, scale: &Tensor, zero: &Tensor) -> Result<Tensor, String> {
    let centred = call.map_with(levels, zero, |zero| Op::Add(-zero))?;
    call.map_with(&centred, scale, Op::Mul)
}

fn int_quant(call: &mut Call) -> Result<Tensor, String> {
    let (x, bits) = (in_steps(call)?, bit_widths(call, 3)?);
    let (signed, narrow) = (call.int("signed", 1) != 0, call.int("narrow", 1) != 0);
    let levels = if signed && bits.numbers()?.iter().all(|&bits| bits == 1.0) {
        bipolar(call, &x)?
    } else {
        let clamped = call.map_with(&x, &bits, |bits| clamp(bits, signed, narrow))?;
        call.map(&clamped, rounding(call, "ROUND")?)?
    };
    dequantize(call, &levels, &call.tensor(1)?, &call.tensor(2)?)
}

/// The second version has an output scale, and clamps.
fn trunc(call: &mut Call) -> Result<Tensor, String> {
    let x = in_steps(call)?;
    let whole = call.map(&x, Op::Round(Rounding::HalfEven))?;
    let (scale, zero) = (call.tensor(1)?, Tensor { ty: DataType::Float, ..call.tensor(2)? });
    let (shifted, scale, zero) = if call.operands.len() < 6 {
        let divisor = fold(&bit_widths(call, 3)?, &bit_widths(call, 4)?, |from, to| (from - to).exp2())?;
        (call.map_with(&whole, &divisor, Op::Div)?, scale, zero)
    } else {
        let output_scale = call.tensor(4)?;
        let divisor = fold(&output_scale, &scale, |to, from| (to / from).log2().round_ties_even().exp2())?;
        let shifted = call.map_with(&whole, &divisor, Op::Div)?;
        let (signed, narrow) = (call.int("signed", 1) != 0, call.int("narrow", 0) != 0);
        let clamped = call.map_with(&shifted, &bit_widths(call, 5)?, |bits| clamp(bits, signed, narrow))?;
        (clamped, output_scale, fold(&zero, &divisor, |zero, divisor| zero / divisor)?)
    };
    let levels = call.map(&shifted, rounding(call, "FLOOR")?)?;
    dequantize(call, &levels, &scale, &zero)
}

fn multi_threshold(call: &mut Call) -> Result<Tensor, String> {
    let (x, table) = (Tensor { ty: DataType::Float, ..call.tensor(0)? }, call.tensor(1)?);
    let [channels, steps @ 1..=usize::MAX] = table.shape[..] else {
        return Err("its thresholds are not a matrix".into());
    };
    let mut thresholds = table.numbers()?;
    thresholds.chunks_mut(steps).for_each(|row| row.sort_by(f64::total_cmp));
    let rows: Vec<Rc<[f64]>> = thresholds.chunks(steps).map(Rc::from).collect();
    let rank = x.shape.len();
    let layout = call.text("data_layout", "");
    let axis = position(layout.find('C').unwrap_or(if rank == 3 && layout.is_empty() { 2 } else { 1 }) as i64, rank)?;
    let channel = Tensor::list((0..channels).map(|i| i as f64), x.ty).along(axis, rank)?.broadcast(&x.shape)?;
    let counts = call.map_with(&x, &channel, |i| Op::Count(rows[i as usize].clone()))?;
    let scaled = call.map(&counts, Op::Mul(call.float("out_scale", 1.0)))?;
    call.map(&scaled, Op::Add(call.float("out_bias", 0.0)))
}

/// The scale and zero point of a standard quantizer, shaped to stretch over `x`.
fn linear_parameters(call: &Call, x: &Tensor) -> Result<(Tensor, Tensor), String> {
    let spread = |parameter: Tensor| {
        if parameter.cells.len() == 1 {
            return parameter.reshape(Vec::new());
        }
        let axis = position(call.int("axis", 1), x.shape.len())?;
        match call.int("block_size", 0) {
            block @ 1.. if parameter.shape.len() == x.shape.len() => {
                let blocks = (0..x.shape[axis] as i64).map(|i| position(i / block, parameter.shape[axis]));
                parameter.pick(axis, &blocks.collect::<Result<Vec<_>, _>>()?)
            }
            _ => parameter.along(axis, x.shape.len()),
        }
    };
    let zero = match (call.optional(2)?, call.int("output_dtype", 0)) {
        (Some(zero), _) => zero,
        (None, 0) => Tensor::scalar(0.0, DataType::Integer { bits: 8, signed: false }),
        (None, code) => Tensor::scalar(0.0, DataType::from_code(code)?),
    };
    Ok((spread(call.tensor(1)?)?, spread(zero)?))
}

/// Rounds, adds the zero point, and clamps into its type.
fn saturate(call: &mut Call, scaled: &Tensor, zero: &Tensor) -> Result<Tensor, String> {
    let DataType::Integer { bits, signed } = zero.ty else { return Err("its zero point is not an integer".into()) };
    let whole = call.map(scaled, Op::Round(Rounding::HalfEven))?;
    let shifted = call.map_with(&Tensor { ty: DataType::Double, ..whole }, zero, Op::Add)?;
    Ok(Tensor { ty: zero.ty, ..call.map(&shifted, clamp(bits.into(), signed, false))? })
}
