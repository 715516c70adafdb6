//! `nngen report`.

use serde_json::{Value, json};

use crate::support::{Sandbox, repo};

fn facts(sandbox: &Sandbox, spec: &str) -> Value {
    serde_json::from_str(&sandbox.ok(&["report", spec, "--json", "-o", "page.html"])).unwrap()
}

#[test]
fn dead_neurons_and_unused_inputs_are_found() {
    let sandbox = Sandbox::new();
    let spec = "outputs = ['y']\ninputs = { x = 'u2[4]', spare = 'bit' }
        neurons.h = { kind = 'tlu', inputs = ['x'], threshold = 2, weights = [[1, -2, 0, 0], [0, 0, -1, 0], [0, 0, 0, 1]] }
        neurons.y = { kind = 'dense', inputs = ['h'], weights = [3, 1, 0], bias = -1 }";
    let facts = facts(sandbox.write("net.toml", spec), "net.toml");
    let findings = json!([
        { "what": "Unused inputs", "count": 3, "names": "x[2..4], spare" },
        { "what": "Constant neurons", "count": 1, "names": "h[1]" },
        { "what": "Neurons that no output depends on", "count": 1, "names": "h[2]" },
    ]);
    assert_eq!(facts["findings"], findings);
    assert_eq!(facts["layers"][0]["rows"][0]["formula"], "x[0] − 2·x[1] ≥ 2");
    assert_eq!(facts["layers"][1]["rows"][0]["formula"], "3·h[0] + h[1] − 1");
    assert_eq!(facts["layers"][1]["range"], "−1 to 2");
    assert!(sandbox.read("page.html").contains("x[2..4], spare"));
}

#[test]
fn each_way_is_what_its_options_compile_to() {
    let (sandbox, spec) = (Sandbox::new(), "net.toml");
    let neuron = "neurons.y = { kind = 'tlu', inputs = ['x'], weights = [3, -5, 7, 2], threshold = 20 }";
    sandbox.write(spec, format!("outputs = ['y']\ninputs.x = 'u4[4]'\n{neuron}"));
    let facts = facts(&sandbox, spec);
    let ways = facts["ways"].as_array().unwrap();
    assert!(ways.len() >= 3, "{ways:?}");
    for way in ways {
        let flags = way["flags"].as_str().unwrap().split_whitespace();
        let args: Vec<_> = ["compile", spec, "--json"].into_iter().chain(flags).collect();
        let manifest: Value = serde_json::from_str(&sandbox.ok(&args)).unwrap();
        assert_eq!((&way["cells"], &way["interval"]), (&manifest["estimated_cells"], &manifest["interval"]));
    }
    let delay = |way: &Value| way["nanoseconds"].as_f64().unwrap();
    for way in ways {
        let is_beaten =
            ways.iter().any(|other| other["cells"].as_u64() <= way["cells"].as_u64() && delay(other) < delay(way));
        assert_eq!(way["is_on_front"], !is_beaten, "{ways:?}");
    }
    let boards = facts["boards"].as_array().unwrap();
    let icebreaker = boards.iter().find(|board| board["name"] == "icebreaker").unwrap();
    assert!((1..=5280).contains(&icebreaker["build"]["cells"].as_u64().unwrap()));
}

#[test]
fn the_page_stands_alone_and_names_stay_text() {
    let sandbox = Sandbox::new();
    let neuron = "neurons.y = { kind = 'tlu', inputs = ['x', 'prev(y)'], weights = [1, -1], fires = '<' }";
    sandbox.write(
        "net.toml",
        format!("name = '</title><script>{{{{ a }}}}'\noutputs = ['y']\ninputs.x = 'bit'\n{neuron}"),
    );
    let written = sandbox.ok(&["report", "net.toml"]);
    let page = sandbox.read(written.trim().strip_prefix("wrote ").unwrap());
    assert!(page.contains("&lt;script&gt;{{ a }}") && page.contains("x − prev(y) &lt; 0"), "{page}");
    assert!(["<script", "src=", "://", "url("].iter().all(|outside| !page.contains(outside)));
    sandbox.fails(&["report", "net.toml", "-o", "net.toml"]);
}

#[test]
fn a_network_too_large_to_unroll_still_has_a_page() {
    let mut rng = fastrand::Rng::with_seed(0);
    let weights: Vec<Vec<i64>> = (0..8).map(|_| (0..60).map(|_| rng.i64(..)).collect()).collect();
    let neuron = format!("neurons.y = {{ kind = 'tlu', inputs = ['x'], weights = {weights:?} }}");
    let sandbox = Sandbox::new();
    sandbox.write("net.toml", format!("outputs = ['y']\ninputs.x = 'u512[60]'\n{neuron}"));
    assert!(sandbox.fails(&["compile", "net.toml"]).contains("the limit is 5000000"));
    let facts = facts(&sandbox, "net.toml");
    assert_eq!(facts["layers"][0]["rows"].as_array().unwrap().len(), 8);
    assert!(facts["boards"][0]["refusal"].as_str().unwrap().starts_with("does not fit"));
    assert!(sandbox.read("page.html").contains("far too large for any board"));
}

#[test]
fn a_convolution_is_shown_by_channel_with_its_accuracy_on_rows() {
    let (sandbox, spec) = (Sandbox::new(), repo("tests/cases/binarized.toml").display().to_string());
    sandbox.write("rows.csv", "x[0],x[1],x[2],x[3],x[4],x[5],answer\n1,1,1,1,1,1,31\n1,1,1,1,1,1,0\n");
    let args = ["report", &spec, "--json", "-o", "page.html", "--rows", "rows.csv"];
    assert!(sandbox.fails(&args).contains("with the expected output"));
    sandbox.write("rows.csv", sandbox.read("rows.csv").replace("answer", "mixed").replace("31", "-17"));
    let facts: Value = serde_json::from_str(&sandbox.ok(&args)).unwrap();
    assert_eq!(facts["accuracy"], json!({ "rows": 2, "errors": 1, "accuracy": 0.5 }));
    assert!(sandbox.read("page.html").contains("Accuracy: 50% (1 of 2 rows right)."));
    let layer = &facts["layers"][0];
    assert_eq!(layer["type"], "bipolar[2,3,2]");
    assert_eq!(layer["windows"], "1×3 windows over 2×3×1, padding 0+0 × 1+1");
    assert_eq!(layer["rows"].as_array().unwrap().len(), 2);
    assert!(layer["rows"][0]["formula"].as_str().unwrap().starts_with("x[3] − x[4] + x[5],"));
    sandbox.fails(&["report", &spec, "--rows", "rows.csv", "-o", "rows.csv"]);
}
