//! Finds the integers behind floating-point numbers.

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

/// The step that represents the values with the least squared error, as whole multiples of it up to `top`.
pub fn best_step(values: &[f64], top: f64) -> f64 {
    let widest = values.iter().fold(f64::MIN_POSITIVE, |widest, value| value.abs().max(widest)) / top;
    let error = |step: f64| -> f64 {
        let nearest = |size: f64| f64::from((size / step + 0.5).min(top) as u32) * step;
        values.iter().map(|value| (value.abs() - nearest(value.abs())).powi(2)).sum()
    };
    // Clipping pays only where the steps are few.
    let candidates = if top < 100.0 { 16 } else { 1 };
    let steps = (0..candidates).map(|i| widest * 0.88f64.powi(i)).map(|step| (error(step), step));
    steps.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(widest, |(_, step)| step)
}
