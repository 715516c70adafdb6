//! `nngen eval`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Sandbox, repo};

const DOUBLE: &str = "outputs = ['y']\ninputs.x = 'u8'\nneurons.y = { kind = 'dense', inputs = ['x'], weights = [2] }";

#[test]
fn every_case_and_workload_gives_its_recorded_outputs() {
    let sandbox = Sandbox::new();
    for folder in ["tests/cases", "bench/workloads", "bench/extra"] {
        let files = fs::read_dir(repo(folder)).unwrap().map(|entry| entry.unwrap().path());
        let specs: Vec<_> = files.filter(|path| path.extension().is_some_and(|end| end == "toml")).collect();
        assert!(specs.len() >= 10, "{folder}");
        for spec in specs {
            let rows = spec.with_extension("csv");
            let printed = sandbox.ok(&["eval", spec.to_str().unwrap(), rows.to_str().unwrap()]);
            let recorded = fs::read_to_string(rows).unwrap();
            assert_eq!(printed.lines().count(), recorded.lines().count(), "{spec:?}");
            // The outputs are each file's last columns.
            for (printed, recorded) in printed.lines().zip(recorded.lines()) {
                assert!(recorded.ends_with(&format!(",{printed}")), "{spec:?}: {printed} for {recorded}");
            }
        }
    }
}

/// The outputs of one neuron `y`, which reads `x`, for rows that are read by position.
fn outputs(ty: &str, keys: &str, rows: &[&str]) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.write("y.toml", format!("outputs = ['y']\ninputs.x = '{ty}'\nneurons.y = {{ inputs = ['x'], {keys} }}"));
    sandbox.write("rows.csv", rows.join("\n"));
    sandbox.ok(&["eval", "y.toml", "rows.csv", "--no-header"]).lines().skip(1).map(String::from).collect()
}

#[test]
fn no_sum_overflows() {
    let keys = format!("kind = 'dense', weights = {:?}", [-32; 64]);
    let rows = ["127", "-128"].map(|value| [value; 64].join(","));
    assert_eq!(outputs("i8[64]", &keys, &[&rows[0], &rows[1]]), ["-260096", "262144"]);
}

#[test]
fn sums_and_thresholds_are_exact_at_every_width() {
    for edge in [1u128 << 15, (1 << 24) + 1, 1 << 31, (1 << 53) + 1, 1 << 63, (1 << 64) + 1, 1 << 127] {
        let (ty, below, at) = (format!("u{}", edge.ilog2() + 1), (edge - 1).to_string(), edge.to_string());
        assert_eq!(
            outputs(&ty, &format!("kind = 'tlu', weights = [1], threshold = {at}.0"), &[&below, &at]),
            ["0", "1"]
        );
        assert_eq!(outputs("bit", &format!("kind = 'dense', weights = [{below}.0], bias = 1"), &["1"]), [at]);
    }
}

#[test]
fn a_threshold_outside_the_sums_gives_a_constant() {
    let keys = "kind = 'tlu', weights = [[1], [1], [1], [1]], threshold = [127, 128, 1e30, -1e30]";
    assert_eq!(outputs("i8", keys, &["127", "126", "-128"]), ["1,0,0,1", "0,0,0,1", "0,0,0,1"]);
}

#[test]
fn dead_neurons_and_unused_inputs_keep_their_columns() {
    let keys = "kind = 'dense', activation = 'relu', weights = [[0, 0], [0, 0], [1, 0]], bias = [5, 0, 0]";
    assert_eq!(outputs("u4[2]", keys, &["3,15"]), ["5,0,3"]);
}

#[test]
fn an_unsigned_value_is_not_read_as_signed() {
    assert_eq!(outputs("u6", "kind = 'dense', weights = [-1]", &["63"]), ["-63"]);
}

#[test]
fn the_past_carries_through_a_long_table_from_standard_input() {
    let sandbox = Sandbox::new();
    let total = "outputs = ['total']\ninputs.x = 'u8'\n\
                 neurons.total = { kind = 'dense', inputs = ['x', 'prev(total)'], weights = [1, 1], output = 'u32' }";
    sandbox.write("total.toml", total).write("rows.csv", format!("x\n{}", "3\n".repeat(200_000)));
    let mut command = sandbox.command(&["eval", "total.toml", "-o", "out.csv"]);
    assert!(command.stdin(File::open(sandbox.path("rows.csv")).unwrap()).status().unwrap().success());
    assert!(sandbox.read("out.csv").lines().skip(1).eq((1..=200_000).map(|row| (3 * row).to_string())));
}

#[test]
fn a_failure_leaves_files_as_they_were() {
    let sandbox = Sandbox::new();
    sandbox.write("double.toml", DOUBLE).write("rows.csv", "x\n1\n256\n").write("out.csv", "old");
    let message = sandbox.fails(&["eval", "double.toml", "rows.csv", "-o", "out.csv"]);
    assert!(message.contains("rows.csv, line 3 (row 2), column `x`: `256` does not fit"), "{message}");
    assert_eq!(sandbox.read("out.csv"), "old");

    sandbox.write("rows.csv", "x\n1\n").fails(&["eval", "double.toml", "rows.csv", "-o", "rows.csv"]);
    assert_eq!(sandbox.read("rows.csv"), "x\n1\n");
    assert!(sandbox.fails(&["eval", "double.toml", "rows.csv", "-o", "/dev/full"]).contains("No space left"));
}

#[test]
fn a_closed_pipe_is_quiet() {
    let sandbox = Sandbox::new();
    sandbox.write("double.toml", DOUBLE).write("rows.csv", format!("x\n{}", "100\n".repeat(200_000)));
    let mut command = sandbox.command(&["eval", "double.toml", "rows.csv"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap(), "200");
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn raw_passes_over_columns_and_decode() {
    let sandbox = Sandbox::new();
    sandbox.write("double.toml", format!("{DOUBLE}\ncolumns.x.scale = 10\ndecode.y.scale = 0.01"));
    sandbox.write("rows.csv", "x\n3\n");
    assert_eq!(sandbox.ok(&["eval", "double.toml", "rows.csv"]), "y\n0.6\n");
    assert_eq!(sandbox.ok(&["eval", "double.toml", "rows.csv", "--raw"]), "y\n6\n");
}

#[test]
fn any_number_of_threads_gives_the_rows_in_order_and_the_first_fault() {
    let sandbox = Sandbox::new();
    let lagged = DOUBLE.replace("['x'], weights = [2]", "['x', 'prev(x, 70000)'], weights = [2, 1]");
    let value = |row: usize| row * row % 251;
    let rows: String = (0..300_000).map(|row| format!("{}\n", value(row))).collect();
    sandbox.write("double.toml", DOUBLE).write("lagged.toml", lagged).write("none.csv", "x\n");
    sandbox.write("rows.csv", format!("x\n{rows}")).write("bad.csv", format!("x\n{rows}-1\n{rows}\"\n"));
    for (threads, (spec, lag)) in
        ["1", "2", "8"].into_iter().flat_map(|n| [(n, ("double.toml", 0)), (n, ("lagged.toml", 1))])
    {
        let run = |rows| sandbox.command(&["eval", spec, rows]).env("RAYON_NUM_THREADS", threads).output().unwrap();
        let wanted = (0..300_000_usize).map(|row| 2 * value(row) + lag * row.checked_sub(70_000).map_or(0, value));
        assert!(run("rows.csv").stdout.lines().skip(1).map(|line| line.unwrap().parse::<usize>().unwrap()).eq(wanted));
        assert!(String::from_utf8(run("bad.csv").stderr).unwrap().contains("line 300002 (row 300001), column `x`"));
        assert_eq!(run("none.csv").stdout, b"y\n");
    }
}

#[test]
fn answers_in_the_table_give_an_accuracy_beside_the_rows() {
    let sandbox = Sandbox::new();
    let rows: String =
        (0..100_000).map(|row| format!("{},{}\n", row % 100, 2 * (row % 100) + u32::from(row % 4 == 0))).collect();
    sandbox
        .write("double.toml", DOUBLE)
        .write("named.csv", format!("x,y\n{rows}"))
        .write("other.csv", format!("x,t\n{rows}"));
    let said = |args: &[&str]| String::from_utf8(sandbox.command(args).output().unwrap().stderr).unwrap();
    let accuracy = "accuracy: 75% (75000 of 100000 rows right)\n";
    assert_eq!(said(&["eval", "double.toml", "named.csv"]), accuracy);
    assert_eq!(said(&["eval", "double.toml", "other.csv", "--target", "t"]), accuracy);
    assert_eq!(said(&["eval", "double.toml", "other.csv"]), "");
    assert_eq!(said(&["eval", "double.toml", "named.csv", "--ignore", "y"]), "");
}

#[test]
fn a_spec_s_weights_are_never_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.write("double.toml", DOUBLE.replace("[2]", "'w.csv'")).write("w.csv", "2\n").write("rows.csv", "x\n1\n");
    sandbox.fails(&["eval", "double.toml", "rows.csv", "-o", "w.csv"]);
    sandbox.fails(&["convert", "double.toml", "--to", "tlu", "-o", "w.csv"]);
    assert_eq!(sandbox.read("w.csv"), "2\n");
}

#[test]
fn only_a_window_s_last_sample_gives_a_result_and_ports_shows_them_all() {
    let sandbox = Sandbox::new();
    sandbox.write("w.toml", format!("window = 3\nstride = 7\n{DOUBLE}\ncolumns.x.scale = 10\ndecode.y.scale = 0.5"));
    sandbox.write("rows.csv", format!("x\n{}", (0..200_000).map(|row| format!("{}\n", row % 25)).collect::<String>()));
    let wanted = (2..200_000).step_by(7).map(|row| (row % 25 * 10).to_string());
    assert!(sandbox.ok(&["eval", "w.toml", "rows.csv"]).lines().skip(1).eq(wanted));

    let ports = sandbox.ok(&["eval", "w.toml", "rows.csv", "--ports"]);
    assert!(ports.starts_with("x,y\n0,\n10,\n20,40\n30,\n") && ports.lines().count() == 200_001);
    let again = sandbox.write("ports.csv", &ports).command(&["eval", "w.toml", "ports.csv", "--raw"]).output().unwrap();
    assert_eq!(String::from_utf8(again.stderr).unwrap(), "accuracy: 100% (28572 of 28572 rows right)\n");
}
