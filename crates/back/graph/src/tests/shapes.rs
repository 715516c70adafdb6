//! What folds away, what is shared, and specs of extreme shapes.

use super::*;

fn checked(text: &str) -> Graph {
    let spec = parse(text);
    check(&spec, random_rows(&spec, 50))
}

fn terms(graph: &Graph) -> usize {
    graph.nodes.iter().filter(|node| matches!(node.op, Op::Linear { .. })).map(|node| node.op.operands().len()).sum()
}

#[test]
fn constants_fold_onward() {
    let graph = checked(
        "outputs = ['y']
        inputs.x = 'u4[2]'
        neurons.dead = { kind = 'tlu', inputs = ['x'], weights = [[0, 0], [1, 1], [1, -1]], threshold = [0, 31, -15] }
        neurons.y = { kind = 'dense', inputs = ['dead'], weights = [3, 5, 7], activation = 'relu' }",
    );
    assert_eq!(graph.nodes.iter().map(|node| node.as_constant()).collect_vec(), [Some(&10.into())]);
}

#[test]
fn proportional_rows_share_one_sum() {
    let graph = checked(
        "outputs = ['y']
        inputs.x = 'bipolar[3]'
        neurons.y = { kind = 'tlu', inputs = ['x'], weights = [[0.1, 0.2, -0.3], [5, 10, -15]], threshold = [0.1, -1] }",
    );
    assert_eq!(terms(&graph), 3);
    assert!(matches!(&graph.nodes[3].op, Op::Linear { terms, .. } if terms[2].1 == (-3).into()));
}

#[test]
fn a_linear_layer_is_inlined_only_where_that_saves_terms() {
    let terms_with = |hidden: &str, last: &str| {
        terms(&checked(&format!(
            "outputs = ['y']
            inputs.x = 'u4[3]'
            neurons.h = {{ kind = 'dense', inputs = ['x'], weights = {hidden} }}
            neurons.y = {{ kind = 'tlu', inputs = ['h', 'x[0]'], weights = {last}, threshold = 9 }}"
        )))
    };
    assert_eq!(terms_with("[[1, 2, 3], [3, 1, 1]]", "[1, 2, 1]"), 3);
    assert_eq!(terms_with("[11, 13, 7]", "[[1, 1], [1, 2], [1, 3], [1, 4], [1, 5]]"), 3 + 5 * 2);
}

#[test]
fn fractional_biases_break_ties_without_widening_the_weights() {
    let graph = checked(
        "outputs = ['y']
        inputs.x = 'u2[2]'
        neurons.s = { kind = 'dense', inputs = ['x'], weights = [[1, 0], [0, 1], [1, -1]], bias = [0.123, 0.124, 1.123] }
        neurons.y = { kind = 'argmax', inputs = ['s'] }",
    );
    assert!(graph.nodes.iter().all(|node| node.width() <= 5));
}

#[test]
fn a_fractional_past_starts_from_its_initial_value() {
    checked(
        "outputs = ['y']
        inputs.x = 'i4[2]'
        neurons.y = { kind = 'dense', inputs = ['prev(h, 0..3)'], weights = [1, 10, -100], output = 'i16' }
        neurons.h = { kind = 'dense', inputs = ['x'], weights = [1.5, 3], bias = 0.25, initial = 2 }",
    );
}

#[test]
fn a_deep_chain_grows_linearly() {
    let link = |i| format!("n{i} = {{ kind = 'dense', inputs = ['n{}', 'x[{i}]'], weights = [1, 1] }}", i - 1);
    let spec = parse(&format!(
        "outputs = ['n9999']\ninputs = {{ n0 = 'bit', x = 'bit[10000]' }}\n[neurons]\n{}",
        (1..10_000).map(link).join("\n")
    ));
    assert!(terms(&check(&spec, random_rows(&spec, 2))) < 11_000);
}
