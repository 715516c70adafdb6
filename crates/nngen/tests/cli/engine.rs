//! The engine that layers take turns on.

use serde_json::Value;

use crate::styles::run;
use crate::support::Sandbox;

/// A padded convolution, a depthwise one, a residual addition, a pool, a dense layer with a past, and an argmax.
fn model(seed: u64, classes: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut weights = |rows: usize, taps: usize| -> Vec<Vec<i8>> {
        (0..rows).map(|_| (0..taps).map(|_| rng.i8(-127..=127)).collect()).collect()
    };
    let int8 = "round = 'double', output = 'i8'";
    let conv = format!("kind = 'conv', kernel = [3, 3], padding = 'same', {int8}");
    let operand =
        |name, scale| format!("{{ inputs = ['{name}'], weight = 1048576, scale = {scale}, round = 'double' }}");
    format!(
        "outputs = ['label', 'scores']
        inputs.x = 'i8[4,3,1]'
        neurons.a = {{ {conv}, inputs = ['x'], pad_value = 7, scale = 0.0031, zero_point = -128, weights = {:?} }}
        neurons.b = {{ {conv}, inputs = ['a'], groups = 10, scale = 0.0023, zero_point = 4, weights = {:?} }}
        neurons.c = {{ kind = 'add', operands = [{}, {}], scale = 0.0000013, {int8} }}
        neurons.d = {{ kind = 'max-pool', inputs = ['c'], kernel = [2, 2] }}
        neurons.scores = {{ kind = 'dense', inputs = ['d', 'prev(d)'], scale = 0.0011, {int8}, weights = {:?} }}
        neurons.label = {{ kind = 'argmax', inputs = ['scores'] }}",
        weights(10, 9),
        weights(10, 9),
        operand("a", 0.5),
        operand("b", 0.37),
        weights(classes, 40),
    )
}

/// One layer of this many signed bytes.
fn dense(inputs: usize, rows: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    let weights: Vec<Vec<i8>> = (0..rows).map(|_| (0..inputs).map(|_| rng.i8(..)).collect()).collect();
    format!(
        "outputs = ['y']\ninputs.x = 'i8[{inputs}]'
        neurons.y = {{ kind = 'dense', inputs = ['x'], scale = 0.0004, output = 'i8', weights = {weights:?} }}"
    )
}

fn compile(sandbox: &Sandbox, options: &[&str]) -> Value {
    serde_json::from_str(&sandbox.ok(&[&["compile", "net.toml", "-o", ".", "--json"], options].concat())).unwrap()
}

#[test]
fn a_reloadable_engine_is_exact_in_both_languages() {
    let sandbox = Sandbox::new();
    // GHDL is slow, so it gets few cycles.
    for (text, language) in [(model(1, 3), "verilog"), (dense(5, 3), "vhdl")] {
        let options = ["--language", language];
        sandbox.write("net.toml", text);
        let verify = ["verify", "net.toml", "--reloadable", "--part", "up5k", "--interface", "serial", "--random", "3"];
        assert!(sandbox.ok(&[&verify[..], &options].concat()).starts_with("verified net"));
    }
}

/// Icarus starts every register and every word of SPRAM unknown.
#[test]
fn nothing_unknown_reaches_the_outputs() {
    let (sandbox, text) = (Sandbox::new(), model(1, 3));
    let spec = nngen::spec::parse(&text, "net.toml").unwrap();
    let mut reference = nngen::reference::Reference::new(&spec);
    let row: Vec<i64> = (0..12).map(|at| 19 * at - 100).collect();
    let expected: String = (0..2).map(|_| format!("{:?}\n", reference.run(&row))).collect();
    // This many more biases and scales are too much for block RAM.
    let weights = vec![[1, 2]; 700];
    let bulk = format!("neurons.bulk = {{ kind = 'tlu', inputs = ['x[0..2]'], weights = {weights:?} }}");
    let larger = format!("{}\n{bulk}", text.replace("outputs = [", "outputs = ['bulk', "));
    for (part, text, is_preloaded) in [("hx8k", text, true), ("up5k", larger, false)] {
        sandbox.write("net.toml", text).write("net_models.v", "");
        let manifest = compile(&sandbox, &["--reloadable", "--part", part, "--interface", "serial"]);
        assert_eq!(manifest["image"]["is_preloaded"], is_preloaded);
        let bytes = if is_preloaded { 0 } else { manifest["image"]["bytes"].as_u64().unwrap() };
        let bench = format!(
            r#"module bench;
            reg clk = 0, rst = 1, offer = 0, load = 0, gives = 0; reg [7:0] data; integer at, file;
            wire ready, valid; wire [1:0] label; wire signed [7:0] a, b, c;
            net core(.clk(clk), .rst(rst), .in_valid(offer), .in_ready(ready), .in_data(data), .out_valid(valid),
                .label(label), .scores({{c, b, a}}), .load(load), .load_valid(gives), .load_data(data));
            task tick; begin #1 clk = 1; #1 clk = 0; if (^{{ready, valid}} === 1'bx) $display("unknown"); end endtask
            initial begin
                tick; file = $fopen("net.weights", "rb");
                if ({bytes}) begin
                    load = 1; tick; gives = 1;
                    repeat ({bytes}) begin data = $fgetc(file); tick; end
                    gives = 0; repeat (8) tick; load = 0; tick;
                end
                rst = 0;
                repeat (2) begin
                    offer = 1;
                    for (at = 0; at < 12; at = at + 1) begin data = 19 * at - 100; tick; end
                    offer = 0; data = 8'bx;
                    while (!ready) begin if (valid) $display("[%0d, %0d, %0d, %0d]", label, a, b, c); tick; end
                end
            end
            endmodule"#
        );
        sandbox.write("bench.v", bench);
        assert_eq!(
            run(&sandbox, "verilator", &["--lint-only", "-Wall", "--top-module", "net", "net.v", "net_models.v"]),
            ""
        );
        run(&sandbox, "iverilog", &["-g2005", "-o", "sim", "net.v", "net_models.v", "bench.v"]);
        assert_eq!(run(&sandbox, "vvp", &["sim"]), expected);
    }
}

#[test]
fn retraining_changes_only_the_weights_file() {
    let sandbox = Sandbox::new();
    let compiled = |seed, classes| {
        let manifest = compile(sandbox.write("net.toml", model(seed, classes)), &["--reloadable", "--part", "up5k"]);
        let image = std::fs::read(sandbox.path("net.weights")).unwrap();
        assert_eq!(manifest["image"]["bytes"], image.len());
        (manifest["image"]["shape"].clone(), image)
    };
    let (first, retrained, other) = (compiled(1, 3), compiled(2, 3), compiled(1, 4));
    assert_eq!(first.0, retrained.0);
    assert_ne!(first.1, retrained.1);
    assert_ne!(first.0, other.0);
}

#[test]
fn weights_beyond_block_ram_go_to_spram() {
    let sandbox = Sandbox::new();
    let manifest = compile(sandbox.write("net.toml", dense(1000, 24)), &["--part", "up5k", "--interface", "serial"]);
    assert_eq!((&manifest["estimated_multipliers"], &manifest["estimated_sprams"]), (&8.into(), &4.into()));
    assert_eq!(manifest["image"]["is_preloaded"], false);
    assert!(sandbox.read("net_models.v").contains("module SB_SPRAM256KA"));
}

#[test]
fn too_many_weights_are_refused_with_the_memory_that_they_need() {
    let sandbox = Sandbox::new();
    let message =
        sandbox.write("net.toml", dense(1000, 24)).fails(&["compile", "net.toml", "--board", "hx8k-breakout"]);
    assert!(message.contains("1000 for activations") && message.contains("`y` needs most"), "{message}");
}
