use fastrand::Rng;
use nngen_spec::Neuron;
use rayon::prelude::*;

use super::*;
use crate::learn::{Example, Lesson, Pattern};
use crate::tlu::Rule;

/// Whether the exact method learns the function; if not, it must have proved that nothing can.
fn is_learnt(bits: u32, function: usize) -> bool {
    let pattern = |x: usize| (0..bits).filter(|bit| x >> bit & 1 == 1).map(|bit| (bit, 1)).collect();
    let patterns: Vec<Pattern> = (0..1 << bits).map(pattern).collect();
    let example = |(row, pattern)| Example { pattern, fires: function >> row & 1 == 1, weight: 1, row };
    let lesson = Lesson {
        name: "y",
        network: &Default::default(),
        inputs: (0..bits as usize).map(|index| nngen_spec::Ref::now(nngen_spec::SignalId(0), index)).collect(),
        examples: patterns.iter().map(Vec::as_slice).enumerate().map(example).collect(),
        place: &|_| String::new(),
        kept_rows: 0,
        start: &[],
        allow_errors: false,
        seed: 0,
    };
    match crate::tlu::learn(&lesson, &Default::default()) {
        Ok(Neuron::Tlu(tlu)) => {
            let weights = tlu.sums.weights[0].iter().map(|weight| i64::try_from(weight.floor()).unwrap()).collect_vec();
            let sum = |x: usize| {
                tlu.sums.inputs.iter().zip(&weights).map(|(bit, w)| w * (x >> bit.index & 1) as i64).sum::<i64>()
            };
            assert!((0..1 << bits).all(|x| (tlu.threshold[0] <= sum(x).into()) == (function >> x & 1 == 1)));
            // No function of four bits needs a weight above 3.
            assert!(weights.iter().all(|weight| weight.abs() <= 3), "{weights:?}");
            true
        }
        other => {
            assert!(other.unwrap_err().to_string().contains("no weights fit"));
            false
        }
    }
}

#[test]
fn the_exact_method_learns_just_the_threshold_functions() {
    let count =
        |bits: u32| (0..1usize << (1 << bits)).into_par_iter().filter(|&function| is_learnt(bits, function)).count();
    assert_eq!([1, 2, 3, 4].map(count), [4, 14, 104, 1882]);
}

#[test]
fn each_rule_learns_the_gates_and_refuses_xor() {
    for (rule, function) in
        [Rule::Exact, Rule::Perceptron, Rule::WidrowHoff, Rule::Delta].into_iter().cartesian_product(0..16)
    {
        let text = truth_table(2, |x| function >> x & 1 == 1);
        let mut plan = tlu_plan(rule);
        plan.method = Method::Tlu(crate::tlu::Options { rule, epochs: Some(300), rate: None });
        if function == 0b0110 || function == 0b1001 {
            let message = refusal(&text, &plan);
            assert!(
                message.contains("not linearly separable") && message.contains("--kind kobylarz-bradley"),
                "{message}"
            );
            assert_eq!(learnt(&text, &Plan { allow_errors: true, ..plan }).training.errors, 1);
        } else {
            learnt(&text, &plan);
        }
    }
}

#[test]
fn a_rule_that_stops_short_does_not_blame_the_table() {
    let plan = plan(Method::Tlu(crate::tlu::Options { rule: Rule::Perceptron, epochs: Some(1), rate: None }));
    assert!(refusal(&truth_table(8, |x| x > 170), &plan).contains("weights that fit exist"));
}

#[test]
fn margins_too_fine_for_floating_point_are_still_found() {
    // A comparison of two 30-bit numbers that differ by one.
    let rng = &mut Rng::with_seed(1);
    let pair = |a: i32| format!("{a},{},0\n{a},{a},1\n", a + 1);
    let text = format!("a,b,y\n{}", (0..20).map(|_| pair(rng.i32(0..1 << 30))).join(""));
    assert!(learnt(&text, &tlu_plan(Rule::Exact)).spec.to_toml().contains("weights = [1, -1]"));
    learnt(&truth_table(11, |x| x > 1365), &tlu_plan(Rule::Exact));
}

#[test]
fn decimals_get_as_many_bits_as_separate_them() {
    let rng = &mut Rng::with_seed(2);
    let row = |[a, b, c]: [f64; 3]| format!("{a},{b},{c},{}\n", u8::from(a - 2.0 * b + 0.3 * c > -0.2));
    let text = format!("a,b,c,y\n{}", (0..3000).map(|_| row([(); 3].map(|()| rng.f64()))).join(""));
    learnt(&text, &tlu_plan(Rule::Exact));
    assert!(refusal(&text, &Plan { bits: Some(3), ..tlu_plan(Rule::Exact) }).contains("see --bits"));
}

#[test]
fn the_best_fit_passes_over_a_few_wrong_labels() {
    let noisy = truth_table(7, |x| (x.count_ones() > 3) != [0, 5, 127].contains(&x));
    assert_eq!(learnt(&noisy, &Plan { allow_errors: true, ..tlu_plan(Rule::Exact) }).training.errors, 3);
}
