//! `compile --with`: the testbench, and the driver in the header.

use std::path::Path;
use std::process::Command;

use crate::buses::{BUSES, MIXED};
use crate::support::{Sandbox, repo};

/// What a script prints, and whether it succeeds.
fn shell(sandbox: &Sandbox, script: &str) -> (String, bool) {
    let binary = Path::new(env!("CARGO_BIN_EXE_nngen")).parent().unwrap().display();
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]).env("PATH", format!("{binary}:{}", std::env::var("PATH").unwrap()));
    let output = shell.current_dir(sandbox.path("")).output().unwrap();
    eprintln!("{}", String::from_utf8_lossy(&output.stderr));
    (String::from_utf8(output.stdout).unwrap(), output.status.success())
}

fn icarus(sandbox: &Sandbox, files: &str) -> (String, bool) {
    shell(sandbox, &format!("iverilog -g2005 {files}; vvp -n a.out"))
}

#[test]
fn the_testbench_passes_alone_for_every_interface() {
    let sandbox = Sandbox::new();
    sandbox.write("net.toml", MIXED.replace("\"irq\"", "\"net\""));
    for (interface, style) in
        ["parallel", "serial", "axis"].into_iter().chain(BUSES).zip(["tuned", "readable"].iter().cycle())
    {
        sandbox.ok(&[
            "compile",
            "net.toml",
            "-o",
            ".",
            "--with",
            "testbench",
            "--interface",
            interface,
            "--style",
            style,
        ]);
        let (printed, passes) = icarus(&sandbox, "net_tb.v");
        assert!(passes && printed.starts_with("PASS") && !printed.contains("FAIL"), "{interface}: {printed}");
    }
}

#[test]
fn the_testbench_checks_the_file_that_it_is_given() {
    let sandbox = Sandbox::new();
    let spec = |name: &str, weight| {
        format!(
            "name = '{name}'\noutputs = ['y']\ninputs.x = 'i4[2]'\nneurons.y = {{ kind = 'tlu', inputs = ['x'], weights = [{weight}, 1] }}"
        )
    };
    sandbox.write("right.toml", spec("*/ \"$finish; `net", 2)).write("wrong.toml", spec("*/ \"$finish; `net", 3));
    for options in [&["--combinational"][..], &["--latency", "2"], &["--interface", "wishbone"]] {
        for name in ["right", "wrong"] {
            sandbox.ok(&[&["compile", &format!("{name}.toml"), "-o", name, "--with", "testbench"], options].concat());
        }
        assert!(icarus(&sandbox, "right/*net.v right/*_tb.v").0.starts_with("PASS"));
        let (printed, passes) = icarus(&sandbox, "wrong/*net.v right/*_tb.v");
        assert!(!passes && printed.starts_with("FAIL") && !printed.contains("PASS"), "{printed}");
    }
    assert!(sandbox.fails(&["compile", "right.toml", "--with", "testbench", "--language", "vhdl"]).contains("VHDL"));
}

/// Drives the circuit through the header's driver, and compares it with the header's own network.
const WISHBONE_FIRMWARE: &str = r#"
    #include <cstdlib>
    #include "Vnet.h"
    static Vnet *fpga;
    static void tick() { for (int clk : {0, 1}) fpga->clk = clk, fpga->eval(); }
    static uint32_t access(uintptr_t address, bool is_write, uint32_t word) {
        fpga->wb_adr_i = address - 0x4000, fpga->wb_we_i = is_write, fpga->wb_dat_i = word, fpga->wb_sel_i = 15;
        fpga->wb_cyc_i = fpga->wb_stb_i = 1;
        do tick(); while (!fpga->wb_ack_o && !fpga->wb_err_o);
        word = fpga->wb_dat_o;
        tick();
        fpga->wb_cyc_i = fpga->wb_stb_i = 0;
        return word;
    }
    #define net_READ32(address) access(address, false, 0)
    #define net_WRITE32(address, word) access(address, true, word)
    #include "net.h"
    int main() {
        Vnet chip;
        fpga = &chip, chip.rst = 1, tick(), chip.rst = 0;
        const net_bus bus = {0x4000}, elsewhere = {0x4100};
        if (net_bus_start(&elsewhere, 0) != net_BUS_WRONG_DESIGN || net_bus_start(&bus, 1) != net_BUS_OK) return 1;
        static net_state state;
        net_reset(&state);
        net_inputs in;
        net_outputs given, wanted;
        int results = 0;
        for (int sample = 0; sample < 100; sample++) {
            for (int8_t &x : in.x) x = rand() % 32 - 16;
            in.spi_sck = rand() % 2 * 2 - 1, in.word = rand() % 512;
            net_evaluate(&state, &in, &wanted);
            if (net_bus_run(&bus, &in, &given) != net_BUS_OK) continue;
            results += !memcmp(given.sum, wanted.sum, sizeof given.sum) && given.wb_ack_o == wanted.wb_ack_o;
        }
        // The second sample comes while a result waits.
        if (net_bus_send(&bus, &in) != net_BUS_OK || net_bus_send(&bus, &in) != net_BUS_REFUSED || !chip.irq) return 2;
        printf("%d", results);
    }
"#;

#[test]
fn the_driver_of_a_memory_mapped_bus_gives_the_networks_results() {
    let sandbox = Sandbox::new();
    sandbox.write("net.toml", MIXED.replace("\"irq\"", "\"net\"")).write("main.cpp", WISHBONE_FIRMWARE);
    sandbox.ok(&["compile", "net.toml", "-o", ".", "--with", "c", "--interface", "wishbone"]);
    let script =
        "echo '#include \"net.h\"' | cc -std=c99 -Wall -Wextra -Wconversion -Werror -pedantic -fsyntax-only -xc -
                  verilator --cc --exe --build -MAKEFLAGS 'OPT_FAST=-O0 OPT_GLOBAL=-O0' net.v main.cpp >&2
                  obj_dir/Vnet";
    assert_eq!(shell(&sandbox, script), ("49".into(), true));
}

#[test]
fn the_accelerometers_firmware_prints_what_eval_does() {
    let (sandbox, example) = (Sandbox::new(), repo("examples/accelerometer"));
    let (printed, succeeds) = shell(&sandbox, &format!("'{}/firmware/simulate' .", example.display()));
    let evaluated = sandbox.ok(&["eval", "pocket.toml", example.join("test.csv").to_str().unwrap()]);
    assert!(succeeds);
    assert_eq!(printed, evaluated.split_once('\n').unwrap().1);

    // Windows end with sample 8, and then with every fourth.
    let recording = std::fs::read_to_string(example.join("test.csv")).unwrap();
    let labelled = printed.lines().zip(recording.lines().skip(8).step_by(4));
    let right = labelled.filter(|(activity, row)| row.ends_with(activity)).count();
    assert!(printed.lines().count() > 200 && 10 * right > 8 * printed.lines().count(), "{right} are right");
}
