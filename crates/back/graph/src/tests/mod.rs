//! Graphs against the reference, which shares no arithmetic with them.

mod activations;
mod shapes;
mod statistics;

use std::path::Path;

use fastrand::Rng;
use itertools::Itertools;
use nngen_reference::Reference;
use nngen_spec::{Int, Spec, Type};

use crate::{Detail, Error, Evaluator, Graph, Op};

fn lower(spec: &Spec) -> Result<Graph, Error> {
    crate::lower(&nngen_layers::Network::of(spec), Detail::Merged)
}

fn parse(text: &str) -> Spec {
    nngen_spec::parse(text, Path::new("test.toml")).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// A spec with the input `x` and the output `y`.
fn neuron(input: &str, keys: &str) -> Spec {
    parse(&format!("outputs = ['y']\n[inputs]\nx = '{input}'\n[neurons.y]\ninputs = ['x']\n{keys}"))
}

fn count(graph: &Graph, is_wanted: impl Fn(&Op) -> bool) -> usize {
    graph.nodes.iter().filter(|node| is_wanted(&node.op)).count()
}

/// Rows that favour the ends of each type and the values near zero.
fn random_rows(spec: &Spec, count: usize) -> Vec<Vec<Int>> {
    let mut rng = Rng::with_seed(1);
    let types = spec.inputs().iter().flat_map(|&id| vec![spec.port_type(id).unwrap(); spec.signal(id).len()]);
    let types = types.collect_vec();
    let mut value = |ty: &Type| match rng.u8(..8) {
        _ if *ty == Type::Bipolar => Int::from(2 * rng.i8(0..2) - 1),
        0 => ty.low(),
        1 => ty.high(),
        2 | 3 => Int::from(rng.i8(-3..=3)).clamp(ty.low(), ty.high()),
        _ => ty.low() + Int::from(rng.u128(..)) % (ty.high() - ty.low() + 1),
    };
    (0..count).map(|_| types.iter().map(&mut value).collect()).collect()
}

/// Checks the graph's invariants, then its ranges and outputs on each row.
fn check(spec: &Spec, rows: impl IntoIterator<Item = Vec<Int>>) -> Graph {
    let graph = lower(spec).unwrap_or_else(|error| panic!("{error}\n{}", spec.to_toml()));
    check_invariants(spec, &graph);
    let to_wire = |id, value: &Int| match spec.port_type(id) {
        Some(Type::Bipolar) => Int::from(*value > Int::ZERO),
        _ => value.clone(),
    };
    let starts =
        spec.inputs().iter().scan(0, |next, &id| Some((id, std::mem::replace(next, *next + spec.signal(id).len()))));
    let starts: rustc_hash::FxHashMap<_, _> = starts.collect();
    let (mut reference, mut evaluator) = (Reference::new(spec), Evaluator::new(&graph));
    for row in rows {
        let values = evaluator.step(|id, index| to_wire(id, &row[starts[&id] + index]));
        for (node, value) in graph.nodes.iter().zip(values) {
            assert!(node.low <= *value && *value <= node.high, "{node:?} is {value} on {row:?}\n{}", spec.to_toml());
        }
        let outputs = graph.outputs.iter().flat_map(|(id, nodes)| nodes.iter().map(move |node| (*id, node)));
        for ((id, node), expected) in outputs.zip_eq(reference.step(&row)) {
            assert_eq!(values[node.index()], to_wire(id, &expected), "{id:?} on {row:?}\n{}", spec.to_toml());
        }
    }
    graph
}

fn check_invariants(spec: &Spec, graph: &Graph) {
    for (id, node) in graph.ids().zip(&graph.nodes) {
        let operands = node.op.operands();
        let is_constant = matches!(&node.op, Op::Linear { terms, .. } if terms.is_empty());
        let is_well_formed = match &node.op {
            Op::Delay { value, .. } => node.low <= graph[*value].low && graph[*value].high <= node.high,
            _ if operands.iter().any(|operand| *operand >= id) => false,
            Op::Linear { terms, .. } => {
                operands.iter().all_unique()
                    && terms.iter().all(|(term, weight)| !weight.is_zero() && graph[*term].as_constant().is_none())
            }
            Op::All(bits) => bits.len() > 1 && bits.iter().all(|bit| graph[bit.node].is_bit()),
            Op::Select { condition, .. } => graph[condition.node].is_bit(),
            Op::Steps { steps, .. } if steps.len() < 2 || !steps.is_sorted_by(|a, b| a.0 < b.0) => false,
            Op::Input | Op::Multiply(..) | Op::Unique { .. } => true,
            _ => operands.iter().all(|&operand| matches!(graph[operand].op, Op::Linear { .. })),
        };
        assert!(is_well_formed && is_constant == (node.low == node.high), "{node:?}\n{}", spec.to_toml());
    }
    for (id, nodes) in &graph.outputs {
        let ty = spec.port_type(*id).unwrap();
        let fits = |&node| ty.low() <= graph[node].low && graph[node].high <= ty.high();
        assert!(nodes.iter().all(fits), "{id:?}\n{}", spec.to_toml());
    }
}

#[test]
fn random_specs_equal_the_reference() {
    for spec in (0..2500).map(nngen_spec::random::spec).chain((0..1500).map(nngen_spec::random::shaped_spec)) {
        check(&spec, random_rows(&spec, 40));
    }
}

#[test]
fn the_cases_and_workloads_equal_the_reference() {
    for (folder, rows) in [("tests/cases", 2000), ("bench/workloads", 30), ("bench/extra", 30)] {
        let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..").join(folder).read_dir().unwrap();
        let paths = entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension() == Some("toml".as_ref()));
        let specs = paths.map(|path| nngen_spec::load(&path).unwrap()).collect_vec();
        assert!(!specs.is_empty());
        for spec in specs {
            check(&spec, random_rows(&spec, rows));
        }
    }
}
