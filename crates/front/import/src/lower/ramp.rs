//! Evenly spaced steps as one multiplication and one rounding, which is far smaller than a comparison a step.

use nngen_spec::{Int, Number};

/// `scale * (sum + bias)`.
pub struct Ramp {
    pub scale: Number,
    pub bias: Number,
}

impl Ramp {
    pub fn is_shift(&self) -> bool {
        *self.scale.numerator() == Int::ONE
    }
}

pub fn binary_fraction(numerator: i128, places: u32) -> Number {
    Number::from(Int::from(numerator)) / Number::from(Int::ONE << places as usize)
}

/// A ramp that steps at the same sums when rounded down and clamped. The steps rise from the value `first`, over the
/// sums `low..=high`.
pub fn from_steps(steps: &[i64], first: i64, clamp: (i64, i64), (low, high): (i64, i64)) -> Option<Ramp> {
    let (Some(earliest), Some(latest)) = (steps.first(), steps.last()) else {
        // So gentle a slope that no sum gets it off this value.
        let places = (high - low).max(1).ilog2() + 1;
        return Some(Ramp {
            scale: binary_fraction(1, places),
            bias: Int::from((i128::from(first) << places) - i128::from(low)).into(),
        });
    };
    let last = first + steps.len() as i64;
    let mut reached: Vec<_> = steps.iter().copied().zip(first + 1..).collect();
    let mut missed: Vec<_> = reached.iter().map(|&(sum, level)| (sum - 1, level)).collect();
    reached.extend((first > clamp.0).then_some((low, first)));
    missed.extend((last < clamp.1).then_some((high, last + 1)));
    fit(&reached, &missed, 2.0 * (steps.len() + 1) as f64 / (latest - earliest).max(1) as f64)
}

/// The ramp with the shortest scale that reaches each (sum, level) of `reached`, and none of `missed`.
fn fit(reached: &[(i64, i64)], missed: &[(i64, i64)], steepest: f64) -> Option<Ramp> {
    // The room that a scale leaves for the bias is concave, so a ternary search finds the most.
    let (sum0, level0) = *reached.first()?;
    let room = |scale: f64| {
        let needs = |&(sum, level): &(i64, i64)| (level - level0) as f64 - scale * (sum - sum0) as f64;
        missed.iter().map(needs).fold(f64::MAX, f64::min) - reached.iter().map(needs).fold(f64::MIN, f64::max)
    };
    let (mut low, mut high) = (0.0, steepest);
    for _ in 0..70 {
        let third = (high - low) / 3.0;
        if room(low + third) < room(high - third) { low += third } else { high -= third }
    }

    let scales = (0..48).flat_map(|places| [0, 1].map(|up| ((low * f64::from(places).exp2()) as i128 + up, places)));
    scales.filter(|&(factor, _)| factor > 0).find_map(|(factor, places)| {
        let needs = |&(sum, level): &(i64, i64)| (i128::from(level) << places) - factor * i128::from(sum);
        let (least, beyond) = (reached.iter().map(needs).max()?, missed.iter().map(needs).min()?);
        let bias = |fraction: u32| {
            let bias = -least.checked_mul(-1 << fraction)?.div_euclid(factor);
            (bias.checked_mul(factor)? < beyond.checked_mul(1 << fraction)?).then(|| binary_fraction(bias, fraction))
        };
        Some(Ramp { bias: (0..48).find_map(bias)?, scale: binary_fraction(factor, places) })
    })
}
