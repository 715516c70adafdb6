//! One node being run. It notes which operands and attributes are read, so that any other can be refused.

use std::cell::Cell;
use std::rc::Rc;

use super::data;
use super::file::{Domain, File};
use super::proto::{self, Attribute};
use crate::flow::DataType;
use crate::trace::shape::position;
use crate::trace::{Class, Tensor, Tracer};

#[derive(Clone)]
pub enum Value {
    Tensor(Tensor),
    Names(Rc<[String]>),
    Class(Class),
}

impl Value {
    pub fn constant(tensor: &proto::Tensor, file: &File, tracer: &mut Tracer) -> Result<Value, String> {
        if i64::from(tensor.data_type) == data::STRING {
            return Ok(Value::Names(texts(&tensor.texts).into()));
        }
        data::tensor(tensor, file.folder, tracer).map(Value::Tensor)
    }
}

fn texts(all: &[Vec<u8>]) -> Vec<String> {
    all.iter().map(|text| String::from_utf8_lossy(text).into()).collect()
}

pub struct Call<'a> {
    pub node: &'a proto::Node,
    pub file: &'a File<'a>,
    /// The batch size that the model was exported with; 0 if it is left open. One sample of it is traced.
    pub batch: i64,
    /// `None` where an optional one is left out.
    operands: Vec<Option<Value>>,
    operands_read: Vec<Cell<bool>>,
    attributes_read: Vec<Cell<bool>>,
}

impl<'a> Call<'a> {
    pub fn new(node: &'a proto::Node, operands: Vec<Option<Value>>, file: &'a File, batch: i64) -> Self {
        let operands_read = operands.iter().map(|operand| operand.is_none().into()).collect();
        Self { node, file, batch, operands, operands_read, attributes_read: vec![false.into(); node.attributes.len()] }
    }

    /// Refuses what the operator's code has not asked for.
    pub fn check_all_read(&self) -> Result<(), String> {
        if let Some(index) = self.attributes_read.iter().position(|read| !read.get()) {
            let name = &self.node.attributes[index].name;
            return Err(format!("its attribute {name:?} is not supported, repeated or of the wrong type"));
        }
        match self.operands_read.iter().position(|read| !read.get()) {
            Some(index) => Err(format!("its input {index}, {:?}, is not supported", self.node.inputs[index])),
            None => Ok(()),
        }
    }

    /// The version of the standard operators.
    pub fn opset(&self) -> i64 {
        self.file.opset(Domain::Standard)
    }

    pub fn operand_count(&self) -> usize {
        self.operands.len()
    }

    pub fn operand(&self, index: usize) -> Option<&Value> {
        self.operands_read.get(index)?.set(true);
        self.operands[index].as_ref()
    }

    pub fn optional(&self, index: usize) -> Result<Option<Tensor>, String> {
        match self.operand(index) {
            None => Ok(None),
            Some(Value::Tensor(tensor)) => Ok(Some(tensor.clone())),
            Some(Value::Class(_) | Value::Names(_)) => Err("arithmetic on a class or a text is not supported".into()),
        }
    }

    pub fn tensor(&self, index: usize) -> Result<Tensor, String> {
        self.optional(index)?.ok_or_else(|| format!("its input {index} is missing"))
    }

    /// An operand that has to be floating-point.
    pub fn real(&self, index: usize) -> Result<Tensor, String> {
        let x = self.tensor(index)?;
        if x.ty.is_integer() { Err(format!("its input {index} is {}, and not floating-point", x.ty)) } else { Ok(x) }
    }

    /// The first operand that depends on the model's input.
    pub fn first_live(&self) -> Option<&Tensor> {
        let tensors = self.operands.iter().filter_map(|operand| match operand.as_ref()? {
            Value::Tensor(tensor) => Some(tensor),
            Value::Names(_) | Value::Class(_) => None,
        });
        tensors.into_iter().find(|tensor| !tensor.is_known())
    }

    /// Whether `x` stands for a batch of several samples.
    pub fn is_batch(&self, x: &Tensor) -> bool {
        self.batch > 1 && !x.is_known()
    }

    /// An axis of `x` that the operator works along.
    pub fn axis(&self, axis: i64, x: &Tensor) -> Result<usize, String> {
        match position(axis, x.shape.len())? {
            0 if self.is_batch(x) => Err(self.mixes_samples()),
            axis => Ok(axis),
        }
    }

    pub fn mixes_samples(&self) -> String {
        format!("it works across the {} samples of the batch; export the model with a batch of 1", self.batch)
    }

    fn attribute(&self, name: &str, types: &[i32]) -> Option<&'a Attribute> {
        let is_it = |found: &Attribute| found.name == name && (found.ty == 0 || types.contains(&found.ty));
        let index = self.node.attributes.iter().position(is_it)?;
        self.attributes_read[index].set(true);
        Some(&self.node.attributes[index])
    }

    /// Accepts attributes that have no effect on the results that are supported, whatever their values.
    pub fn pass_over(&self, names: &[&str]) {
        for (attribute, read) in self.node.attributes.iter().zip(&self.attributes_read) {
            read.set(read.get() || names.contains(&attribute.name.as_str()));
        }
    }

    pub fn optional_int(&self, name: &str) -> Option<i64> {
        Some(self.attribute(name, &[Attribute::INT])?.int.unwrap_or_default())
    }

    pub fn int(&self, name: &str, default: i64) -> i64 {
        self.optional_int(name).unwrap_or(default)
    }

    pub fn flag(&self, name: &str, default: bool) -> Result<bool, String> {
        match self.int(name, default.into()) {
            value @ (0 | 1) => Ok(value == 1),
            other => Err(format!("its attribute {name:?} is {other}, and not 0 or 1")),
        }
    }

    /// A data type; none if it is absent or 0.
    pub fn data_type(&self, name: &str) -> Result<Option<DataType>, String> {
        self.optional_int(name).filter(|&code| code != 0).map(data::data_type).transpose()
    }

    pub fn optional_float(&self, name: &str) -> Option<f64> {
        let found = self.attribute(name, &[Attribute::FLOAT, Attribute::INT])?;
        Some(found.float.unwrap_or(found.int.unwrap_or_default() as f32).into())
    }

    pub fn float(&self, name: &str, default: f32) -> f64 {
        self.optional_float(name).unwrap_or(default.into())
    }

    pub fn floats(&self, name: &str) -> Option<Tensor> {
        let found = self.attribute(name, &[Attribute::FLOATS])?;
        Some(Tensor::list(found.floats.iter().map(|&value| value.into()), DataType::Float))
    }

    pub fn ints(&self, name: &str) -> Option<&'a [i64]> {
        Some(&self.attribute(name, &[Attribute::INTS])?.ints)
    }

    pub fn text(&self, name: &str, default: &str) -> String {
        let found = self.attribute(name, &[Attribute::TEXT]);
        found.map_or(default.into(), |found| String::from_utf8_lossy(&found.text).into())
    }

    pub fn texts(&self, name: &str) -> Option<Vec<String>> {
        Some(texts(&self.attribute(name, &[Attribute::TEXTS])?.texts))
    }

    pub fn constant(&self, name: &str, tracer: &mut Tracer) -> Result<Option<Value>, String> {
        let tensor = self.attribute(name, &[Attribute::TENSOR]).map(|found| found.tensor.as_ref());
        tensor.map(|tensor| Value::constant(tensor.ok_or("a tensor is missing")?, self.file, tracer)).transpose()
    }

    /// A list that older operator sets give as an attribute, and newer ones as an input.
    pub fn list(&self, name: &str, index: usize) -> Result<Option<Vec<i64>>, String> {
        match self.ints(name) {
            Some(found) => Ok(Some(found.to_vec())),
            None => self.optional(index)?.map(|tensor| tensor.integers()).transpose(),
        }
    }
}

pub fn unsupported(attribute: &str, value: impl std::fmt::Debug) -> String {
    format!("the value {value:?} of its attribute {attribute:?} is not supported")
}
