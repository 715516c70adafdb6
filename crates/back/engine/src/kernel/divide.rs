//! Finds narrow divisions that step exactly where a channel's response does.
//!
//! A quotient of 8 bits takes 8 subtractions, where a product that is as exact would take some 25 additions.

use itertools::Itertools;
use rayon::prelude::*;

use super::Coding;
use super::steps::Steps;

/// A straight staircase of 256 steps fixes their width to about 16 binary places. The search has a few to spare.
const MOST_FRACTION_BITS: usize = 20;

/// A channel's code is `clamp(pivot + quotient)`.
#[derive(Clone, Debug)]
pub struct Requantizer {
    pub pivot: i64,
    pub low: i64,
    pub high: i64,
    pub lines: Vec<Line>,
}

/// With `x = sum + bias`, complemented if it `flips`, the quotient is `floor((x · 2^fraction + addend) / divisor)`.
/// Negative x has a side of its own, since TensorFlow Lite rounds it differently, and a leaky ReLU bends there.
#[derive(Clone, Debug)]
pub struct Line {
    pub bias: i64,
    pub flips: bool,
    /// The least and the greatest x.
    pub reach: [i64; 2],
    pub fraction: usize,
    pub above: Side,
    pub below: Side,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Side {
    pub divisor: i128,
    pub addend: i128,
}

impl Requantizer {
    /// `zero` is the code at which a response may bend, or change how it rounds.
    pub fn fit(channels: &[Steps], Coding { low, high, .. }: Coding, zero: i64) -> Option<Self> {
        let fit = |pivot: i64, may_bend: bool| {
            let line = |steps: &Steps| {
                let fence = Fence::of(steps, low, high, pivot);
                Line::straight(steps, &fence)
                    .or_else(|| Line::bent(steps, &fence, steps.threshold(pivot).filter(|_| may_bend)?))
            };
            Some(Self { pivot, low, high, lines: channels.par_iter().map(line).collect::<Option<_>>()? })
        };
        // A pivot in the middle saves a stage of the divider.
        fit(low + (high - low + 1) / 2, false).or_else(|| fit((zero + 1).clamp(low, high), true))
    }

    /// The bits of a quotient, without its sign.
    pub fn quotient_bits(&self) -> usize {
        let farthest = (self.high - self.pivot).max(self.pivot - self.low - 1).max(1);
        farthest.ilog2() as usize + 1
    }
}

impl Line {
    /// The line whose x is `rising + shift`, where `rising` is the sum, or its complement if it `flips`.
    pub fn new(sums: [i64; 2], flips: bool, shift: i64, fraction: usize, [below, above]: [Side; 2]) -> Self {
        let bias = if flips { -shift } else { shift };
        Self { bias, flips, reach: sums.map(|sum| sum + shift), fraction, above, below }
    }

    fn straight(steps: &Steps, fence: &Fence) -> Option<Self> {
        let (fraction, divisor) = narrowest(&[fence], steps)?;
        let addend = fence.addend(fraction, divisor);
        let shift = addend >> fraction;
        let side = Side { divisor, addend: addend - (shift << fraction) };
        Some(Self::new(steps.sums, steps.flips, i64::try_from(shift).ok()?, fraction, [side; 2]))
    }

    fn bent(steps: &Steps, fence: &Fence, bend: i64) -> Option<Self> {
        let mut fences = fence.cut(bend.into());
        // The circuit puts the upper addend beside x, with no adder, so it is less than a whole sum.
        fences[1].missed.push(((bend - 1).into(), 0));
        let [below, above] = match narrowest(&[&fences[0], &fences[1]], steps) {
            Some(shared) => [shared; 2],
            None => [narrowest(&[&fences[0]], steps)?, narrowest(&[&fences[1]], steps)?],
        };
        let fraction = below.0.max(above.0);
        let side = |fence: &Fence, (own, divisor): (usize, i128)| {
            let addend = fence.addend(own, divisor) + (i128::from(bend) << own);
            Side { divisor: divisor << (fraction - own), addend: addend << (fraction - own) }
        };
        let sides = [side(&fences[0], below), side(&fences[1], above)];
        Some(Self::new(steps.sums, steps.flips, -bend, fraction, sides))
    }

    /// Its sides, lower first, with this many bits of fraction.
    pub fn sides(&self, fraction: usize) -> [Side; 2] {
        let more = fraction - self.fraction;
        [self.below, self.above].map(|side| Side { divisor: side.divisor << more, addend: side.addend << more })
    }
}

/// The fewest bits of fraction with which one divisor suits all the fences, and that divisor.
fn narrowest(fences: &[&Fence], steps: &Steps) -> Option<(usize, i128)> {
    let room = |fraction, divisor| fences.iter().map(|fence| fence.room(fraction, divisor)).min().unwrap_or(0);
    // The room for the addend is concave in the divisor, so bisection finds its peak.
    let (mut low, mut high) = (1, i128::from(steps.sums[1] - steps.sums[0] + 2) << MOST_FRACTION_BITS);
    while low < high {
        let middle = (low + high) / 2;
        let rises = room(MOST_FRACTION_BITS, middle + 1) > room(MOST_FRACTION_BITS, middle);
        if rises { low = middle + 1 } else { high = middle }
    }
    let near = |(fraction, up): (usize, i128)| (fraction, (low >> (MOST_FRACTION_BITS - fraction)) + up);
    let mut candidates = (0..=MOST_FRACTION_BITS).cartesian_product([0, 1]).map(near);
    candidates.find(|&(fraction, divisor)| divisor > 0 && room(fraction, divisor) >= 0)
}

/// Points `(sum, quotient)` that a line must reach, and points that it must stay below.
struct Fence {
    reached: Vec<(i128, i128)>,
    missed: Vec<(i128, i128)>,
}

impl Fence {
    fn of(steps: &Steps, low: i64, high: i64, pivot: i64) -> Self {
        let point = |(sum, code): (i64, i64)| (i128::from(sum), i128::from(code - pivot));
        let rises = || steps.thresholds.iter().copied().zip(steps.first + 1..);
        // The clamp takes care of the two ends.
        let first = (steps.first > low).then_some((steps.sums[0], steps.first));
        let beyond = (steps.last() < high).then_some((steps.sums[1], steps.last() + 1));
        Self {
            reached: rises().chain(first).map(point).collect(),
            missed: rises().map(|(sum, code)| (sum - 1, code)).chain(beyond).map(point).collect(),
        }
    }

    /// The points below this sum, and the others.
    fn cut(&self, sum: i128) -> [Self; 2] {
        [true, false].map(|is_below| {
            let part =
                |points: &[(i128, i128)]| points.iter().copied().filter(|point| (point.0 < sum) == is_below).collect();
            Self { reached: part(&self.reached), missed: part(&self.missed) }
        })
    }

    /// The least and the greatest addend that suit, where there is a bound.
    fn addends(&self, fraction: usize, divisor: i128) -> (Option<i128>, Option<i128>) {
        let touching = |&(sum, quotient): &(i128, i128)| quotient * divisor - (sum << fraction);
        (self.reached.iter().map(touching).max(), self.missed.iter().map(|point| touching(point) - 1).min())
    }

    fn addend(&self, fraction: usize, divisor: i128) -> i128 {
        let (least, most) = self.addends(fraction, divisor);
        least.or(most).unwrap_or(0)
    }

    /// How many more addends suit than one, up to a whole sum's worth.
    fn room(&self, fraction: usize, divisor: i128) -> i128 {
        let ((least, most), plenty) = (self.addends(fraction, divisor), (1 << fraction) - 1);
        least.zip(most).map_or(plenty, |(least, most)| (most - least).min(plenty))
    }
}
