//! Arithmetic on two tensors, and changes of type.

use std::sync::Arc;

use super::quantized::{Fused, centred, dequantized, is_int8, output_scale, quantized, rescaled};
use super::{Operator, kind};
use crate::flow::rescale::{Multiplier, Rescale};
use crate::flow::{Binary, DataType, Op};
use crate::tflite::call::Call;
use crate::trace::{Tensor, Tracer, same_type};

/// An int8 sum's operands are this much finer than the coarser of them.
const FINER: f64 = (1 << 20) as f64;

pub fn find(name: &str) -> Option<Operator> {
    Some(Operator::Plain(match name {
        "ADD" => |call, tracer| binary(call, tracer, Binary::Add, kind::ADD),
        "SUB" => |call, tracer| binary(call, tracer, Binary::Sub, kind::SUB),
        "MUL" => |call, tracer| binary(call, tracer, Binary::Mul, kind::MUL),
        "DIV" => |call, tracer| binary(call, tracer, Binary::Div, kind::DIV),
        "MAXIMUM" => |call, tracer| tracer.binary(Binary::Max, &call.tensor(0)?, &call.tensor(1)?),
        "MINIMUM" => |call, tracer| tracer.binary(Binary::Min, &call.tensor(0)?, &call.tensor(1)?),
        "QUANTIZE" => quantize,
        "DEQUANTIZE" => |call, tracer| dequantized(call, tracer, 0),
        _ => return None,
    }))
}

fn binary(call: &Call, tracer: &mut Tracer, binary: Binary, kind: u8) -> Result<Tensor, String> {
    let (options, a, b) = (call.options(kind)?, call.tensor(0)?, call.tensor(1)?);
    let fused = Fused::numbered(options.byte(0)?)?;
    if matches!(binary, Binary::Add | Binary::Sub) {
        // It applies to int16.
        options.pass_over(1);
    }
    same_type(&a, &b)?;
    // Shapes are computed in plain integers.
    if (a.ty == DataType::INT32 && a.is_known() && b.is_known()) || !is_int8(call)? {
        let result = tracer.binary(binary, &a, &b)?;
        return fused.apply(call, tracer, &result);
    }

    let ((a, a_scale), (b, b_scale)) = (centred(call, tracer, 0)?, centred(call, tracer, 1)?);
    let (a_scale, b_scale) = (f64::from(a_scale), f64::from(b_scale));
    let (result, step) = match binary {
        Binary::Mul => (tracer.binary(binary, &a, &b)?, a_scale * b_scale),
        Binary::Add | Binary::Sub => {
            let common = 2.0 * a_scale.max(b_scale);
            let mut term = |x: &Tensor, scale: f64| {
                let rescale = Rescale {
                    multiplier: Multiplier::new(scale / common),
                    zero: 0,
                    clamp: (i32::MIN.into(), i32::MAX.into()),
                };
                tracer.maps(x, [Op::Mul(FINER), Op::Rescale(Arc::new(rescale))])
            };
            let (a, b) = (term(&a, a_scale)?, term(&b, b_scale)?);
            (tracer.binary(binary, &a, &b)?, common / FINER)
        }
        Binary::Div | Binary::Max | Binary::Min => return Err("it is supported only in float32".into()),
    };
    rescaled(call, tracer, &result, &[Multiplier::new(step / output_scale(call)?)], fused)
}

fn quantize(call: &Call, tracer: &mut Tracer) -> Result<Tensor, String> {
    match (call.tensor(0)?, call.output()?.ty.port()) {
        (x, Some(_)) if x.ty == DataType::Float => quantized(call, tracer, &x),
        (x, Some(_)) if x.ty.port().is_some() => {
            let (x, scale) = centred(call, tracer, 0)?;
            rescaled(call, tracer, &x, &[Multiplier::new(f64::from(scale) / output_scale(call)?)], Fused::NONE)
        }
        (x, _) => Err(format!("quantizing {} to {} is not supported", x.ty, call.output()?.ty)),
    }
}
