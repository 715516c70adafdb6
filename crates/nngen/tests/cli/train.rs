//! `nngen train`.

use crate::support::{Sandbox, repo};

const XOR: &str = "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n";

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

#[test]
fn a_raw_table_trains_evaluates_and_verifies() {
    let sandbox = Sandbox::new();
    let rows = "ant 6 0,1 ? insect\nbee 6 0,2 y insect\ncat 4 4,5 n mammal\nbat 2 0,5 y mammal\nemu 2 40,0 n bird\n";
    sandbox.write("zoo.data", rows.replace(' ', "\t"));
    for kind in ["tlu", "kobylarz-bradley"] {
        let report =
            sandbox.ok(&words(&format!("train zoo.data --no-header --ignore 1 --target 5 --kind {kind} -o zoo.toml")));
        assert!(report.contains("100% (5 of 5 rows right)"), "{report}");
        assert_eq!(sandbox.ok(&words("eval zoo.toml zoo.data")), "5\ninsect\ninsect\nmammal\nmammal\nbird\n");
    }
    sandbox.ok(&words("verify zoo.toml --vectors zoo.data --expect"));
}

#[test]
fn a_table_that_cannot_be_learnt_writes_nothing_unless_asked() {
    let sandbox = Sandbox::new();
    sandbox.write("xor.csv", XOR);
    let message = sandbox.fails(&words("train xor.csv --kind tlu --target y -o xor.toml"));
    assert!(message.contains("not linearly separable") && message.contains("kobylarz-bradley"), "{message}");
    assert!(!sandbox.path("xor.toml").exists());
    let report =
        sandbox.ok(&words("train xor.csv --kind tlu --target y -o xor.toml --allow-errors --test xor.csv --json"));
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert_eq!((&report["training"]["errors"], &report["test"]["accuracy"]), (&1.into(), &0.75.into()));
}

#[test]
fn rows_are_added_in_place_and_traced() {
    let sandbox = Sandbox::new();
    sandbox
        .write("first.csv", "a,b,y\n0,0,0\n0,1,1\n1,0,1\n")
        .write("more.csv", "Y;B;A\n0;1;1\n")
        .write("xor.csv", XOR);
    sandbox.ok(&words("train first.csv --kind kobylarz-bradley --target y -o xor.toml"));
    let trace = sandbox.ok(&words("train more.csv --from xor.toml -o xor.toml --trace"));
    assert!(trace.contains("y: line 2, refute with F = 2: add -2 a b; F = b + a - 2 a b\n"), "{trace}");
    assert_eq!(sandbox.ok(&words("eval xor.toml xor.csv")), "y\n0\n1\n1\n0\n");
}

#[test]
fn a_discrete_neuron_comes_with_its_surface() {
    let sandbox = Sandbox::new();
    sandbox.write("xor.csv", XOR).ok(&words("train xor.csv --kind discrete --target y -o xor.toml --plot xor.svg"));
    assert_eq!(sandbox.ok(&words("eval xor.toml xor.csv")), "y\n0\n1\n1\n0\n");
    assert!(sandbox.read("xor.svg").contains(">shift of b</text>"));
}

#[test]
fn the_table_is_never_overwritten_and_another_kind_s_option_is_wrong_usage() {
    let sandbox = Sandbox::new();
    sandbox.write("xor.csv", XOR).fails(&words("train xor.csv --kind discrete --target y -o xor.csv"));
    assert_eq!(sandbox.read("xor.csv"), XOR);
    let misused =
        sandbox.command(&words("train xor.csv --kind tlu --compact --target y -o xor.toml")).output().unwrap();
    assert_eq!(misused.status.code(), Some(2));
}

#[test]
fn the_rows_go_beside_the_spec_and_leave_with_it() {
    let sandbox = Sandbox::new();
    sandbox.write("first.csv", "a,b,kind\n0,0,cat\n0,1,dog\n1,0,fox\n").write("more.csv", "a,b,kind\n1,1,dog\n");
    let report = sandbox.ok(&words("train first.csv --kind kobylarz-bradley --target kind -o pets.toml"));
    assert!(report.contains("wrote pets.toml.rows") && !sandbox.read("pets.toml").contains("[training]"), "{report}");
    sandbox.fails(&words("train more.csv --from pets.toml -o pets.toml.rows"));

    std::fs::remove_file(sandbox.path("pets.toml.rows")).unwrap();
    sandbox.ok(&words("train more.csv --from pets.toml -o pets.toml"));
    assert_eq!(sandbox.ok(&words("eval pets.toml first.csv")), "kind\ncat\ndog\nfox\n");
    sandbox.ok(&words("train first.csv --kind tlu --target kind -o pets.toml"));
    assert!(!sandbox.path("pets.toml.rows").exists());
}

#[test]
fn no_test_table_throws_a_finished_training_away() {
    let sandbox = Sandbox::new();
    sandbox.write("rows.csv", "id,a,y\nw,1,0\nx,2,0\ny,7,1\nz,8,1\n").write("test.csv", "a,y\n1,0\n2.5,0\n8,1\n");
    let train = |spec| format!("train rows.csv --kind tlu --target y --ignore id --test test.csv -o {spec}");
    assert!(sandbox.ok(&words(&train("a.toml"))).contains("test accuracy: 66.6% (2 of 3 rows right)"));
    assert!(sandbox.ok(&words(&train("a.toml --clamp"))).contains("test accuracy: 100%"));
    sandbox.write("test.csv", "a,y\n1,0\n2\n3,1\n");
    assert!(sandbox.fails(&words(&train("b.toml"))).contains("b.toml is written, but cannot be tested"));
    assert!(sandbox.path("b.toml").exists());
}

#[test]
fn no_output_replaces_redirected_input_or_another_output() {
    let sandbox = Sandbox::new();
    sandbox.write("xor.csv", XOR).fails(&words("train xor.csv --kind discrete --target y -o both --plot both"));
    let mut command = sandbox.command(&words("train - --kind discrete --target y -o xor.csv"));
    assert!(!command.stdin(std::fs::File::open(sandbox.path("xor.csv")).unwrap()).output().unwrap().status.success());
    assert!(sandbox.read("xor.csv") == XOR && !sandbox.path("both").exists());
}

/// Rows of a whole number, a measurement and a colour, with an answer that depends on them.
fn table(seed: u64, title: &str, answer: impl Fn(u8, f64, bool) -> String) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    let row = |id| {
        let (count, level, is_red) = (rng.u8(..64), f64::from(rng.u16(..1000)) / 100.0, rng.bool());
        format!("{id},{count},{level:.2},{},{}\n", if is_red { "red" } else { "blue" }, answer(count, level, is_red))
    };
    format!("id,count,level,colour,{title}\n{}", (0..300).map(row).collect::<String>())
}

fn report(sandbox: &Sandbox, line: &str) -> serde_json::Value {
    serde_json::from_str(&sandbox.ok(&words(&format!("{line} --json")))).unwrap()
}

#[test]
fn a_budget_gives_a_classifier_that_fits_it() {
    let sandbox = Sandbox::new();
    let class = |count, level, is_red| {
        ["ant", "bee", "cow"][usize::from(count >= 32) + usize::from(is_red && level > 5.0)].into()
    };
    sandbox.write("rows.csv", table(1, "kind", class)).write("test.csv", table(2, "kind", class));
    let found =
        report(&sandbox, "train rows.csv --target kind --cells 20 --effort low --test test.csv --plot front.svg");
    assert!(
        found["test"]["accuracy"].as_f64() > Some(0.95) && found["score"]["accuracy"].as_f64() > Some(0.9),
        "{found}"
    );
    sandbox.ok(&words("compile rows.toml --combinational -o out"));
    let manifest: serde_json::Value = serde_json::from_str(&sandbox.read("out/rows.json")).unwrap();
    assert!(manifest["estimated_cells"] == found["cells"] && found["cells"].as_u64() <= Some(20), "{found}");
    let spec = sandbox.read("rows.toml");
    assert!(spec.contains("count = \"u6\"") && !spec.contains("columns.count") && !spec.contains("id ="), "{spec}");
    assert!(sandbox.read("front.svg").contains("accuracy on held-out rows"));
    assert!(sandbox.fails(&words("train rows.csv --target kind --cells 20")).contains("rows.toml exists"));
}

#[test]
fn a_budget_gives_a_quantity_too() {
    let sandbox = Sandbox::new();
    let price = |count, level, _| format!("{:.2}", 100.0 + f64::from(count) / 2.0 + 3.0 * level);
    sandbox.write("rows.csv", table(1, "price (EUR)", price)).write("test.csv", table(2, "price (EUR)", price));
    let found = report(&sandbox, "train rows.csv --target 5 --cells 60 --effort low --test test.csv");
    // Always answering with the mean is off by 12.7.
    assert!(found["test"]["rms_error"].as_f64().unwrap() < 4.0, "{found}");
    assert!(sandbox.fails(&words("train rows.csv --target 5 --kind tlu -o tlu.toml")).contains("is a quantity"));
}

#[test]
fn the_papers_kinds_keep_to_a_budget_or_say_what_they_need() {
    let sandbox = Sandbox::new();
    sandbox
        .write("rows.csv", table(1, "y", |count, level, _| u8::from(f64::from(count) > 5.0 * level + 7.0).to_string()));
    let train = "train rows.csv --kind tlu --target y -o y.toml";
    let exact = report(&sandbox, &format!("{train} --cells 1000"))["cells"].as_u64().unwrap();
    assert!(sandbox.fails(&words(&format!("{train} --cells 5"))).contains("no network of this kind fits in 5 cells"));
    let coarse = report(&sandbox, &format!("{train} --cells {} --allow-errors", exact / 2));
    assert!(
        coarse["cells"].as_u64() <= Some(exact / 2) && coarse["training"]["accuracy"].as_f64() > Some(0.85),
        "{coarse}"
    );
}

#[test]
fn the_accelerometer_s_classifier_tells_the_activities_of_another_recording() {
    let [spec, rows] = ["activity.toml", "test.csv"].map(|name| repo("examples/accelerometer").join(name));
    let sandbox = Sandbox::new();
    let output = sandbox.command(&["eval", spec.to_str().unwrap(), rows.to_str().unwrap()]).output().unwrap();
    assert_eq!(String::from_utf8(output.stderr).unwrap(), "accuracy: 99.5% (233 of 234 rows right)\n");
}
