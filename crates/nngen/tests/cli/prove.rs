//! `nngen prove`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Sandbox, repo};

fn specs(folder: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(repo(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut specs: Vec<_> = paths.filter(|path| path.extension().is_some_and(|ending| ending == "toml")).collect();
    specs.sort();
    assert!(specs.len() >= 10);
    specs
}

fn assert_proved(spec: &Path, options: &[&str]) {
    let report = Sandbox::new().ok(&[&["prove", spec.to_str().unwrap()], options].concat());
    assert!(report.starts_with("proved: "), "{report}");
}

const UNCLOCKED: &[&str] = &["--effort", "low", "--combinational"];
const PIPELINED: &[&str] = &["--effort", "low", "--clock", "130"];

#[test]
fn every_case_is_proved() {
    for spec in specs("tests/cases") {
        assert_proved(&spec, PIPELINED);
        if !nngen::spec::load(&spec).unwrap().has_state() {
            assert_proved(&spec, UNCLOCKED);
        }
    }
}

#[test]
fn every_workload_is_proved() {
    for (spec, options) in specs("bench/workloads").iter().zip([PIPELINED, UNCLOCKED].into_iter().cycle()) {
        assert_proved(spec, options);
    }
}

/// At the default effort these have no sum left.
#[test]
fn rewired_neurons_are_proved() {
    assert_proved(&repo("bench/workloads/kb_cancer.toml"), &[]);
    assert_proved(&repo("bench/workloads/discrete_digits.toml"), &[]);
}

const WIDE: &str = "outputs = ['y']\ninputs.x = 'u16[4]'\n\
    neurons.y = { kind = 'tlu', inputs = ['x'], weights = [3, -5, 1, 2], threshold = 7 }\n";

#[test]
fn a_file_is_proved_until_it_has_a_fault_on_one_input() {
    let sandbox = Sandbox::new();
    sandbox.write("wide.toml", WIDE).ok(&["compile", "wide.toml", "--combinational", "--effort", "low", "-o", "out"]);
    let prove = ["prove", "wide.toml", "--verilog", "out/wide.v"];
    let proof: Value = serde_json::from_str(&sandbox.ok(&[&prove[..], &["--json"]].concat())).unwrap();
    assert_eq!((&proof["verdict"], &proof["input_bits"]), (&"proved".into(), &64.into()));

    let fault = "assign y = (x == {16'd4, 16'd3, 16'd2, 16'd1}) ^ ";
    sandbox.write("out/wide.v", sandbox.read("out/wide.v").replace("assign y = n", &format!("{fault}n")));
    let message = sandbox.fails(&prove);
    assert!(message.contains("counterexample: y is 1, and the spec says 0\n  x = [1, 2, 3, 4]"), "{message}");
    let output = sandbox.command(&prove).arg("--json").output().unwrap();
    let refutation: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &refutation["cycles"][0]["inputs"]["x"][3]), (Some(1), &"4".into()));

    sandbox.write("out/wide.v", "module wide (");
    assert!(sandbox.fails(&prove).contains("not proved: the Verilog: line 1: "));
    sandbox.write("out/wide.v", "module other (output y); assign y = 0; endmodule");
    assert!(sandbox.fails(&prove).contains("not proved: the Verilog: it has no module `wide`"));
}

#[test]
fn a_counterexample_with_state_is_a_sequence() {
    let sandbox = Sandbox::new();
    let spec = |age: u32| {
        format!(
            "outputs = ['y']\ninputs.x = 'u40'\n\
             neurons.y = {{ kind = 'tlu', inputs = ['prev(x, {age})'], weights = [1], threshold = 123456789012, fires = '==' }}"
        )
    };
    sandbox.write("echo.toml", spec(2)).ok(&["compile", "echo.toml", "-o", "out"]);
    let verilog = sandbox.read("out/echo.v");
    let result = verilog.lines().find(|line| line.contains("_q1 <= ")).unwrap();
    sandbox.write("out/echo.v", verilog.replace(result, &result.replace(';', " & ~x[0];")));
    let message = sandbox.fails(&["prove", "echo.toml", "--verilog", "out/echo.v"]);
    assert!(message.contains("y is 0 in cycle 4 after a reset, and the spec says 1"), "{message}");
    assert!(message.contains("cycle 1: rst = 0, in_valid = 1, x = 123456789012\n"), "{message}");
}

#[test]
fn what_cannot_be_proved_is_named() {
    let sandbox = Sandbox::new();
    let [small, stateful, layers] =
        ["tests/cases/bipolar.toml", "tests/cases/heartbeat.toml", "bench/workloads/relu_wine.toml"]
            .map(|path| repo(path).display().to_string());
    assert!(sandbox.ok(&["prove", &small, "--style", "readable"]).starts_with("proved: "));
    for (args, expected) in [
        (&[&stateful, "--style", "readable"][..], "only the tuned style"),
        (&[&layers, "--interval", "200", "--effort", "low"], "not proved: the folded datapath"),
        (&[&small, "--interface", "axis"], "not proved: the streaming interface"),
    ] {
        let message = sandbox.fails(&[&["prove"], args].concat());
        assert!(message.contains(expected), "{message}");
    }
}
