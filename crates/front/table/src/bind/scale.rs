//! From raw numbers to integers: by scaling and rounding, or by thresholds.
//!
//! These are estimates in floats, which answer only where their errors cannot matter.

use nngen_spec::{Number, Rounding};

/// Well above the relative error of a few operations on floats.
const ERROR: f64 = 1e-14;

/// raw · scale + offset, rounded.
pub struct Scale {
    floats: [f64; 2],
    /// Whether -3/4, -1/4, 1/4 and 3/4 are rounded up. So is whatever has their sign and side of a half.
    goes_up: [bool; 4],
}

impl Scale {
    pub fn new(scale: &Number, offset: &Number, rounding: Rounding) -> Self {
        let quarters = [-3, -1, 1, 3].map(|quarters| Number::from_parts(quarters.into(), 4u8.into()));
        let goes_up = quarters.map(|number| rounding.apply(&number) > number.floor());
        Self { floats: [scale, offset].map(|number| number.to_f64().value()), goes_up }
    }

    /// Rounding never falls, so a value between two that round alike is rounded as they are.
    #[inline]
    pub fn estimate(&self, raw: f64) -> Option<i64> {
        let [scale, offset] = self.floats;
        let (value, margin) = (raw * scale + offset, ((raw * scale).abs() + offset.abs() + 1.0) * ERROR);
        let round = |value: f64| {
            let truncated = (2.0 * value) as i64;
            let halves = truncated.saturating_sub(i64::from(truncated as f64 > 2.0 * value));
            (halves >> 1) + i64::from(self.goes_up[2 * usize::from(halves >= 0) + (halves & 1) as usize])
        };
        let (low, high) = (round(value - margin), round(value + margin));
        (low == high && margin < 1.0).then_some(low)
    }
}

/// Ascending thresholds.
pub struct Steps {
    floats: Vec<f64>,
}

impl Steps {
    pub fn new(thresholds: &[Number]) -> Self {
        Self { floats: thresholds.iter().map(|step| step.to_f64().value()).collect() }
    }

    /// How many of them a number meets or exceeds.
    #[inline]
    pub fn estimate(&self, raw: f64) -> Option<i64> {
        let margin = raw.abs() * ERROR;
        let reached = self.floats.partition_point(|&step| step < raw - margin);
        self.floats.get(reached).is_none_or(|&next| next > raw + margin).then_some(reached as i64)
    }
}
