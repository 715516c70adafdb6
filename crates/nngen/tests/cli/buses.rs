//! Cores behind SPI, Wishbone and AXI4-Lite.

use std::process::Command;

use crate::support::{Sandbox, repo};

pub const BUSES: [&str; 3] = ["spi", "wishbone", "axi-lite"];

/// Ports of several widths, more than a word each way, a past, a window, and names that the buses use too.
pub const MIXED: &str = r#"
    format = 2
    name = "irq"
    outputs = ["sum", "wb_ack_o"]
    window = 3
    stride = 2
    inputs = { x = "i5[7]", spi_sck = "bipolar", word = "u9" }
    neurons.wb_ack_o = { kind = "tlu", inputs = ["spi_sck", "prev(x[6], 2)"], weights = [3, 1] }
    [neurons.sum]
    kind = "dense"
    inputs = ["x", "word"]
    weights = [[1, 0, 0, 2, 0, 0, 0, 1], [0, 1, 0, 0, -1, 0, 0, 2], [0, 0, 1, 0, 0, 1, 1, -1]]
"#;

/// Elements that straddle words, and too many of them to be worth holding.
fn wide() -> String {
    let row = |step: i32| (0..45).map(|at| at * step % 7 - 3).collect::<Vec<_>>();
    format!(
        "outputs = ['y']\ninputs.x = 'u6[45]'\nneurons.y = {{ kind = 'dense', inputs = ['x'], weights = {:?} }}",
        [row(2), row(3)]
    )
}

fn manifest(sandbox: &Sandbox, args: &[&str]) -> serde_json::Value {
    serde_json::from_str(&sandbox.ok(&[&["compile", "net.toml", "-o", ".", "--json"], args].concat())).unwrap()
}

#[test]
fn each_bus_verifies_with_a_serial_core() {
    let sandbox = Sandbox::new();
    sandbox.write("net.toml", wide());
    for bus in BUSES {
        let manifest = manifest(&sandbox, &["--interface", bus, "--interval", "100"]);
        assert_eq!((&manifest["options"]["interface"], &manifest["bus"]["bus"]), (&"serial".into(), &bus.into()));
        assert!(
            sandbox.ok(&["verify", "net.toml", "--verilog", "net.v", "--random", "50"]).contains("aborted transfers")
        );
    }
}

#[test]
fn each_bus_verifies_in_vhdl_with_a_window() {
    let sandbox = Sandbox::new();
    sandbox.write("net.toml", MIXED);
    for bus in BUSES {
        sandbox.ok(&["verify", "net.toml", "--interface", bus, "--language", "vhdl", "--random", "20"]);
    }
}

#[test]
fn a_bus_that_hangs_on_a_bad_address_fails() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "net.toml",
        "outputs = ['y']\ninputs.x = 'u8'\nneurons.y = { kind = 'tlu', inputs = ['x'], weights = [-1] }",
    );
    manifest(&sandbox, &["--interface", "wishbone"]);
    sandbox.write("net.v", sandbox.read("net.v").replace("assign wb_err_o = ", "assign wb_err_o = 1'b0 & "));
    assert!(sandbox.fails(&["verify", "net.toml", "--verilog", "net.v"]).contains("wb_err_o, in a "));
}

#[test]
fn a_bus_takes_under_150_cells_beyond_its_data() {
    let sandbox = Sandbox::new();
    // The core is one register for each output, and nothing else.
    let identity: Vec<Vec<u8>> = (0..10).map(|row| (0..10).map(|at| u8::from(at == row)).collect()).collect();
    sandbox.write("net.toml", format!("outputs = ['y']\ninputs.x = 'u8[10]'\nneurons.y = {{ kind = 'dense', inputs = ['x'], weights = {identity:?} }}"));
    for bus in BUSES {
        manifest(&sandbox, &["--interface", bus]);
        let script = "yosys -q -p 'synth_ice40 -top net -json net.out' net.v && \
                      nextpnr-ice40 --hx8k --package ct256 --json net.out --pack-only --report report.json";
        let output = Command::new("sh").args(["-c", script]).current_dir(sandbox.path("")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let report: serde_json::Value = serde_json::from_str(&sandbox.read("report.json")).unwrap();
        let cells = report["utilization"]["ICESTORM_LC"]["used"].as_u64().unwrap();
        assert!((3 * 80..3 * 80 + 150).contains(&cells), "{bus}: {cells}");
    }
}

#[test]
fn build_puts_spi_on_pins_and_refuses_the_rest() {
    let (sandbox, spec) = (Sandbox::new(), repo("examples/xor.toml"));
    let build = |bus| ["build", spec.to_str().unwrap(), "--board", "icestick", "-o", ".", "--interface", bus];
    assert!(sandbox.ok(&build("spi")).contains("SPI at up to 1.5 MHz: CS 78, MOSI 79, MISO 80, SCK 81, IRQ 87"));
    assert!(sandbox.fails(&build("wishbone")).contains("--interface wishbone cannot be wired to a board"));
    let unclocked = ["compile", spec.to_str().unwrap(), "--interface", "spi", "--combinational"];
    assert!(sandbox.fails(&unclocked).contains("need a clock"));
}
