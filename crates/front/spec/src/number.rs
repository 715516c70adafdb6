//! Exact numbers as text, and the ways to round them.

use dashu_int::UBig;
use dashu_int::ops::{BitTest, Gcd, UnsignedAbs};

use crate::{Int, Number, Rounding, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("is not a finite number")]
    Malformed,
    #[error("is past the limit of {} bits for a number", limits::NUMBER_BITS)]
    TooLong,
}

/// Reads `-12`, `0.1`, `.5`, `1e-3` or `1/3` exactly.
pub fn parse_number(text: &str) -> Result<Number, NumberError> {
    if let Ok(small) = text.parse::<i64>() {
        return Ok(small.into());
    }
    let number = match text.split_once('/') {
        None => parse_decimal(text)?,
        Some((above, below)) => {
            let below = parse_decimal(below.trim())?;
            if below.is_zero() {
                return Err(NumberError::Malformed);
            }
            parse_decimal(above.trim())? / below
        }
    };
    if bits(&number) > limits::NUMBER_BITS { Err(NumberError::TooLong) } else { Ok(number) }
}

fn parse_decimal(text: &str) -> Result<Number, NumberError> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = unsigned(mantissa).split_once('.').unwrap_or((unsigned(mantissa), ""));
    let digits = [whole, fraction].concat();
    if !is_digits(&digits) || !is_digits(unsigned(exponent)) {
        return Err(NumberError::Malformed);
    }
    let exponent = exponent.parse::<i32>().map_err(|_| NumberError::TooLong)?;
    if digits.len().max(exponent.unsigned_abs() as usize) > 2 * limits::NUMBER_BITS {
        return Err(NumberError::TooLong);
    }
    let magnitude: Int = digits.parse().map_err(|_| NumberError::Malformed)?;
    let value = if mantissa.starts_with('-') { -magnitude } else { magnitude };
    let shift = exponent - fraction.len() as i32;
    let power = UBig::from(10u8).pow(shift.unsigned_abs() as usize);
    Ok(if shift < 0 { Number::from_parts(value, power) } else { (value * power).into() })
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

/// The exact decimal, or `1/3` where there is none. [`parse_number`] reads it back.
pub fn format_number(number: &Number) -> String {
    if number.is_int() {
        return number.numerator().to_string();
    }
    let denominator = number.denominator();
    let twos = denominator.trailing_zeros().unwrap_or(0);
    let mut rest = denominator >> twos;
    let fives = rest.remove(&UBig::from(5u8)).unwrap_or(0);
    if !rest.is_one() {
        return format!("{}/{denominator}", number.numerator());
    }
    let places = twos.max(fives);
    let digits = number.numerator().unsigned_abs() * UBig::from(10u8).pow(places) / denominator;
    let digits = format!("{:0>width$}", digits.to_string(), width = places + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places);
    format!("{}{whole}.{fraction}", if *number < Number::ZERO { "-" } else { "" })
}

/// The exact value of a binary float; `None` for NaN and the infinities.
pub fn exact_float(value: f64) -> Option<Number> {
    Number::try_from(value).ok()
}

/// The length of the longer of numerator and denominator.
pub(crate) fn bits(number: &Number) -> usize {
    number.numerator().bit_len().max(number.denominator().bit_len())
}

/// The greatest number of which both are whole multiples.
pub fn common_step(a: &Number, b: &Number) -> Number {
    if a.is_zero() && b.is_zero() {
        return Number::ZERO;
    }
    let denominator = a.denominator() / a.denominator().gcd(b.denominator()) * b.denominator();
    Number::from_parts(a.numerator().gcd(b.numerator()).into(), denominator)
}

impl Rounding {
    pub fn apply(self, value: &Number) -> Int {
        let floor = value.floor();
        if value.is_int() {
            return floor;
        }
        let negative = floor < Int::ZERO;
        let against_half = ((value.numerator() - &floor * value.denominator()) << 1).cmp(value.denominator().as_ibig());
        let nearest = |tie_goes_up: bool| against_half.is_gt() || against_half.is_eq() && tie_goes_up;
        let up = match self {
            Self::HalfEven => nearest(floor.bit(0)),
            Self::HalfUp => nearest(true),
            Self::HalfAwayFromZero => nearest(!negative),
            Self::HalfTowardZero => nearest(negative),
            Self::Floor => false,
            Self::Ceiling => true,
            Self::AwayFromZero => !negative,
            Self::TowardZero => negative,
        };
        floor + u8::from(up)
    }
}
