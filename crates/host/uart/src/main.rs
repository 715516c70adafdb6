//! Prints the shell's UART as Verilog: `cargo run -p nngen-uart > hdl-templates/uart.v`.
//!
//! It is 8N1 and hands over one bit at a time, so the shell needs no byte registers. rust-hdl's simulator can pass
//! a design whose Verilog is wrong, so the tests of behaviour run on the Verilog, in `nngen-board`.

mod receiver;
mod timer;
mod transmitter;

use rust_hdl_core::prelude::*;

use receiver::Receiver;
use transmitter::Transmitter;

fn module(name: &str, mut block: impl Block) -> String {
    block.connect_all();
    let verilog = generate_verilog(&block).replace("module top(", &format!("module {name}("));
    let verilog = verilog.replace("top$", &format!("{name}$")).replace('$', "_");
    verilog.lines().map(str::trim_end).filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect()
}

fn verilog() -> String {
    let header = "// Written by rust-hdl from crates/host/uart. Do not edit.\n";
    [header, &module("nngen_receiver", Receiver::default()), &module("nngen_transmitter", Transmitter::default())]
        .join("\n")
}

fn main() {
    print!("{}", verilog());
}

#[test]
fn the_checked_in_verilog_is_fresh() {
    let checked_in = include_str!("../../../../hdl-templates/uart.v");
    assert!(verilog() == checked_in, "run `cargo run -p nngen-uart > hdl-templates/uart.v`");
}
