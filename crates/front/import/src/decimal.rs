//! Floating-point numbers as the decimals that a spec holds.

use nngen_spec::{Number, parse_number};

fn parse(text: &str) -> Number {
    parse_number(text).expect("a finite double is a number")
}

fn finite(value: f64) -> f64 {
    if value.is_nan() { 0.0 } else { value.clamp(f64::MIN, f64::MAX) }
}

/// The shortest decimal that reads back as this double.
pub fn exact(value: f64) -> Number {
    parse(&format!("{:e}", finite(value)))
}

pub fn rounded(value: f64, digits: usize) -> Number {
    parse(&format!("{:.*e}", digits - 1, finite(value)))
}

/// The number itself if it has a short decimal, as a power of two has, and otherwise all the digits of a float.
pub fn short(value: f64) -> Number {
    let whole = exact(value);
    if nngen_spec::exact_float(value).as_ref() == Some(&whole) && f64::from(value as f32) == value {
        whole
    } else {
        rounded(value, 9)
    }
}
