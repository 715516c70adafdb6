//! The form that convolutional models take in a spec. Their values are the differential test's concern.

use nngen_spec::{Neuron, Spec};

use super::builder::*;

fn kinds(spec: &Spec) -> Vec<&'static str> {
    let kind = |&id| match spec.signal(id).as_neuron() {
        Some(Neuron::Conv(_)) => "conv",
        Some(Neuron::Pool(_)) => "pool",
        Some(Neuron::Add(_)) => "add",
        _ => "other",
    };
    spec.order().iter().map(kind).collect()
}

fn image(side: i64) -> Builder {
    let mut model = Builder::new(1);
    model.graph.inputs = vec![input("x", &[1, 1, side, side])];
    model
}

#[test]
fn each_layer_is_one_neuron_with_its_weights_stored_once() {
    let weights = [1.0, -2.0, 0.0, 3.0, 0.0, 0.0, 0.0, 0.0];
    let convolved =
        image(64).node("Pad", [longs(&[0, 0, 1, 1, 0, 0, 0, 0])]).node("Conv", [floats(&[2, 1, 2, 2], &weights)]);
    let pooled = convolved.node("MaxPool", [ints("kernel_shape", &[2, 2]), ints("strides", &[2, 2])]);
    let spec = pooled.quant(2.0, 4.0, false, "ROUND").node("Transpose", [ints("perm", &[0, 2, 3, 1])]).spec("u4");
    assert_eq!(kinds(&spec), ["conv", "pool"]);
    let Some(Neuron::Conv(conv)) = spec.signal(spec.order()[0]).as_neuron() else { panic!("not a convolution") };
    assert_eq!((conv.weights.concat().len(), conv.windows.axes[0].padding), (8, [1, 0]));
    assert_eq!(spec.signal(spec.outputs[0]).shape(), [32, 32, 2]);
}

#[test]
fn a_bipolar_map_is_padded_with_zero() {
    let signs = image(2).node("Conv", [floats(&[1, 1, 1, 1], &[1.0])]).node("BipolarQuant", [scalar(1.0)]);
    let model = signs.node("Conv", [floats(&[1, 1, 1, 2], &[1.0, 3.0]), ints("pads", &[0, 1, 0, 0])]);
    assert_eq!(run(&model.spec("i2"), &[vec![1.0, -1.0, -2.0, 0.0]]), [3.0, -2.0, -3.0, 2.0]);
}

#[test]
fn an_average_counts_its_padding_only_if_it_says_so() {
    let pool = |counts| {
        image(2).node(
            "AveragePool",
            [ints("kernel_shape", &[2, 2]), ints("pads", &[0, 1, 0, 0]), int("count_include_pad", counts)],
        )
    };
    let row = [vec![1.0, 2.0, 3.0, 6.0]];
    assert_eq!(run(&pool(0).spec("u3"), &row), [2.0, 3.0]);
    assert_eq!(run(&pool(1).spec("u3"), &row), [1.0, 3.0]);
}
