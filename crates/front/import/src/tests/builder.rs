//! Small ONNX models, and what their specs make of raw rows.

use std::io::Cursor;
use std::path::Path;

use itertools::Itertools;
use nngen_reference::Reference;
use nngen_spec::Spec;
use nngen_table::{Inputs, Table, Writer};
use prost::Message;

use crate::onnx::proto::*;
use crate::{Error, Imported, Options};

/// A graph in which each node reads the one before.
#[derive(Clone)]
pub struct Builder {
    pub graph: Graph,
    pub last: String,
}

#[derive(Clone)]
pub enum Arg {
    Constant(Tensor),
    Named(String),
    Attribute(Attribute),
}

pub fn floats(dims: &[usize], values: &[f32]) -> Arg {
    let dims = dims.iter().map(|&dim| dim as i64).collect();
    Arg::Constant(Tensor { dims, data_type: 1, floats: values.to_vec(), ..Tensor::default() })
}

pub fn scalar(value: f32) -> Arg {
    floats(&[], &[value])
}

pub fn list(values: &[f32]) -> Arg {
    floats(&[values.len()], values)
}

/// Of the ONNX data type with this number.
pub fn typed(data_type: i32, dims: &[i64], values: &[i32]) -> Arg {
    Arg::Constant(Tensor { dims: dims.to_vec(), data_type, int32s: values.to_vec(), ..Tensor::default() })
}

pub fn longs(values: &[i64]) -> Arg {
    Arg::Constant(Tensor {
        dims: vec![values.len() as i64],
        data_type: 7,
        int64s: values.to_vec(),
        ..Tensor::default()
    })
}

pub fn int(name: &str, value: i64) -> Arg {
    Arg::Attribute(Attribute { name: name.into(), int: Some(value), ..Attribute::default() })
}

pub fn ints(name: &str, values: &[i64]) -> Arg {
    Arg::Attribute(Attribute { name: name.into(), ints: values.to_vec(), ..Attribute::default() })
}

pub fn text(name: &str, value: &str) -> Arg {
    Arg::Attribute(Attribute { name: name.into(), text: value.into(), ..Attribute::default() })
}

pub fn input(name: &str, dims: &[i64]) -> ValueInfo {
    let shape = Some(Shape { dims: dims.iter().map(|&size| Dimension { size: Some(size) }).collect() });
    ValueInfo { name: name.into(), ty: Some(ValueType { tensor: Some(TensorType { data_type: 1, shape }) }) }
}

impl Builder {
    pub fn new(inputs: usize) -> Self {
        Self { graph: Graph { inputs: vec![input("x", &[1, inputs as i64])], ..Graph::default() }, last: "x".into() }
    }

    pub fn node(mut self, operator: &str, args: impl IntoIterator<Item = Arg>) -> Self {
        let name = format!("n{}", self.graph.nodes.len());
        let outputs = vec![name.clone()];
        let inputs = vec![std::mem::replace(&mut self.last, name.clone())];
        let is_qonnx = ["Quant", "BipolarQuant", "Trunc", "MultiThreshold"].contains(&operator);
        let domain = if is_qonnx { "qonnx.custom_op.general" } else { "" }.into();
        let mut node = Node { operator: operator.into(), domain, inputs, outputs, name, ..Node::default() };
        for arg in args {
            match arg {
                Arg::Attribute(attribute) => node.attributes.push(attribute),
                Arg::Named(name) => node.inputs.push(name),
                Arg::Constant(tensor) => {
                    let name = format!("c{}", self.graph.initializers.len());
                    node.inputs.push(name.clone());
                    self.graph.initializers.push(Tensor { name, ..tensor });
                }
            }
        }
        self.graph.nodes.push(node);
        self
    }

    /// The weights are given a column an output.
    pub fn matmul(self, inputs: usize, weights: &[f32]) -> Self {
        self.node("MatMul", [floats(&[inputs, weights.len() / inputs], weights)])
    }

    pub fn quant(self, scale: f32, bits: f32, signed: bool, mode: &str) -> Self {
        let options = [int("signed", signed.into()), int("narrow", 0), text("rounding_mode", mode)];
        self.node("Quant", [scalar(scale), scalar(0.0), scalar(bits)].into_iter().chain(options))
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut graph = self.graph.clone();
        graph.outputs.push(ValueInfo { name: self.last.clone(), ty: None });
        let opsets = vec![Opset { domain: String::new(), version: 21 }];
        Model { graph: Some(graph), opsets, functions: Vec::new() }.encode_to_vec()
    }

    pub fn import(&self, options: &Options) -> Result<Imported, Error> {
        crate::import(&self.bytes(), Path::new(""), options)
    }

    /// The spec, which must be exact, with inputs of this type, if any.
    pub fn spec(&self, input_type: &str) -> Spec {
        let imported = self.import(&with_type(input_type)).unwrap();
        assert!(imported.is_exact(), "{:?}", imported.differences);
        imported.spec
    }

    pub fn refusal(&self, input_type: &str) -> String {
        self.import(&with_type(input_type)).err().expect("the model is refused").to_string()
    }
}

pub fn with_type(input_type: &str) -> Options {
    Options { input_type: input_type.parse().ok(), ..Options::default() }
}

pub fn csv(rows: &[Vec<f64>]) -> Vec<u8> {
    let header = (0..rows[0].len()).map(|i| format!("c{i}")).join(",");
    format!("{header}\n{}\n", rows.iter().map(|row| row.iter().join(",")).join("\n")).into()
}

/// What `eval` prints, once the spec has been written and read again, row after row.
pub fn run(spec: &Spec, rows: &[Vec<f64>]) -> Vec<f64> {
    let spec = nngen_spec::parse(&spec.to_toml(), "imported.toml").unwrap();
    let options = nngen_table::Options { by_position: true, ..Default::default() };
    let mut table = Table::new("rows", Cursor::new(csv(rows)), &options).unwrap();
    let inputs = Inputs::bind(&spec, &mut table, false).unwrap().read_all(&mut table).unwrap();
    let printed = Writer::new(&spec, false).rows(&Reference::new(&spec).run(&inputs.concat()));
    String::from_utf8(printed)
        .unwrap()
        .lines()
        .flat_map(|line| line.split(','))
        .map(|cell| cell.parse().unwrap())
        .collect()
}

/// One input, at each of these values.
pub fn column<T: Into<f64>>(values: impl IntoIterator<Item = T>) -> Vec<Vec<f64>> {
    values.into_iter().map(|value| vec![value.into()]).collect()
}

/// Every row of so many inputs within the range.
pub fn grid(inputs: usize, range: std::ops::Range<i32>) -> Vec<Vec<f64>> {
    std::iter::repeat_n(range.map(f64::from), inputs).multi_cartesian_product().collect()
}

#[track_caller]
pub fn assert_close(got: &[f64], expected: impl IntoIterator<Item = f64>) {
    for (index, (got, expected)) in got.iter().zip_eq(expected).enumerate() {
        assert!((got - expected).abs() <= 1e-5 * expected.abs().max(1.0), "value {index} is {got}, not {expected}");
    }
}
