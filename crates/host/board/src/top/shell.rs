//! The serial shell.

use itertools::Itertools;
use nngen_design::{Interface, Manifest, Ports, render};
use nngen_link::protocol::{self, Checksum, Greeting, OVERHEAD, Weights};
use serde_json::json;

use super::constraints::{Placement, constraints, set_io};
use super::loader::{self, Loader};
use super::{Top, bits_for, clock_module, connect, high_pins, is_clocked, module_name};
use crate::{Board, Choice, Error, SerialPins};

/// The UART, the checksums, the greeting and the power-on reset.
const FIXED_CELLS: usize = 160;
/// The cycles that the shell adds to the core's own, with some to spare.
const HANDOVER_CYCLES: u32 = 8;
/// How much slower than the host's the board's bits may be.
const DRIFT: f64 = 1.05;

/// About how many cells the shell takes. It uses no block RAM.
pub fn shell_cells(ports: &Ports, interface: Interface) -> usize {
    let sample_bits = if interface == Interface::Serial { ports.serial_bits() } else { ports.input_bits() };
    FIXED_CELLS + sample_bits + ports.output_bits() + 2 * bits_for(ports.input_bits()) as usize
}

pub fn pins(board: &Board) -> Result<&SerialPins, Error> {
    board.serial.as_ref().ok_or_else(|| Error::NoSerial { board: board.name.clone() })
}

/// The board's pins in the only form that icebox_vlog reads.
pub fn plain_serial_pins(board: &Board, manifest: &Manifest) -> Result<String, Error> {
    let SerialPins { rx, tx } = pins(board)?;
    let flash =
        board.flash.iter().filter(|_| loader::is_loaded(manifest)).flat_map(|flash| loader::spi_pins(board, flash));
    let pins = [("oscillator", &board.clock.pin), ("rx", rx), ("tx", tx)].into_iter().chain(flash);
    Ok(constraints(board, None, &pins.map(|(port, pin)| set_io(port, pin)).collect_vec()))
}

pub fn top(board: &Board, choice: &Choice, baud: u32, design: u64) -> Result<Top, Error> {
    let manifest = &choice.design.manifest;
    let ports = &manifest.ports;
    let module = module_name(ports);
    let serial = manifest.options.interface == Interface::Serial;
    let stride = if serial { ports.serial_bits() as u32 } else { 0 };
    let request_bits = protocol::request_bits(ports, stride);
    let sample_bits = if serial { ports.serial_bits() } else { request_bits };
    let (rx_last_byte, tx_last_byte) = ((request_bits - 1) / 8, (ports.output_bits() - 1) / 8);
    let bit_cycles = choice.clocking.bit_cycles(baud).expect("the rate was chosen for this clock");
    let loader = Loader::new(board, choice, &module, "")?;
    let (design, weights) = if loader::is_loaded(manifest) { (0, Weights::Loaded) } else { (design, Weights::Fixed) };
    let greeting = Greeting { design, gap: gap(manifest, rx_last_byte + 1, bit_cycles), stride, weights };
    let inputs = if serial { vec![".in_data(sample)".into()] } else { connect(&ports.inputs, "sample").collect() };
    let high: Vec<String> = high_pins(board, choice).iter().map(|pin| format!("high_{pin}")).collect();

    let context = json!({
        "top": module,
        "module": ports.module,
        "baud": baud,
        "internal": board.clock.is_internal(),
        "high": high,
        "clocked": is_clocked(choice),
        "serial": serial,
        "connections": inputs.into_iter().chain(connect(&ports.outputs, "outputs")).chain(loader.connections).join(",\n        "),
        "flash_ports": loader.ports,
        "weights": loader.statements,
        "hello": protocol::HELLO,
        "row": protocol::ROW,
        "greeting": greeting.to_bytes().iter().rev().map(|byte| format!("{byte:02x}")).join(""),
        "crc_start": Checksum::START.0,
        "crc_polynomial": Checksum::POLYNOMIAL,
        "limit": bit_cycles - 2,
        "mask": bit_cycles.next_power_of_two() - 1,
        "middle": (bit_cycles - 1) / 2 - 1,
        "sample_bits": sample_bits,
        "element_count_bits": bits_for(sample_bits - 1),
        "output_bits": ports.output_bits(),
        "rx_byte_bits": bits_for(rx_last_byte),
        "rx_last_byte": rx_last_byte,
        "rx_last_index": (request_bits - 1) % 8,
        "tx_byte_bits": bits_for(tx_last_byte.max(Greeting::BYTES - 1)),
        "tx_last_byte": tx_last_byte,
    });
    let parts = [
        render(include_str!("../../hdl-templates/board-shell.v.tera"), &context),
        clock_module(board, choice.clocking, &module),
        loader.module,
        include_str!("../../hdl-templates/uart.v").replace("nngen_", &format!("{module}_")),
    ];
    let SerialPins { rx, tx } = pins(board)?;
    let high = high.iter().zip(high_pins(board, choice)).map(|(port, pin)| set_io(port, pin));
    // The pull-up keeps the line idle while no adapter is attached.
    let line = [Placement { is_pulled_up: true, ..set_io("rx", rx) }, set_io("tx", tx)];
    let placements = line.into_iter().chain(high).chain(loader.placements).collect_vec();
    Ok(Top { module, verilog: parts.join("\n"), constraints: constraints(board, Some("oscillator"), &placements) })
}

/// The fill after each request that lets the core, and then its reply, keep up. It stands in for a queue.
fn gap(manifest: &Manifest, payload_bytes: usize, bit_cycles: u32) -> u32 {
    let core_cycles = f64::from(manifest.latency.max(manifest.interval)) + f64::from(HANDOVER_CYCLES);
    let bytes = |board_bytes: f64| (board_bytes * DRIFT).ceil() as usize;
    let core = bytes(core_cycles / f64::from(10 * bit_cycles));
    let reply = bytes((manifest.ports.output_bits().div_ceil(8) + OVERHEAD) as f64);
    // A parallel core works while the whole next request arrives; a serial one has only until its first element.
    let overlap = if manifest.options.interface == Interface::Serial { 1 } else { payload_bytes + OVERHEAD };
    core.saturating_sub(overlap).max(reply.saturating_sub(payload_bytes + OVERHEAD)) as u32
}
