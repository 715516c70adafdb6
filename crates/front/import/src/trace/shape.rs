//! Shapes, and positions along their axes.

/// The most elements in one tensor.
pub const MAX_ELEMENTS: usize = 1 << 22;
const MAX_RANK: usize = 16;

/// The number of elements of a shape that is within the limits.
pub fn size(shape: &[usize]) -> Result<usize, String> {
    let bound = shape.iter().try_fold(1usize, |size, &length| size.checked_mul(length.max(1)));
    match bound {
        Some(..=MAX_ELEMENTS) if shape.len() <= MAX_RANK => Ok(shape.iter().product()),
        _ => Err(format!("a tensor is past the limit of {MAX_ELEMENTS} elements or {MAX_RANK} axes")),
    }
}

pub fn lengths(dims: &[i64]) -> Result<Vec<usize>, String> {
    dims.iter().map(|&dim| usize::try_from(dim).map_err(|_| format!("the shape {dims:?} is negative"))).collect()
}

/// A position among `count`, where a negative one counts from the end.
pub fn position(index: i64, count: usize) -> Result<usize, String> {
    let from_start = if index < 0 { index + count as i64 } else { index };
    let inside = usize::try_from(from_start).ok().filter(|&position| position < count);
    inside.ok_or_else(|| format!("the axis or index {index} is outside the {count} that there are"))
}

pub fn positions(indices: &[i64], count: usize) -> Result<Vec<usize>, String> {
    indices.iter().map(|&index| position(index, count)).collect()
}

/// The positions among `count` that a slice takes, as Python takes them.
pub fn sliced(start: i64, end: i64, step: i64, count: usize) -> Result<Vec<usize>, String> {
    let (count, back) = (count as i64, i64::from(step < 0));
    let clamped = |index: i64| (if index < 0 { index + count } else { index }).clamp(-back, count - back);
    let (start, end, stride) = (clamped(start), clamped(end), step.unsigned_abs() as usize);
    Ok(match step {
        0 => return Err("a slice's step is zero".into()),
        1.. => (start..end).step_by(stride).map(|position| position as usize).collect(),
        ..0 => (end + 1..=start).rev().step_by(stride).map(|position| position as usize).collect(),
    })
}

/// The shape that two shapes stretch to, by NumPy's rule.
pub fn common_shape(a: &[usize], b: &[usize]) -> Result<Vec<usize>, String> {
    let from_end = |shape: &[usize], i| shape.iter().rev().nth(i).copied().unwrap_or(1);
    let lengths = (0..a.len().max(b.len())).rev().map(|i| match (from_end(a, i), from_end(b, i)) {
        (1, length) | (length, 1) => Ok(length),
        (m, n) if m == n => Ok(m),
        _ => Err(format!("the shapes {a:?} and {b:?} do not match")),
    });
    lengths.collect()
}
