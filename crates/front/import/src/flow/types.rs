//! The types in which a model holds its numbers.

use std::fmt;

use half::{bf16, f16};
use nngen_spec::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataType {
    Half,
    Brain,
    Float,
    Double,
    Integer { bits: u32, signed: bool },
}

impl DataType {
    pub const BOOL: DataType = DataType::Integer { bits: 1, signed: false };
    pub const UINT8: DataType = DataType::Integer { bits: 8, signed: false };
    pub const INT8: DataType = DataType::Integer { bits: 8, signed: true };
    pub const INT32: DataType = DataType::Integer { bits: 32, signed: true };
    pub const INT64: DataType = DataType::Integer { bits: 64, signed: true };

    pub fn is_integer(self) -> bool {
        matches!(self, DataType::Integer { .. })
    }

    /// The type of a port that holds such values as they are. Wider integers, such as a data frame's, say nothing of
    /// the values' precision.
    pub fn port(self) -> Option<Type> {
        let DataType::Integer { bits: bits @ ..=16, signed } = self else { return None };
        Some(if signed { Type::Signed(bits) } else { Type::Unsigned(bits) })
    }

    /// The least and greatest finite value.
    pub fn bounds(self) -> (f64, f64) {
        let greatest = match self {
            DataType::Half => f16::MAX.to_f64(),
            DataType::Brain => bf16::MAX.to_f64(),
            DataType::Float => f32::MAX.into(),
            DataType::Double => f64::MAX,
            DataType::Integer { bits, signed } => {
                let count = f64::from(bits).exp2();
                return if signed { (-count / 2.0, count / 2.0 - 1.0) } else { (0.0, count - 1.0) };
            }
        };
        (-greatest, greatest)
    }

    pub fn holds(self, value: f64) -> bool {
        let (low, high) = self.bounds();
        (low..=high).contains(&value)
    }

    /// Every integer up to this size is a value of the type.
    pub fn whole_up_to(self) -> f64 {
        match self {
            DataType::Half => 2048.0,
            DataType::Brain => 256.0,
            DataType::Float => 16_777_216.0,
            DataType::Double | DataType::Integer { .. } => f64::INFINITY,
        }
    }

    /// A result as it is rounded to be stored in this type.
    pub fn store(self, value: f64) -> f64 {
        match self {
            DataType::Half => f16::from_f64(value).to_f64(),
            DataType::Brain => bf16::from_f64(value).to_f64(),
            DataType::Float => f64::from(value as f32),
            DataType::Double | DataType::Integer { .. } => value,
        }
    }

    /// The same, where an integer that does not fit loses its high bits.
    pub fn wrap(self, value: f64) -> f64 {
        let (low, high) = self.bounds();
        match self.is_integer() && !self.holds(value) {
            true => (value - low).rem_euclid(high - low + 1.0) + low,
            false => self.store(value),
        }
    }

    /// The bits of one value in a file.
    fn bits(self) -> usize {
        match self {
            DataType::BOOL => 8,
            DataType::Half | DataType::Brain => 16,
            DataType::Float => 32,
            DataType::Double => 64,
            DataType::Integer { bits, .. } => bits as usize,
        }
    }

    pub fn bytes(self, count: usize) -> usize {
        (count * self.bits()).div_ceil(8)
    }

    /// `count` numbers, from their little-endian bytes.
    pub fn read_bytes(self, bytes: &[u8], count: usize) -> Result<Vec<f64>, String> {
        let words = bytes.chunks_exact(self.bytes(1));
        self.read_words(words.map(|bytes| bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))), count)
    }

    /// `count` numbers, from the low bits of words. Types narrower than a byte share one, the first in the low bits.
    pub fn read_words(self, words: impl Iterator<Item = u64>, count: usize) -> Result<Vec<f64>, String> {
        let (words, bits): (Vec<u64>, _) = (words.collect(), self.bits());
        let packed = (8 / bits).max(1);
        if words.len() != count.div_ceil(packed) {
            return Err(format!("its shape needs {count} values, but it has {}", words.len() * packed));
        }
        let numbers: Vec<f64> = (0..count).map(|i| self.read(words[i / packed] >> (i % packed * bits))).collect();
        if numbers.iter().any(|number| number.is_nan()) {
            return Err("it holds NaN, as when training has diverged".into());
        }
        Ok(numbers)
    }

    fn read(self, word: u64) -> f64 {
        let unused = 64 - self.bits();
        match self {
            DataType::BOOL => f64::from(word != 0),
            DataType::Half => f16::from_bits(word as u16).to_f64(),
            DataType::Brain => bf16::from_bits(word as u16).to_f64(),
            DataType::Float => f32::from_bits(word as u32).into(),
            DataType::Double => f64::from_bits(word),
            DataType::Integer { signed: true, .. } => ((word << unused) as i64 >> unused) as f64,
            DataType::Integer { signed: false, .. } => (word << unused >> unused) as f64,
        }
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            DataType::BOOL => write!(f, "bool"),
            DataType::Half => write!(f, "float16"),
            DataType::Brain => write!(f, "bfloat16"),
            DataType::Float => write!(f, "float32"),
            DataType::Double => write!(f, "float64"),
            DataType::Integer { bits, signed } => write!(f, "{}int{bits}", if signed { "" } else { "u" }),
        }
    }
}
