//! `nngen build`, `flash` and `boards`, with the real tools.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::Value;

use crate::support::{Sandbox, repo};

const SMALL: &str = "outputs = ['y']
inputs = { x = 'u2[3]' }
neurons.y = { kind = 'tlu', inputs = ['x'], weights = [3, -2, 1] }";

/// A loop that must close in one cycle, and cannot at 100 MHz.
const SLOW_LOOP: &str = "outputs = ['s']
inputs = { x = 'i12' }
neurons.s = { kind = 'dense', inputs = ['x', 'prev(s)'], weights = [1, -0.671875], output = 'i12' }";

fn sandbox_with(spec: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("n.toml", spec);
    sandbox
}

fn record(sandbox: &Sandbox, args: &[&str]) -> Value {
    serde_json::from_str(&sandbox.ok(&[&["build", "n.toml", "--json"], args].concat())).unwrap()
}

fn shell(sandbox: &Sandbox, script: &str) -> String {
    let output = Command::new("sh").args(["-ec", script]).current_dir(sandbox.path(".")).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Runs nngen with a shell script in place of a tool, and gives its success and all that it printed.
fn with_mock(sandbox: &Sandbox, variable: &str, script: &str, args: &[&str]) -> (bool, String) {
    // Another thread's fork could hold a file of ours open for writing, which would keep it from running.
    sandbox.write("mock.txt", format!("#!/bin/sh\nhere=$(dirname \"$0\")\n{script}\n"));
    shell(sandbox, "cp mock.txt mock; chmod +x mock");
    let output = sandbox.command(args).env(variable, sandbox.path("mock")).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn a_build_is_recorded_repeatable_and_reused_in_a_folder_with_a_space() {
    let sandbox = Sandbox::new();
    sandbox.write("my net/2-layer net.toml", SMALL);
    let build = || {
        let args = ["build", "my net/2-layer net.toml", "--board", "icestick", "--baud", "115200", "-o", "my net/out"];
        let output = sandbox.command(&args).env("TMPDIR", sandbox.path("my net")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let summary = build();
    for words in ["verified _2_layer_net", " of 1280 cells", "MHz after routing; runs at 12 MHz", "115200 baud"] {
        assert!(summary.contains(words), "{summary}");
    }
    let file = |extension: &str| sandbox.path(&format!("my net/out/_2_layer_net.{extension}"));
    let bitstream = fs::read(file("bin")).unwrap();
    let json: Value = serde_json::from_slice(&fs::read(file("json")).unwrap()).unwrap();
    assert_eq!(json["build"]["sha256"]["_2_layer_net.bin"], nngen_tools::cache::sha256(&bitstream));
    assert_eq!(json["options"]["timing"]["clock"], 12.0);

    let ports = serde_json::from_value(json.clone()).unwrap();
    let estimate = nngen_board::shell_cells(&ports, nngen::Interface::Parallel) as u64;
    let shell_cells = json["build"]["cells"].as_u64().unwrap() - json["estimated_cells"].as_u64().unwrap();
    assert!(estimate.abs_diff(shell_cells) < 25, "the shell takes {shell_cells} cells, not {estimate}");

    sandbox.ok(&["compile", "my net/2-layer net.toml", "--board", "icestick", "-o", "core"]);
    assert_eq!(sandbox.read("core/_2_layer_net.v"), fs::read_to_string(file("v")).unwrap());

    assert!(build().contains("kept the unchanged"));
    assert_ne!(sandbox.path("my net/out/_2_layer_net.build.sh").metadata().unwrap().permissions().mode() & 0o100, 0);
    shell(&sandbox, "rm 'my net'/out/*.bin 'my net'/out/*.netlist.json; 'my net'/out/*.sh");
    assert_eq!(fs::read(file("bin")).unwrap(), bitstream);

    fs::write(file("bin"), "spoilt").unwrap();
    assert!(build().contains("wrote"));
    assert_eq!(fs::read(file("bin")).unwrap(), bitstream);
}

/// The other boards are built for in other tests.
#[test]
fn a_faster_clock_comes_from_the_pll_or_is_refused() {
    let sandbox = sandbox_with(SMALL);
    for (board, mhz) in [("hx8k-breakout", 96.0), ("tinyfpga-bx", 48.0)] {
        let build = &record(&sandbox, &["--board", board, "--clock", &mhz.to_string()])["build"];
        assert!(build["clocking"]["pll"].is_object() && build["clock_mhz"] == mhz);
        assert!(build["mhz"].as_f64().unwrap() >= mhz);
    }
    assert!(sandbox.fails(&["build", "n.toml", "--board", "go-board", "--clock", "30"]).contains("no PLL"));
}

#[test]
fn a_slow_loop_runs_on_a_divided_clock_and_fails_a_clock_that_is_asked_for() {
    let sandbox = sandbox_with(SLOW_LOOP);
    let build = &record(&sandbox, &["--board", "alchitry-cu"])["build"];
    let mhz = build["clock_mhz"].as_f64().unwrap();
    assert!(mhz <= 50.0 && build["mhz"].as_f64().unwrap() >= mhz);
    let log = sandbox.read("build/n/n.nextpnr.log");
    assert!(log.contains(&format!("(PASS at {mhz:.2} MHz)")) && log.contains("(PASS at 100.00 MHz)"), "{log}");

    let error = sandbox.fails(&["build", "n.toml", "--board", "alchitry-cu", "--clock", "100"]);
    assert!(error.contains("timing is missed") && error.contains("the loop through s"), "{error}");
    assert!(!sandbox.path("build/n/n.bin").exists());
}

#[test]
fn a_missed_clock_brings_a_deeper_pipeline() {
    let sandbox = sandbox_with(
        "outputs = ['y']\ninputs.x = 'u6[4]'\nneurons.y = { kind = 'tlu', inputs = ['x'], weights = [3, -5, 7, -9] }",
    );
    // The first report says 20 MHz, whatever was reached.
    let pessimist = r#"nextpnr-ice40 "$@" || exit
        mkdir "$here/once" 2>/dev/null || exit 0
        sed 's/"achieved": [0-9.]*/"achieved": 20/' n.report.json > edited && mv edited n.report.json"#;
    let (success, printed) =
        with_mock(&sandbox, "NNGEN_NEXTPNR", pessimist, &["build", "n.toml", "--board", "go-board"]);
    assert!(success && printed.contains("routing reached 20.0 of 25.0 MHz; trying latency"), "{printed}");
    let json: Value = serde_json::from_str(&sandbox.read("build/n/n.json")).unwrap();
    assert_eq!(json["build"]["clock_mhz"], 25.0);
    assert!(json["options"]["timing"]["clock"].as_f64().unwrap() > 30.0);
}

#[test]
fn a_stalled_router_is_stopped_and_given_another_seed() {
    let sandbox = sandbox_with(SMALL);
    let staller = r#"case "$*" in *"--seed 1 "*)
            yes 'Info: 9000 | 1 2 | 3 4 | 2| 0.1 0.2|' | head -n 500 > n.nextpnr.log
            echo $$ > "$here/pid"
            exec sleep 300
        esac
        exec nextpnr-ice40 "$@""#;
    let (success, printed) = with_mock(&sandbox, "NNGEN_NEXTPNR", staller, &["build", "n.toml", "--board", "icestick"]);
    assert!(success && printed.contains("nextpnr stalled; trying seed 2"), "{printed}");
    assert!(sandbox.read("build/n/n.build.sh").contains("--seed 2 "));
    shell(&sandbox, "! kill -0 $(cat pid)");
}

#[test]
fn a_part_that_cannot_be_placed_gets_merged_control_sets_and_a_failure_keeps_its_logs() {
    let sandbox = sandbox_with(SMALL);
    let crowded = r#"grep -q -e '-minsrst 8' n.yosys.log && echo merged >> "$here/runs"
        printf 'ICESTORM_LC: 1040/ 1280 81%%\nICESTORM_RAM: 0/ 16 0%%\nERROR: Unable to find legal placement\n' > n.nextpnr.log
        exit 1"#;
    let (success, printed) = with_mock(&sandbox, "NNGEN_NEXTPNR", crowded, &["build", "n.toml", "--board", "icestick"]);
    assert!(!success && printed.contains("logs: build/n/n.yosys.log, build/n/n.nextpnr.log"), "{printed}");
    assert!(
        sandbox.read("runs").contains("merged") && sandbox.read("build/n/n.nextpnr.log").contains("Unable to find")
    );
}

#[test]
fn too_many_cells_are_refused_before_synthesis_and_leave_no_bitstream() {
    let weights: Vec<String> = (0..1300).map(|row| format!("[{}, 1]", row + 1)).collect();
    let sandbox = sandbox_with(&format!(
        "outputs = ['y']\ninputs.x = 'bit[2]'\nneurons.y = {{ kind = 'dense', inputs = ['x'], weights = [{}] }}",
        weights.join(", ")
    ));
    sandbox.write("build/n/n.bin", "stale");
    let (success, printed) = with_mock(&sandbox, "NNGEN_YOSYS", "exit 9", &["build", "n.toml", "--board", "icestick"]);
    assert!(!success && printed.contains("does not fit icestick") && printed.contains("HX1K has 1280"), "{printed}");
    assert_eq!(fs::read_dir(sandbox.path("build/n")).unwrap().count(), 0);
}

/// Unpacks build/NAME/NAME.bin, with the pins of `pins.pcf`, and runs a testbench around its module `chip`.
fn on_the_pins(sandbox: &Sandbox, name: &str, package: &str, bench: &str) -> String {
    sandbox.write("bench.v", format!("module bench;\n{bench}\nendmodule\n"));
    let unpack = format!("iceunpack build/{name}/{name}.bin a.asc; icebox_vlog -s -d {package} -p pins.pcf a.asc");
    shell(sandbox, &format!("{unpack} > chip.v; iverilog -o bench bench.v chip.v; vvp -n bench"))
}

#[test]
fn buttons_light_an_led_and_flash_hands_over_that_bitstream() {
    let sandbox = Sandbox::new();
    sandbox.write("pins.pcf", "set_io left 53\nset_io right 51\nset_io light 56\n");
    let (spec, pins) = (repo("examples/buttons.toml"), repo("examples/buttons.go-board.pcf"));
    let flash = ["flash", spec.to_str().unwrap(), "--board", "go-board", "--pins", pins.to_str().unwrap()];
    let (success, printed) = with_mock(&sandbox, "NNGEN_ICEPROG", r#"cp "$1" "$here/flashed""#, &flash);
    assert!(success && printed.contains("programmed go-board"), "{printed}");
    shell(&sandbox, "cmp flashed build/buttons/buttons.bin");
    let bench = "reg [2:0] n; wire light; chip c (.left(n[0]), .right(n[1]), .light(light));
        initial for (n = 0; n < 4; n = n + 1) #1 $write(light);";
    assert_eq!(on_the_pins(&sandbox, "buttons", "vq100", bench), "0110");

    let again = |board, script| {
        with_mock(&sandbox, "NNGEN_ICEPROG", script, &["flash", "build/buttons/buttons.bin", "--board", board])
    };
    let (success, printed) = again("go-board", "echo no FTDI device; exit 2");
    assert!(!success && printed.contains("no FTDI device"), "{printed}");
    let (success, printed) = again("icestick", "true");
    assert!(!success && printed.contains("was built for go-board"), "{printed}");
}

#[test]
fn a_design_with_state_goes_on_the_pins_of_the_users_own_board() {
    let sandbox = sandbox_with(
        "outputs = ['on']\ninputs = { set = 'bit', clear = 'bit' }
        neurons.on = { kind = 'mcculloch-pitts', excitatory = ['set', 'prev(on)'], inhibitory = ['clear'], threshold = 1 }",
    );
    let board = "part = 'hx1k'\npackage = 'tq144'\nhigh = [95]\nclock = { pin = 21, mhz = 1 }\nprogrammer = ['cp', '-t', 'a b']";
    sandbox.write("my.toml", board).write("a b/keep", "");
    sandbox.write("n.pcf", "set_io set 44\nset_io clear 45\nset_io on 99\n");
    sandbox.ok(&["flash", "n.toml", "--board", "my.toml", "--pins", "n.pcf"]);
    shell(&sandbox, "cmp 'a b/n.bin' build/n/n.bin");
    sandbox.write("pins.pcf", sandbox.read("n.pcf") + "set_io clk 21\nset_io high 95\n");
    let bench = "reg clk = 0, set = 0, clear = 0; wire on, high; always #1 clk = !clk;
        chip c (.clk(clk), .set(set), .clear(clear), .on(on), .high(high));
        initial begin
            #100 $write(high, on); set = 1; #20 set = 0; #20 $write(on); clear = 1; #20 clear = 0; #20 $write(on); $finish;
        end";
    assert_eq!(on_the_pins(&sandbox, "n", "tq144", bench), "1010");
    assert!(sandbox.fails(&["build", "n.toml", "--board", "my.toml"]).contains("my has no serial pins"));
}

#[test]
fn wrong_requests_are_refused_at_once() {
    let sandbox = sandbox_with(SMALL);
    sandbox.write("n.pcf", "set_io y 99\n");
    for (args, message) in [
        (&["--board", "icebraker"][..], "choose icebreaker, icestick"),
        (&["--board", "gone.toml"], "cannot read gone.toml"),
        (&["--board", "go-board", "--baud", "3000000"], "cannot make 3000000 baud; give --baud one of 1000000"),
        (&["--board", "icestick", "--interface", "axis"], "--interface axis cannot be wired"),
        (&["--board", "icestick", "--pins", "n.pcf"], "n.pcf: no pin is given for x[0], x[1]"),
    ] {
        let error = sandbox.fails(&[&["build", "n.toml"], args].concat());
        assert!(error.contains(message), "{error}");
    }
    assert_eq!(sandbox.command(&["build", "n.toml"]).output().unwrap().status.code(), Some(2));
    assert!(!sandbox.path("build").exists());
}

#[test]
fn boards_are_listed_with_their_pins() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.ok(&["boards"]).lines().count(), 14);
    assert!(sandbox.ok(&["boards", "icebreaker"]).contains("RX 6, TX 9"));
    let all: Value = serde_json::from_str(&sandbox.ok(&["boards", "--json"])).unwrap();
    assert_eq!((&all[0]["name"], &all[0]["cells"]), (&"icebreaker".into(), &5280.into()));
}
