//! From raw numbers to integers: by scaling and rounding, or by thresholds.

use nngen_spec::{Int, Number, Rounding};

use crate::read::Decimal;

/// raw · scale + offset, rounded.
pub struct Scale {
    scale: Number,
    offset: Number,
    rounding: Rounding,
    /// The numerators of scale and offset, and their common denominator, if 128 bits hold them.
    short: Option<[i128; 3]>,
    /// Whether a number is rounded up, by the sign and parity of its floor (as for -2, -1, 0 and 1), and by whether
    /// its fraction is below, at or above a half.
    goes_up: [[bool; 3]; 4],
}

impl Scale {
    pub fn new(scale: Number, offset: Number, rounding: Rounding) -> Self {
        let denominator = (&offset * scale.denominator()).denominator() * scale.denominator();
        let whole = |number: &Number| i128::try_from((number * &denominator).numerator()).ok();
        let short = (|| Some([whole(&scale)?, whole(&offset)?, whole(&Number::ONE)?]))();
        let goes_up = [-2, -1, 0, 1].map(|floor: i32| {
            [1, 2, 3].map(|quarters| {
                rounding.apply(&Number::from_parts((4 * floor + quarters).into(), 4u8.into())) > floor.into()
            })
        });
        Self { scale, offset, rounding, short, goes_up }
    }

    pub fn apply(&self, raw: Decimal) -> Int {
        match self.apply_in_128_bits(&raw) {
            Some(value) => value.into(),
            None => self.rounding.apply(&(raw.exact() * &self.scale + &self.offset)),
        }
    }

    /// The same result without the cost of fractions, unless something overflows.
    fn apply_in_128_bits(&self, raw: &Decimal) -> Option<i128> {
        let (&Decimal::Short { digits, exponent }, [scale, offset, denominator]) = (raw, self.short?) else {
            return None;
        };
        let power = i128::from(10u64.checked_pow(exponent.unsigned_abs())?);
        let (above, below) = if exponent < 0 { (digits.into(), power) } else { (power * i128::from(digits), 1) };
        let numerator = scale.checked_mul(above)?.checked_add(offset.checked_mul(below)?)?;
        let denominator = denominator.checked_mul(below)?;
        let floor = numerator.div_euclid(denominator);
        let rest = numerator - floor.checked_mul(denominator)?;
        let against_half = rest.cmp(&(denominator - rest)) as isize + 1;
        let up = (rest != 0) & self.goes_up[2 * usize::from(floor >= 0) + (floor & 1) as usize][against_half as usize];
        Some(floor + i128::from(up))
    }
}

/// Ascending thresholds.
pub struct Steps {
    exact: Vec<Number>,
    floats: Vec<f64>,
}

impl Steps {
    pub fn new(thresholds: &[Number]) -> Self {
        Self { exact: thresholds.to_vec(), floats: thresholds.iter().map(|step| step.to_f64().value()).collect() }
    }

    /// How many of them a number meets or exceeds.
    pub fn reached(&self, raw: Decimal) -> usize {
        // Floats settle all but the thresholds that lie within their error of the number.
        let close = match raw {
            Decimal::Short { digits, exponent: exponent @ -19..=0 } => {
                let float = digits as f64 / 10u64.pow(exponent.unsigned_abs()) as f64;
                let margin = float.abs() * 1e-15;
                let first = self.floats.partition_point(|&step| step < float - margin);
                first..first + self.floats[first..].iter().take_while(|&&step| step <= float + margin).count()
            }
            _ => 0..self.exact.len(),
        };
        if close.is_empty() {
            return close.start;
        }
        let raw = raw.exact();
        close.start + self.exact[close].partition_point(|step| *step <= raw)
    }
}
