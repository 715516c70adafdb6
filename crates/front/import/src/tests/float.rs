//! Floating-point models, quantized on calibration rows.

use fastrand::Rng;
use itertools::Itertools;

use super::builder::*;
use crate::{Calibration, Error, Labels, Options, Precision, Rows};

const INPUTS: usize = 5;
const HIDDEN: usize = 8;

pub fn calibrated(table: Vec<u8>, bits: u32, agreement: Option<f64>) -> Options {
    let rows = Rows { name: "rows.csv".into(), bytes: table.into(), options: Default::default() };
    let precision = Precision { inputs: bits, weights: bits, activations: bits };
    Options {
        calibration: Some(Calibration { rows, labels: Labels::Usual, precision, agreement }),
        ..Options::default()
    }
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
    ];
    for (model, rows, scores) in networks {
        let span = scores.iter().fold(0.0, |span, score| score.abs().max(span)) * 2.0;
        for (bits, tolerance) in [(4, 0.25), (8, 0.015), (12, 0.001)] {
            let imported = model.import(&calibrated(csv(&rows), bits, None)).unwrap();
            assert_eq!(imported.approximations.len(), 4);
            let (ours, report) = (run(&imported.spec, &rows), imported.comparison.unwrap());
            let error = ours.iter().zip(&scores).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
            assert!(error < tolerance * span, "{error} of {span} at {bits} bits\n{}", imported.spec.to_toml());
            let agreeing = classes(&ours).iter().zip(classes(&scores)).filter(|(a, b)| *a == b).count();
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
        ("p,q\n1,\n", "line 2"),
        ("p,q\n1,1e300\n", "too great"),
    ];
    for (table, expected) in faults {
        let message = import(table).err().unwrap().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
