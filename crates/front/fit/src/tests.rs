//! Searches on small made-up tables, with a stand-in for the compiler's cost; and forests against their own answers.

use fastrand::Rng;
use itertools::Itertools;
use nngen_reference::Reference;
use nngen_spec::{Decode, Int, Network, Number, Ref, Signal, SignalId, Source, Spec, Type};

use crate::learn::{Learner, Network as Sparse, OneTree, Votes};
use crate::lesson::Lesson;
use crate::model::{Addend, Answers, Head, Hidden, Model, Scores, Sum};
use crate::*;

const QUICK: Options = Options { cells: 120, effort: 0.05, seed: 1 };

/// Two cells for everything that a neuron reads, in three reads.
fn cost(spec: &Spec) -> Option<usize> {
    Some(
        spec.signals.iter().filter_map(Signal::as_neuron).map(|neuron| neuron.refs().count()).sum::<usize>() * 2 / 3
            + 1,
    )
}

/// Ports of every kind of type, and rows over their whole ranges.
fn table(rows: usize, seed: u64, target: impl Fn(&[Vec<i64>]) -> Target) -> Problem {
    let (mut network, mut rng) = (Network { name: "made_up".into(), ..Network::default() }, Rng::with_seed(seed));
    let types = [Type::Unsigned(8), Type::Signed(6), Type::Unsigned(40), Type::Bipolar, Type::BIT];
    let features = types.map(|ty| Ref::now(network.push(Signal::input(format!("a_{ty}"), ty, None)), 0)).into();
    let row = |_| vec![rng.i64(0..256), rng.i64(-32..32), rng.i64(0..1 << 40), 2 * rng.i64(0..2) - 1, rng.i64(0..2)];
    let all = (0..rows).map(row).collect_vec();
    let columns = (0..types.len()).map(|port| all.iter().map(|row| row[port]).collect()).collect();
    Problem { network, features, columns, overlap: 0, target: target(&all), output: "y".into() }
}

fn class(row: &[i64]) -> usize {
    if row[0] + 4 * row[1] > 150 { 0 } else { 1 + usize::from((row[3] > 0) != (row[2] > 1 << 39)) }
}

fn classes(rows: &[Vec<i64>]) -> Target {
    Target::Classes { count: 3, labels: rows.iter().map(|row| class(row)).collect() }
}

fn two_classes(rows: &[Vec<i64>]) -> Target {
    Target::Classes { count: 2, labels: rows.iter().map(|row| class(row).min(1)).collect() }
}

fn quantity(rows: &[Vec<i64>]) -> Target {
    Target::Quantity(rows.iter().map(|row| 1000.0 + 0.01 * row[0] as f64 - 0.05 * row[1].abs() as f64).collect())
}

/// What the spec shows for each row.
fn shown(spec: &Spec, columns: &[Vec<i64>]) -> Vec<f64> {
    let mut reference = Reference::new(spec);
    let value = |row: usize| {
        let value = reference.step(&columns.iter().map(|column| column[row].into()).collect_vec()).remove(0);
        let Source::Neuron { decode: Some(Decode::Scaled { scale, offset }), .. } =
            &spec.signal(spec.outputs[0]).source
        else {
            return value.to_f64().value();
        };
        (&scale[0] * value + &offset[0]).to_f64().value()
    };
    (0..columns[0].len()).map(value).collect()
}

/// The share of the rows that are wrong, or the root of the mean squared error.
fn error(spec: &Spec, problem: &Problem) -> f64 {
    let shown = shown(spec, &problem.columns);
    let mean = |errors: Vec<f64>| errors.iter().sum::<f64>() / errors.len() as f64;
    match &problem.target {
        Target::Classes { labels, .. } => {
            mean(labels.iter().zip(shown).map(|(&a, b)| f64::from(a as f64 != b)).collect())
        }
        Target::Quantity(values) => mean(values.iter().zip(shown).map(|(a, b)| (a - b).powi(2)).collect()).sqrt(),
    }
}

#[test]
fn each_family_learns_and_its_spec_gives_its_models_answers() {
    for (target, most) in [(classes as fn(&[Vec<i64>]) -> Target, 0.1), (two_classes, 0.06), (quantity, 0.2)] {
        let (problem, unseen, mut rng) = (table(1000, 1, target), table(400, 2, target), Rng::with_seed(0));
        let (lesson, _) = Lesson::new(&problem, None, 0.1, &mut rng).unwrap();
        let mut trained = |learner: &mut dyn Learner, cells: f32| -> Model {
            learner.resize(cells, 0.1, &mut rng);
            learner.model().0
        };
        let inputs = lesson.standardised().into();
        let network = trained(&mut Sparse::new(&lesson, inputs, &[12], 0.05, &mut Rng::with_seed(0)), 200.0);
        let mixture = trained(&mut Votes::upon(&lesson, network.clone(), 200.0).unwrap(), 260.0);
        let mut models = vec![network, mixture, trained(&mut Votes::new(&lesson), 120.0)];
        models.extend((lesson.outputs() > 1).then(|| trained(&mut OneTree::new(&lesson), 60.0)));
        for model in models {
            let (spec, words) = (model.to_spec(&problem, lesson.scale).unwrap(), model.in_words(5));
            let expected = match model.answers(&unseen.columns) {
                Answers::Classes(classes) => classes.into_iter().map(|class| class as f64).collect_vec(),
                Answers::Quantities(all) => {
                    all.iter().map(|&one| lesson.scale.0 + lesson.scale.1 * f64::from(one)).collect()
                }
            };
            assert!(expected.iter().zip(shown(&spec, &unseen.columns)).all(|(a, b)| (a - b).abs() < 0.01), "{words}");
            assert!(error(&spec, &unseen) < most, "{words}: {}", error(&spec, &unseen));
            assert_eq!(nngen_spec::parse(&spec.to_toml(), "made_up.toml").unwrap().outputs.len(), 1);
        }
    }
}

#[test]
fn a_hidden_neuron_that_lost_all_its_weights_is_a_constant() {
    let problem = table(20, 1, quantity);
    let addends = [(0, 0), (5, -1)].map(|(feature, shift)| Addend { feature, shift, is_negative: false }).into();
    let head = Head::Scores(Scores { sums: vec![Sum { addends, bias: 0 }], rules: Vec::new(), unit: 1.0 });
    let model = Model { hidden: vec![Hidden { addends: Vec::new(), bias: 9, bits: 3 }], head };
    let spec = model.to_spec(&problem, (0.0, 1.0)).unwrap();
    assert_eq!(shown(&spec, &problem.columns), problem.columns[0].iter().map(|&x| (x + 3) as f64).collect_vec());
}

#[test]
fn a_search_fits_its_budget_beyond_a_fixed_cost_and_repeats_on_any_threads() {
    let problem = table(1000, 1, classes);
    let search = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            fit(&problem, &Options { cells: 620, ..QUICK }, &|spec| Some(cost(spec)? + 500), &|_| ()).unwrap()
        })
    };
    let (fitted, again) = (search(1), search(3));
    assert_eq!((&fitted.spec, &fitted.front), (&again.spec, &again.front));
    assert_eq!((Some(fitted.chosen.cells - 500), fitted.held_out_rows), (cost(&fitted.spec), 200));
    assert!(fitted.chosen.cells <= 620 && fitted.front.iter().map(|point| point.cells).is_sorted());
    let unseen = error(&fitted.spec, &table(1000, 2, classes));
    assert!(matches!(fitted.chosen.score, Score::Accuracy(right) if (1.0 - right - unseen).abs() < 0.04));
    assert!(unseen < 0.05, "{unseen}");
}

#[test]
fn a_teacher_is_imitated_where_the_table_says_otherwise() {
    let layers = vec![
        Layer {
            weights: vec![vec![0.1, 0.4, 0.0, 0.0, 0.0], vec![-0.1, -0.4, 0.0, 0.0, 0.0]],
            bias: vec![-15.0, 15.0],
        },
        Layer { weights: vec![vec![1.0, 0.0], vec![0.0, 1.0]], bias: vec![0.0, 0.0] },
    ];
    let answer = |row: &[i64]| vec![0.1 * (row[0] + 4 * row[1] - 150) as f32, 0.0];
    let unrelated =
        |rows: &[Vec<i64>]| Target::Classes { count: 2, labels: (0..rows.len()).map(|row| row % 2).collect() };
    let fitted =
        distil(&table(300, 1, unrelated), &Teacher { answer: &answer, layers }, &QUICK, &cost, &|_| ()).unwrap();
    assert!(error(&fitted.spec, &table(1000, 2, two_classes)) < 0.08, "{:?}", fitted.chosen);
}

#[test]
fn what_cannot_be_fitted_is_refused_with_the_cause() {
    let refusal = |problem: &Problem, cells: usize| {
        fit(problem, &Options { cells, ..QUICK }, &|spec| Some(cost(spec)? + 9), &|_| ()).unwrap_err().to_string()
    };
    let usual = table(100, 1, classes);
    let labelled = |labels: Vec<usize>| Problem { target: Target::Classes { count: 100, labels }, ..usual.clone() };
    for (problem, cells, words) in [
        (table(19, 1, classes), 100, "19 rows are too few"),
        (labelled(vec![7; 100]), 100, "the same value in every row"),
        (labelled((0..100).collect()), 100, "no class has more than one row"),
        (Problem { columns: vec![vec![1; 100]; 5], ..usual.clone() }, 100, "no input varies"),
        (Problem { overlap: 30, ..usual.clone() }, 100, "it takes at least 150"),
        (usual.clone(), 5, "no model fits in 5 cells"),
    ] {
        assert!(refusal(&problem, cells).contains(words), "{}", refusal(&problem, cells));
    }
}

fn random_tree(depth: usize, scores: usize, rng: &mut Rng) -> Tree {
    if depth == 0 || rng.u8(..6) == 0 {
        return Tree::Leaf((0..scores).map(|_| Number::from(rng.i8(-2..3)) / Number::from(4)).collect());
    }
    let (input, value) = (Ref::now(SignalId(0), rng.usize(..2)), Int::from(rng.i8(-5..6)));
    let test = if rng.u8(..4) == 0 { Test::Equals(input, value) } else { Test::AtLeast(input, value) };
    let [yes, no] = [(); 2].map(|()| Box::new(random_tree(depth - 1, scores, rng)));
    Tree::Split { test, yes, no }
}

#[test]
fn a_forest_as_neurons_gives_the_class_of_its_leaves_on_every_input() {
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let scores = rng.usize(2..5);
        let trees = (0..rng.usize(1..4)).map(|_| random_tree(4, scores, &mut rng)).collect();
        let forest =
            Forest { trees, base: (0..scores).map(|_| Number::from(rng.i8(0..2)) / Number::from(2)).collect() };
        let mut network = Network { name: "forest".into(), ..Network::default() };
        network.push(Signal::input("x", Type::Signed(3), Some(2)));
        network.outputs = vec![forest.add_to(&mut network, "label", Answer::Class)];
        if let Source::Neuron { decode, .. } = &mut network.signals[network.outputs[0].0].source {
            let classes = (0..scores).map(|class| format!("class {class}")).collect();
            *decode = Some(Decode::Classes { column: "label".into(), classes });
        }
        let spec = Spec::new(network).unwrap();
        let mut reference = Reference::new(&spec);
        for (a, b) in (-4..4).cartesian_product(-4..4) {
            let row = [a, b].map(Int::from);
            let holds = |test: &Test| match test {
                Test::AtLeast(input, value) => row[input.index] >= *value,
                Test::Equals(input, value) => row[input.index] == *value,
            };
            let total =
                |at: usize| forest.trees.iter().fold(forest.base[at].clone(), |sum, tree| sum + &tree.leaf(holds)[at]);
            let class = (0..scores).map(|at| -total(at)).position_min().unwrap();
            assert_eq!(reference.step(&row), [Int::from(class)], "seed {seed}, {row:?}");
        }
    }
}
