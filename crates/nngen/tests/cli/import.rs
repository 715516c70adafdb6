//! `nngen import`, on files from real exporters.

use serde_json::Value;

use crate::support::{Sandbox, repo};

fn example(name: &str) -> String {
    repo("examples/models").join(name).display().to_string()
}

fn cells(table: &str) -> Vec<Vec<&str>> {
    table.lines().skip(1).map(|line| line.split(',').collect()).collect()
}

fn numbers(row: &[&str]) -> Vec<f64> {
    row.iter().map(|cell| cell.parse().unwrap()).collect()
}

/// The cell itself if it is the only one, and otherwise the place of the greatest.
fn class(row: &Vec<&str>) -> String {
    match row[..] {
        [label] => label.into(),
        _ => numbers(row).iter().position(|&x| numbers(row).iter().all(|&other| other <= x)).unwrap().to_string(),
    }
}

/// The import's summary, the spec's outputs for the example rows, and the model's.
fn import(name: &str, options: &[&str]) -> (Value, String, String) {
    let sandbox = Sandbox::new();
    let rows = std::fs::read_to_string(example("rows.csv")).unwrap();
    sandbox.write(
        "inputs.csv",
        String::from_iter(rows.lines().map(|line| format!("{}\n", line.rsplit_once(',').unwrap().0))),
    );
    let summary =
        sandbox.ok(&[&["import", &example(&format!("{name}.onnx")), "-o", "net.toml", "--json"], options].concat());
    let expected = std::fs::read_to_string(example(&format!("{name}.csv"))).unwrap();
    (serde_json::from_str(&summary).unwrap(), sandbox.ok(&["eval", "net.toml", "inputs.csv"]), expected)
}

/// Of the 200 rows.
fn agreeing(ours: &str, theirs: &str) -> usize {
    cells(ours).iter().zip(&cells(theirs)).filter(|(ours, theirs)| class(ours) == class(theirs)).count()
}

fn greatest_error(ours: &str, theirs: &str) -> f64 {
    let (ours, theirs) = (numbers(&cells(ours).concat()), numbers(&cells(theirs).concat()));
    assert_eq!(ours.len(), theirs.len());
    ours.iter().zip(theirs).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

#[test]
fn quantized_models_give_their_runtimes_scores_and_classes() {
    for name in ["brevitas_4bit", "brevitas_dynamo", "brevitas_qcdq", "brevitas_mixed", "ort_qdq"] {
        let (summary, ours, theirs) = import(name, &[]);
        assert_eq!(summary["exact"], true, "{name}");
        assert!(greatest_error(&ours, &theirs) < 1e-4, "{name}");
        let (_, ours, theirs) = import(name, &["--classify"]);
        assert!(ours.starts_with("label\n"));
        assert_eq!(agreeing(&ours, &theirs), 200, "{name}");
    }
}

#[test]
fn float_models_agree_as_reported() {
    let rows = example("rows.csv");
    for name in ["torch_relu", "torch_script", "keras_softmax", "sklearn_names", "sklearn_binary", "sklearn_linear"] {
        let (summary, ours, theirs) = import(name, &["--calibrate", &rows, "--classify", "--test", &rows]);
        let count = agreeing(&ours, &theirs);
        assert!(count >= 198, "{name}: {count}");
        assert_eq!(summary["exact"], false);
        assert_eq!(summary["test"]["agreement"], count as f64 / 200.0, "{name}");
        assert_eq!(
            (&summary["comparison"]["held_out"], &summary["comparison"]["agreement"]),
            (&true.into(), &1.0.into())
        );
    }
    let (summary, ours, theirs) = import("sklearn_regression", &["--calibrate", &rows, "--bits", "8"]);
    let error = greatest_error(&ours, &theirs);
    assert!(error < 0.1 && (summary["comparison"]["greatest_error"].as_f64().unwrap() - error).abs() < 1e-4);
}

#[test]
fn widths_are_chosen_or_searched_for() {
    let rows = example("rows.csv");
    let widths = |summary: &Value| {
        Vec::from_iter(summary["approximations"].as_array().unwrap().iter().map(|part| part["bits"].as_u64().unwrap()))
    };
    let (summary, ..) = import("torch_relu", &["--calibrate", &rows, "--bits", "6", "--weight-bits", "3"]);
    assert_eq!(widths(&summary), [6, 3, 6, 3]);
    assert_eq!(summary["comparison"]["columns"], serde_json::json!(["a", "b", "c", "d", "e", "f"]));
    let (summary, ours, theirs) =
        import("torch_relu", &["--calibrate", &rows, "--classify", "--agreement", "0.97", "--test", &rows]);
    assert!(widths(&summary).iter().all(|&bits| bits < 8) && agreeing(&ours, &theirs) >= 194);
    let labels = std::fs::read_to_string(&rows).unwrap();
    let right = cells(&labels).iter().zip(cells(&ours)).filter(|(row, ours)| row[6] == ours[0]).count();
    assert_eq!(summary["test"]["accuracy"], right as f64 / 200.0);
}

#[test]
fn an_imported_spec_passes_verify_on_the_models_rows() {
    let (sandbox, rows) = (Sandbox::new(), example("rows.csv"));
    sandbox.ok(&["import", &example("torch_script.onnx"), "--calibrate", &rows, "--bits", "4"]);
    sandbox.ok(&["verify", "torch_script.toml", "--vectors", &rows, "--random", "200"]);
}

#[test]
fn a_convolutional_model_gives_its_executors_classes() {
    let (sandbox, rows) = (Sandbox::new(), example("digits_cnn.rows.csv"));
    let summary =
        sandbox.ok(&["import", &example("digits_cnn.onnx"), "--classify", "--input-type", "u8", "--test", &rows]);
    assert!(summary.contains("(exact)") && summary.contains("Accuracy: 96.00%"), "{summary}");
    let expected = std::fs::read_to_string(example("digits_cnn.csv")).unwrap();
    assert_eq!(sandbox.ok(&["eval", "digits_cnn.toml", &rows]), expected);
}

#[test]
fn a_streaming_model_gives_tensorflow_lite_micros_bytes() {
    let sandbox = Sandbox::new();
    assert!(sandbox.ok(&["import", &example("streaming.tflite")]).contains("(exact)"));
    let ours = sandbox.ok(&["eval", "streaming.toml", &example("streaming.rows.csv"), "--raw"]);
    assert_eq!(cells(&ours), cells(&std::fs::read_to_string(example("streaming.csv")).unwrap()));
    sandbox.write("model.keras", "PK\x03\x04");
    assert!(sandbox.fails(&["import", "model.keras"]).contains("model.export("));
}

#[test]
fn a_budget_gets_an_imitation_that_fits() {
    let (summary, ours, theirs) =
        import("torch_relu", &["--calibrate", &example("rows.csv"), "--classify", "--cells", "100"]);
    assert!(summary["exact"] == false && summary["fitted"]["cells"].as_u64().unwrap() <= 100);
    assert!(agreeing(&ours, &theirs) >= 170);
}

#[test]
fn a_window_over_a_sensor_gives_the_models_results_for_its_samples() {
    let sandbox = Sandbox::new();
    let model = example("brevitas_4bit.onnx");
    sandbox.write("samples.csv", "a,b\n0.5,-1\n2,0.25\n-1.5,1\n0,3\n");
    sandbox.write("windows.csv", "c0,c1,c2,c3,c4,c5\n0.5,-1,2,0.25,-1.5,1\n2,0.25,-1.5,1,0,3\n");
    sandbox.ok(&["import", &model, "-o", "whole.toml"]);
    let summary = sandbox.ok(&[
        "import",
        &model,
        "-o",
        "stream.toml",
        "--window",
        "3",
        "--sensor",
        "i8:1/4",
        "--test",
        "samples.csv",
    ]);
    assert!(summary.contains("(exact): a: i8, b: i8"), "{summary}");
    assert!(
        greatest_error(
            &sandbox.ok(&["eval", "stream.toml", "samples.csv"]),
            &sandbox.ok(&["eval", "whole.toml", "windows.csv"])
        ) < 1e-6
    );
}

#[test]
fn refusals_say_what_to_do_and_leave_every_file_alone() {
    let sandbox = Sandbox::new();
    let model = std::fs::read(example("torch_relu.onnx")).unwrap();
    sandbox.write("my net.onnx", &model).write("half.onnx", &model[..model.len() / 2]).write("text.onnx", "a,b\n1,2\n");
    assert!(sandbox.fails(&["import", "my net.onnx"]).contains("torch_relu.onnx.data"));
    let data = std::fs::read(example("torch_relu.onnx.data")).unwrap();
    sandbox.write("torch_relu.onnx.data", &data);
    let message = sandbox.fails(&["import", "my net.onnx", "-o", "net.toml"]);
    assert!(message.contains("nngen import 'my net.onnx' -o net.toml --calibrate ROWS.csv"), "{message}");
    for name in ["half.onnx", "text.onnx"] {
        assert!(sandbox.fails(&["import", name, "-o", "net.toml"]).contains(&format!("{name}: not an ONNX or")));
    }
    assert!(!sandbox.path("net.toml").exists());

    let calibrate = ["import", "my net.onnx", "--calibrate", &example("rows.csv")];
    sandbox.fails(&[&calibrate[..], &["-o", "torch_relu.onnx.data"]].concat());
    assert_eq!(std::fs::read(sandbox.path("torch_relu.onnx.data")).unwrap(), data);
    sandbox.write("my net.toml", "edited").fails(&calibrate);
    assert_eq!(sandbox.read("my net.toml"), "edited");
}
