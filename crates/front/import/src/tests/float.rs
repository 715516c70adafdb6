//! Floating-point models, quantized on calibration rows.

use fastrand::Rng;
use itertools::Itertools;

use super::builder::*;
use crate::{Calibration, Error, Options, Precision, Rows};

const INPUTS: usize = 5;
const HIDDEN: usize = 8;

/// With 0 bits, none are given.
pub fn calibrated(table: Vec<u8>, bits: u32, agreement: Option<f64>) -> Options {
    let precision = (bits > 0).then_some(Precision { inputs: bits, weights: bits, activations: bits });
    Options {
        calibration: Some(Calibration { rows: rows(table), precision, agreement, budget: None }),
        ..Options::default()
    }
}

pub fn rows(table: Vec<u8>) -> Rows {
    Rows { name: "rows.csv".into(), bytes: table.into(), options: Default::default() }
}

/// A model with one hidden layer, some rows, and their three scores each.
fn network(operator: &str, args: Vec<Arg>, function: fn(f64) -> f64) -> (Builder, Vec<Vec<f64>>, Vec<f64>) {
    let mut rng = Rng::with_seed(3);
    let mut random = |count| (0..count).map(|_| rng.f32() * 2.0 - 1.0).collect_vec();
    let (first, bias, second) = (random(INPUTS * HIDDEN), random(HIDDEN), random(HIDDEN * 3));
    let rows = (0..300).map(|_| random(INPUTS).iter().map(|&x| f64::from(x) * 2.0 + 0.5).collect_vec()).collect_vec();
    let product = |x: &[f64], weights: &[f32], j: usize| -> f64 {
        x.iter().zip(weights.chunks(weights.len() / x.len())).map(|(x, row)| x * f64::from(row[j])).sum()
    };
    let scores = rows.iter().flat_map(|row| {
        let hidden = (0..HIDDEN).map(|j| function(product(row, &first, j) + f64::from(bias[j]))).collect_vec();
        [0, 1, 2].map(|j| product(&hidden, &second, j))
    });
    let scores = scores.collect();
    let hidden = Builder::new(INPUTS).matmul(INPUTS, &first).node("Add", [list(&bias)]).node(operator, args);
    (hidden.matmul(HIDDEN, &second), rows, scores)
}

fn classes(scores: &[f64]) -> Vec<f64> {
    scores.chunks(3).map(|row| row.iter().position_max_by(|a, b| a.total_cmp(b)).unwrap() as f64).collect()
}

#[test]
fn every_activation_follows_the_model_and_the_report_is_true() {
    let networks = [
        network("Relu", vec![], |x| x.max(0.0)),
        network("LeakyRelu", vec![], |x| x.max(0.01 * x)),
        network("PRelu", vec![scalar(0.3)], |x| x.max(0.3 * x)),
        network("Clip", vec![scalar(-1.0), scalar(1.5)], |x| x.clamp(-1.0, 1.5)),
        network("Sigmoid", vec![], |x| 1.0 / (1.0 + (-x).exp())),
        network("Tanh", vec![], f64::tanh),
        network("Elu", vec![], |x| if x < 0.0 { x.exp_m1() } else { x }),
        network("Erfc", vec![], libm::erfc),
        network("HardSwish", vec![], |x| x * (x / 6.0 + 0.5).clamp(0.0, 1.0)),
    ];
    for (model, rows, scores) in networks {
        let span = scores.iter().fold(0.0, |span, score| score.abs().max(span)) * 2.0;
        for (bits, tolerance) in [(4, 0.25), (8, 0.015), (12, 0.003)] {
            let imported = model.import(&calibrated(csv(&rows), bits, None)).unwrap();
            assert_eq!(imported.approximations.len(), 4);
            let (ours, report) = (run(&imported.spec, &rows), imported.comparison.unwrap());
            let error = ours.iter().zip(&scores).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
            assert!(error < tolerance * span, "{error} of {span} at {bits} bits\n{}", imported.spec.to_toml());
            let spans =
                [0, 1, 2].map(|j| scores[j..].iter().step_by(3).minmax().into_option().map(|(a, b)| b - a).unwrap());
            let is_near =
                |(ours, theirs): &(&[f64], &[f64])| (0..3).all(|j| (ours[j] - theirs[j]).abs() <= spans[j] / 100.0);
            let agreeing = ours.chunks(3).zip(scores.chunks(3)).filter(is_near).count();
            assert_close(&[report.greatest_error.unwrap(), report.agreement], [error, agreeing as f64 / 300.0]);
        }
    }
}

#[test]
fn the_search_goes_down_or_up_to_the_agreement() {
    let (model, rows, scores) = network("Relu", vec![], |x| x.max(0.0));
    for (start, target, widths) in [(8, 0.9, 1..=7), (2, 0.99, 3..=12)] {
        let imported =
            model.import(&Options { classify: true, ..calibrated(csv(&rows), start, Some(target)) }).unwrap();
        assert!(
            imported.approximations.iter().all(|part| widths.contains(&part.bits)),
            "{:?}",
            imported.approximations
        );
        let agreeing = run(&imported.spec, &rows).iter().zip(classes(&scores)).filter(|(a, b)| *a == b).count();
        assert!(agreeing as f64 / 300.0 >= target);
    }
    // One bit at the input cannot be made up for.
    let coarse = Options { input_scale: Some(100.into()), ..calibrated(csv(&rows), 8, Some(0.99)) };
    let refusal = model.import(&Options { input_type: "i2".parse().ok(), ..coarse }).err();
    assert!(matches!(refusal, Some(Error::Disagrees { .. })), "{refusal:?}");
}

#[test]
fn a_quantized_model_stays_exact_when_there_are_rows() {
    let model = Builder::new(2).quant(0.3, 4.0, true, "ROUND").matmul(2, &[0.1, 0.7, -0.3, 0.2]);
    let imported = model.import(&calibrated(csv(&grid(2, -3..3)), 2, None)).unwrap();
    assert!(imported.approximations.is_empty());
    assert!(imported.comparison.unwrap().greatest_error.unwrap() < 1e-6);
}

#[test]
fn columns_and_labels() {
    let model = Builder::new(2).matmul(2, &[1.0, 0.0, 0.0, 1.0]);
    let import = |table: &str| model.import(&calibrated(table.into(), 8, None));
    for table in ["p,Label,q\n1,0,0\n0,1,1\n0,0,1\n2,0,1\n", "x[1],x[0],class\n0,1,0\n1,0,1\n1,0,0\n1,2,0\n"] {
        assert_eq!(import(table).unwrap().comparison.unwrap().accuracy, Some(0.75), "{table}");
    }
    let named = import("p,q,label\n1,0,cat\n").unwrap().comparison.unwrap();
    assert!(named.accuracy.is_none() && named.label_problem.unwrap().contains("line 2"));
    let faults = [
        ("p,q,r\n1,2,3\n", "--label"),
        ("1,2\n3,4\n", "--no-header"),
        ("q,x[0]\n1,2\n", "`x[1]`"),
        ("p,q\n", "no rows"),
        ("p,q\n1,cat\n", "line 2"),
        ("p,q\n1,1e300\n", "too great"),
    ];
    for (table, expected) in faults {
        let message = import(table).err().unwrap().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

/// 2 relu(a + 0.2 b) + relu(0.3 a + 0.9 b - 0.1) - relu(0.6 b - 0.7 a + 0.3) - 1.5, some rows, and rows to try it on.
fn small_regression() -> (Builder, Vec<Vec<f64>>, [Vec<f64>; 4]) {
    let hidden = Builder::new(2).matmul(2, &[1.0, 0.3, -0.7, 0.2, 0.9, 0.6]).node("Add", [list(&[0.0, -0.1, 0.3])]);
    let model = hidden.node("Relu", []).matmul(3, &[2.0, 1.0, -1.0]).node("Add", [scalar(-1.5)]);
    let mut rng = Rng::with_seed(1);
    (
        model,
        (0..60).map(|_| vec![rng.f64(), rng.f64()]).collect(),
        [[0.1, 0.2], [0.4, 0.4], [0.6, 0.1], [0.9, 0.8]].map(Vec::from),
    )
}

#[test]
fn an_outlier_or_a_constant_column_is_named_and_does_no_harm() {
    let (model, usual, tried) = small_regression();
    let mut far = usual.clone();
    far[7][0] = 9999.0;
    let constant = usual.iter().map(|row| vec![row[0], 0.5]).collect_vec();
    for (table, words) in [(far, "line 9 (9999 in column \"c0\")"), (constant, "never vary")] {
        for bits in [0, 8] {
            let imported = model.import(&calibrated(csv(&table), bits, None)).unwrap();
            assert!(imported.notes.concat().contains(words), "{:?}", imported.notes);
            for (ours, theirs) in run(&imported.spec, &tried).into_iter().zip([-1.46, -0.42, -0.09, 1.36]) {
                assert!((ours - theirs).abs() < 0.05, "{ours}, and not {theirs}");
            }
        }
    }
}

#[test]
fn without_bits_they_rise_until_held_out_rows_agree() {
    // The output is a small difference of great values, which 8 bits cannot hold.
    let model = Builder::new(2).matmul(2, &[1.0, 1.0, 0.013, -0.017]).node("Relu", []).matmul(2, &[1.0, -1.0]);
    let table = csv(&small_regression().1);
    let fixed = model.import(&calibrated(table.clone(), 8, None)).unwrap().comparison.unwrap();
    assert!(!fixed.held_out && fixed.rows == 60 && fixed.agreement < 0.9);
    let raised = model.import(&Options { test: Some(rows(table.clone())), ..calibrated(table, 0, None) }).unwrap();
    assert!(raised.approximations.iter().any(|part| part.bits > 8));
    let (comparison, test) = (raised.comparison.unwrap(), raised.test.unwrap());
    assert!(comparison.held_out && comparison.rows < 20 && comparison.agreement == 1.0);
    assert_eq!((test.rows, test.agreement), (60, 1.0));
    let few = model.import(&calibrated(csv(&grid(2, 1..3)), 0, None)).err().unwrap();
    assert!(few.to_string().contains("too few rows"));
}

#[test]
fn a_scaler_that_magnifies_rare_columns_leaves_steps_for_the_others() {
    let mut rng = Rng::with_seed(2);
    let cell =
        |rng: &mut Rng, column| if column < 4 { f64::from(rng.u8(..16)) } else { f64::from(rng.u16(..200) == 0) };
    let table = (0..1000).map(|_| (0..6).map(|column| cell(&mut rng, column)).collect_vec()).collect_vec();
    let scaled = Builder::new(6).node("Sub", [list(&[7.5, 7.5, 7.5, 7.5, 0.0, 0.0])]);
    let weights = (0..18).map(|_| rng.f32() * 2.0 - 1.0).collect_vec();
    let model = scaled.node("Div", [list(&[4.6, 4.6, 4.6, 4.6, 0.07, 0.07])]).matmul(6, &weights);
    let imported = model.import(&Options { classify: true, ..calibrated(csv(&table), 4, None) }).unwrap();
    let agreement = imported.comparison.unwrap().agreement;
    assert!(agreement > 0.8, "{agreement}");
}
