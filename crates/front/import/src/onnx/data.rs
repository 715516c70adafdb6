//! A tensor's numbers, from whichever field or file holds them.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use super::proto::{self, lookup};
use crate::flow::DataType;
use crate::trace::{Tensor, Tracer, shape};

/// The number of strings in `TensorProto.DataType`.
pub const STRING: i64 = 8;

/// From its number in `TensorProto.DataType`.
pub fn data_type(code: i64) -> Result<DataType, String> {
    let integer = |bits, signed| DataType::Integer { bits, signed };
    let unsupported = |name: &str| Err(format!("the data type {name} is not supported"));
    Ok(match code {
        1 => DataType::Float,
        2 => DataType::UINT8,
        3 => DataType::INT8,
        4 => integer(16, false),
        5 => integer(16, true),
        6 => DataType::INT32,
        7 => DataType::INT64,
        9 => DataType::BOOL,
        10 => DataType::Half,
        11 => DataType::Double,
        12 => integer(32, false),
        13 => integer(64, false),
        16 => DataType::Brain,
        21 => integer(4, false),
        22 => integer(4, true),
        25 => integer(2, false),
        26 => integer(2, true),
        STRING => return unsupported("string"),
        14 | 15 => return unsupported("complex"),
        17..=20 | 24 => return unsupported("float8"),
        23 => return unsupported("float4"),
        _ => return unsupported(&format!("numbered {code}")),
    })
}

pub fn tensor(tensor: &proto::Tensor, folder: &Path, tracer: &mut Tracer) -> Result<Tensor, String> {
    let (ty, shape) = (data_type(tensor.data_type.into())?, shape::lengths(&tensor.dims)?);
    let count = shape::size(&shape)?;
    tracer.spend(count)?;
    let external = (tensor.location == 1).then(|| external(tensor, ty.bytes(count), folder)).transpose()?;
    let words = (tensor.floats.iter().map(|value| value.to_bits().into()))
        .chain(tensor.doubles.iter().map(|value| value.to_bits()))
        .chain(tensor.int32s.iter().map(|&value| value as u64))
        .chain(tensor.int64s.iter().map(|&value| value as u64))
        .chain(tensor.uint64s.iter().copied());
    let numbers = match external.as_ref().or(tensor.raw.as_ref()) {
        Some(bytes) => ty.read_bytes(bytes, count)?,
        None => ty.read_words(words, count)?,
    };
    Tensor::list(numbers, ty).reshape(shape)
}

fn external(tensor: &proto::Tensor, length: usize, folder: &Path) -> Result<Vec<u8>, String> {
    let name = lookup(&tensor.external, "location").ok_or("its external data has no location")?;
    let offset = lookup(&tensor.external, "offset").map_or(Ok(0), str::parse);
    let offset = offset.map_err(|_| "the offset of its external data is not a number")?;
    let read = || {
        let folder = Path::new(".").join(folder).canonicalize()?;
        let path = folder.join(name).canonicalize()?;
        // A model from elsewhere must not copy this computer's other files into a spec.
        if !path.starts_with(folder) || !path.is_file() {
            return Err(std::io::Error::other("it is outside the model's folder, or no ordinary file"));
        }
        let (mut file, mut bytes) = (std::fs::File::open(path)?, vec![0; length]);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut bytes).map(|()| bytes)
    };
    read()
        .map_err(|error| format!("cannot read its data from {name:?}, which must lie whole beside the model: {error}"))
}
