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
fn a_count_of_many_states_and_a_polynomial_of_many_bits_are_proved() {
    let counter = "outputs = ['y']\ninputs.x = 'u4[12]'\n\
        neurons.y = { kind = 'discrete', inputs = ['x'], threshold = 10, shifts = [0, 9, 3, 15, 7, 7, 2, 12, 5, 1, 14, 10] }\n";
    let pair = |at: usize| {
        let [a, b, c] = [at, (7 * at + 3) % 48, (11 * at + 20) % 48].map(|bit| format!("'x[{bit}]'"));
        format!("[{0}, {a}, {b}], [-{0}, {a}, {b}, {c}], ", 1 + at % 3)
    };
    let polynomial = format!(
        "outputs = ['y']\ninputs.x = 'bit[48]'\nneurons.y = {{ kind = 'kobylarz-bradley', threshold = 9, terms = [{}] }}\n",
        (0..40).filter(|at| at % 12 != 10).map(pair).collect::<String>()
    );
    for spec in [counter, &polynomial] {
        assert!(Sandbox::new().write("wide.toml", spec).ok(&["prove", "wide.toml"]).starts_with("proved: "));
    }
}

#[test]
fn a_pipeline_whose_registers_read_the_sums_of_a_carry4_is_proved() {
    let report = Sandbox::new().ok(&["prove", &workload("relu_wine"), "--part", "xc7a35t", "--clock", "120"]);
    assert!(report.starts_with("proved: "), "{report}");
}

#[test]
fn a_spec_may_be_named_like_a_primitive() {
    let spec = "name = 'ALU'\noutputs = ['lut4']\ninputs.alu = 'u8[3]'\n\
        neurons.lut4 = { kind = 'dense', inputs = ['alu'], weights = [1, 1, 3] }\n";
    let sandbox = Sandbox::new();
    sandbox.write("alu.toml", spec);
    assert!(sandbox.ok(&["prove", "alu.toml", "--part", "gw1nr-9"]).starts_with("proved: ALU_ "));
    sandbox.ok(&["verify", "alu.toml", "--part", "gw1nr-9", "--language", "vhdl"]);
}

#[test]
fn an_unknown_part_lists_the_known_ones() {
    let output = Sandbox::new().command(&["compile", &workload("tlu_cancer"), "--part", "xc7a36t"]).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(PARTS.iter().all(|(part, _)| message.contains(part)), "{message}");
}
