//! Random quantized networks, on every input, against the same arithmetic done plainly in `f32`.

use fastrand::Rng;
use itertools::Itertools;

use super::builder::*;
use crate::Options;

/// A model, and its values for each row so far.
struct Case {
    model: Builder,
    values: Vec<Vec<f32>>,
}

impl Case {
    fn then(self, model: impl FnOnce(Builder) -> Builder, function: impl Fn(usize, f32) -> f32) -> Case {
        let row = |row: &Vec<f32>| row.iter().enumerate().map(|(i, &x)| function(i, x)).collect();
        Case { values: self.values.iter().map(row).collect(), model: model(self.model) }
    }

    /// The scales are powers of two, so that the sums are exact in any order.
    fn sums(self, rng: &mut Rng, width: usize) -> Case {
        let inputs = self.values[0].len();
        let scales = (0..width).map(|_| 2f32.powi(rng.i32(-3..2))).collect_vec();
        let weights = (0..inputs * width).map(|i| rng.i32(-7..8) as f32 * scales[i % width]).collect_vec();
        let sum = |row: &Vec<f32>, j: usize| (0..inputs).map(|i| row[i] * weights[i * width + j]).sum();
        let values = self.values.iter().map(|row| (0..width).map(|j| sum(row, j)).collect()).collect();
        let bias = (0..width).map(|_| rng.f32() * 8.0 - 4.0).collect_vec();
        let case = Case { values, model: self.model.matmul(inputs, &weights) };
        case.then(|model| model.node("Add", [list(&bias)]), |i, x| x + bias[i])
    }

    fn activation(self, rng: &mut Rng) -> Case {
        let factors = self.values[0].iter().map(|_| (rng.f32() - 0.3) * f32::from(rng.u8(..8) > 0)).collect_vec();
        let case = self.then(|model| model.node("Mul", [list(&factors)]), |i, x| x * factors[i]);
        match rng.u8(..5) {
            0 | 1 => case.then(|model| model.node("Relu", []), |_, x| x.max(0.0)),
            2 => case.then(|model| model.node("LeakyRelu", []), |_, x| if x < 0.0 { x * 0.01 } else { x }),
            3 => case.then(|model| model.node("Clip", [scalar(-1.3), scalar(6.0)]), |_, x| x.clamp(-1.3, 6.0)),
            _ => case,
        }
    }

    fn quantizer(self, rng: &mut Rng, scale: f32) -> Case {
        let (bits, signed, narrow, zero) = (rng.i32(2..9), rng.bool(), rng.bool(), rng.i32(0..3) as f32);
        let (half, cut) = (2f32.powi(bits - 1), f32::from(narrow));
        let (low, high) = if signed { (cut - half, half - 1.0) } else { (0.0, 2.0 * half - 1.0 - cut) };
        let mode = rng.usize(..3);
        let (mode, round) = (["ROUND", "FLOOR", "DOWN"][mode], [f32::round_ties_even, f32::floor, f32::trunc][mode]);
        let inputs = [scalar(scale), scalar(zero), scalar(bits as f32)];
        let options = [int("signed", signed.into()), int("narrow", narrow.into()), text("rounding_mode", mode)];
        let model = |model: Builder| model.node("Quant", inputs.into_iter().chain(options));
        self.then(model, |_, x| (round((x / scale + zero).clamp(low, high)) - zero) * scale)
    }
}

#[test]
fn random_networks_are_exact_on_every_input() {
    let rows = grid(2, -8..8);
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let values = rows.iter().map(|row| row.iter().map(|&x| x as f32).collect()).collect();
        let mut case = Case { model: Builder::new(2), values };
        let on_host = rng.bool();
        if on_host {
            case = case.activation(rng).quantizer(rng, 0.5);
        }
        for _ in 0..rng.u8(1..4) {
            let width = rng.usize(2..5);
            case = case.sums(rng, width).activation(rng);
            if rng.u8(..3) == 0 {
                let scale = 0.05 + rng.f32();
                case = case.quantizer(rng, scale);
            }
            let scale = 2f32.powi(rng.i32(-3..2));
            case = case.quantizer(rng, scale);
        }
        if rng.bool() {
            case = case.sums(rng, 4);
        }
        if case.values.iter().all_equal() {
            continue;
        }
        println!("seed {seed}");
        let options = with_type(if on_host { "" } else { "i4" });
        let spec = case.model.import(&options).unwrap().spec;
        assert_close(&run(&spec, &rows), case.values.concat().into_iter().map(f64::from));

        let spec = case.model.import(&Options { classify: true, ..options }).unwrap().spec;
        let class = |row: &Vec<f32>| row.iter().position(|x| row.iter().all(|other| other <= x)).unwrap() as f64;
        assert_close(&run(&spec, &rows), case.values.iter().map(class));
    }
}
