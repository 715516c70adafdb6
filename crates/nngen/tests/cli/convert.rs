//! `nngen convert`.

use crate::support::{Sandbox, repo};

#[test]
fn both_directions_keep_the_outputs_and_report_sizes() {
    let sandbox = Sandbox::new();
    let [spec, rows] = ["toml", "csv"].map(|extension| repo(&format!("tests/cases/kb_equation_15.{extension}")));
    let [spec, rows] = [&spec, &rows].map(|path| path.to_str().unwrap());
    let summary = sandbox.ok(&["convert", spec, "--to", "tlu", "-o", "tlu.toml"]);
    assert!(summary.contains(": 1 neuron, about ") && summary.contains("tlu.toml: 5 neurons, about "), "{summary}");
    let report = sandbox.ok(&["convert", "tlu.toml", "--to", "kobylarz-bradley", "-o", "back.toml", "--json"]);
    assert_eq!(serde_json::from_str::<serde_json::Value>(&report).unwrap()["after"]["neurons"], 1);
    for converted in ["tlu.toml", "back.toml"] {
        assert_eq!(sandbox.ok(&["eval", converted, rows]), sandbox.ok(&["eval", spec, rows]));
    }
}

#[test]
fn a_function_of_many_bits_is_refused() {
    let spec = repo("bench/workloads/tlu_mnist_zero.toml");
    let message =
        Sandbox::new().fails(&["convert", spec.to_str().unwrap(), "--to", "kobylarz-bradley", "-o", "kb.toml"]);
    assert!(message.contains("at most 16 bits"), "{message}");
}
