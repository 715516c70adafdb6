//! Runs an ONNX graph on one symbolic sample. Constants fold, shapes vanish, and what is left is a [`Flow`].

mod arithmetic;
mod call;
mod classes;
mod quantizers;
mod shapes;
mod tensor;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use call::Call;
use nngen_spec::Type;
use tensor::{Cell, Tensor};

use crate::Error;
use crate::flow::{Flow, Input, Kind, NodeId};
use crate::onnx::{self, DataType, File, proto};

/// The most elements that all of a graph's nodes may read and write, and the most nodes of its flow.
const MAX_WORK: usize = 1 << 25;
const MAX_NODES: usize = 1 << 21;
const MAX_INPUTS: usize = 1 << 19;

#[derive(Clone)]
enum Value {
    Tensor(Tensor),
    Names(Rc<[String]>),
    /// The index of the first greatest score, or the name at that index.
    Class {
        scores: Rc<[NodeId]>,
        names: Option<Rc<[String]>>,
    },
}

pub enum Output {
    Scores(Vec<NodeId>),
    Class { scores: Vec<NodeId>, names: Option<Vec<String>> },
}

pub struct Traced {
    pub flow: Flow,
    /// An output that cannot be traced is an error only if it is wanted.
    pub outputs: Vec<(String, Result<Output, Error>)>,
}

/// A tensor's value, or what kept it from having one.
type Slot = Result<Value, Error>;

pub fn trace(file: &File) -> Result<Traced, Error> {
    let graph = &file.graph;
    let (mut flow, mut work) = (Flow::default(), 0);
    let mut values: HashMap<&str, Slot> = HashMap::new();
    for tensor in &graph.initializers {
        let value =
            constant(tensor, file, &mut work).map_err(|cause| Error::Tensor { name: tensor.name.clone(), cause });
        values.insert(&tensor.name, value);
    }
    let read: HashSet<&String> = graph.nodes.iter().flat_map(|node| &node.inputs).collect();
    for info in graph.inputs.iter().filter(|info| read.contains(&info.name)) {
        if !values.contains_key(info.name.as_str()) {
            let tensor =
                input(info, graph, &mut flow).map_err(|cause| Error::Tensor { name: info.name.clone(), cause });
            values.insert(&info.name, Ok(Value::Tensor(tensor?)));
        }
    }

    for (origin, node) in graph.nodes.iter().enumerate() {
        let operands = node.inputs.iter().map(|name| (!name.is_empty()).then(|| find(&values, name)).transpose());
        let results = operands.collect::<Result<_, _>>().and_then(|operands| {
            let mut call = Call { node, origin, operands, file, flow: &mut flow, work: &mut work };
            run(&mut call).map_err(|cause| Error::Node { node: describe(graph, origin), cause })
        });
        for (i, name) in node.outputs.iter().enumerate() {
            let missing =
                || Error::Node { node: describe(graph, origin), cause: format!("output {i} is not supported") };
            let result = results.as_ref().map_err(Error::clone).and_then(|all| all.get(i).cloned().ok_or_else(missing));
            values.insert(name, result);
        }
    }

    let outputs = graph.outputs.iter().map(|info| (info.name.clone(), output(&values, &info.name, &mut flow)));
    Ok(Traced { outputs: outputs.collect(), flow })
}

/// A node, as a message names it.
pub fn describe(graph: &proto::Graph, origin: usize) -> String {
    let Some(node) = graph.nodes.get(origin) else { return "the input".into() };
    let operator = node.operator.escape_debug();
    match (node.name.as_str(), node.outputs.first()) {
        ("", Some(output)) => format!("node {origin} ({operator}, with the output {output:?})"),
        (name, _) => format!("node {name:?} ({operator})"),
    }
}

fn run(call: &mut Call) -> Result<Vec<Value>, String> {
    const DOMAINS: [&str; 7] = [
        "",
        "ai.onnx",
        "ai.onnx.ml",
        "com.microsoft",
        "onnx.brevitas",
        "finn.custom_op.general",
        "qonnx.custom_op.general",
    ];
    if !DOMAINS.contains(&call.node.domain.as_str()) {
        return Err(format!("operators of the domain {:?} are not supported", call.node.domain));
    }
    if let Some(results) = classes::run(call)? {
        return Ok(results);
    }
    for family in [shapes::run, arithmetic::run, quantizers::run] {
        if let Some(tensor) = family(call)? {
            call.spend(tensor.cells.len())?;
            return Ok(vec![Value::Tensor(tensor)]);
        }
    }
    Err("this operator is not supported: nngen imports fully connected networks".into())
}

fn find(values: &HashMap<&str, Slot>, name: &str) -> Slot {
    let missing = || Error::Tensor { name: name.into(), cause: "it is read before anything gives it a value".into() };
    values.get(name).ok_or_else(missing)?.clone()
}

fn spend(work: &mut usize, amount: usize) -> Result<(), String> {
    *work = work.saturating_add(amount);
    if *work > MAX_WORK { Err(format!("the model is past the limit of {MAX_WORK} values in all")) } else { Ok(()) }
}

fn constant(tensor: &proto::Tensor, file: &File, work: &mut usize) -> Result<Value, String> {
    if !tensor.texts.is_empty() {
        return Ok(Value::Names(tensor.texts.iter().map(|text| String::from_utf8_lossy(text).into()).collect()));
    }
    let (ty, shape) = (DataType::from_code(tensor.data_type.into())?, tensor::lengths(&tensor.dims)?);
    let count = tensor::size(&shape)?;
    spend(work, count)?;
    let numbers = onnx::numbers(tensor, ty, count, file.folder)?;
    if numbers.iter().any(|number| number.is_nan()) {
        return Err("it holds NaN, as when training has diverged".into());
    }
    Ok(Value::Tensor(Tensor::list(numbers, ty).reshape(shape)?))
}

fn input(info: &proto::ValueInfo, graph: &proto::Graph, flow: &mut Flow) -> Result<Tensor, String> {
    let declared = info.ty.as_ref().and_then(|ty| ty.tensor.as_ref()).ok_or("this input is not a tensor")?;
    let dims = &declared.shape.as_ref().ok_or("this input has no shape; export it with one")?.dims;
    let length = |(axis, dim): (usize, &proto::Dimension)| match dim.size {
        _ if axis == 0 && dims.len() > 1 => Ok(1), // the batch
        Some(length @ 1..) => Ok(length as usize),
        _ if axis == 0 => Ok(1),
        _ => Err(format!("axis {axis} of this input has no fixed length; export it with one")),
    };
    let shape = dims.iter().enumerate().map(length).collect::<Result<Vec<_>, _>>()?;
    let elements = flow.nodes.len()..flow.nodes.len() + tensor::size(&shape)?;
    if elements.end > MAX_INPUTS {
        return Err(format!("the model is past the limit of {MAX_INPUTS} input values"));
    }
    let ty = DataType::from_code(declared.data_type.into())?;
    let cells = elements.clone().map(|_| Cell::Live(flow.push(Kind::Input, ty, usize::MAX))).collect();

    let annotation = graph.annotations.iter().find(|annotation| annotation.tensor == info.name);
    let annotated = annotation.and_then(|annotation| finn_type(proto::lookup(&annotation.entries, "finn_datatype")?));
    let stored = match ty {
        // Wider integers, such as a data frame's, say nothing of the values' precision.
        DataType::Integer { bits: bits @ ..=16, signed: true } => Some(Type::Signed(bits)),
        DataType::Integer { bits: bits @ ..=16, signed: false } => Some(Type::Unsigned(bits)),
        _ => None,
    };
    flow.inputs.push(Input { name: info.name.clone(), elements, ty: annotated.or(stored) });
    Ok(Tensor { shape, cells, ty })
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

fn output(values: &HashMap<&str, Slot>, name: &str, flow: &mut Flow) -> Result<Output, Error> {
    match find(values, name)? {
        Value::Class { scores, names } => {
            Ok(Output::Class { scores: scores.to_vec(), names: names.map(|n| n.to_vec()) })
        }
        Value::Tensor(tensor) if !tensor.is_known() => Ok(Output::Scores(call::nodes(&tensor, flow, 0))),
        _ => Err(Error::Tensor { name: name.into(), cause: "this output does not depend on the input".into() }),
    }
}
