//! Specs as files, their limits, and what helps to type them.

use crate::support::Sandbox;

const SPEC: &str = "outputs = ['y']\ninputs.x = 'u4[2]'\n[neurons.y]\nkind = 'dense'\ninputs = ['x']\nweights = 'w.csv'\nbias = 'b.csv'\n";

#[test]
fn weights_are_found_beside_a_spec_in_any_unicode() {
    let sandbox = Sandbox::new();
    sandbox
        .write("my net/w.csv", "1,2\n-3,4\n")
        .write("my net/b.csv", "10\n20\n")
        .write("rows.csv", "x[0],x[1]\n5,1\n");
    let utf16: Vec<u8> = format!("\u{feff}{SPEC}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for contents in [SPEC.as_bytes(), &utf16] {
        sandbox.write("my net/net.toml", contents);
        assert_eq!(sandbox.ok(&["eval", "my net/net.toml", "rows.csv"]), "y[0],y[1]\n17,9\n");
    }
}

#[test]
fn a_slip_is_shown_in_its_line() {
    let message = Sandbox::new().write("net.toml", SPEC.replace("bias", "bais")).fails(&["compile", "net.toml"]);
    assert!(message.starts_with("error: unknown key `bais`\n --> net.toml:7:1\n"), "{message}");
    assert!(message.contains("did you mean `bias`?"), "{message}");
}

#[test]
fn the_schema_is_json() {
    let schema: serde_json::Value = serde_json::from_str(&Sandbox::new().ok(&["schema"])).unwrap();
    assert_eq!(schema["required"][0], "outputs");
}

#[test]
fn what_is_past_a_limit_is_refused_within_a_gigabyte() {
    let sandbox = Sandbox::new();
    for (input, neuron, cause) in [
        ("bit[4000000000]", "kind = 'argmax', inputs = ['x']", "the limit is 1000000"),
        ("bit", "kind = 'tlu', inputs = ['x'], weights = [1e999999999]", "limit"),
        ("bit", "kind = 'tlu', inputs = ['prev(x, 1000000000)'], weights = [1]", "limit"),
        (
            "u4",
            "kind = 'discrete', inputs = ['x'], shifts = [0], threshold = 1, statistic = 'moment', order = 1000000",
            "64",
        ),
        ("u1024[1000000]", "kind = 'argmax', inputs = ['x']", "more than 5000000 bits"),
        ("u8[70]", "kind = 'argmax', inputs = ['prev(x, 100000)']", "more than 5000000 bits"),
    ] {
        sandbox.write("net.toml", format!("outputs = ['y']\ninputs.x = '{input}'\nneurons.y = {{ {neuron} }}"));
        let output = sandbox.limited("-v 1048576", &["compile", "net.toml"]);
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && message.contains(cause), "{input}, {neuron}: {message}");
    }
}

#[test]
fn completions_know_the_options() {
    assert!(Sandbox::new().ok(&["completions", "bash"]).contains("--interval"));
}
