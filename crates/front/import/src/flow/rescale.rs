//! TensorFlow Lite's multiplication of an integer by a real number.

/// `mantissa · 2^(shift - 31)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Multiplier {
    pub mantissa: i64,
    pub shift: i32,
}

impl Multiplier {
    /// The nearest one with a mantissa from 2^30 to 2^31, or zero.
    pub fn new(real: f64) -> Self {
        let (fraction, shift) = libm::frexp(real);
        match (fraction * 2f64.powi(31)).round() as i64 {
            0x8000_0000 => Self { mantissa: 1 << 30, shift: shift + 1 },
            _ if shift < -31 => Self { mantissa: 0, shift: 0 },
            mantissa => Self { mantissa, shift },
        }
    }

    pub fn is_normalized(self) -> bool {
        self.mantissa == 0 || self.mantissa >= 1 << 30
    }

    pub fn value(self) -> f64 {
        self.mantissa as f64 * 2f64.powi(self.shift - 31)
    }

    /// The product, rounded twice.
    pub fn times(self, x: i64) -> i64 {
        let shifted = x.saturating_mul(1 << self.shift.clamp(0, 62));
        shift_right(high_product(shifted, self.mantissa), (-self.shift).max(0) as u32)
    }
}

/// `a · b / 2^31`, with halves going up.
pub fn high_product(a: i64, b: i64) -> i64 {
    ((i128::from(a) * i128::from(b) + (1 << 30)) >> 31) as i64
}

/// `x / 2^places`, with halves going away from zero.
pub fn shift_right(x: i64, places: u32) -> i64 {
    x.signum() * ((x.unsigned_abs() + (1 << places >> 1)) >> places) as i64
}

/// An integer times a multiplier, plus a zero point, and clamped.
#[derive(Clone, Debug, PartialEq)]
pub struct Rescale {
    pub multiplier: Multiplier,
    pub zero: i64,
    pub clamp: (i64, i64),
}

impl Rescale {
    pub fn apply(&self, x: f64) -> f64 {
        self.multiplier.times(x as i64).saturating_add(self.zero).max(self.clamp.0).min(self.clamp.1) as f64
    }
}
