use super::*;
use crate::*;

#[test]
fn numbers_are_read_and_written_exactly() {
    let pairs = [("0.10", "0.1"), ("-1e-3", "-0.001"), ("+2.5E2", "250"), (".5", "0.5"), ("2/6", "1/3"), ("-0.0", "0")];
    for (text, shortest) in pairs {
        assert_eq!(format_number(&number(text)), shortest);
    }
    assert_eq!(number("0.1") + number("0.2"), number("0.3"));
    assert_eq!(format_number(&exact_float(0.1f32.into()).unwrap()), "0.100000001490116119384765625");
    for extreme in [f64::MAX, 5e-324].map(|float| exact_float(float).unwrap()) {
        assert_eq!(number(&format_number(&extreme)), extreme);
    }
    for text in ["", ".", "-", "1e", "--1", "1/0", "nan", "inf", "1_0", "1.2.3", "0x10", "1.-2"] {
        assert_eq!(parse_number(text), Err(NumberError::Malformed), "{text}");
    }
    for text in ["1e999999999", "1e-99999999999999999999", "1e2000", &"9".repeat(100_000)] {
        assert_eq!(parse_number(text), Err(NumberError::TooLong));
    }
}

#[test]
fn every_rounding_treats_halves_and_signs_its_own_way() {
    let values = ["-2.5", "-1.5", "-0.2", "0.5", "1.5", "1.7", "3"].map(number);
    for (rounding, expected) in [
        (Rounding::HalfEven, [-2, -2, 0, 0, 2, 2, 3]),
        (Rounding::HalfUp, [-2, -1, 0, 1, 2, 2, 3]),
        (Rounding::HalfAwayFromZero, [-3, -2, 0, 1, 2, 2, 3]),
        (Rounding::HalfTowardZero, [-2, -1, 0, 0, 1, 2, 3]),
        (Rounding::Floor, [-3, -2, -1, 0, 1, 1, 3]),
        (Rounding::Ceiling, [-2, -1, 0, 1, 2, 2, 3]),
        (Rounding::AwayFromZero, [-3, -2, -1, 1, 2, 2, 3]),
        (Rounding::TowardZero, [-2, -1, 0, 0, 1, 1, 3]),
    ] {
        assert_eq!(values.each_ref().map(|value| rounding.apply(value)), expected.map(Int::from), "{rounding}");
    }
}

#[test]
fn the_narrowest_type_is_unsigned_if_it_can_be() {
    let cases = [
        (0, 0, "bit"),
        (5, 255, "u8"),
        (0, 256, "u9"),
        (-1, 0, "i1"),
        (-128, 127, "i8"),
        (-1, 128, "i9"),
        (-9, -2, "i5"),
    ];
    for (low, high, name) in cases {
        assert_eq!(Type::narrowest(&low.into(), &high.into()), name.parse().unwrap());
    }
}

#[test]
fn any_texts_become_legal_distinct_names() {
    let mut names = Names::default();
    let made = ["a.b", "a_b", "a/b", "a_b_2", "", "0", "größe?", "_x"].map(|text| names.fresh(text));
    assert_eq!(made, ["a_b", "a_b_2", "a_b_3", "a_b_2_2", "n", "n0", "gr_e", "_x"]);
}

/// TensorFlow Lite's steps, in its own integers.
fn multiply_by_quantized_multiplier(sum: i64, multiplier: i64, shift: i32) -> i64 {
    let (product, right) = ((sum << shift.max(0)) * multiplier, -shift.min(0));
    let high = (product + if product >= 0 { 1 << 30 } else { 1 - (1 << 30) }) / (1 << 31);
    let mask = (1 << right) - 1;
    (high >> right) + i64::from(high & mask > (mask >> 1) + i64::from(high < 0))
}

#[test]
fn double_rounding_is_that_of_tensorflow_lite() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let multiplier = if rng.bool() { rng.i64(1 << 30..1 << 31) } else { rng.i64(4..8) << 28 };
        let (sum, shift) = (rng.i64(-300..300), rng.i32(-8..3));
        let scale = Number::from(multiplier) / (crate::Int::ONE << (31 - shift) as usize);
        let rounded = crate::Round::Double.apply(&(&scale * Number::from(sum)), &scale);
        assert_eq!(rounded, multiply_by_quantized_multiplier(sum, multiplier, shift).into(), "{sum} times {scale}");
    }
}

#[test]
fn every_rounding_is_a_floor_after_its_nudge() {
    for &(word, round) in <crate::Round as crate::Keyword>::ALL {
        for scale in ["1", "1/2", "-1/4", "1/5", "3/32", "7/3"].map(number) {
            let nudges = round.nudges(&scale, &scale);
            for value in (-70..=70).map(|sum| &scale * Number::from(sum)) {
                let nudge = if value < Number::ZERO { &nudges.negative } else { &nudges.positive };
                assert_eq!((&value + nudge).floor(), round.apply(&value, &scale), "{word} of {value}");
            }
        }
    }
}
