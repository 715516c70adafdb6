//! Operators whose operands or results need not be tensors of numbers: constants, and the tail of a classifier.

use std::rc::Rc;

use super::call::{Call, nodes};
use super::tensor::{Tensor, position};
use super::{Value, arithmetic};
use crate::flow::{Kind, Op};
use crate::onnx::DataType;

pub fn run(call: &mut Call) -> Result<Option<Vec<Value>>, String> {
    let last_axis = if call.file.opset < 13 { 1 } else { -1 };
    Ok(Some(match (call.operator(), call.operand(0).cloned(), call.operand(1).cloned()) {
        ("Constant", ..) => vec![constant(call)?],
        ("Dropout", ..) if call.optional(2)?.is_some_and(|training| training.numbers() != Ok(vec![0.0])) => {
            return Err("it is in training mode; export the model in evaluation mode".into());
        }
        ("Identity" | "Dropout" | "ZipMap", Some(value), _)
        | ("Cast" | "Reshape" | "Flatten" | "Squeeze" | "Unsqueeze", Some(value @ Value::Class { .. }), _) => {
            vec![value]
        }
        ("Gather" | "ArrayFeatureExtractor", Some(table), Some(Value::Class { scores, names: None })) => {
            let names = match table {
                Value::Names(names) => names,
                _ => call.tensor(0)?.numbers()?.iter().map(f64::to_string).collect(),
            };
            if names.len() != scores.len() {
                return Err(format!("it has {} labels for {} scores", names.len(), scores.len()));
            }
            vec![Value::Class { scores, names: Some(names) }]
        }
        ("Softmax" | "LogSoftmax", ..) => {
            let x = scores(call, call.int("axis", last_axis))?;
            vec![Value::Tensor(softmax(call, &x)?)]
        }
        ("ArgMax", ..) if call.int("select_last_index", 0) != 0 => {
            return Err("`select_last_index` is not supported: in a spec the first of equal scores wins".into());
        }
        ("ArgMax" | "ArgMin", ..) => {
            let x = scores(call, call.int("axis", 0))?;
            vec![class(call, &x, call.operator() == "ArgMax", None)?]
        }
        ("TopK", ..) => {
            if call.optional(1)?.map_or(Ok(vec![call.int("k", 0)]), |k| k.integers())? != [1] {
                return Err("only k = 1 is supported".into());
            }
            let x = scores(call, call.int("axis", -1))?;
            // The first result, the best score itself, is made unreadable as a number.
            vec![Value::Names([].into()), class(call, &x, call.int("largest", 1) != 0, None)?]
        }
        ("LinearClassifier", ..) => linear_classifier(call)?,
        _ => return Ok(None),
    }))
}

fn constant(call: &mut Call) -> Result<Value, String> {
    let attribute = call.node.attributes.first().ok_or("it has no value")?;
    Ok(Value::Tensor(match (attribute.name.as_str(), &attribute.tensor) {
        ("value", Some(tensor)) => return super::constant(tensor, call.file, call.work),
        ("value_int", _) => Tensor::scalar(call.int("value_int", 0) as f64, DataType::INT64),
        ("value_float", _) => Tensor::scalar(call.float("value_float", 0.0), DataType::Float),
        ("value_ints", _) => Tensor::list(attribute.ints.iter().map(|&value| value as f64), DataType::INT64),
        ("value_floats", _) => Tensor::list(attribute.floats.iter().map(|&value| value.into()), DataType::Float),
        (other, _) => return Err(format!("a constant given as {other:?} is not supported")),
    }))
}

/// The first operand, all of which must lie along the axis.
fn scores(call: &mut Call, axis: i64) -> Result<Tensor, String> {
    let x = call.tensor(0)?;
    call.spend(x.cells.len())?;
    if x.shape[position(axis, x.shape.len())?] != x.cells.len() || x.cells.len() < 2 || x.is_known() {
        return Err(format!("axis {axis} of the shape {:?} is not one list of a sample's scores", x.shape));
    }
    Ok(x)
}

fn softmax(call: &mut Call, x: &Tensor) -> Result<Tensor, String> {
    let scores = nodes(x, call.flow, call.origin);
    let cells = scores.into_iter().map(|score| call.push(Kind::Softmax(score), x.ty));
    Ok(Tensor { cells: cells.collect::<Result<_, _>>()?, ..x.clone() })
}

fn class(call: &mut Call, x: &Tensor, greatest: bool, names: Option<Rc<[String]>>) -> Result<Value, String> {
    let x = call.map(x, Op::Mul(if greatest { 1.0 } else { -1.0 }))?;
    Ok(Value::Class { scores: nodes(&x, call.flow, call.origin).into(), names })
}

/// Only the label: the probabilities are left unsupported.
fn linear_classifier(call: &mut Call) -> Result<Vec<Value>, String> {
    let names: Rc<[String]> = match (call.attribute("classlabels_strings"), call.attribute("classlabels_ints")) {
        (Some(labels), _) => labels.texts.iter().map(|text| String::from_utf8_lossy(text).into()).collect(),
        (None, Some(labels)) => labels.ints.iter().map(i64::to_string).collect(),
        (None, None) => return Err("its labels are missing".into()),
    };
    if names.len() < 2 {
        return Err("it has fewer than two classes".into());
    }
    let scores = arithmetic::linear(call, names.len() as i64)?;
    Ok(vec![class(call, &scores, true, Some(names))?])
}
