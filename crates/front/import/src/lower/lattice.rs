//! Finds the integers behind floating-point numbers.

use crate::flow::Line;

/// The relative error of a few `f32` roundings.
const NOISE: f64 = 1.0 / (1 << 22) as f64;

/// The integer that a number is, but for rounding errors in numbers of up to `magnitude`.
pub fn whole(value: f64, magnitude: f64) -> Option<f64> {
    ((value - value.round()).abs() <= NOISE * magnitude.abs().max(1.0)).then(|| value.round())
}

/// The greatest unit of which all the values are multiples, none more than `top` times.
pub fn unit(values: impl Iterator<Item = f64> + Clone, top: f64) -> Option<f64> {
    let sizes = values.map(f64::abs).filter(|&size| size > 0.0);
    let Some(least) = sizes.clone().reduce(f64::min) else { return Some(1.0) };
    let greatest = sizes.clone().fold(0.0, f64::max);
    // The value that failed last is tried first: that makes a wrong unit cost one division.
    let mut witness = greatest;
    (1..=((top + 0.5) * least / greatest) as u32).map(|parts| least / f64::from(parts)).find(|&unit| {
        let misfit =
            std::iter::once(witness).chain(sizes.clone()).find(|size| whole(size / unit, size / unit).is_none());
        misfit.inspect(|&size| witness = size).is_none()
    })
}

pub fn common_multiple(a: i64, b: i64) -> Option<i64> {
    let (mut divisor, mut rest) = (a, b);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    a.checked_mul(b / divisor)
}

/// The line's offset in its own units, if that is a whole number.
pub fn bias(line: Line) -> Option<i64> {
    let bias = line.offset / line.unit;
    whole(bias, bias).filter(|bias| bias.abs() < 1e6).map(|bias| bias as i64)
}

/// The step that represents the values with the least squared error, as whole multiples of it up to `top`. Each value
/// comes with the weight of its error.
pub fn best_step(values: &[(f64, f64)], top: f64) -> f64 {
    let widest = values.iter().fold(f64::MIN_POSITIVE, |widest, (value, _)| value.abs().max(widest)) / top;
    let mut best = (f64::INFINITY, widest);
    for step in std::iter::successors(Some(widest), |step| Some(step * 0.9)).take(100) {
        let (mut clipping, mut rounding) = (0.0, 0.0);
        for &(value, weight) in values {
            let steps = value.abs() / step;
            let (error, total) = if steps > top {
                (steps - top, &mut clipping)
            } else {
                (steps - f64::from((steps + 0.5) as u32), &mut rounding)
            };
            *total += weight * (error * step).powi(2);
        }
        if clipping + rounding < best.0 {
            best = (clipping + rounding, step);
        } else if clipping >= best.0 {
            // Finer steps only clip more.
            break;
        }
    }
    best.1
}
