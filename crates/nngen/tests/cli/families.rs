//! Circuits for the ECP5, Gowin's parts and the 7 series, and circuits of one cycle.

use serde_json::Value;

use crate::support::{Sandbox, repo};

const PARTS: [(&str, &str); 3] = [("lfe5u-25f", "CCU2C"), ("gw1nr-9", "ALU"), ("xc7a35t", "CARRY4")];

fn workload(name: &str) -> String {
    repo(&format!("bench/workloads/{name}.toml")).to_str().unwrap().to_owned()
}

#[test]
fn each_family_gets_its_own_carry_cells_and_is_proved() {
    let (sandbox, spec) = (Sandbox::new(), workload("tlu_cancer"));
    for (part, carry) in PARTS {
        sandbox.ok(&["compile", &spec, "--part", part, "--effort", "low", "-o", "out"]);
        assert!(sandbox.read("out/tlu_cancer.v").contains(&format!(" {carry} ")), "{part}");
        assert!(sandbox.read("out/tlu_cancer_models.v").contains(&format!("module {carry} ")), "{part}");
        for timing in [&["--combinational"][..], &["--clock", "120"]] {
            let report = sandbox.ok(&[&["prove", &spec, "--part", part, "--effort", "low"], timing].concat());
            assert!(report.starts_with("proved: "), "{part}: {report}");
        }
    }
}

#[test]
fn a_chain_that_feeds_itself_from_bit_to_bit_is_verified() {
    Sandbox::new().ok(&["verify", &workload("tlu_cancer"), "--part", "xc7a35t", "--effort", "low"]);
}

#[test]
fn one_cycle_is_much_quicker_than_the_smallest_circuit_and_is_proved() {
    let (sandbox, spec) = (Sandbox::new(), workload("tlu_cancer"));
    let [smallest, quickest] = [&[][..], &["--latency", "1"]].map(|timing| {
        sandbox.ok(&[&["compile", &spec, "-o", "out"], timing].concat());
        let manifest: Value = serde_json::from_str(&sandbox.read("out/tlu_cancer.json")).unwrap();
        ["estimated_cells", "estimated_mhz"].map(|key| manifest[key].as_f64().unwrap())
    });
    assert!(quickest[0] < 1.25 * smallest[0] && quickest[1] > 2.0 * smallest[1], "{quickest:?} against {smallest:?}");
    assert!(sandbox.ok(&["prove", &spec, "--latency", "1"]).starts_with("proved: "));
}

#[test]
fn counters_that_share_the_differences_of_their_inputs_are_proved() {
    let spec = "outputs = ['y']\ninputs.x = 'u6[4]'\n\
        neurons.y = { kind = 'discrete', inputs = ['x'], threshold = [4, 3, 4], \
        shifts = [[0, 9, 30, 70], [5, 5, 2, 41], [3, 0, 1, 8]] }\n";
    assert!(Sandbox::new().write("pairs.toml", spec).ok(&["prove", "pairs.toml"]).starts_with("proved: "));
}

#[test]
fn an_unknown_part_lists_the_known_ones() {
    let output = Sandbox::new().command(&["compile", &workload("tlu_cancer"), "--part", "xc7a36t"]).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(PARTS.iter().all(|(part, _)| message.contains(part)), "{message}");
}
