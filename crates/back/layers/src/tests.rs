use nngen_spec::{Int, Number, Type};

use crate::{Network, Op, Range};

fn network(neurons: &str) -> Network {
    Network::of(&nngen_spec::parse(&format!("outputs = ['y']\n{neurons}"), "net.toml").unwrap())
}

fn integers(values: &[i32]) -> Vec<Int> {
    values.iter().map(|&value| value.into()).collect()
}

#[test]
fn fractions_move_from_the_weights_into_units_and_responses() {
    let network = network(
        "inputs.x = 'u2[2]'
        neurons.h = { kind = 'dense', inputs = ['x'], weights = [0.5, -0.75] }
        neurons.y = { kind = 'tlu', inputs = ['h', 'x[0]'], weights = [2, 1], threshold = 1 }",
    );
    let [_, hidden, output] = &network.layers[..] else { panic!("there are three layers") };
    let (Op::Weighted(first), Op::Weighted(second)) = (&hidden.op, &output.op) else { panic!("both have weights") };
    let quarter = Number::ONE / Int::from(4);
    assert_eq!((&first.weights[0], &hidden.unit), (&integers(&[2, -3]), &quarter));
    assert_eq!((&hidden.ranges[..], hidden.ty), (&[Range::new(-9, 6)][..], Type::Signed(5)));
    assert_eq!((&second.weights[0], &second.responses[0].offset), (&integers(&[1, 2]), &Number::NEG_ONE));
}
