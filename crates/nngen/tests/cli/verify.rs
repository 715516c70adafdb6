//! `nngen verify` and `doctor`, and how the program behaves around its tools.

use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use serde_json::Value;

use crate::support::{Sandbox, repo};

/// Random rows meet this neuron's edge about once in a hundred million.
fn wide_neuron(threshold: i64) -> String {
    format!(
        "name = 'net'\noutputs = ['y']\ninputs.x = 'u16[6]'\n\
         neurons.hidden = {{ kind = 'dense', inputs = ['x'], weights = [911, -457, 3, 1289, -733, 58] }}\n\
         neurons.y = {{ kind = 'tlu', inputs = ['hidden'], weights = [1], threshold = {threshold} }}"
    )
}

const PARITY: &str = "outputs = ['y']\ninputs = { a = 'bit', b = 'bit' }\n\
    neurons.y = { kind = 'kobylarz-bradley', terms = [[1, 'a'], [1, 'b'], [-2, 'a', 'b']] }";

/// A hand-written module for `PARITY`, with these statements in its clocked block.
fn parity_with(statements: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let verilog = format!(
        "module net(input clk, rst, in_valid, a, b, output in_ready, output reg out_valid, y);
            reg late;
            assign in_ready = 1;
            always @(posedge clk) begin y <= a ^ b; {statements} end
        endmodule"
    );
    sandbox.write("net.toml", PARITY).write("hand.v", verilog);
    sandbox
}

#[test]
fn a_threshold_that_is_off_by_one_is_caught() {
    let sandbox = Sandbox::new();
    sandbox.write("net.toml", wide_neuron(31_234_567)).write("off.toml", wide_neuron(31_234_568));
    sandbox.ok(&["compile", "off.toml", "-o", "off", "--style", "readable"]);
    let output = sandbox.command(&["verify", "net.toml", "--verilog", "off/net.v", "--json"]).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{message}");
    assert!(message.contains("y: the circuit gives 0, the reference 1") && message.contains("on cycle"), "{message}");

    let result: Value = serde_json::from_slice(&output.stdout).unwrap();
    let inputs = result["mismatch"]["inputs"][0]["elements"].as_array().unwrap();
    let products = inputs.iter().zip([911, -457, 3, 1289, -733, 58]);
    assert_eq!(
        products.map(|(x, weight)| x.as_str().unwrap().parse::<i64>().unwrap() * weight).sum::<i64>(),
        31_234_567
    );
    let waveform = sandbox.read("build/net/net.mismatch.vcd");
    assert!(waveform.contains(&format!("#{}\n", 10 * result["mismatch"]["cycle"].as_u64().unwrap())));
}

#[test]
fn a_late_valid_and_a_missing_reset_are_caught() {
    let verify = ["verify", "net.toml", "--verilog", "hand.v"];
    assert!(parity_with("out_valid <= in_valid && !rst;").ok(&verify).contains("exhaustive: all 4 inputs"));
    let late = parity_with("late <= in_valid && !rst; out_valid <= late && !rst;").fails(&verify);
    assert!(late.contains("out_valid: the circuit gives 0, the reference 1"), "{late}");
    let unreset = parity_with("out_valid <= in_valid;").fails(&verify);
    assert!(unreset.contains("out_valid: the circuit gives 1, the reference 0"), "{unreset}");
}

#[test]
fn a_file_with_other_ports_is_named() {
    let message =
        parity_with("out_valid <= 0;").fails(&["verify", "net.toml", "--verilog", "hand.v", "--combinational"]);
    assert!(message.contains("cannot simulate hand.v") && message.contains("clk"), "{message}");
}

#[test]
fn a_state_machine_is_covered_in_every_state_and_only_once() {
    let sandbox = Sandbox::new();
    let [spec, rows] = ["toml", "csv"].map(|extension| repo(&format!("tests/cases/state_machine.{extension}")));
    // A seed of this run's own keeps an earlier run's result out of it.
    let seed = fastrand::u32(..).to_string();
    let verify =
        ["verify", spec.to_str().unwrap(), "--vectors", rows.to_str().unwrap(), "--expect", "--json", "--seed", &seed];
    let [first, second] =
        [(); 2].map(|()| serde_json::from_str::<Value>(&sandbox.ok(&verify)).unwrap()["report"].clone());
    assert_eq!((&first["exhaustive"], &first["given_samples"]), (&true.into(), &200.into()));
    assert!(
        first["cycles"].as_u64().unwrap() > first["states"].as_u64().unwrap() << first["input_bits"].as_u64().unwrap()
    );
    assert_eq!((&first["reused"], &second["reused"]), (&false.into(), &true.into()));
}

#[test]
fn a_wrong_expected_value_fails() {
    let sandbox = Sandbox::new();
    sandbox.write("net.toml", PARITY).write("rows.csv", "a,b,y\n0,1,1\n1,1,1\n");
    let message = sandbox.fails(&["verify", "net.toml", "--vectors", "rows.csv", "--expect"]);
    assert!(message.contains("rows.csv") && message.contains('3'), "{message}");
}

#[test]
fn the_very_text_of_the_vhdl_is_checked() {
    let sandbox = Sandbox::new();
    sandbox.write("net.toml", PARITY);
    assert!(sandbox.ok(&["verify", "net.toml", "--language", "vhdl", "--interface", "axis"]).contains("all 4 inputs"));
    sandbox.ok(&["compile", "net.toml", "--language", "vhdl", "-o", "out"]);
    let (verify, vhdl) = (["verify", "net.toml", "--vhdl", "out/net.vhd"], sandbox.read("out/net.vhd"));
    assert!(sandbox.ok(&verify).contains("all 4 inputs"));
    sandbox.write("out/net.vhd", vhdl.replace(" xor ", " or "));
    let message = sandbox.fails(&verify);
    assert!(message.contains("y: the circuit gives 1, the reference 0") && message.contains("waveform: "), "{message}");
}

#[test]
fn a_wrong_weight_that_the_output_hides_is_found_in_its_layer() {
    let spec = |changed: i32| {
        let mut random = fastrand::Rng::with_seed(1);
        let mut matrix =
            |rows| (0..rows).map(|_| (0..12).map(|_| random.i32(-7..8)).collect()).collect::<Vec<Vec<_>>>();
        let (mut first, second) = (matrix(12), matrix(6));
        first[3][5] = changed;
        format!(
            "name = 'net'\noutputs = ['y']\ninputs.x = 'u4[12]'\n\
             neurons.hidden = {{ kind = 'dense', inputs = ['x'], weights = {first:?}, activation = 'relu', scale = 0.125, output = 'u4' }}\n\
             neurons.y = {{ kind = 'tlu', inputs = ['hidden'], weights = {second:?}, threshold = 40 }}"
        )
    };
    let sandbox = Sandbox::new();
    sandbox.write("net.toml", spec(2)).write("off.toml", spec(3));
    sandbox.ok(&["compile", "off.toml", "-o", "off", "--interval", "160", "--effort", "low"]);
    assert!(sandbox.ok(&["verify", "off.toml", "--verilog", "off/net.v"]).contains("compared inside it too: hidden"));
    let message = sandbox.fails(&["verify", "net.toml", "--verilog", "off/net.v"]);
    assert!(message.contains("the first layer that differs is `hidden`\n  hidden[3]: "), "{message}");
}

#[test]
fn expecting_nothing_is_a_failure() {
    let sandbox = Sandbox::new();
    sandbox.write("net.toml", PARITY).write("rows.csv", "a,b,y\n0,1,\n1,1,\n");
    assert!(sandbox.fails(&["verify", "net.toml", "--vectors", "rows.csv", "--expect"]).contains("compared nothing"));
}

#[test]
fn a_file_that_tools_read_differently_is_neither_verified_nor_proved() {
    for (statements, reason) in [
        ("\n`ifdef SYNTHESIS\n`endif\n", "line 5: `ifdef"),
        ("\n`include \"valid.vh\"\n", "line 5: `include"),
        ("out_valid = in_valid && !rst;", "line 1: `out_valid` is assigned with `=`"),
    ] {
        for command in ["verify", "prove"] {
            let message = parity_with(statements).fails(&[command, "net.toml", "--verilog", "hand.v"]);
            assert!(message.contains(reason), "{message}");
        }
    }
}

#[test]
fn ports_past_the_limit_are_refused_in_little_memory() {
    let sandbox = Sandbox::new();
    let spec = "outputs = ['y']\ninputs.x = 'u1024[1000000]'\nneurons.y = { kind = 'tlu', inputs = ['x[0]'], weights = [1], threshold = 5 }";
    sandbox.write("wide.toml", spec);
    for command in ["verify", "prove"] {
        let output = sandbox.limited("-v 1000000", &[command, "wide.toml"]);
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && message.contains("limit"), "{message}");
    }
}

#[test]
fn awkward_names_and_folders_with_spaces_work() {
    let sandbox = Sandbox::new();
    let spec = "outputs = ['new']\ninputs = { input = 'u16', reg = 'u8', reg_ = 'bit', clk = 'bit', process = 'bit' }\n\
        neurons.new = { kind = 'tlu', inputs = ['input', 'reg', 'reg_', 'clk', 'process'], weights = [1, -2, 3, 4, 5], threshold = 9 }";
    sandbox.write("my net/2-layer net.toml", spec);
    let run = |args: &[&str]| {
        let mut command = sandbox.command(&[args, &["my net/2-layer net.toml", "-o", "my net/out"]].concat());
        let output = command
            .env("TMPDIR", sandbox.path("my net"))
            .env("NNGEN_CACHE", sandbox.path("my cache"))
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let manifest: Value = serde_json::from_str(&run(&["compile", "--json"])).unwrap();
    let names: Vec<_> =
        manifest["inputs"].as_array().unwrap().iter().map(|port| port["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["input_", "reg__", "reg_", "clk_", "process_"]);
    assert_eq!((&manifest["module"], &manifest["outputs"][0]["name"]), (&"_2_layer_net".into(), &"new_".into()));
    assert!(run(&["verify", "--random", "100"]).contains("sampled, not exhaustive"));
    assert_eq!(std::fs::read_dir(sandbox.path("my net")).unwrap().count(), 2, "nothing is left in TMPDIR");
}

#[test]
fn a_missing_tool_is_named_with_its_package() {
    let sandbox = Sandbox::new();
    sandbox.write("net.toml", PARITY);
    assert!(sandbox.ok(&["doctor"]).contains("Verilator"));
    for args in [["verify", "net.toml"].as_slice(), &["doctor"]] {
        let output = sandbox.command(args).env_clear().output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1) && message.contains("apt install") && message.contains("verilator"),
            "{message}"
        );
    }
}

#[test]
fn an_interrupt_leaves_no_process_and_no_files() {
    let sandbox = Sandbox::new();
    let pipe = sandbox.path("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    // The pipe stays open for as long as this stand-in, or its child, lives.
    let script = format!("#!/bin/sh\n(sleep 30; echo survived) > '{}' &\nwait", pipe.display());
    sandbox.write("net.toml", PARITY).write("script", script);
    // A copy by another process is never open for writing in a thread of this one, which would stop it from running.
    assert!(Command::new("cp").args(["script", "slow"]).current_dir(sandbox.path("")).status().unwrap().success());
    std::fs::set_permissions(sandbox.path("slow"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = sandbox.command(&["verify", "net.toml"]);
    let mut nngen = command.env("NNGEN_VERILATOR", "./slow").env("NNGEN_CACHE", "cache").spawn().unwrap();
    let mut pipe = std::fs::File::open(pipe).unwrap();
    Command::new("sh").args(["-c", &format!("kill {}", nngen.id())]).status().unwrap();
    assert_eq!(nngen.wait().unwrap().signal(), Some(15));
    let mut printed = String::new();
    pipe.read_to_string(&mut printed).unwrap();
    assert_eq!(printed, "");
    for shelf in ["cache/verified", "cache/simulators"] {
        assert!(std::fs::read_dir(sandbox.path(shelf)).unwrap().all(|file| file.unwrap().path().is_file()));
    }
}

#[test]
fn verilog_past_the_limit_reaches_no_tool() {
    let sandbox = Sandbox::new();
    sandbox.write("net.toml", PARITY).write("huge.v", vec![b' '; 41 << 20]);
    for command in ["verify", "prove"] {
        let message = sandbox.fails(&[command, "net.toml", "--verilog", "huge.v"]);
        assert!(message.contains("it takes 41 MiB, and the limit is 40 MiB"), "{message}");
    }
}
