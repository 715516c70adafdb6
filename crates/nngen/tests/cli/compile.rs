//! `nngen compile` in the tuned style, and what the tools make of its Verilog.

use serde_json::Value;

use crate::styles::run;
use crate::support::{Sandbox, repo};

fn workload(name: &str) -> String {
    repo(&format!("bench/workloads/{name}.toml")).display().to_string()
}

fn manifest(sandbox: &Sandbox, args: &[&str]) -> Value {
    serde_json::from_str(&sandbox.ok(&[&["compile", "--json", "-o", "out"], args].concat())).unwrap()
}

#[test]
fn the_bytes_do_not_depend_on_the_run_or_the_number_of_threads() {
    let sandbox = Sandbox::new();
    for name in ["tlu_cancer", "kb_tic_tac_toe"] {
        let [one, three] = ["1", "3"].map(|threads| {
            let mut command = sandbox.command(&["compile", &workload(name), "-o", threads]);
            assert!(command.env("RAYON_NUM_THREADS", threads).output().unwrap().status.success());
            sandbox.read(&format!("{threads}/{name}.v"))
        });
        assert!(one == three && one.contains("// Neuron y: "), "{name}");
    }
}

/// This fails if Yosys or nextpnr stops packing a LUT with its carry, or a multiplexer with its comparator.
#[test]
fn the_estimate_is_what_nextpnr_packs() {
    let sandbox = Sandbox::new();
    let weights = "[[3, -7, 5, 1], [-6, 2, 7, 3], [1, 5, -3, 7], [7, 1, 2, -5], [2, 3, 6, -1]]";
    let text = format!(
        "outputs = ['label']\ninputs.x = 'u3[4]'\nneurons.label = {{ kind = 'argmax', inputs = ['score'] }}\n\
         neurons.score = {{ kind = 'dense', inputs = ['x'], weights = {weights} }}"
    );
    let estimate =
        manifest(sandbox.write("top.toml", text), &["top.toml", "--clock", "60"])["estimated_cells"].as_f64();
    let script = "read_verilog out/top.v; synth_ice40 -top top -run :check; blackbox =A:whitebox; write_json top.json";
    run(&sandbox, "yosys", &["-q", "-p", script]);
    let log = run(&sandbox, "nextpnr-ice40", &["--hx8k", "--package", "ct256", "--pack-only", "--json", "top.json"]);
    let cells: f64 = log.split("ICESTORM_LC:").nth(1).unwrap().split('/').next().unwrap().trim().parse().unwrap();
    assert!((estimate.unwrap() / cells - 1.0).abs() < 0.03, "{estimate:?} for {cells}");
}

#[test]
fn a_threshold_outside_the_sums_leaves_no_logic() {
    let sandbox = Sandbox::new();
    let text = "outputs = ['y']
        inputs.x = 'u7'
        neurons.y = { kind = 'tlu', inputs = ['x'], weights = [[1], [1]], threshold = [128, -1e30] }";
    sandbox.write("fixed.toml", text).ok(&["compile", "fixed.toml", "--combinational"]);
    let verilog = sandbox.read("build/fixed/fixed.v");
    assert!(verilog.contains("assign y[0] = 1'b0;\n    assign y[1] = 1'b1;") && !verilog.contains("_cut"), "{verilog}");
}

#[test]
fn more_effort_gives_fewer_cells() {
    let (sandbox, spec) = (Sandbox::new(), workload("tlu_mnist_zero"));
    let [low, normal] = ["low", "normal"].map(|effort| manifest(&sandbox, &[&spec, "--effort", effort]));
    assert!(normal["estimated_cells"].as_u64() < low["estimated_cells"].as_u64());
    assert_eq!(normal["latency"], 1);
}

#[test]
fn what_cannot_be_unrolled_is_refused_and_nothing_is_written() {
    let sandbox = Sandbox::new();
    let state = repo("tests/cases/state_machine.toml");
    assert!(sandbox.fails(&["compile", state.to_str().unwrap(), "--combinational"]).contains("needs a clock"));
    let row = format!("{:?}", [0x5555_5555_5555_5555_i64; 1000]);
    let wide = format!(
        "outputs = ['y']\ninputs.x = 'u1000[1000]'\nneurons.y = {{ kind = 'tlu', inputs = ['x'], weights = {row}, threshold = 1e30 }}"
    );
    let wide = wide.replacen("[6148914691236517205", "[1", 1);
    assert!(sandbox.write("wide.toml", wide).fails(&["compile", "wide.toml"]).contains("the limit is"));
    assert!(!sandbox.path("build").exists());
}
