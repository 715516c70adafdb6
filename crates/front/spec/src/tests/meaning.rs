use itertools::Itertools;

use super::*;
use crate::*;

/// The port type of a `dense` with these keys, among a few other signals.
fn port_of(keys: &str) -> String {
    let spec = parsed(&format!(
        "outputs = ['top']
         inputs = {{ a = 'u4', b = 'i3', c = 'bit', p = 'bipolar' }}
         neurons.top = {{ kind = 'argmax', inputs = ['a', 'b', 'y'] }}
         neurons.half = {{ kind = 'dense', inputs = ['a'], weights = [0.5], initial = -8 }}
         neurons.relu = {{ kind = 'dense', inputs = ['b'], weights = [2], activation = 'relu', output = 'i8' }}
         neurons.count = {{ kind = 'dense', inputs = ['prev(count)'], weights = [1], bias = 1, output = 'u6' }}
         neurons.y = {{ kind = 'dense', {keys} }}"
    ));
    spec.port_type(SignalId(spec.signals.len() - 1)).map_or("fractional".into(), |ty| ty.to_string())
}

#[test]
fn a_port_is_as_wide_as_interval_arithmetic_says() {
    for (keys, ty) in [
        ("inputs = ['a', 'b'], weights = [1, -1], bias = 3", "u5"),
        ("inputs = ['a', 'a'], weights = [1, -1]", "i5"),
        ("inputs = ['a'], weights = [[1], [-1]]", "i5"),
        ("inputs = ['a'], weights = [0]", "bit"),
        ("inputs = ['!c', 'p'], weights = [2, 1], bias = 1", "u3"),
        ("inputs = ['b'], weights = [1], activation = 'relu', scale = -1", "i3"),
        ("inputs = ['b'], weights = [1], activation = 'leaky-relu', slope = -2", "u4"),
        ("inputs = ['b'], weights = [1], activation = 'leaky-relu'", "fractional"),
        ("inputs = ['a'], weights = [0.1], activation = 'staircase', thresholds = [1, -1, 0.5, 9]", "u2"),
        ("inputs = ['a'], weights = [1], initial = -1", "i5"),
        ("inputs = ['a'], weights = [1], bias = 0.5", "fractional"),
        ("inputs = ['a', 'b'], weights = [2, 4], scale = 0.5", "i6"),
        ("inputs = ['half'], weights = [1]", "fractional"),
        ("inputs = ['half'], weights = [2]", "u4"),
        ("inputs = ['prev(half)'], weights = [2]", "i5"),
        ("inputs = ['relu'], weights = [1]", "u3"),
        ("inputs = ['count'], weights = [1]", "u6"),
    ] {
        assert_eq!(port_of(keys), ty, "{keys}");
    }
}

#[test]
fn references_expand_in_order_with_the_newest_first() {
    let spec = parsed(
        "outputs = ['y']\ninputs = { x = 'bit[3]', prev = 'bit' }
         neurons.y = { kind = 'argmax', inputs = ['prev( x[1..3], 0..2 )', '!prev(x[0], 4)', 'prev', 'prev(prev)'] }",
    );
    let names = named(&spec, "y").as_neuron().unwrap().refs().map(|reference| spec.ref_name(reference)).join(" ");
    assert_eq!(names, "x[1] x[2] prev(x[1]) prev(x[2]) !prev(x[0], 4) prev prev(prev)");
    assert_eq!(spec.ids().map(|id| spec.history(id)).collect_vec(), [4, 1, 0]);
}

#[test]
fn a_spec_as_people_save_it_means_the_same() {
    let clean = include_str!("../../../../../tests/cases/heartbeat.toml");
    let saved = format!("\u{feff}format = 1.0\n{}", clean.replace("[0, 0,", "[0.0, -0e0,").replace("= 4", "= 0b1_00"));
    assert_eq!(parsed(&saved.replace('\n', "\r\n")), parsed(clean));
}

/// `n0` reads `n1` and so on, and the last reads the input.
fn chain(depth: usize, weight: &str) -> Result<Spec, Error> {
    let link = |n| format!("neurons.n{n} = {{ kind = 'dense', inputs = ['n{}'], weights = [{weight}] }}", n + 1);
    parse(&format!("outputs = ['n0']\ninputs.n{depth} = 'u8'\n{}", (0..depth).map(link).join("\n")), "chain.toml")
}

#[test]
fn a_deep_chain_is_ordered_without_recursion() {
    let spec = chain(30_000, "1").unwrap();
    assert_eq!(spec.order(), (1..=30_000).rev().map(SignalId).collect_vec());
}

#[test]
fn a_range_that_explodes_along_a_chain_is_refused() {
    for weight in ["1e300", "0.3"] {
        assert!(chain(5000, weight).unwrap_err().to_string().contains("past the limit of 8192 bits"));
    }
}
