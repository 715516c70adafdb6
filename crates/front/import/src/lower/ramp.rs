//! Evenly spaced steps as one multiplication and one rounding, which is far smaller than a comparison a step.

use nngen_spec::{Int, Number, Type};

use super::units::bounds;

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

/// A ramp that steps at the same sums when rounded down and clamped; its type; and the level for which it gives zero.
/// The steps rise from the level `first`, of a quantizer whose levels span `nominal`, over the sums `low..=high`.
pub fn from_steps(
    steps: &[i64],
    first: i64,
    nominal: (i64, i64),
    (low, high): (i64, i64),
) -> Option<(Ramp, Type, i64)> {
    let unsigned = Type::narrowest(&0.into(), &(nominal.1 - nominal.0).into());
    let signed = Type::Signed(unsigned.bits());
    let forms = match bounds(signed) == nominal {
        _ if unsigned == Type::BIT => return None,
        true => vec![(signed, 0)],
        // A type with more values than the quantizer can still share one of its ends.
        false => vec![(unsigned, nominal.0), (unsigned, nominal.1 - bounds(unsigned).1)],
    };
    forms.into_iter().find_map(|(ty, base)| {
        let (start, end) = (first - base, first - base + steps.len() as i64);
        let mut reached: Vec<_> = steps.iter().copied().zip(start + 1..).collect();
        let mut missed: Vec<_> = reached.iter().map(|&(sum, level)| (sum - 1, level)).collect();
        reached.extend((start > bounds(ty).0).then_some((low, start)));
        missed.extend((end < bounds(ty).1).then_some((high, end + 1)));
        let steepest = 2.0 * (steps.len() + 1) as f64 / (steps[steps.len() - 1] - steps[0]).max(1) as f64;
        Some((fit(&reached, &missed, steepest)?, ty, base))
    })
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
