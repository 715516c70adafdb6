//! What each supported operator does. Any other is refused, as is any operand or attribute that its code leaves unread.

mod arithmetic;
mod classes;
mod classical;
mod qonnx;
mod quantizers;
mod shapes;
mod trees;
mod windows;

use super::call::{Call, Value};
use super::file::Domain;
use crate::trace::{Tensor, Tracer};

/// A node's outputs. One that is not supported matters only if it is read.
type Results = Vec<Result<Value, String>>;

#[derive(Clone, Copy)]
enum Operator {
    /// One that gives one tensor.
    Plain(fn(&Call, &mut Tracer) -> Result<Tensor, String>),
    /// The same, but it only changes its first operand's shape, so a class goes through unchanged.
    Reshaping(fn(&Call, &Tensor) -> Result<Tensor, String>),
    General(fn(&Call, &mut Tracer) -> Result<Results, String>),
}

fn find(domain: Domain, name: &str) -> Option<Operator> {
    match domain {
        Domain::Standard => [arithmetic::find, shapes::find, classes::find, quantizers::find, windows::find]
            .into_iter()
            .find_map(|family| family(name)),
        Domain::Classical => classical::find(name).or_else(|| trees::find(name)),
        Domain::Microsoft => quantizers::find_microsoft(name),
        Domain::Qonnx => qonnx::find(name),
        Domain::ChannelsLast => windows::find_channels_last(name),
    }
}

pub fn run(call: &Call, tracer: &mut Tracer) -> Result<Results, String> {
    let node = call.node;
    if call.file.defines(node) {
        return Err("it is a function that the model defines; inline it first, with onnx.inliner".into());
    }
    let unknown = || format!("operators of the domain {:?} are not supported", node.domain);
    let domain = Domain::named(&node.domain).ok_or_else(unknown)?;
    let operator = find(domain, &node.operator).ok_or_else(|| match domain {
        Domain::Standard => "this operator is not supported".into(),
        _ => format!("this operator of the domain {:?} is not supported", node.domain),
    })?;
    let (opset, latest) = (call.file.opset(domain), domain.latest());
    if !(1..=latest).contains(&opset) {
        return Err(format!("its opset, {opset}, is not supported: export the model with one up to {latest}"));
    }

    let results = match (operator, call.operand_count()) {
        (Operator::Plain(run), _) => {
            let result = run(call, tracer)?;
            let grows = |x: &Tensor| call.is_batch(x) && result.shape.first() > x.shape.first();
            if !result.is_known() && call.first_live().is_some_and(grows) {
                return Err(call.mixes_samples());
            }
            vec![Ok(Value::Tensor(result))]
        }
        (Operator::Reshaping(_), 1..) if let Some(class @ Value::Class(_)) = call.operand(0) => {
            return Ok(vec![Ok(class.clone())]);
        }
        (Operator::Reshaping(run), _) => vec![Ok(Value::Tensor(run(call, &call.tensor(0)?)?))],
        (Operator::General(run), _) => run(call, tracer)?,
    };
    call.check_all_read()?;
    for result in &results {
        if let Ok(Value::Tensor(tensor)) = result {
            tracer.spend(tensor.cells.len())?;
        }
    }
    Ok(results)
}

fn only(value: Value) -> Result<Results, String> {
    Ok(vec![Ok(value)])
}
