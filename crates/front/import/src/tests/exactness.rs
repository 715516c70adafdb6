//! "Exact" is said only of a spec that gives the model's own values.

use super::builder::*;
use crate::onnx::proto::ValueInfo;
use crate::{Constant, Options};

fn cast(model: Builder, to: i64) -> Builder {
    model.node("Cast", [int("to", to)])
}

fn class(model: Builder) -> Builder {
    model.node("ArgMax", [int("axis", 1)])
}

fn classifying(input_type: &str) -> Options {
    Options { classify: true, ..with_type(input_type) }
}

#[test]
fn casts_follow_the_standard() {
    let values = || column([-200, -1, 0, 1, 127, 128, 255]);
    let to_bool = cast(cast(Builder::new(1), 9), 1);
    assert_eq!(run(&to_bool.spec("i9"), &values()), [1.0, 1.0, 0.0, 1.0, 1.0, 1.0, 1.0]);
    let wrapped = cast(cast(cast(Builder::new(1), 6), 3), 1);
    assert_eq!(run(&wrapped.spec("i9"), &values()), [56.0, -1.0, 0.0, 1.0, 127.0, -128.0, -1.0]);
    let truncated = cast(Builder::new(1).node("Mul", [scalar(0.75)]), 6);
    assert_eq!(run(&truncated.spec("i3"), &column([-3, -1, 1, 3])), [-2.0, 0.0, 0.0, 2.0]);
    assert!(cast(Builder::new(1), 3).refusal("u8").contains("overflows its type, int8"));
}

#[test]
fn sums_that_the_models_type_rounds_are_not_called_exact() {
    // The float16 number 9.
    let model = cast(Builder::new(1), 10).node("MatMul", [typed(10, &[1, 1], &[0x4880])]);
    assert_eq!(run(&model.spec("u7"), &column([127])), [1143.0]);
    let imported = model.import(&with_type("u8")).unwrap();
    assert!(!imported.is_exact() && imported.differences[0].contains("(MatMul) rounds its results to float16"));
    assert!(!Builder::new(1).matmul(1, &[999.0]).import(&with_type("u16")).unwrap().is_exact());
}

#[test]
fn a_tail_is_dropped_only_if_it_keeps_the_order() {
    let sigmoid = class(Builder::new(2).node("Sigmoid", []));
    assert_eq!(run(&sigmoid.spec("u3"), &[vec![6.0, 7.0]]), [1.0]);
    assert!(sigmoid.import(&with_type("u8")).unwrap().differences[0].contains("(Sigmoid) can round different scores"));

    let rounded = Builder::new(3).node("Softmax", []).node("Round", []);
    for model in [class(rounded.clone()), rounded] {
        assert!(model.refusal("u3").contains("(Round): it makes different results of the softmax equal"));
    }
    let in_bytes = |step: f32| {
        Builder::new(3).node("Mul", [scalar(step)]).node("Softmax", []).node("QuantizeLinear", [scalar(1.0 / 255.0)])
    };
    assert_eq!(run(&class(in_bytes(0.25)).spec("u3"), &[vec![4.0, 5.0, 4.0]]), [1.0]);
    assert!(class(in_bytes(1e-4)).refusal("u3").contains("can make the two greatest probabilities equal"));
    assert!(!in_bytes(1e-4).import(&classifying("u3")).unwrap().is_exact());
}

#[test]
fn one_score_is_cut_where_its_own_value_says() {
    let sigmoid = || Builder::new(1).node("Sigmoid", []);
    let models = [
        sigmoid().node("Sub", [scalar(0.5)]),
        Builder::new(1).node("HardSigmoid", []),
        Builder::new(1).node("Tanh", []),
        Builder::new(1).node("Tanh", []).node("Add", [scalar(1.0)]).node("Div", [scalar(2.0)]),
        Builder::new(1).node("Relu", []),
    ];
    for model in models {
        assert_eq!(run(&model.import(&classifying("i3")).unwrap().spec, &column(-2..3)), [0.0, 0.0, 0.0, 1.0, 1.0]);
    }
    let percent = sigmoid().node("Mul", [scalar(100.0)]).import(&classifying("i3"));
    assert!(percent.err().unwrap().to_string().contains("neither a probability nor a value with a sign"));
}

#[test]
fn one_of_several_outputs_is_chosen() {
    let mut model = Builder::new(2).node("Neg", []).matmul(2, &[1.0, 2.0]);
    model.graph.outputs.push(ValueInfo { name: "n0".into(), ty: None });
    let row = [vec![3.0, 1.0]];
    assert_eq!(run(&model.spec("u2"), &row), [-3.0, -1.0, -5.0]);
    assert_eq!(run(&model.import(&classifying("u2")).unwrap().spec, &row), [1.0]);
    let head = |name: &str| model.import(&Options { head: Some(name.into()), ..with_type("u2") });
    assert_eq!(run(&head("n1").unwrap().spec, &row), [-5.0]);
    assert!(head("n2").err().unwrap().to_string().contains("choose among \"n0\", \"n1\""));
}

#[test]
fn a_first_axis_that_the_graph_works_along_is_no_batch() {
    let mut model = Builder::new(1).node("Add", [floats(&[2, 1], &[10.0, 20.0])]);
    model.graph.inputs = vec![input("x", &[2, 1])];
    assert_eq!(run(&model.spec("u2"), &[vec![1.0, 2.0]]), [11.0, 22.0]);
}

#[test]
fn an_input_can_be_made_constant() {
    let mut model = Builder::new(2).node("Sub", [Arg::Named("mean".into())]);
    model.graph.inputs.push(input("mean", &[1, 2]));
    let constants = vec![Constant { input: "mean".into(), values: vec![1.0, 2.0] }];
    assert_eq!(
        run(&model.import(&Options { constants, ..with_type("u2") }).unwrap().spec, &[vec![3.0, 3.0]]),
        [2.0, 1.0]
    );
    let message = model.import(&super::float::calibrated("a,b\n1,2\n".into(), 8, None)).err().unwrap().to_string();
    assert!(message.contains("\"mean\" has 2") && message.contains("--constant"), "{message}");
}
