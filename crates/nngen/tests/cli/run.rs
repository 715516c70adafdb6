//! `nngen run`, against bitstreams in Verilator.

use nngen_board::{Built, Model, Simulation};
use serde_json::Value;

use crate::support::{Sandbox, repo};

/// A spec in `n.toml`, and random values from `range` for its vector `x` in `rows.csv`.
fn sandbox_with(spec: &str, width: usize, range: std::ops::Range<i32>, rows: usize) -> Sandbox {
    let mut random = fastrand::Rng::with_seed(3);
    let header: Vec<String> = (0..width).map(|at| format!("x[{at}]")).collect();
    let rows = (0..rows).map(|_| (0..width).map(|_| random.i32(range.clone()).to_string()).collect::<Vec<_>>());
    let table: String = [header].into_iter().chain(rows).map(|cells| cells.join(",") + "\n").collect();
    let sandbox = Sandbox::new();
    sandbox.write("n.toml", spec).write("rows.csv", table);
    sandbox
}

/// Checks that the rows are those of `eval`, and gives the summary.
fn run(sandbox: &Sandbox, args: &[&str]) -> Value {
    let output = sandbox.command(&[&["run", "n.toml", "rows.csv", "--json"], args].concat()).output().unwrap();
    let messages = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{messages}");
    assert_eq!(String::from_utf8(output.stdout).unwrap(), sandbox.ok(&["eval", "n.toml", "rows.csv"]));
    serde_json::from_str(messages.lines().last().unwrap()).unwrap()
}

#[test]
fn more_inputs_than_pins_run_through_the_serial_shell() {
    let weights: Vec<&str> = ["1", "-1"].into_iter().cycle().take(132).collect();
    let spec = format!(
        "outputs = ['y']\ninputs.x = 'bit[132]'\nneurons.y = {{ kind = 'dense', inputs = ['x'], weights = [{}] }}",
        weights.join(", ")
    );
    let summary = run(&sandbox_with(&spec, 132, 0..2, 20), &["--simulate", "--board", "icebreaker", "--clock", "24"]);
    assert_eq!(summary["simulated"], "the unpacked bitstream, with an ideal PLL");
    assert_eq!(summary["recoveries"], 0);
}

#[test]
fn signed_constants_survive_synthesis_on_a_board_whose_netlist_stands_in() {
    let spec = "outputs = ['y']\ninputs.x = 'i8[2]'
        neurons.y = { kind = 'dense', inputs = ['x'], weights = [[7, -8], [-8, 0]] }";
    let summary = run(&sandbox_with(spec, 2, -128..128, 100), &["--simulate", "--board", "upduino3"]);
    assert!(summary["simulated"].as_str().unwrap().starts_with("the routed netlist"));
}

#[test]
fn wide_inputs_and_weights_wait_in_block_ram() {
    let mut random = fastrand::Rng::with_seed(4);
    let weights: Vec<Vec<i32>> = (0..2).map(|_| (0..160).map(|_| random.i32(-8..8)).collect()).collect();
    let spec = format!(
        "outputs = ['y']\ninputs.x = 'u8[160]'\nneurons.y = {{ kind = 'dense', inputs = ['x'], weights = {weights:?} }}"
    );
    let sandbox = sandbox_with(&spec, 160, 0..256, 8);
    assert_eq!(run(&sandbox, &["--simulate", "--board", "icestick", "--fault", "reset=700"])["recoveries"], 1);
    let json: Value = serde_json::from_str(&sandbox.read("build/n/n.json")).unwrap();
    assert_eq!(json["options"]["interface"], "serial");
    assert!(json["build"]["rams"] != 0 && json["build"]["rams"] == json["estimated_rams"], "{json}");
}

#[test]
fn a_design_with_state_never_gives_a_wrong_row() {
    let sandbox = Sandbox::new();
    let case = |extension| std::fs::read_to_string(repo(&format!("tests/cases/state_machine.{extension}"))).unwrap();
    sandbox.write("n.toml", case("toml")).write("rows.csv", case("csv"));
    let simulate = ["--simulate", "--board", "icestick", "--clock", "6"];
    let faults = "lose-request=100,corrupt-request=900,lose-reply=300,corrupt-reply=700,reset=2000,drift=2";
    let summary = run(&sandbox, &[&simulate[..], &["--fault", faults]].concat());
    assert!(summary["recoveries"].as_u64().unwrap() >= 2, "{summary}");

    let args = [&["run", "n.toml", "rows.csv", "--fault", "unplug=500"], &simulate[..]].concat();
    let unplugged = sandbox.command(&args).output().unwrap();
    assert_eq!(unplugged.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&unplugged.stderr).contains("was the cable unplugged?"));
    assert!(sandbox.ok(&["eval", "n.toml", "rows.csv"]).as_bytes().starts_with(&unplugged.stdout));

    // With --port, the same bitstream is a board like any other.
    let model = Model::of(&Built::load(&sandbox.path("build/n/n.bin")).unwrap()).unwrap();
    let (cable, terminal) = serial2::SerialPort::pair().unwrap();
    let _board = Simulation::behind(Box::new(cable), &model, &[]).unwrap();
    let port = rustix::termios::ttyname(&terminal, Vec::new()).unwrap();
    let port = port.to_str().unwrap();
    let first = nngen_link::Line::open(port.as_ref(), nngen_link::Dtr::Released).unwrap();
    assert!(sandbox.fails(&["run", "n.toml", "rows.csv", "--port", port]).contains("close the other program"));
    drop(first);
    assert_eq!(run(&sandbox, &["--board", "icestick", "--port", port])["simulated"], Value::Null);

    sandbox.write("n.toml", case("toml").replace("[0, 1, -1]", "[0, 2, -1]"));
    for way in [&["--port", port][..], &["--simulate", "--bitstream", "build/n/n.bin"]] {
        assert!(sandbox.fails(&[&["run", "n.toml", "rows.csv"], way].concat()).contains("stale bitstream"));
    }
    assert!(sandbox.fails(&["run", "n.toml", "rows.csv", "--port", "gone"]).contains("cannot open the serial port"));
}

#[test]
fn a_retrained_spec_is_loaded_with_no_synthesis() {
    let spec = |seed: u64, rows: usize| {
        let mut random = fastrand::Rng::with_seed(seed);
        let weights: Vec<Vec<i32>> = (0..rows).map(|_| (0..16).map(|_| random.i32(-127..128)).collect()).collect();
        let layer = format!("kind = 'dense', inputs = ['x'], weights = {weights:?}, scale = 0.002, output = 'i8'");
        format!("outputs = ['y']\ninputs.x = 'i8[16]'\nneurons.y = {{ {layer} }}")
    };
    let sandbox = sandbox_with(&spec(1, 8), 16, -128..128, 3);
    sandbox.ok(&["build", "n.toml", "--board", "icebreaker", "--reloadable"]);
    let simulate = ["--simulate", "--bitstream", "build/n/n.bin"];
    let failure = |more: &[&str]| sandbox.fails(&[&["run", "n.toml", "rows.csv"], &simulate[..], more].concat());
    assert!(failure(&["--fault", "corrupt-weights=9"]).contains("missing, damaged"));

    sandbox.write("n.toml", spec(2, 8));
    assert!(failure(&[]).contains("stale weights"));
    let load =
        sandbox.command(&["load", "n.toml"]).env("NNGEN_ICEPROG", "true").env("NNGEN_YOSYS", "false").output().unwrap();
    assert!(String::from_utf8(load.stdout).unwrap().contains("programmed icebreaker with build/n/n.flash.bin"));
    run(&sandbox, &simulate);

    sandbox.write("n.toml", spec(2, 9));
    assert!(sandbox.fails(&["load", "n.toml", "--simulate"]).contains("other shapes"));
}
