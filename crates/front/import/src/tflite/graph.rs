//! Runs a model's operators in order, and carries its variables from one sample to the next.

use std::collections::{BTreeMap, HashMap};

use super::call::Call;
use super::operators::{self, Results};
use super::schema::{Model, Operator, Subgraph};
use super::table::Damaged;
use crate::Error;
use crate::flow::{DataType, Op};
use crate::trace::{Class, Output, Tensor, Traced, Tracer};

/// The most operators in a subgraph.
const MAX_OPERATORS: usize = 1 << 16;

#[derive(Clone)]
enum Value {
    Tensor(Tensor),
    Class(Class),
    /// A variable's container and name.
    Handle([String; 2]),
}

#[derive(Default)]
struct Variable {
    /// What it holds before the first sample.
    initial: Option<Tensor>,
    /// What it holds as a sample begins, once that has been read.
    state: Option<Tensor>,
    /// What it has been given since.
    assigned: Option<Tensor>,
}

struct Run<'a> {
    model: &'a Model<'a>,
    tracer: Tracer,
    variables: BTreeMap<[String; 2], Variable>,
    /// Each operator so far, as a message names it.
    operators: Vec<String>,
}

/// Each tensor's value, or what kept it from having one.
type Values = HashMap<i32, Result<Value, Error>>;

impl From<Damaged> for Error {
    fn from(_: Damaged) -> Self {
        Error::NotModel("it starts as a TensorFlow Lite file does, but is cut short or damaged")
    }
}

pub fn trace(bytes: &[u8]) -> Result<Traced, Error> {
    let model = Model::decode(bytes)?;
    let (graph, mut values) = (model.subgraph(0)?, Values::new());
    let mut run = Run { model: &model, tracer: Tracer::default(), variables: BTreeMap::new(), operators: Vec::new() };
    for &index in &graph.inputs {
        let name = graph.name(index);
        let tensor = graph.declared(index).and_then(|declared| run.tracer.input(&name, declared.shape, declared.ty));
        values.insert(index, Ok(Value::Tensor(tensor.map_err(|cause| Error::tensor(&name, cause))?)));
    }
    // A converter's name for a tensor is no column's name, and a vector's columns go by position.
    run.tracer.flow.inputs.iter_mut().for_each(|input| input.is_vector = true);
    run.subgraph(&graph, &mut values, true)?;

    for ([_, name], Variable { state, assigned, .. }) in &run.variables {
        if let Some(state) = state {
            run.tracer.carry(state, assigned.as_ref().unwrap_or(state)).map_err(|cause| Error::tensor(name, cause))?;
        }
    }
    let outputs =
        graph.outputs.iter().map(|&index| (graph.name(index), run.output(&graph, &mut values, index))).collect();
    let Run { tracer, operators, .. } = run;
    Ok(Traced { flow: tracer.flow, outputs, operators, keeps_types: true, data_files: Vec::new(), notes: Vec::new() })
}

impl Run<'_> {
    fn subgraph(&mut self, graph: &Subgraph, values: &mut Values, is_main: bool) -> Result<(), Error> {
        if graph.operators.len() + self.operators.len() > MAX_OPERATORS {
            return Err(Error::Invalid(format!("the model is past the limit of {MAX_OPERATORS} operators")));
        }
        for (index, &table) in graph.operators.iter().enumerate() {
            let operator = self.model.operator(table)?;
            let place = if is_main { "" } else { " of the initializer" };
            let node = format!("operator {index}{place} ({})", operator.name);
            self.tracer.origin = self.operators.len();
            self.operators.push(node.clone());
            let fault = |cause: String| Error::Node { node: node.clone(), cause };
            self.tracer.spend(operator.inputs.len() + operator.outputs.len()).map_err(fault)?;

            let find = |&index: &i32| (index != -1).then(|| self.find(graph, values, index)).transpose();
            let operands: Result<Vec<_>, _> = operator.inputs.iter().map(find).collect();
            let results = match operator.name.as_str() {
                "CALL_ONCE" if is_main => self.initialize(&operator, fault).map(|()| Vec::new()),
                _ => operands.and_then(|operands| self.operator(graph, &operator, operands).map_err(fault)),
            };
            // One without results is there for its effect, so its failure cannot wait for a reader.
            if operator.outputs.is_empty() {
                results.as_ref().map_err(Error::clone)?;
            }
            for (i, &output) in operator.outputs.iter().enumerate() {
                let result =
                    |all: Vec<Value>| all.get(i).cloned().ok_or_else(|| fault(format!("it has no output {i}")));
                values.insert(output, results.clone().and_then(result));
            }
        }
        Ok(())
    }

    fn find(&mut self, graph: &Subgraph, values: &mut Values, index: i32) -> Result<Value, Error> {
        let constant = || {
            let tensor = self.model.constant(graph, index, &mut self.tracer);
            tensor.map(Value::Tensor).map_err(|cause| Error::tensor(&graph.name(index), cause))
        };
        values.entry(index).or_insert_with(constant).clone()
    }

    /// Runs the subgraph that gives the variables their first values.
    fn initialize(&mut self, operator: &Operator, fault: impl Fn(String) -> Error) -> Result<(), Error> {
        if self.variables.values().any(|variable| variable.state.is_some() || variable.assigned.is_some()) {
            return Err(fault("it comes after a variable is used".into()));
        }
        let index = operator.options.map_or(Ok(0), |(_, options)| options.int(0, 0))?;
        self.subgraph(&self.model.subgraph(index)?, &mut Values::new(), false)?;
        for variable in self.variables.values_mut() {
            variable.initial = variable.assigned.take().or(variable.initial.take());
        }
        Ok(())
    }

    fn operator(
        &mut self,
        graph: &Subgraph,
        operator: &Operator,
        operands: Vec<Option<Value>>,
    ) -> Result<Vec<Value>, String> {
        match (operator.name.as_str(), &operands[..]) {
            ("VAR_HANDLE", []) => {
                let (_, options) = operator.options.ok_or("its variable has no name")?;
                return Ok(vec![Value::Handle([options.text(0)?, options.text(1)?])]);
            }
            ("ASSIGN_VARIABLE", [Some(Value::Handle(name)), Some(Value::Tensor(value))]) => {
                self.variables.entry(name.clone()).or_default().assigned = Some(value.clone());
                return Ok(Vec::new());
            }
            ("READ_VARIABLE", [Some(Value::Handle(name))]) => {
                let value = self.read(name)?;
                return self.as_declared(graph, operator, vec![value]);
            }
            _ => {}
        }
        let run = operators::find(&operator.name).ok_or(match operator.name.as_str() {
            "SPACE_TO_BATCH_ND" => {
                "this operator is not supported; give the Keras model's Input a batch_size of 1, and the converter \
                 writes a dilated convolution in its place"
            }
            _ => "this operator is not supported",
        })?;
        let tensor = |operand| match operand {
            None => Ok(None),
            Some(Value::Tensor(tensor)) => Ok(Some(tensor)),
            Some(Value::Class(_) | Value::Handle(_)) => {
                Err("arithmetic on a class or a variable's handle is not supported")
            }
        };
        let call = Call::new(operator, graph, operands.into_iter().map(tensor).collect::<Result<_, _>>()?);
        let results = run.call(&call, &mut self.tracer)?;
        call.check_all_read()?;
        match results {
            Results::Tensors(tensors) => self.as_declared(graph, operator, tensors),
            Results::Class(class) => Ok(vec![Value::Class(class)]),
        }
    }

    fn read(&mut self, name: &[String; 2]) -> Result<Tensor, String> {
        let variable = self.variables.entry(name.clone()).or_default();
        if let Some(value) = variable.assigned.as_ref().or(variable.state.as_ref()) {
            return Ok(value.clone());
        }
        let initial = variable.initial.as_ref().ok_or("its variable is read before it is given a value")?;
        Ok(variable.state.insert(self.tracer.state(initial)?).clone())
    }

    /// The results, if they are what the file says they will be.
    fn as_declared(
        &mut self,
        graph: &Subgraph,
        operator: &Operator,
        results: Vec<Tensor>,
    ) -> Result<Vec<Value>, String> {
        let checked = |(result, &index): (Tensor, &i32)| {
            let declared = graph.declared(index)?;
            let long_axes = |shape: &[usize]| shape.iter().copied().filter(|&length| length != 1).collect::<Vec<_>>();
            if result.ty != declared.ty || long_axes(&result.shape) != long_axes(&declared.shape) {
                let (ours, theirs) = ((result.ty, &result.shape), (declared.ty, &declared.shape));
                return Err(format!("it gives {}{:?}, but the file says {}{:?}", ours.0, ours.1, theirs.0, theirs.1));
            }
            self.tracer.spend(result.cells.len())?;
            result.reshape(declared.shape).map(Value::Tensor)
        };
        results.into_iter().zip(&operator.outputs).map(checked).collect()
    }

    /// Scores are the real numbers that a quantized output stands for.
    fn output(&mut self, graph: &Subgraph, values: &mut Values, index: i32) -> Result<Output, Error> {
        let fault = |cause: String| Error::tensor(&graph.name(index), cause);
        let tensor = match self.find(graph, values, index)? {
            Value::Class(class) => return Ok(Output::Class(class)),
            Value::Tensor(tensor) if !tensor.is_known() => tensor,
            Value::Tensor(_) | Value::Handle(_) => {
                return Err(fault("this output is constant, whatever the input".into()));
            }
        };
        let mut real = || {
            let (declared, nodes) = (graph.declared(index)?, self.tracer.singles(&tensor)?);
            if !declared.ty.is_integer() || declared.scales.is_empty() {
                return Ok(nodes);
            }
            let (scale, zero) = declared.quantization()?;
            let ops = [Op::Add(-zero as f64), Op::Mul(scale.into())];
            let scaled = |id| ops.iter().try_fold(id, |id, op| self.tracer.apply(id, op.clone(), DataType::Float));
            nodes.into_iter().map(scaled).collect()
        };
        real().map(Output::Scores).map_err(fault)
    }
}
