//! Trees and fitted models through the real compiler and the proof checker. It needs Yosys.

use fastrand::Rng;
use itertools::Itertools;
use nngen_design::{Effort, Options, Timing};
use nngen_fit::{Answer, Forest, Problem, Target, Test, Tree};
use nngen_prove::{Verdict, prove};
use nngen_spec::{Network, Neuron, Number, Ref, Signal, SignalId, Source, Spec, Term, Type};

const COLUMNS: usize = 5;

fn options(timing: Timing, effort: Effort) -> Options {
    Options { timing, effort, ..Options::default() }
}

fn cells(spec: &Spec) -> Option<usize> {
    let design = nngen_driver::compile(spec, &options(Timing::Combinational, Effort::Low)).ok()?;
    Some(design.manifest.estimated_cells)
}

fn assert_proved(spec: &Spec, options: &Options) {
    let (design, certificate) = nngen_driver::compile_certified(spec, options).unwrap();
    let verdict = prove(spec, &design, certificate.as_ref()).unwrap();
    assert!(matches!(verdict, Verdict::Proved(_)), "{verdict}\n{}", spec.to_toml());
}

fn inputs(ty: Type) -> Network {
    let mut network = Network { name: "trees".into(), ..Network::default() };
    network.push(Signal::input("x", ty, Some(COLUMNS)));
    network
}

fn random_tree(depth: usize, scores: usize, largest: i32, rng: &mut Rng) -> Tree {
    if depth == 0 || depth < 4 && rng.u8(..5) == 0 {
        return Tree::Leaf((0..scores).map(|_| rng.i32(-largest..=largest).into()).collect());
    }
    let (input, value) = (Ref::now(SignalId(0), rng.usize(..COLUMNS)), rng.i32(1..64).into());
    let test = if rng.u8(..10) == 0 { Test::Equals(input, value) } else { Test::AtLeast(input, value) };
    let [yes, no] = [(); 2].map(|()| Box::new(random_tree(depth - 1, scores, largest, rng)));
    Tree::Split { test, yes, no }
}

fn random_forest(ty: Type, [trees, depth, scores]: [usize; 3], largest: i32, answer: Answer, seed: u64) -> Spec {
    let (mut network, mut rng) = (inputs(ty), Rng::with_seed(seed));
    let trees = (0..trees).map(|_| random_tree(depth, scores, largest, &mut rng)).collect();
    network.outputs = vec![Forest { trees, base: vec![Number::ZERO; scores] }.add_to(&mut network, "y", answer)];
    Spec::new(network).unwrap()
}

/// The spec with a change to each list of terms.
fn changed(spec: &Spec, mut change: impl FnMut(&mut Vec<Term>)) -> Spec {
    let mut network = spec.clone().into_network();
    for signal in &mut network.signals {
        if let Source::Neuron { neuron: Neuron::Score(score), .. } = &mut signal.source {
            change(&mut score.terms);
        }
    }
    Spec::new(network).unwrap()
}

#[test]
fn trees_and_forests_are_proved() {
    let (plain, quick) = (options(Timing::Combinational, Effort::Normal), options(Timing::Clock(100.0), Effort::Low));
    for (seed, ty, shape, largest, answer, options) in [
        (0, Type::Unsigned(6), [1, 6, 10], 99, Answer::Class, &plain),
        (1, Type::Signed(7), [1, 8, 5], 99, Answer::Class, &quick),
        (2, Type::Unsigned(20), [1, 5, 2], 99, Answer::Class, &quick),
        (3, Type::Signed(8), [1, 5, 2], 1 << 20, Answer::Scores, &quick),
        (4, Type::Unsigned(6), [6, 4, 2], 3, Answer::Class, &plain),
        (5, Type::Unsigned(7), [3, 4, 4], 1 << 12, Answer::Class, &quick),
        (6, Type::Unsigned(6), [4, 3, 1], 20, Answer::Scores, &quick),
    ] {
        assert_proved(&random_forest(ty, shape, largest, answer, seed), options);
    }
}

#[test]
fn a_circuit_with_one_wrong_leaf_is_not_proved() {
    let spec = random_forest(Type::Unsigned(6), [1, 5, 4], 99, Answer::Class, 7);
    let options = options(Timing::Combinational, Effort::Low);
    let other = changed(&spec, |terms| terms[3].weight = Number::from(if terms[3].weight.is_one() { 2 } else { 1 }));
    let (design, certificate) = nngen_driver::compile_certified(&other, &options).unwrap();
    assert!(!matches!(prove(&spec, &design, certificate.as_ref()).unwrap(), Verdict::Proved(_)));
}

#[test]
fn a_tree_is_found_in_terms_of_any_order() {
    let (spec, mut rng) = (random_forest(Type::Unsigned(6), [1, 7, 6], 99, Answer::Class, 8), Rng::with_seed(0));
    let shuffled = changed(&spec, |terms| {
        rng.shuffle(terms);
        terms.iter_mut().for_each(|term| rng.shuffle(&mut term.bits));
    });
    // One term more, which overlaps the others, leaves a mere sum of products.
    let tangled = changed(&spec, |terms| terms.push(Term { weight: Number::ONE, bits: terms[0].bits[1..3].to_vec() }));
    let [tree, shuffled_tree, sum] = [&spec, &shuffled, &tangled].map(|spec| cells(spec).unwrap());
    assert!(10 * shuffled_tree <= 12 * tree && 10 * tree < 7 * sum, "{tree}, {shuffled_tree}, {sum}");
    assert_proved(&shuffled, &options(Timing::Combinational, Effort::Low));
}

#[test]
fn a_fitted_model_fits_and_is_proved() {
    let (network, mut rng) = (inputs(Type::Unsigned(8)), Rng::with_seed(0));
    let columns = (0..COLUMNS).map(|_| (0..1000).map(|_| rng.i64(0..256)).collect_vec()).collect_vec();
    let label = |row: usize| (0..4).position_max_by_key(|&at| columns[at][row] + columns[at + 1][row] / 2).unwrap();
    let target = Target::Classes { count: 4, labels: (0..1000).map(label).collect() };
    let problem =
        Problem { features: network.elements(SignalId(0)), network, columns, overlap: 0, target, output: "y".into() };
    let fitted =
        nngen_fit::fit(&problem, &nngen_fit::Options { cells: 150, effort: 0.1, seed: 0 }, &cells, &|_| ()).unwrap();
    assert!(cells(&fitted.spec) == Some(fitted.chosen.cells) && fitted.chosen.cells <= 150);
    assert!(matches!(fitted.chosen.score, nngen_fit::Score::Accuracy(right) if right > 0.85), "{:?}", fitted.chosen);
    assert_proved(&fitted.spec, &options(Timing::Combinational, Effort::Low));
}
