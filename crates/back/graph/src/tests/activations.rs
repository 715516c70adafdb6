//! Rounding and activations, on every input.

use super::*;
use crate::math::{line, number, ratio};

fn dense(input: &str, keys: &str) -> Spec {
    neuron(input, &format!("kind = 'dense'\n{}", keys.replace("; ", "\n")))
}

fn check_every(spec: &Spec, values: std::ops::Range<i64>) -> Graph {
    check(spec, values.map(|x| vec![x.into()]))
}

#[test]
fn the_simplest_line_has_the_same_floor() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..1000 {
        let (gain, offset) = (ratio(rng.u16(1..500), rng.u16(1..2000)), ratio(rng.i16(..), rng.u16(1..999)));
        let (low, high) = (rng.i16(-200..100), rng.i16(100..200));
        let line = line::simplest(&gain, &offset, &low.into(), &high.into());
        for x in (low..=high).map(Int::from) {
            assert_eq!((&line.multiplier * &x + &line.offset) >> line.shift, (&gain * number(&x) + &offset).floor());
        }
    }
}

#[test]
fn a_third_of_a_byte_takes_a_short_multiplier() {
    let line = line::simplest(&ratio(1, 3), &ratio(0, 1), &0.into(), &255.into());
    assert_eq!((line.multiplier, line.shift), (85.into(), 8));
}

#[test]
fn every_activation_and_scale_is_exact() {
    let activations = ["linear", "relu", "leaky-relu", "sigmoid", "tanh"];
    let scales = ["1", "0.1", "-0.75", "3", "127", "-255", "0.0833333333333333333", "0.0"];
    let outputs = ["u2", "i5", "u8", "i32"];
    for (activation, scale, output, round, weight) in itertools::iproduct!(
        activations,
        scales,
        outputs,
        ["floor", "nearest"],
        ["1", "-0.03125", "0.012345678901234567"]
    ) {
        let keys = format!(
            "weights = [{weight}]; bias = 0.25; activation = '{activation}'; scale = {scale}; output = '{output}'; round = '{round}'"
        );
        check_every(&dense("i9", &keys), -256..256);
    }
}

#[test]
fn a_power_of_two_scale_is_one_rescale_of_the_sum() {
    let spec = dense("u4[2]", "weights = [5, -3]; bias = 7; activation = 'relu'; scale = 0.25; output = 'u3'");
    let graph = check(&spec, random_rows(&spec, 100));
    let [.., sum, last] = &graph.nodes[..] else { unreachable!() };
    assert_eq!(graph.nodes.len(), 4);
    assert!(matches!(&sum.op, Op::Linear { terms, constant } if terms[0].1 == 5.into() && *constant == 7.into()));
    assert!(matches!(&last.op, Op::Rescale { shift: 2, .. }) && last.high == 7.into());
}

#[test]
fn even_stairs_need_no_table() {
    for pitch in [8.0, 6.0, 7.3] {
        let thresholds = (0..63).map(|step| format!("{:.1}", f64::from(step) * pitch - 99.0)).join(", ");
        let spec = dense("i10", &format!("weights = [1]; activation = 'staircase'; thresholds = [{thresholds}]"));
        assert_eq!(count(&check_every(&spec, -512..512), |op| matches!(op, Op::Steps { .. })), 0, "{pitch}");
    }
}

#[test]
fn a_sixteen_bit_sigmoid_of_a_wide_input_is_exact_on_both_sides_of_its_steps() {
    let spec = dense("i32", "weights = [1e-8]; activation = 'sigmoid'; scale = 65535; output = 'u16'");
    let graph = lower(&spec).unwrap();
    let Op::Steps { steps, .. } = &graph.nodes.last().unwrap().op else { unreachable!() };
    assert_eq!(steps.len(), 65534);
    check(&spec, steps.iter().step_by(257).flat_map(|(at, _)| [vec![at - 1], vec![at.clone()]]));
}

#[test]
fn a_table_beyond_the_limit_is_refused() {
    for (input, weight, scale, output) in [("i32", "1e-8", "1e9", "i32"), ("i12", "0.01", "1e300", "i1024")] {
        let spec =
            dense(input, &format!("weights = [{weight}]; activation = 'tanh'; scale = {scale}; output = '{output}'"));
        let message = lower(&spec).unwrap_err().to_string();
        assert!(message.contains("`y`") && message.contains("steps"), "{message}");
    }
}
