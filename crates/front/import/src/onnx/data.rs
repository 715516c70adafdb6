//! A tensor's numbers, from whichever field or file holds them.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use half::{bf16, f16};

use super::proto::{Tensor, lookup};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataType {
    Half,
    Brain,
    Float,
    Double,
    Integer { bits: u32, signed: bool },
}

impl DataType {
    pub const INT64: DataType = DataType::Integer { bits: 64, signed: true };

    /// From its number in `TensorProto.DataType`.
    pub fn from_code(code: i64) -> Result<Self, String> {
        let integer = |bits, signed| DataType::Integer { bits, signed };
        Ok(match code {
            1 => DataType::Float,
            2 | 9 => integer(8, false),
            3 => integer(8, true),
            4 => integer(16, false),
            5 => integer(16, true),
            6 => integer(32, true),
            7 => DataType::INT64,
            10 => DataType::Half,
            11 => DataType::Double,
            12 => integer(32, false),
            13 => integer(64, false),
            16 => DataType::Brain,
            21 => integer(4, false),
            22 => integer(4, true),
            25 => integer(2, false),
            26 => integer(2, true),
            _ => return Err(format!("the data type numbered {code} is not supported")),
        })
    }

    pub fn is_integer(self) -> bool {
        matches!(self, DataType::Integer { .. })
    }

    /// What is left of a result that is stored in this type.
    pub fn store(self, value: f64) -> f64 {
        match self {
            DataType::Half => f16::from_f64(value).to_f64(),
            DataType::Brain => bf16::from_f64(value).to_f64(),
            DataType::Float => f64::from(value as f32),
            DataType::Double => value,
            DataType::Integer { .. } => value.trunc(),
        }
    }

    fn bits(self) -> usize {
        match self {
            DataType::Half | DataType::Brain => 16,
            DataType::Float => 32,
            DataType::Double => 64,
            DataType::Integer { bits, .. } => bits as usize,
        }
    }

    /// The number in the low bits of a word.
    fn read(self, word: u64) -> f64 {
        let unused = 64 - self.bits();
        match self {
            DataType::Half => f16::from_bits(word as u16).to_f64(),
            DataType::Brain => bf16::from_bits(word as u16).to_f64(),
            DataType::Float => f32::from_bits(word as u32).into(),
            DataType::Double => f64::from_bits(word),
            DataType::Integer { signed: true, .. } => ((word << unused) as i64 >> unused) as f64,
            DataType::Integer { signed: false, .. } => (word << unused >> unused) as f64,
        }
    }
}

/// The `count` numbers of a tensor.
pub fn numbers(tensor: &Tensor, ty: DataType, count: usize, folder: &Path) -> Result<Vec<f64>, String> {
    let bits = ty.bits();
    let external = (tensor.location == 1).then(|| external(tensor, (count * bits).div_ceil(8), folder)).transpose()?;
    let words: Vec<u64> = match external.as_ref().or(tensor.raw.as_ref()) {
        Some(bytes) => {
            let words = bytes.chunks_exact(bits.div_ceil(8));
            words.map(|bytes| bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))).collect()
        }
        None => (tensor.floats.iter().map(|value| value.to_bits().into()))
            .chain(tensor.doubles.iter().map(|value| value.to_bits()))
            .chain(tensor.int32s.iter().map(|&value| value as u64))
            .chain(tensor.int64s.iter().map(|&value| value as u64))
            .chain(tensor.uint64s.iter().copied())
            .collect(),
    };
    // Types narrower than a byte share one, the first in the low bits.
    let packed = (8 / bits).max(1);
    if words.len() != count.div_ceil(packed) {
        return Err(format!("its shape needs {count} values, but it has {}", words.len() * packed));
    }
    Ok((0..count).map(|i| ty.read(words[i / packed] >> (i % packed * bits))).collect())
}

fn external(tensor: &Tensor, length: usize, folder: &Path) -> Result<Vec<u8>, String> {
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
