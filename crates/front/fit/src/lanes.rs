//! Arithmetic that the compiler can do eight numbers at a time. The results do not depend on whether it does.

use fastrand::Rng;
use multiversion::multiversion;

const LANES: usize = 32;

/// To about seven digits, for a positive number.
#[inline(always)]
pub fn ln(value: f32) -> f32 {
    // Split so that the mantissa lies between the roots of 1/2 and of 2.
    let exponent = (value.to_bits() as i32).wrapping_sub(0x3f35_04f3) >> 23;
    let mantissa = f32::from_bits((value.to_bits() as i32).wrapping_sub(exponent << 23) as u32);
    let odd = (mantissa - 1.0) / (mantissa + 1.0);
    let square = odd * odd;
    exponent as f32 * std::f32::consts::LN_2 + odd * (2.0 + square * (2.0 / 3.0 + square * (0.4 + square * 0.296)))
}

/// To about six digits. It saturates beyond ±40, so that products of two stay finite.
#[inline(always)]
pub fn exp(value: f32) -> f32 {
    // Adding this leaves the nearest whole number in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let value = value.clamp(-40.0, 40.0);
    let rounded = value * std::f32::consts::LOG2_E + ROUNDER;
    let rest = value - (rounded - ROUNDER) * std::f32::consts::LN_2;
    let series = 1.0 + rest * (1.0 + rest * (0.5 + rest * (1.0 / 6.0 + rest * (0.0419 + rest / 120.0))));
    f32::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 23))
}

#[multiversion(targets("x86_64+avx2"))]
pub fn sum(values: &[f32]) -> f32 {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for chunk in chunks {
        for lane in 0..LANES {
            sums[lane] += chunk[lane];
        }
    }
    sums.iter().chain(rest).sum()
}

#[multiversion(targets("x86_64+avx2"))]
pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..LANES {
            sums[lane] += left[lane] * right[lane];
        }
    }
    sums.iter().sum::<f32>() + left_rest.iter().zip(right_rest).map(|(left, right)| left * right).sum::<f32>()
}

/// The mean, and the standard deviation.
pub fn moments(values: impl ExactSizeIterator<Item = f64> + Clone) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.clone().sum::<f64>() / count;
    (mean, (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt())
}

/// Roughly normal, with a deviation of 1.
pub fn normal(rng: &mut Rng) -> f32 {
    let bits = rng.u64(..);
    let total: u32 = (0..4).map(|part| u32::from((bits >> (16 * part)) as u16)).sum();
    (total as f32 / 65536.0 - 2.0) * 3f32.sqrt()
}
