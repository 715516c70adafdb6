//! Runs a graph's nodes in order.

use std::collections::HashMap;

use nngen_spec::Type;

use super::call::{Call, Value};
use super::file::File;
use super::{data, operators, proto};
use crate::trace::{Output, Tensor, Traced, Tracer};
use crate::{Constant, Error};

/// Each tensor's value, or what kept it from having one.
type Values<'a> = HashMap<&'a str, Result<Value, Error>>;

/// If `batched`, the first axis of an input that has several is the batch, and one sample of it is traced.
pub fn trace(file: &File, constants: &[Constant], batched: bool) -> Result<Traced, Error> {
    let (graph, mut tracer, mut values) = (&file.graph, Tracer::default(), Values::new());
    for tensor in &graph.initializers {
        let value = Value::constant(tensor, file, &mut tracer);
        values.insert(&tensor.name, value.map_err(|cause| Error::tensor(&tensor.name, cause)));
    }
    if let Some(stray) = constants.iter().find(|constant| graph.inputs.iter().all(|info| info.name != constant.input)) {
        return Err(Error::tensor(&stray.input, "the model has no input of this name"));
    }
    for info in file.inputs() {
        let constant = constants.iter().find(|constant| constant.input == info.name);
        let tensor = input(info, graph, constant, batched, &mut tracer);
        values.insert(&info.name, Ok(Value::Tensor(tensor.map_err(|cause| Error::tensor(&info.name, cause))?)));
    }

    let batch = if batched { file.batch(constants) } else { 1 };
    let operators: Vec<String> = graph.nodes.iter().enumerate().map(describe).collect();
    for (origin, node) in graph.nodes.iter().enumerate() {
        tracer.origin = origin;
        let fault = |cause| Error::Node { node: operators[origin].clone(), cause };
        let operands = node.inputs.iter().map(|name| (!name.is_empty()).then(|| find(&values, name)).transpose());
        let results = operands
            .collect::<Result<_, _>>()
            .and_then(|operands| operators::run(&Call::new(node, operands, file, batch), &mut tracer).map_err(fault));
        for (i, name) in node.outputs.iter().enumerate() {
            let result = match results.as_ref().map(|all| all.get(i)) {
                Ok(Some(result)) => result.clone().map_err(fault),
                Ok(None) => Err(fault(format!("its output {i} is not supported"))),
                Err(error) => Err(error.clone()),
            };
            values.insert(name, result);
        }
    }

    let outputs = graph.outputs.iter().map(|info| (info.name.clone(), output(&values, &info.name, &mut tracer)));
    let outputs = outputs.collect();
    Ok(Traced {
        flow: tracer.flow,
        outputs,
        operators,
        keeps_types: false,
        data_files: file.data_files(),
        notes: Vec::new(),
    })
}

fn describe((origin, node): (usize, &proto::Node)) -> String {
    let operator = node.operator.escape_debug();
    match (node.name.as_str(), node.outputs.first()) {
        ("", Some(output)) => format!("node {origin} ({operator}, with the output {output:?})"),
        (name, _) => format!("node {name:?} ({operator})"),
    }
}

fn find(values: &Values, name: &str) -> Result<Value, Error> {
    let missing = || Error::tensor(name, "no node, input or dense initializer gives it a value before it is read");
    values.get(name).ok_or_else(missing)?.clone()
}

fn input(
    info: &proto::ValueInfo,
    graph: &proto::Graph,
    constant: Option<&Constant>,
    batched: bool,
    tracer: &mut Tracer,
) -> Result<Tensor, String> {
    let declared = info.ty.as_ref().and_then(|ty| ty.tensor.as_ref()).ok_or("this input is not a tensor")?;
    let dims = &declared.shape.as_ref().ok_or("this input has no shape; export it with one")?.dims;
    let length = |(axis, dim): (usize, &proto::Dimension)| match dim.size {
        _ if axis == 0 && dims.len() > 1 && batched && constant.is_none() => Ok(1),
        Some(length @ 1..) => Ok(length as usize),
        _ if axis == 0 => Ok(1),
        _ => Err(format!("axis {axis} of this input has no fixed length; export it with one")),
    };
    let shape = dims.iter().enumerate().map(length).collect::<Result<Vec<_>, _>>()?;
    let ty = data::data_type(declared.data_type.into())?;
    if let Some(constant) = constant {
        return Tensor::list(constant.values.iter().map(|&value| ty.store(value)), ty).reshape(shape);
    }
    let tensor = tracer.input(&info.name, shape, ty)?;
    let annotation = graph.annotations.iter().find(|annotation| annotation.tensor == info.name);
    let annotated = annotation.and_then(|annotation| finn_type(proto::lookup(&annotation.entries, "finn_datatype")?));
    let input = tracer.flow.inputs.last_mut().expect("it was just added");
    input.ty = annotated.or(input.ty);
    Ok(tensor)
}

fn finn_type(name: &str) -> Option<Type> {
    let bits = |prefix| name.strip_prefix(prefix)?.parse().ok().filter(|bits| (1..=32).contains(bits));
    match name {
        "BINARY" => Some(Type::Unsigned(1)),
        "BIPOLAR" => Some(Type::Bipolar),
        "TERNARY" => Some(Type::Signed(2)),
        _ => bits("UINT").map(Type::Unsigned).or(bits("INT").map(Type::Signed)),
    }
}

fn output(values: &Values, name: &str, tracer: &mut Tracer) -> Result<Output, Error> {
    match find(values, name)? {
        Value::Class(class) => Ok(Output::Class(class)),
        Value::Tensor(tensor) if !tensor.is_known() => {
            tracer.singles(&tensor).map(Output::Scores).map_err(|cause| Error::tensor(name, cause))
        }
        Value::Tensor(_) | Value::Names(_) => Err(Error::tensor(name, "this output is constant, whatever the input")),
    }
}
