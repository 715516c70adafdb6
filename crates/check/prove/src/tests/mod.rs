mod faults;
mod hints;

use std::path::Path;

use nngen_design::{Effort, Options, Timing};

use super::*;

fn parse(text: &str) -> Spec {
    nngen_spec::parse(text, "trial.toml").unwrap()
}

fn load(path: &str) -> Spec {
    nngen_spec::load(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..").join(path)).unwrap()
}

fn compile(spec: &Spec, timing: Timing) -> (Design, Certificate) {
    let options = Options { timing, effort: Effort::Low, ..Options::default() };
    let (design, certificate) = nngen_driver::compile_certified(spec, &options).unwrap();
    (design, certificate.unwrap())
}

/// Whether the proof alone goes through.
fn is_derived(spec: &Spec, circuit: &mut Circuit, manifest: &Manifest, certificate: &Certificate) -> bool {
    let Ok(order) = unpipeline(circuit, manifest.latency as usize) else { return false };
    let mut logic = Logic::new();
    let model = Model::new(&mut logic, certificate, circuit.inputs.len());
    derive(spec, &Bench::new(spec, circuit, manifest), &order, &mut logic, &model).is_ok()
}

#[test]
fn what_simulates_or_synthesises_in_more_than_one_way_is_refused() {
    let spec = parse(
        "outputs = ['y']\ninputs.a = 'bit'\nneurons.y = { kind = 'tlu', inputs = ['a'], weights = [1], threshold = 1 }",
    );
    let manifest = compile(&spec, Timing::Registered).0.manifest;
    let cases = [
        ("always @(posedge clk) r <= a; assign y = r;", "proved: trial"),
        ("always @(posedge clk) r <= a; assign y = r; assign y = a;", "two drivers"),
        ("always @(posedge clk) r <= a; assign y = r; assign w = 1'b0; assign w = 1'b1;", "two drivers"),
        ("always @(posedge clk) r <= a; assign y = r | w;", "undriven"),
        ("always @(posedge clk) r <= a ? 1'b1 : 1'bx; assign y = r;", "x or z"),
        ("always @(posedge clk) r <= a; assign w = r | w & r; assign y = w;", "loop"),
        ("always @(negedge clk) r <= a; assign y = r;", "rising edge"),
        ("always @(posedge clk or posedge rst) if (rst) r <= 0; else r <= a; assign y = r;", "rising edge"),
        ("always @* if (clk) r = a; assign y = r;", "rising edge"),
        ("always @(posedge in_valid) r <= a; assign y = r;", "clock is not `clk`"),
        ("always @(posedge clk) r <= a; assign y = r & ~clk;", "is not data"),
        ("assign y = a;", "counterexample"),
    ];
    let module = |(number, (body, _)): (usize, &(&str, &str))| {
        format!(
            "module case{number} (input clk, rst, in_valid, a, output in_ready, y, output reg out_valid);\n\
             wire w; reg r; assign in_ready = 1; always @(posedge clk) out_valid <= in_valid & ~rst;\n{body}\nendmodule\n"
        )
    };
    let modules = Modules::read(&cases.iter().enumerate().map(module).collect::<String>()).unwrap();
    for (number, (body, expected)) in cases.into_iter().enumerate() {
        let verdict = check(&spec, &modules, &format!("case{number}"), &manifest, &Certificate::default());
        assert!(verdict.to_string().contains(expected), "{body}\n{verdict}");
    }
}
