//! A column of numbers as integers of a few bits.

use nngen_spec::{Encoding, Int, Number, Rounding, Type};

use crate::decimal::decade;

pub struct Quantizer {
    pub ty: Type,
    pub encoding: Encoding,
    /// Whether it rounds any of the values.
    pub is_lossy: bool,
}

/// Whole numbers of up to `whole_bits` stay as they are. Others are scaled into at most `bits`, and no further than makes
/// them whole. `values` rise.
pub fn quantizer(values: &[&Number], bits: u32, whole_bits: u32, clamp: bool) -> Quantizer {
    let (least, greatest) = (values[0], values[values.len() - 1]);
    let ty = Type::narrowest(&least.floor(), &greatest.floor());
    if values.iter().all(|value| value.is_int()) && ty.bits() <= whole_bits {
        return Quantizer { ty, encoding: Encoding::Plain, is_lossy: false };
    }

    // A value outside the type is an error, so other rows get room on both sides.
    let room = if clamp || bits < 3 { Number::ZERO } else { (greatest - least) / Number::from(4) };
    let low = if *least < Number::ZERO { least - &room } else { (least - &room).max(Number::ZERO) };
    let high = greatest + room;
    let mut whole_scale = Number::ONE;
    for value in values {
        while !(*value * &whole_scale).is_int() {
            whole_scale *= Number::from(10);
        }
    }
    let levels = Number::from((Int::ONE << bits as usize) - 1);
    let scale = if (&high - &low) * &whole_scale <= levels {
        whole_scale
    } else {
        let most = levels / (&high - &low);
        let unit = decade(&most) / Number::from(10);
        (most / &unit).floor() * unit
    };
    let level = |value: &Number| Rounding::HalfUp.apply(&(value * &scale));
    let ty = Type::narrowest(&Int::ZERO, &(level(&high) - level(&low)));
    let is_lossy = values.iter().any(|&value| !(value * &scale).is_int());
    let offset = (-level(&low)).into();
    Quantizer { ty, encoding: Encoding::Scaled { scale, offset, rounding: Rounding::HalfUp, clamp: None }, is_lossy }
}
