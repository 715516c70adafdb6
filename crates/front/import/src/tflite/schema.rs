//! The part of TensorFlow Lite's schema that the importer uses. The numbers of the fields are that schema's.

use super::names;
use super::table::{Damaged, Table};
use crate::flow::DataType;
use crate::trace::shape::{lengths, size};
use crate::trace::{Tensor, Tracer};

/// The most operands or results of an operator. Many operators could share one long list.
const MAX_OPERANDS: usize = 1 << 12;

pub struct Model<'a> {
    codes: Vec<Table<'a>>,
    subgraphs: Vec<Table<'a>>,
    buffers: Vec<Table<'a>>,
}

pub struct Subgraph<'a> {
    tensors: Vec<Table<'a>>,
    pub inputs: Vec<i32>,
    pub outputs: Vec<i32>,
    pub operators: Vec<Table<'a>>,
}

pub struct Operator<'a> {
    /// A builtin's, or what a custom one calls itself.
    pub name: String,
    /// Indices of tensors; -1 where an optional one is left out.
    pub inputs: Vec<i32>,
    pub outputs: Vec<i32>,
    /// Their number in the union `BuiltinOptions`, and their table.
    pub options: Option<(u8, Table<'a>)>,
}

/// What the file says of a tensor.
pub struct Declared {
    pub shape: Vec<usize>,
    pub ty: DataType,
    /// One for all, one a channel, or none. A value is `scale · (integer - zero point)`.
    pub scales: Vec<f32>,
    pub zero_points: Vec<i64>,
}

impl<'a> Model<'a> {
    pub fn decode(bytes: &'a [u8]) -> Result<Self, Damaged> {
        let root = Table::root(bytes)?;
        if root.int(0, 0)? != 3 {
            return Err(Damaged);
        }
        Ok(Model { codes: root.tables(1)?, subgraphs: root.tables(2)?, buffers: root.tables(4)? })
    }

    pub fn subgraph(&self, index: i32) -> Result<Subgraph<'a>, Damaged> {
        let table = element(&self.subgraphs, index)?;
        Ok(Subgraph {
            tensors: table.tables(0)?,
            inputs: indices(table, 1)?,
            outputs: indices(table, 2)?,
            operators: table.tables(3)?,
        })
    }

    pub fn operator(&self, table: Table<'a>) -> Result<Operator<'a>, Damaged> {
        let code = element(&self.codes, table.int(0, 0)?)?;
        // The number outgrew its first field, and old files have only that.
        let number = code.int(3, 0)?.max(code.byte(0)?.into());
        let name = match names::builtin(number) {
            Some("CUSTOM") => format!("the custom {:?}", code.text(1)?),
            Some(name) => name.into(),
            None => format!("number {number}"),
        };
        let options = Some(table.byte(3)?).filter(|&kind| kind != 0).zip(table.table(4)?);
        Ok(Operator { name, inputs: indices(table, 1)?, outputs: indices(table, 2)?, options })
    }

    /// The value that the file holds for a tensor.
    pub fn constant(&self, graph: &Subgraph, index: i32, tracer: &mut Tracer) -> Result<Tensor, String> {
        let (Declared { shape, ty, .. }, tensor) = (graph.declared(index)?, element(&graph.tensors, index)?);
        let (buffer, count) = (element(&self.buffers, tensor.int(2, 0)?)?, size(&shape)?);
        let data = buffer.bytes(0)?;
        if data.is_empty() && count > 0 {
            return Err("no operator gives it a value before it is read, and the file's tables hold none".into());
        }
        if data.len() != ty.bytes(count) {
            return Err(format!("its shape needs {} bytes, but it has {}", ty.bytes(count), data.len()));
        }
        tracer.spend(count)?;
        Tensor::list(ty.read_bytes(data, count)?, ty).reshape(shape)
    }
}

impl Subgraph<'_> {
    pub fn name(&self, index: i32) -> String {
        let name = element(&self.tensors, index).and_then(|tensor| tensor.text(3));
        name.ok().filter(|name| !name.is_empty()).unwrap_or_else(|| index.to_string())
    }

    pub fn declared(&self, index: i32) -> Result<Declared, String> {
        let tensor = element(&self.tensors, index)?;
        if tensor.byte(5)? != 0 {
            return Err("a tensor that an operator changes in place is not supported; resource variables are".into());
        }
        if tensor.has(6)? {
            return Err("sparse tensors are not supported".into());
        }
        let (mut scales, mut zero_points) = (Vec::new(), Vec::new());
        if let Some(quantization) = tensor.table(4)? {
            if quantization.byte(4)? != 0 {
                return Err("quantization by blocks, or of a custom kind, is not supported".into());
            }
            (scales, zero_points) =
                (quantization.numbers(2, f32::from_le_bytes)?, quantization.numbers(3, i64::from_le_bytes)?);
        }
        let shape = lengths(&indices(tensor, 0)?.into_iter().map(i64::from).collect::<Vec<_>>())?;
        size(&shape)?;
        Ok(Declared { shape, ty: data_type(tensor.byte(1)?)?, scales, zero_points })
    }
}

impl Declared {
    /// The one scale and zero point of a quantized tensor.
    pub fn quantization(&self) -> Result<(f32, i64), String> {
        match (&self.scales[..], &self.zero_points[..]) {
            (&[scale], &[zero]) if scale.is_normal() && scale > 0.0 && self.ty.holds(zero as f64) => Ok((scale, zero)),
            _ => {
                Err(format!("a tensor of {} needs one scale above zero, and one zero point within that type", self.ty))
            }
        }
    }
}

fn element<'a>(tables: &[Table<'a>], index: i32) -> Result<Table<'a>, Damaged> {
    usize::try_from(index).ok().and_then(|index| tables.get(index)).copied().ok_or(Damaged)
}

fn indices(table: Table, slot: u16) -> Result<Vec<i32>, Damaged> {
    Some(table.numbers(slot, i32::from_le_bytes)?).filter(|list| list.len() <= MAX_OPERANDS).ok_or(Damaged)
}

/// From its number in `TensorType`.
fn data_type(code: u8) -> Result<DataType, String> {
    Ok(match code {
        0 => DataType::Float,
        1 => DataType::Half,
        2 => DataType::INT32,
        3 => DataType::UINT8,
        4 => DataType::INT64,
        7 => DataType::Integer { bits: 16, signed: true },
        9 => DataType::INT8,
        17 => DataType::Integer { bits: 4, signed: true },
        5 => return Err("the data type string is not supported".into()),
        6 => return Err("the data type bool is not supported".into()),
        _ => return Err(format!("the data type numbered {code} is not supported")),
    })
}
