//! Arrays in NumPy's `.npy` format.

use itertools::Itertools;

use crate::{Number, exact_float};

/// The file in the narrowest type that holds every number exactly; `None` if no type does.
pub(super) fn file(shape: &[usize], numbers: &[&Number]) -> Option<Vec<u8>> {
    let (dtype, data) = integers(numbers).or_else(|| floats(numbers))?;
    let sizes = shape.iter().map(|size| format!("{size},")).join(" ");
    let header = format!("{{'descr': '<{dtype}', 'fortran_order': False, 'shape': ({sizes})}}");
    // Ten bytes come before the header, which ends in a newline so that the data starts at a multiple of 64.
    let length = (10 + header.len() + 1).next_multiple_of(64) - 10;
    let header = format!("{header:width$}\n", width = length - 1);
    Some([b"\x93NUMPY\x01\x00", &(length as u16).to_le_bytes()[..], header.as_bytes(), &data].concat())
}

fn integers(numbers: &[&Number]) -> Option<(String, Vec<u8>)> {
    let whole = |number: &&Number| i64::try_from(number.numerator()).ok().filter(|_| number.is_int());
    let values: Vec<i64> = numbers.iter().map(whole).collect::<Option<_>>()?;
    let holds = |bytes: &usize| values.iter().all(|value| matches!(value >> (8 * bytes - 1), -1 | 0));
    let bytes = [1, 2, 4, 8].into_iter().find(holds)?;
    Some((format!("i{bytes}"), values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(bytes)).collect()))
}

fn floats(numbers: &[&Number]) -> Option<(String, Vec<u8>)> {
    let exact = |number: &&Number| Some(number.to_f64().value()).filter(|&x| exact_float(x).as_ref() == Some(number));
    let values: Vec<f64> = numbers.iter().map(exact).collect::<Option<_>>()?;
    Some(match values.iter().all(|&value| f64::from(value as f32) == value) {
        true => ("f4".into(), values.iter().flat_map(|&value| (value as f32).to_le_bytes()).collect()),
        false => ("f8".into(), values.iter().flat_map(|value| value.to_le_bytes()).collect()),
    })
}
