//! Finds narrow multipliers that step exactly where a row's thresholds are.

use nngen_spec::{Int, Type};

use crate::width;

/// Wider sums would overflow the arithmetic here, and make too large a multiplier.
const MOST_SUM_BITS: usize = 40;

/// A row's value is `floor((multiplier * sum + addend) / 2^shift) + offset`, clamped to the output's type.
pub struct Scaling {
    pub multipliers: Vec<Int>,
    pub addends: Vec<Int>,
    pub offset: Int,
    pub shift: usize,
    /// Whether negative values become zero, in a type that could hold them.
    pub rectified: bool,
    pub multiplier_bits: usize,
    pub addend_bits: usize,
}

/// Points `(sum, value)` that a row's line must reach, and points that it must stay below.
struct Fence {
    reached: Vec<(i128, i128)>,
    missed: Vec<(i128, i128)>,
}

impl Scaling {
    /// For rows whose sums run from 0 to their `spans`, given the [thresholds](crate::Curve::thresholds) of each.
    pub fn fit(thresholds: &[Vec<Int>], spans: &[Int], sum_bits: usize, output: Type) -> Option<Scaling> {
        if sum_bits > MOST_SUM_BITS {
            return None;
        }
        let small = |value: &Int| i128::try_from(value).expect("the sums are narrow");
        let lowest = small(&output.low());
        let steps = |row: &[Int]| row.iter().map(small).zip(lowest + 1..).collect::<Vec<_>>();
        let rectified =
            lowest < 0 && thresholds.iter().flat_map(|row| steps(row)).all(|(sum, value)| value > 0 || sum == 0);
        let fence = |(row, span): (&Vec<Int>, &Int)| {
            let steps = steps(row).into_iter().filter(|&(_, value)| value > 0 || !rectified);
            Fence {
                reached: steps.clone().filter(|&(sum, _)| sum <= small(span)).collect(),
                missed: steps.filter(|&(sum, _)| sum > 0).map(|(sum, value)| (sum - 1, value)).collect(),
            }
        };
        let fences: Vec<Fence> = thresholds.iter().zip(spans).map(fence).collect();
        let bits = output.bits() as usize;
        let mut shift = 0;
        for fence in &fences {
            // A line that fits still fits when it is doubled.
            shift = (shift..=sum_bits + bits).find(|&shift| fence.line(shift, bits).is_some())?;
        }
        let lines: Vec<(i128, i128)> = fences.iter().map(|fence| fence.line(shift, bits)).collect::<Option<_>>()?;
        let offset = lines.iter().map(|line| line.1).min()? >> shift;
        let (multipliers, addends): (Vec<Int>, Vec<Int>) = lines
            .iter()
            .map(|&(multiplier, addend)| (Int::from(multiplier), Int::from(addend - (offset << shift))))
            .unzip();
        let widest = |values: &[Int]| values.iter().map(|value| width(&Int::ZERO, value)).max();
        let (multiplier_bits, addend_bits) = (widest(&multipliers)?, widest(&addends)?);
        Some(Scaling { multipliers, addends, offset: offset.into(), shift, rectified, multiplier_bits, addend_bits })
    }
}

impl Fence {
    /// The least multiplier that fits, and its addend.
    fn line(&self, shift: usize, output_bits: usize) -> Option<(i128, i128)> {
        let addends = |multiplier: i128| {
            let touching = |&(sum, value): &(i128, i128)| (value << shift) - multiplier * sum;
            let least = self.reached.iter().map(touching).max();
            let most = self.missed.iter().map(|point| touching(point) - 1).min();
            (least.or(most).unwrap_or(0), most.or(least).unwrap_or(0))
        };
        // The room for the addend is concave in the multiplier, so bisection finds where it opens or peaks.
        let room = |multiplier| {
            let (least, most) = addends(multiplier);
            most - least
        };
        let (mut low, mut high) = (0, 1i128 << (shift + output_bits));
        while low < high {
            let middle = (low + high) / 2;
            if room(middle) >= 0 || room(middle + 1) <= room(middle) { high = middle } else { low = middle + 1 }
        }
        (room(low) >= 0).then(|| (low, addends(low).0))
    }
}
