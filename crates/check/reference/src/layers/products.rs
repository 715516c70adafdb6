//! The inner loop of a convolution: 16-bit products, added in 32 bits, for many rows side by side.
//!
//! Values and weights come in pairs, because a processor multiplies and adds a pair in one instruction.

use crate::layout::LANES;

/// Two values in each row, the first in the low half.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Pair([u32; LANES]);

impl Pair {
    /// Out of line, the arguments are known not to overlap, so the loop becomes vector instructions.
    #[inline(never)]
    pub fn set(&mut self, first: &[i16; LANES], second: &[i16; LANES]) {
        for row in 0..LANES {
            self.0[row] = u32::from(first[row].cast_unsigned()) | u32::from(second[row].cast_unsigned()) << 16;
        }
    }
}

/// An odd weight is paired with zero.
pub fn paired(weights: &[i16]) -> Vec<[i16; 2]> {
    weights.chunks(2).map(|pair| [pair[0], pair.get(1).copied().unwrap_or(0)]).collect()
}

/// Σ weight · value in each row. The caller knows that 32 bits hold it.
pub fn totals(values: &[Pair], weights: &[[i16; 2]]) -> [i32; LANES] {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V3::try_new() {
        return simd.vectorize(
            #[inline(always)]
            || with_avx2(simd, values, weights),
        );
    }
    plainly(values, weights)
}

fn plainly(values: &[Pair], weights: &[[i16; 2]]) -> [i32; LANES] {
    let mut totals = [0; LANES];
    for (Pair(values), weights) in values.iter().zip(weights) {
        for (total, &pair) in totals.iter_mut().zip(values) {
            let (first, second) = (pair as i16, (pair >> 16) as i16);
            *total += i32::from(first) * i32::from(weights[0]) + i32::from(second) * i32::from(weights[1]);
        }
    }
    totals
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn with_avx2(simd: pulp::x86::V3, values: &[Pair], weights: &[[i16; 2]]) -> [i32; LANES] {
    let mut totals = [simd.splat_i32x8(0); LANES / 8];
    for (Pair(values), weights) in values.iter().zip(weights) {
        let weights = pulp::cast(simd.splat_i32x8(pulp::cast(*weights)));
        for (total, values) in totals.iter_mut().zip(values.as_chunks::<8>().0) {
            let products = simd.multiply_wrapping_add_adjacent_i16x16(pulp::cast(*values), weights);
            *total = simd.wrapping_add_i32x8(*total, products);
        }
    }
    pulp::cast(totals)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_processor_gets_the_same_totals() {
        let mut rng = fastrand::Rng::with_seed(1);
        let values: Vec<[i16; LANES]> = (0..6).map(|_| std::array::from_fn(|_| rng.i16(..))).collect();
        let weights = [-9000, 9000, -1, 0, 77];
        let mut pairs = [Pair::default(); 3];
        pairs.iter_mut().zip(values.chunks(2)).for_each(|(pair, values)| pair.set(&values[0], &values[1]));
        let wanted =
            std::array::from_fn(|row| (0..5).map(|at| i32::from(values[at][row]) * i32::from(weights[at])).sum());
        assert_eq!([totals(&pairs, &paired(&weights)), plainly(&pairs, &paired(&weights))], [wanted; 2]);
    }
}
