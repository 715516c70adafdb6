//! How well each choice of shifts does.

use itertools::Itertools;
use nngen_spec::{Fires, Statistic};

use super::statistic::Meter;
use crate::learn::lesson::{Example, ranges};
use crate::learn::split::{self, Split};

/// The paper's w₀. Moving every state together changes no fit, so it need not vary.
pub const REFERENCE: i32 = 1;

pub struct Landscape<'a> {
    pub examples: &'a [Example<'a>],
    /// The least and greatest value of each input.
    pub ranges: Vec<(i32, i32)>,
    /// How far a shift may put an input's least value from zero.
    pub reach: i32,
    statistic: Statistic,
    meter: Meter,
}

/// The best comparison for some shifts.
pub struct Fit {
    pub fires: Fires,
    /// With `Equal`, the threshold is `above`.
    pub split: Split<f64>,
    /// Leads the search: the errors, eased by how well the statistic follows the target, so that plateaus have a slope.
    pub cost: f64,
}

impl<'a> Landscape<'a> {
    pub fn new(examples: &'a [Example], width: usize, statistic: Statistic, reach: Option<u16>) -> Self {
        let ranges = ranges(examples, width);
        // By default there is room for the states of all inputs side by side.
        let spans: i32 = ranges.iter().map(|(low, high)| high - low).sum();
        let reach = reach.map_or(spans + 1, i32::from);
        let meter = Meter::new(statistic, width + 1, (2 * reach + spans + REFERENCE + 1) as usize);
        Self { examples, ranges, reach, statistic, meter }
    }

    /// The same choices of shifts, judged on some of the examples.
    pub fn on<'b>(&self, examples: &'b [Example]) -> Landscape<'b> {
        Landscape {
            examples,
            ranges: self.ranges.clone(),
            reach: self.reach,
            statistic: self.statistic,
            meter: self.meter.clone(),
        }
    }

    pub fn bounds(&self, input: usize) -> std::ops::RangeInclusive<i32> {
        -self.ranges[input].0 - self.reach..=-self.ranges[input].0 + self.reach
    }

    /// About the time that one fit takes, in states read.
    pub fn work(&self) -> usize {
        self.examples.len() * (self.ranges.len() + 8) + 40
    }

    /// The statistic for each example.
    pub fn values(&mut self, shifts: &[i32]) -> Vec<f64> {
        let mut states = vec![0; shifts.len() + 1];
        let value = |example: &Example| {
            states[..shifts.len()].copy_from_slice(shifts);
            states[shifts.len()] = REFERENCE;
            example.pattern.iter().for_each(|&(input, value)| states[input as usize] += value);
            self.meter.measure(&mut states)
        };
        self.examples.iter().map(value).collect()
    }

    pub fn fit(&mut self, shifts: &[i32]) -> Fit {
        let levels = split::levels(&self.values(shifts), self.examples);
        let (on, off) = levels.iter().fold((0, 0), |(on, off), level| (on + level.on, off + level.off));
        // Only these take values that a spec can spell exactly.
        let is_rational =
            !matches!(self.statistic, Statistic::Deviation | Statistic::Entropy | Statistic::Moment { .. });
        let equal = levels.iter().filter(|_| is_rational).map(|level| {
            (Fires::Equal, Split { errors: on - level.on + level.off, below: None, above: Some(level.value) })
        });
        let ordered = [(Fires::AtLeast, split::best(levels.iter())), (Fires::AtMost, split::best(levels.iter().rev()))];
        let (fires, split) =
            ordered.into_iter().chain(equal).min_by_key(|(_, split)| split.errors).expect("two are there");

        // The chance that an example that fires ranks above one that does not.
        let (mut below, mut wins) = (0.0, 0.0);
        for level in &levels {
            wins += level.on as f64 * (below + level.off as f64 / 2.0);
            below += level.off as f64;
        }
        let lead = (2.0 * wins / (on as f64 * off as f64).max(1.0) - 1.0).abs();
        Fit { cost: split.errors as f64 / on.min(off).max(1) as f64 + 1.0 - lead, fires, split }
    }

    /// Every choice of shifts, if there are at most so many.
    pub fn all_shifts(&self, most: usize) -> Option<impl Iterator<Item = Vec<i32>> + use<>> {
        let count = (2 * self.reach as usize + 1).checked_pow(self.ranges.len() as u32)?;
        (count <= most).then(|| (0..self.ranges.len()).map(|input| self.bounds(input)).multi_cartesian_product())
    }
}
