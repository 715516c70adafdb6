//! Replaces `floor(gain * x + offset)` by a multiplication and a shift that agree with it over a range.

use dashu_int::ops::DivRemEuclid;
use itertools::{Itertools, MinMaxResult};
use nngen_spec::{Int, Number};

use super::{bits, denominator, last_passing, number, ratio, signed_digits, size};

/// `floor((multiplier * x + offset) / 2^shift)`.
#[derive(Debug, PartialEq)]
pub struct Line {
    pub multiplier: Int,
    pub offset: Int,
    pub shift: usize,
}

/// The line with the fewest signed digits in its multiplier that equals `floor(gain * x + offset)` on `low..=high`.
pub fn simplest(gain: &Number, offset: &Number, low: &Int, high: &Int) -> Line {
    let [line] = parallel(gain, [(offset, low, high)]);
    line
}

/// The same for several `(offset, low, high)`, with one multiplier and one shift for all.
pub fn parallel<const N: usize>(gain: &Number, pieces: [(&Number, &Int, &Int); N]) -> [Line; N] {
    let below = denominator(gain);
    let floors = pieces.map(|(offset, low, high)| {
        let start = ((gain * number(low) + offset) * number(&below)).floor();
        (Floor { slope: gain.numerator().clone(), start, below: below.clone(), last: high - low }, low)
    });
    // The slopes that work form an interval around `gain`. Its coarsest binary fraction has the fewest digits.
    let with_shift = |shift: usize| {
        let unit = Int::ONE << shift;
        let scaled = gain * number(&unit);
        let line = |multiplier: &Int, (floor, low): &(Floor, &Int)| {
            let origin = multiplier * *low;
            let least = floor.greatest(-multiplier, unit.clone()) - &origin;
            let greatest = &unit - 1 - floor.greatest(multiplier.clone(), -&unit) - origin;
            (least <= greatest).then(|| Line {
                multiplier: multiplier.clone(),
                offset: roundest(&least, &greatest),
                shift,
            })
        };
        let multipliers = [scaled.floor(), scaled.ceil()].into_iter().dedup();
        let sets = multipliers
            .filter_map(|multiplier| floors.iter().map_while(|floor| line(&multiplier, floor)).collect_array());
        sets.min_by_key(|lines: &[Line; N]| signed_digits(&lines[0].multiplier).len())
    };
    // With this shift the slope's error, over the whole range, is below the spacing of the exact values.
    let longest = floors.iter().map(|(floor, _)| bits(&floor.last)).max().unwrap_or(0);
    let enough = Int::from(longest + bits(&below) + 2);
    let too_few = last_passing(Int::NEG_ONE, &enough, |shift| with_shift(size(shift)).is_none());
    with_shift(size(&(too_few + 1))).expect("a long enough shift is exact")
}

/// A gain and an offset whose floor reaches `i + 1` exactly at `thresholds[i]`, if the thresholds are that even.
pub fn through(thresholds: &[&Int]) -> Option<(Number, Number)> {
    if let MinMaxResult::MinMax(least, greatest) = thresholds.iter().tuple_windows().map(|(a, b)| *b - *a).minmax()
        && greatest - least > Int::ONE
    {
        return None;
    }
    // Bisects the slope. Where it fails, the two thresholds in conflict say which way to go.
    let mut multiplier = Int::ONE;
    for shift in 0..2 * bits(&(*thresholds.last()? - thresholds[0])) + 4 {
        let needs =
            thresholds.iter().zip(1usize..).map(|(&at, level)| ((Int::from(level) << shift) - &multiplier * at, at));
        let ((least, tightest), (greatest, loosest)) = needs.minmax().into_option()?;
        if &greatest - least < multiplier {
            return Some((ratio(multiplier, Int::ONE << shift), ratio(greatest, Int::ONE << shift)));
        }
        multiplier = (multiplier << 1) + if loosest >= tightest { 1 } else { -1 };
    }
    None
}

/// The value of `low..=high` with the most trailing zeros.
fn roundest(low: &Int, high: &Int) -> Int {
    if *low <= Int::ZERO && *high >= Int::ZERO {
        return Int::ZERO;
    }
    let zeros = bits(&((low - Int::ONE) ^ high)) - 1;
    (high >> zeros) << zeros
}

/// `floor((slope * x + start) / below)` for `x` in `0..=last`.
#[derive(Clone)]
struct Floor {
    slope: Int,
    start: Int,
    below: Int,
    last: Int,
}

impl Floor {
    /// The greatest `per_x * x + per_floor * floor(..)`. Only the ends of each level stretch matter, and those lie on
    /// the floor of the inverse line, so the problem shrinks as in Euclid's algorithm.
    fn greatest(&self, mut per_x: Int, mut per_floor: Int) -> Int {
        let Floor { mut slope, mut start, mut below, mut last } = self.clone();
        let mut base = Int::ZERO;
        let mut best: Option<Int> = None;
        loop {
            let (whole_slope, rest_slope) = slope.div_rem_euclid(&below);
            let (whole_start, rest_start) = start.div_rem_euclid(&below);
            (slope, start) = (rest_slope.into(), rest_start.into());
            per_x += &per_floor * whole_slope;
            base += &per_floor * whole_start;
            let top = (&slope * &last + &start) / &below;
            let rising = per_x >= Int::ZERO;
            let end = if rising { &base + &per_x * &last + &per_floor * &top } else { base.clone() };
            let so_far = best.take().into_iter().fold(end, Int::max);
            if top.is_zero() {
                return so_far;
            }
            best = Some(so_far);
            start = &below - start - 1;
            if !rising {
                start += &slope;
                base += &per_floor;
            }
            (slope, below, last) = (below, slope, top - 1);
            (per_x, per_floor) = (per_floor, per_x);
        }
    }
}
