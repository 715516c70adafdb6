//! Operators whose operands or results need not be tensors of numbers: constants, and the tail of a classifier.

use itertools::Itertools;

use super::arithmetic::TRAINING;
use super::{Operator, Results, only};
use crate::flow::{DataType, Pooling};
use crate::onnx::call::{Call, Value};
use crate::onnx::data::{STRING, data_type};
use crate::trace::{Class, Tensor, Tracer};

pub fn find(name: &str) -> Option<Operator> {
    Some(match name {
        "Constant" => Operator::General(constant),
        "Identity" => Operator::General(|call, _| unchanged(call)),
        "Dropout" => Operator::General(dropout),
        "Cast" => Operator::General(|call, tracer| match call.optional_int("to").ok_or("its type is missing")? {
            STRING if matches!(call.operand(0), Some(Value::Class(_) | Value::Names(_))) => unchanged(call),
            code => cast(call, tracer, data_type(code)?),
        }),
        "CastLike" => Operator::General(|call, tracer| cast(call, tracer, call.tensor(1)?.ty)),
        "Gather" => Operator::General(|call, _| gather(call, call.int("axis", 0), false)),
        "Softmax" => Operator::Plain(|call, tracer| softmax(call, tracer, &call.real(0)?, call.opset(), false)),
        "LogSoftmax" => Operator::Plain(|call, tracer| softmax(call, tracer, &call.real(0)?, call.opset(), true)),
        "ArgMax" => Operator::General(|call, tracer| arg_max(call, tracer, true)),
        "ArgMin" => Operator::General(|call, tracer| arg_max(call, tracer, false)),
        "TopK" => Operator::General(top_k),
        _ => return None,
    })
}

pub fn unchanged(call: &Call) -> Result<Results, String> {
    only(call.operand(0).ok_or("its input is missing")?.clone())
}

fn constant(call: &Call, tracer: &mut Tracer) -> Result<Results, String> {
    let ints = |ints: &[i64]| Tensor::list(ints.iter().map(|&value| value as f64), DataType::INT64);
    let tensor = || {
        (call.optional_int("value_int").map(|value| Tensor::scalar(value as f64, DataType::INT64)))
            .or_else(|| call.optional_float("value_float").map(|value| Tensor::scalar(value, DataType::Float)))
            .or_else(|| call.ints("value_ints").map(ints))
            .or_else(|| call.floats("value_floats"))
    };
    let names = || call.texts("value_strings").map(|names| Value::Names(names.into()));
    let value = call.constant("value", tracer)?.or_else(|| tensor().map(Value::Tensor)).or_else(names);
    call.check_all_read()?;
    only(value.ok_or("it has no value")?)
}

fn dropout(call: &Call, _: &mut Tracer) -> Result<Results, String> {
    let training = call.optional(2)?.map_or(Ok(0.0), |training| training.number())?;
    if training != 0.0 || (call.opset() < 7 && !call.flag("is_test", false)?) {
        return Err(TRAINING.into());
    }
    // The ratio matters only in training.
    call.pass_over(&["ratio", "seed"]);
    call.operand(1);
    unchanged(call)
}

fn cast(call: &Call, tracer: &mut Tracer, ty: DataType) -> Result<Results, String> {
    // These apply only to float8.
    call.pass_over(&["saturate", "round_mode"]);
    let Some(Value::Class(Class { scores, names })) = call.operand(0) else {
        return only(Value::Tensor(tracer.cast(&call.tensor(0)?, ty)?));
    };
    let labels: Vec<f64> = match names {
        None => (0..scores.len()).map(|index| index as f64).collect(),
        Some(names) => names.iter().map(|name| name.parse()).try_collect().map_err(|_| "a label is not a number")?,
    };
    let are_whole = labels.iter().all(|label| label.fract() == 0.0);
    let own = Tensor::list(labels.clone(), if are_whole { DataType::INT64 } else { DataType::Double });
    let cast = tracer.cast(&own, ty)?.numbers()?;
    let names = if cast == labels { names.clone() } else { Some(cast.iter().map(f64::to_string).collect()) };
    only(Value::Class(Class { scores: scores.clone(), names }))
}

/// If `flat`, the indices are taken as one list, whatever their shape.
pub fn gather(call: &Call, axis: i64, flat: bool) -> Result<Results, String> {
    let Some(Value::Class(Class { scores, names: None })) = call.operand(1) else {
        let (x, indices) = (call.tensor(0)?, call.tensor(1)?);
        let indices = if flat { indices.along(0, 1)? } else { indices };
        return only(Value::Tensor(x.gather(call.axis(axis, &x)?, &indices)?));
    };
    let names = match call.operand(0) {
        Some(Value::Names(names)) => names.to_vec(),
        _ => {
            let table = call.tensor(0)?;
            if table.shape[call.axis(axis, &table)?] != table.cells.len() {
                return Err("a class picks several values here, and not one label".into());
            }
            let shown = |label: f64| match table.ty {
                DataType::Float => Ok((label as f32).to_string()),
                _ if label.abs() < 9e15 => Ok(label.to_string()),
                _ => Err("a label is past the limit of 53 bits"),
            };
            table.numbers()?.into_iter().map(shown).try_collect()?
        }
    };
    if names.len() != scores.len() {
        return Err(format!("it has {} labels for {} scores", names.len(), scores.len()));
    }
    only(Value::Class(Class { scores: scores.clone(), names: Some(names) }))
}

pub fn softmax(call: &Call, tracer: &mut Tracer, x: &Tensor, opset: i64, log: bool) -> Result<Tensor, String> {
    if opset >= 13 {
        return tracer.softmax(x, call.axis(call.int("axis", -1), x)?, log);
    }
    // Earlier, it took in all the axes from this one on.
    let (outer, inner) = x.shape.split_at(call.axis(call.int("axis", 1), x)?);
    let matrix = x.reshape(vec![outer.iter().product(), inner.iter().product()])?;
    tracer.softmax(&matrix, 1, log)?.reshape(x.shape.clone())
}

fn arg_max(call: &Call, tracer: &mut Tracer, greatest: bool) -> Result<Results, String> {
    if call.flag("select_last_index", false)? {
        return Err("\"select_last_index\" is not supported: in a spec the first of equal scores wins".into());
    }
    // A class is one value in either shape.
    call.flag("keepdims", true)?;
    let x = call.tensor(0)?;
    only(Value::Class(tracer.class(&x, call.axis(call.int("axis", 0), &x)?, greatest)?))
}

fn top_k(call: &Call, tracer: &mut Tracer) -> Result<Results, String> {
    if call.optional(1)?.map_or_else(|| Ok(vec![call.int("k", 0)]), |k| k.integers())? != [1] {
        return Err("only k = 1 is supported".into());
    }
    // One result is in order either way.
    call.flag("sorted", true)?;
    let (x, greatest) = (call.tensor(0)?, call.flag("largest", true)?);
    let axis = call.axis(call.int("axis", -1), &x)?;
    let class = tracer.class(&x, axis, greatest)?;
    let score = match greatest {
        true => tracer.reduce(&x, &[axis], Pooling::Max).map(Value::Tensor),
        false => Err("the least score itself is not supported, only its index".into()),
    };
    Ok(vec![score, Ok(Value::Class(class))])
}
