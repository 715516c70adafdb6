//! Weights in their fewest signed digits: the canonical form (CSD), or another that is as short.

use dashu_int::ops::{BitTest, UnsignedAbs};
use fastrand::Rng;
use nngen_spec::Int;

/// A weight times a bit, as copies of that bit in some columns.
pub struct Recoded {
    /// Each digit's column, and whether it is negative. A negative digit takes the inverted bit.
    pub digits: Vec<(usize, bool)>,
    /// What makes up for the inversions, since `-x = !x - 1`.
    pub offset: Int,
}

/// `variant` picks among the shortest forms. The same odd part always gets the same digits, so that it can be shared.
pub fn recode(weight: &Int, variant: u64) -> Recoded {
    let mut digits = nngen_graph::signed_digits(weight);
    let odd = weight.unsigned_abs() >> weight.trailing_zeros().unwrap_or(0);
    let mut rng = Rng::with_seed(variant ^ (0..16).map(|bit| u64::from(odd.bit(bit)) << bit).sum::<u64>());
    for at in (1..digits.len()).rev() {
        // 4 - 1 is 2 + 1, which needs no inverted bit.
        let ((low, low_sign), (high, sign)) = (digits[at - 1], digits[at]);
        if high == low + 2 && low_sign != sign && (variant == 0 || rng.u8(..4) > 0) {
            (digits[at - 1].1, digits[at].0) = (sign, high - 1);
        }
    }
    let offset = digits.iter().filter(|digit| digit.1).map(|&(column, _)| Int::NEG_ONE << column).sum();
    Recoded { digits, offset }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_variant_is_as_short_as_csd_and_has_the_weight() {
        assert_eq!(recode(&3.into(), 0).digits, [(0, false), (1, false)]);
        assert_eq!(recode(&7.into(), 0).digits, [(0, true), (3, false)]);
        for (weight, variant) in itertools::iproduct!((-300..300).map(Int::from), [0, 1 << 16, 2 << 16]) {
            let Recoded { digits, offset } = recode(&weight, variant);
            let product = |bit: bool| -> Int {
                digits.iter().map(|&(column, negative)| Int::from(bit != negative) << column).sum::<Int>() + &offset
            };
            assert_eq!((product(false), product(true)), (Int::ZERO, weight.clone()));
            assert_eq!(digits.len(), nngen_graph::signed_digits(&weight).len());
        }
    }
}
