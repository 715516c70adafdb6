//! A matrix in NumPy's `.npy` format.

use std::io::{Error, Result};

use super::Matrix;
use crate::layers::elements;
use crate::phrase::quoted;
use crate::read::node::Node;
use crate::types::parse_count;
use crate::{Number, exact_float, limits};

pub(super) fn matrix(bytes: &[u8], node: Node) -> Result<Matrix> {
    let Array { dtype, by_column, shape, data } =
        Array::parse(bytes).ok_or_else(|| Error::other("it is not a .npy file of plain numbers"))?;
    let (height, width) = match shape[..] {
        [width] if width > 0 => (1, width),
        [height, _, ..] if !shape.contains(&0) && shape.len() <= limits::AXES => {
            (height, elements(shape[1..].iter().copied()))
        }
        _ => return Err(Error::other(format!("its shape is {shape:?}; save a vector or a matrix"))),
    };
    let (size, decode) = decoder(dtype)
        .ok_or_else(|| Error::other(format!("its dtype is {}; save floats, integers or booleans", quoted(dtype))))?;
    node.spend(height.saturating_mul(width))?;
    if data.len() != height * width * size {
        return Err(Error::other(format!(
            "its shape needs {} bytes, but it has {}",
            height * width * size,
            data.len()
        )));
    }
    // In Fortran's order the digits of an index, one an axis, are reversed.
    let reversed =
        |index| shape.iter().rev().fold((0, index), |(at, rest), size| (at * size + rest % size, rest / size));
    let entry = |row, column| {
        let index = row * width + column;
        let bytes = data[size * if by_column { reversed(index).0 } else { index }..][..size].iter();
        let push = |word: u64, &byte| word << 8 | u64::from(byte);
        let word = if dtype.starts_with('>') { bytes.fold(0, push) } else { bytes.rfold(0, push) };
        let number = decode(word).ok_or_else(|| Error::other(format!("its entry [{row}, {column}] is not finite")))?;
        Ok(node.keep(number)?)
    };
    let rows = (0..height).map(|row| (0..width).map(|column| entry(row, column)).collect()).collect::<Result<_>>()?;
    Ok(Matrix { rows, is_layer: shape.len() > 1, row_shape: shape[1..].to_vec() })
}

struct Array<'a> {
    dtype: &'a str,
    by_column: bool,
    shape: Vec<usize>,
    data: &'a [u8],
}

impl<'a> Array<'a> {
    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (length, rest) = match *bytes.strip_prefix(b"\x93NUMPY")? {
            [1, _, a, b, ref rest @ ..] => ([a, b, 0, 0], rest),
            [2 | 3, _, a, b, c, d, ref rest @ ..] => ([a, b, c, d], rest),
            _ => return None,
        };
        let (header, data) = rest.split_at_checked(u32::from_le_bytes(length) as usize)?;
        // The header is a Python dictionary with three fixed keys.
        let header = str::from_utf8(header).ok()?;
        let value = |key| Some(header.split_once(key)?.1.split_once(':')?.1.trim_start());
        let dtype = value("descr")?.strip_prefix(['\'', '"'])?.split(['\'', '"']).next()?;
        let sizes = value("shape")?.strip_prefix('(')?.split_once(')')?.0.split(',').map(str::trim);
        let shape = sizes.filter(|size| !size.is_empty()).map(parse_count).collect::<Option<_>>()?;
        Some(Self { dtype, by_column: value("fortran_order")?.starts_with("True"), shape, data })
    }
}

type Decoder = fn(u64) -> Option<Number>;

/// The bytes in an entry, and its exact value.
fn decoder(dtype: &str) -> Option<(usize, Decoder)> {
    let code = dtype.strip_prefix(['<', '>', '|'])?;
    let decode: Decoder = match code {
        "b1" | "u1" | "u2" | "u4" | "u8" => |word| Some(word.into()),
        "i1" => |word| Some((word as i8).into()),
        "i2" => |word| Some((word as i16).into()),
        "i4" => |word| Some((word as i32).into()),
        "i8" => |word| Some((word as i64).into()),
        "f2" => half,
        "f4" => |word| exact_float(f32::from_bits(word as u32).into()),
        "f8" => |word| exact_float(f64::from_bits(word)),
        _ => return None,
    };
    Some((parse_count(&code[1..])?, decode))
}

/// An IEEE 754 binary16.
fn half(word: u64) -> Option<Number> {
    let (exponent, fraction) = (word >> 10 & 31, word & 1023);
    let magnitude = match exponent {
        0 => fraction,
        31 => return None,
        _ => (1024 + fraction) << (exponent - 1),
    };
    let value = Number::from(magnitude) / Number::from(1 << 24);
    Some(if word >> 15 == 1 { -value } else { value })
}
