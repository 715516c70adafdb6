//! Single operators, against values from their definitions.

use nngen_spec::{Activation, Neuron, Spec, Type};

use super::builder::*;
use crate::Options;
use crate::onnx::proto::{Annotation, Entry, ValueInfo};

fn only_neuron(spec: &Spec) -> &Neuron {
    assert_eq!(spec.order().len(), 1, "{}", spec.to_toml());
    spec.signal(spec.order()[0]).as_neuron().unwrap()
}

#[test]
fn every_rounding_mode_in_the_circuit_and_on_the_host() {
    let cases = [
        ("ROUND", [-4, -4, -4, -2, 0, 0, 0, 2, 4, 4, 4]),
        ("half_even", [-4, -4, -4, -2, 0, 0, 0, 2, 4, 4, 4]),
        ("CEIL", [-4, -4, -2, -2, 0, 0, 2, 2, 4, 4, 6]),
        ("FLOOR", [-6, -4, -4, -2, -2, 0, 0, 2, 2, 4, 4]),
        ("UP", [-6, -4, -4, -2, -2, 0, 2, 2, 4, 4, 6]),
        ("DOWN", [-4, -4, -2, -2, 0, 0, 0, 2, 2, 4, 4]),
        ("HALF_UP", [-6, -4, -4, -2, -2, 0, 2, 2, 4, 4, 6]),
        ("HALF_DOWN", [-4, -4, -2, -2, 0, 0, 0, 2, 2, 4, 4]),
    ];
    for (mode, expected) in cases {
        let in_circuit = Builder::new(1).matmul(1, &[1.0]).quant(2.0, 4.0, true, mode).spec("i4");
        let on_host = Builder::new(1).quant(2.0, 4.0, true, mode).spec("");
        for spec in [in_circuit, on_host] {
            assert_eq!(run(&spec, &column(-5..=5)), expected.map(f64::from), "{mode}");
        }
    }
}

#[test]
fn a_scale_of_a_tenth_steps_where_float32_does() {
    let level = |x: f32| f64::from((x / 0.1).clamp(-128.0, 127.0).round_ties_even()) * 0.1;
    let spec = Builder::new(1).matmul(1, &[0.05]).quant(0.1, 8.0, true, "ROUND").spec("i10");
    assert_close(&run(&spec, &column(-512..512)), (-512..512).map(|x| level(x as f32 * 0.05)));

    let decimals = (-1400..1400).map(|hundredths| f64::from(hundredths) / 100.0);
    let spec = Builder::new(1).quant(0.1, 8.0, true, "ROUND").spec("");
    assert_eq!(spec.port_type(spec.inputs()[0]), Some(Type::Signed(8)));
    assert_close(&run(&spec, &column(decimals.clone())), decimals.map(|x| level(x as f32)));
}

#[test]
fn batch_normalization_with_scales_of_every_sign() {
    let normalization = [list(&[-1.0, 0.0, 1.0]), list(&[0.5; 3]), list(&[1.0; 3]), list(&[4.0; 3])];
    let model = Builder::new(2).matmul(2, &[-2.0, -2.0, -2.0, 1.0, 1.0, 1.0]).node("BatchNormalization", normalization);
    let rows = grid(2, -4..4);
    let sign = |row: &Vec<f64>, scale: f64| (scale * (row[1] - 2.0 * row[0] - 1.0) / 4.00001f64.sqrt() + 0.5).signum();
    let expected = rows.iter().flat_map(|row| [-1.0, 0.0, 1.0].map(|scale| sign(row, scale)));
    assert_close(&run(&model.node("BipolarQuant", [scalar(1.0)]).spec("i3"), &rows), expected);
}

#[test]
fn the_sign_of_zero() {
    let sum = Builder::new(2).matmul(2, &[1.0, 1.0]);
    let rows = [vec![1.0, -1.0], vec![-1.0, -1.0], vec![1.0, 1.0]];
    let bipolar = sum.clone().node("BipolarQuant", [scalar(1.0)]).spec("bipolar");
    assert!(matches!(only_neuron(&bipolar), Neuron::Tlu(_)));
    assert_eq!(run(&bipolar, &rows), [1.0, -1.0, 1.0]);
    assert_eq!(run(&sum.clone().quant(1.0, 1.0, true, "ROUND").spec("bipolar"), &rows), [1.0, -1.0, 1.0]);
    assert_eq!(run(&sum.node("Sign", []).spec("bipolar"), &rows), [0.0, -1.0, 1.0]);
}

#[test]
fn the_class_is_taken_before_softmax_and_the_first_wins() {
    // The scores are so close that their quantized probabilities are equal.
    let probabilities = Builder::new(3)
        .node("Mul", [scalar(1e-4)])
        .node("Softmax", [])
        .node("QuantizeLinear", [scalar(1.0 / 255.0)])
        .node("DequantizeLinear", [scalar(1.0 / 255.0)]);
    let rows = [vec![4.0, 5.0, 4.0], vec![4.0, 5.0, 5.0], vec![7.0, 7.0, 7.0], vec![0.0, 0.0, 1.0]];
    let asked = probabilities.import(&Options { classify: true, ..with_type("u3") }).unwrap().spec;
    let plain = Builder::new(3).node("Softmax", []);
    let mut top = plain.clone().node("TopK", [longs(&[1])]);
    top.graph.nodes.last_mut().unwrap().outputs.insert(0, "values".into());
    for spec in [asked, plain.node("ArgMax", [int("axis", 1)]).spec("u3"), top.spec("u3")] {
        assert!(matches!(only_neuron(&spec), Neuron::Argmax(_)));
        assert_eq!(spec.signal(spec.outputs[0]).name, "label");
        assert_eq!(run(&spec, &rows), [1.0, 1.0, 0.0, 2.0]);
    }
    assert!(probabilities.import(&with_type("u3")).unwrap().before_softmax);
}

#[test]
fn a_tail_that_reverses_or_merges_scores_is_kept() {
    let rows = [vec![-3.0, -1.0], vec![2.0, 1.0]];
    let class = |model: Builder| run(&model.node("ArgMax", [int("axis", 1)]).spec("i3"), &rows);
    assert_eq!(class(Builder::new(2).node("Mul", [scalar(-0.5)])), [0.0, 1.0]);
    assert_eq!(class(Builder::new(2).node("Relu", [])), [0.0, 0.0]);
    assert_eq!(class(Builder::new(2).node("Add", [list(&[0.0, 1.25])])), [1.0, 1.0]);
    assert_eq!(class(Builder::new(2).node("Mul", [list(&[0.31, 0.9371])])), [0.0, 1.0]);
}

#[test]
fn one_score_is_cut_at_zero_and_one_probability_at_a_half() {
    let score = Builder::new(1).matmul(1, &[-0.5]).node("Add", [scalar(0.5)]);
    for model in [score.clone(), score.node("Sigmoid", [])] {
        let spec = model.import(&Options { classify: true, ..with_type("i3") }).unwrap().spec;
        assert_eq!(run(&spec, &column(-1..3)), [1.0, 1.0, 0.0, 0.0]);
    }
}

#[test]
fn even_steps_become_a_scale_and_uneven_ones_a_staircase() {
    let sum = Builder::new(2).matmul(2, &[0.3, -0.9]);
    let even = sum.clone().node("Relu", []).quant(1.7, 5.0, false, "ROUND").spec("u8");
    assert!(matches!(only_neuron(&even), Neuron::Dense(dense) if dense.finish.output == Some(Type::Unsigned(5))));
    let uneven = sum.node("MultiThreshold", [floats(&[1, 3], &[3.0, -1.0, 40.0])]).spec("u8");
    let Neuron::Dense(dense) = only_neuron(&uneven) else { panic!("not dense") };
    assert_eq!(dense.sums.weights, [[1.into(), (-3).into()]]);
    assert!(matches!(dense.finish.activation, Activation::Staircase { .. }));
    assert_eq!(
        run(&uneven, &[vec![0.0, 2.0], vec![0.0, 1.0], vec![10.0, 0.0], vec![255.0, 0.0]]),
        [0.0, 1.0, 2.0, 3.0]
    );
}

#[test]
fn both_versions_of_trunc() {
    let old = Builder::new(1).node("Trunc", [scalar(0.5), scalar(0.0), scalar(6.0), scalar(4.0)]);
    assert_eq!(run(&old.spec("i4"), &column([-3, -1, 1, 2, 7])), [-1.0, -0.5, 0.0, 0.5, 1.5]);
    let new = Builder::new(1).node("Trunc", [scalar(0.5), scalar(0.0), scalar(6.0), scalar(2.0), scalar(2.0)]);
    assert_eq!(run(&new.spec("i4"), &column([-8, -1, 1, 2, 7])), [-4.0, -2.0, 0.0, 2.0, 2.0]);
}

#[test]
fn the_zero_point_is_added_before_rounding_by_quant_and_after_by_quantize_linear() {
    let quant = Builder::new(1).node("Quant", [scalar(2.0), scalar(1.0), scalar(8.0)]);
    assert_eq!(run(&quant.spec("i4"), &column([1, 3])), [2.0, 2.0]);
    let parameters = || [scalar(2.0), typed(3, &[], &[1])];
    let linear = Builder::new(1).node("QuantizeLinear", parameters()).node("DequantizeLinear", parameters());
    assert_eq!(run(&linear.spec("i12"), &column([1, 3, 2000, -2000])), [0.0, 4.0, 252.0, -258.0]);
}

#[test]
fn packed_weights_with_a_scale_for_each_block() {
    // The 4-bit weights 1, -2, 3 and -8.
    let mut model = Builder::new(4).node("Add", [typed(22, &[4, 1], &[0xe1, 0x83])]);
    model.last = "c0".into();
    let mut model =
        model.node("DequantizeLinear", [floats(&[2, 1], &[0.5, 2.0]), int("axis", 0), int("block_size", 2)]);
    let weights = std::mem::replace(&mut model.last, "x".into());
    let spec = model.node("MatMul", [Arg::Named(weights)]).spec("u4");
    assert_eq!(run(&spec, &[vec![1.0, 1.0, 1.0, 1.0], vec![3.0, 0.0, 2.0, 0.0]]), [-10.5, 13.5]);
}

#[test]
fn an_integer_matrix_product_is_rescaled_and_saturated() {
    let (input, output) = (|| [scalar(0.5), typed(2, &[], &[100])], || [scalar(2.0), typed(3, &[], &[-3])]);
    let weights = [typed(3, &[2, 1], &[101, -6]), scalar(0.25), typed(3, &[], &[1])];
    let operands = input().into_iter().chain(weights).chain(output());
    let model = Builder::new(2).node("QuantizeLinear", input()).node("QLinearMatMul", operands);
    let spec = model.node("DequantizeLinear", output()).spec("");
    assert_eq!(run(&spec, &[vec![1.0, 0.0], vec![1.5, 2.0], vec![40.0, 0.0]]), [24.0, 34.0, 260.0]);
}

#[test]
fn integer_sums_that_are_only_clipped() {
    for (low, high) in [(0.0, 1e9), (-1e9, 2.5), (-1.5, 3.0)] {
        let spec = Builder::new(1).matmul(1, &[-0.5]).node("Clip", [scalar(low), scalar(high)]).spec("i5");
        assert_close(&run(&spec, &column(-16..16)), (-16..16).map(|x| (x as f32 * -0.5).clamp(low, high).into()));
    }
}

#[test]
fn a_residual_sum_of_two_scales() {
    let branch = Builder::new(1).matmul(1, &[1.0]).quant(1.37, 4.0, true, "ROUND");
    let spec = branch.node("Add", [Arg::Named("x".into())]).quant(0.731, 6.0, true, "FLOOR").spec("i4");
    let expected = (-8..8).map(f64::from).map(|x| (((x / 1.37).round() * 1.37 + x) / 0.731).floor() * 0.731);
    assert_close(&run(&spec, &column(-8..8)), expected);
}

#[test]
fn a_frozen_batch_size_and_an_annotated_type() {
    let mut model = Builder::new(1).node("Reshape", [longs(&[789444, -1])]).matmul(4, &[1.0, 2.0, 3.0, 4.0]);
    model.graph.inputs = vec![input("x", &[789444, 2, 2])];
    let entries = vec![Entry { key: "finn_datatype".into(), value: "INT3".into() }];
    model.graph.annotations.push(Annotation { tensor: "x".into(), entries });
    let spec = model.spec("");
    assert_eq!(spec.port_type(spec.inputs()[0]), Some(Type::Signed(3)));
    assert_eq!(run(&spec, &[vec![1.0, 0.0, -4.0, 3.0]]), [1.0]);
}

#[test]
fn an_input_scale_takes_the_models_own_rows() {
    let options = Options { input_scale: nngen_spec::parse_number("1/255").ok(), ..with_type("u8") };
    let spec = Builder::new(1).matmul(1, &[510.0]).import(&options).unwrap().spec;
    assert_close(&run(&spec, &column([0.0, 0.00392157, 1.0])), [0.0, 2.0, 510.0]);
}

#[test]
fn names_become_legal_and_distinct() {
    let names = ["0", "a.b", "a_b", "a/b", "label"];
    let others = names[1..].iter().map(|&name| Arg::Named(name.into()));
    let mut model = Builder { last: "0".into(), ..Builder::new(1) }.node("Concat", others);
    model.graph.inputs = names.map(|name| input(name, &[1, 1])).into();
    let spec = model.clone().node("ArgMax", [int("axis", 1)]).spec("u2");
    let all: Vec<_> = spec.signals.iter().map(|signal| signal.name.as_str()).collect();
    assert_eq!(all, ["x", "a_b", "a_b_2", "a_b_3", "label_2", "label"]);

    model.graph.outputs.push(ValueInfo { name: "a.b".into(), ty: None });
    assert_eq!(run(&model.spec("u2"), &[vec![0.0, 1.0, 2.0, 3.0, 0.0]]), [1.0, 0.0, 1.0, 2.0, 3.0, 0.0]);
}

#[test]
fn refusals_name_the_node_and_the_cause() {
    let x = || Builder::new(2);
    let cases = [
        (x().node("LSTM", []), "node \"n0\" (LSTM): this operator is not supported"),
        (x().matmul(2, &[1.0; 4]).node("Mul", [Arg::Named("x".into())]), "node \"n1\" (Mul)"),
        (x().node("Relu", [int("novelty", 1)]), "attribute \"novelty\""),
        (x().node("Relu", [scalar(1.0)]), "its input 1"),
        (x().node("Add", [longs(&[1])]), "float32 and int64"),
        (x().node("Cast", [int("to", 3)]).node("Mul", [typed(3, &[], &[9])]), "overflows its type, int8"),
        (x().matmul(2, &[0.0; 2]), "the outputs are constant"),
        (x().node("Div", [scalar(0.0)]), "zero divisor"),
        (x().matmul(3, &[1.0; 3]), "cannot be multiplied"),
        (x().node("Softmax", []).matmul(2, &[1.0; 2]), "only at the end"),
        (x().node("Softmax", []).node("Gather", [longs(&[1]), int("axis", 1)]), "and whole"),
        (x().node("Add", [Arg::Named("nothing".into())]), "\"nothing\""),
        (x().matmul(2, &[1.0, f32::NAN]), "NaN"),
        (x().quant(1.0, 4.0, true, "SIDEWAYS"), "SIDEWAYS"),
        (x().quant(1e-6, 32.0, true, "ROUND"), "65536 levels"),
        (x().node("Expand", [longs(&[1 << 40, 2])]), "past the limit"),
        (x().node("Tanh", []), "node \"n0\" (Tanh) has no quantizer after it"),
    ];
    for (model, expected) in cases {
        let message = model.refusal("u4");
        assert!(message.contains(expected), "{message}");
    }
    assert!(x().matmul(2, &[1.0; 2]).refusal("").contains("\"x\" is floating-point"));
}
