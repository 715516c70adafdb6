//! A column of numbers as integers of a few bits.

use nngen_sensor::Sensor;
use nngen_spec::{Encoding, Int, Number, Rounding, Type};

use crate::data::{Column, Value};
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
    if let Some(whole) = as_they_stand(values, whole_bits) {
        return whole;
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
    let scale = if (&high - &low) * &whole_scale <= levels { whole_scale } else { shortened(levels / (&high - &low)) };
    let level = |value: &Number| Rounding::HalfUp.apply(&(value * &scale));
    let ty = Type::narrowest(&Int::ZERO, &(level(&high) - level(&low)));
    let is_lossy = values.iter().any(|&value| !(value * &scale).is_int());
    let offset = (-level(&low)).into();
    Quantizer { ty, encoding: Encoding::Scaled { scale, offset, rounding: Rounding::HalfUp, clamp: None }, is_lossy }
}

fn as_they_stand(values: &[&Number], most_bits: u32) -> Option<Quantizer> {
    let ty = Type::narrowest(&values[0].floor(), &values[values.len() - 1].floor());
    let is_whole = values.iter().all(|value| value.is_int()) && ty.bits() <= most_bits;
    is_whole.then_some(Quantizer { ty, encoding: Encoding::Plain, is_lossy: false })
}

/// Rounded down to two digits.
fn shortened(scale: Number) -> Number {
    let unit = decade(&scale) / Number::from(10);
    (scale / &unit).floor() * unit
}

/// Whole numbers stay as they are. Others are spread over all of a type, where a test on the top bits is cheap, and the
/// farthest thousandth on each side saturates. Without `bits` they get 8, and up to 16 where most lie close together.
pub fn spread(column: &Column, bits: Option<u32>) -> Quantizer {
    let values: Vec<&Number> = column.values.iter().filter_map(Value::number).collect();
    if let Some(whole) = as_they_stand(&values, bits.unwrap_or(31)) {
        return whole;
    }
    let mut codes = column.codes.clone();
    codes.sort_unstable();
    let ends = |skipped: usize| [skipped, codes.len() - 1 - skipped].map(|place| values[codes[place] as usize]);
    let [low, high] = Some(ends(codes.len() / 1000)).filter(|[low, high]| low < high).unwrap_or_else(|| ends(0));
    let span = if low < high { high - low } else { Number::ONE };
    let [lower_quartile, upper_quartile] = ends(codes.len() / 4);
    let middle = (upper_quartile - lower_quartile) / &span;
    let is_coarse = |&bits: &u32| !middle.is_zero() && &middle * (Int::ONE << bits as usize) < Number::from(16);
    let ty = Type::Unsigned(bits.unwrap_or_else(|| (8..16).find(|bits| !is_coarse(bits)).unwrap_or(16)));
    let scale = shortened(Number::from(ty.high()) / span);
    let offset = (-(low * &scale).floor()).into();
    let encoding = Encoding::Scaled { scale, offset, rounding: Rounding::HalfUp, clamp: Some((ty.low(), ty.high())) };
    Quantizer { ty, encoding, is_lossy: true }
}

/// A sensor's counts as they stand, up to `whole_bits`. Wider ones are cut to `bits` by an offset and a shift, which cost
/// the circuit next to nothing, and saturate. `values` rise.
pub fn shifted(values: &[&Number], sensor: &Sensor, bits: u32, whole_bits: u32) -> Quantizer {
    if sensor.ty.bits() <= whole_bits {
        return Quantizer { ty: sensor.ty, encoding: sensor.encoding(), is_lossy: false };
    }
    let ty = Type::Unsigned(bits);
    let [least, greatest] = [values[0], values[values.len() - 1]].map(|value| sensor.counts(value).floor());
    let spare = |shift: usize| ty.high() - (&greatest >> shift) + (&least >> shift);
    let shift = (0..).find(|&shift| spare(shift) >= Int::ZERO).expect("enough shifts leave only the sign");
    let base = (&least >> shift) - (spare(shift) >> 1);
    let scale = Number::ONE / (&sensor.scale * (Int::ONE << shift));
    let offset = -&sensor.offset * &scale - base;
    let encoding = Encoding::Scaled { scale, offset, rounding: Rounding::Floor, clamp: Some((ty.low(), ty.high())) };
    Quantizer { ty, encoding, is_lossy: shift > 0 }
}
