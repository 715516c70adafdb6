//! A core whose SPI port is on pins.

use nngen_design::{Bus, render};
use serde_json::json;

use super::constraints::{Placement, constraints, set_io};
use super::loader::Loader;
use super::{Top, clock_module, high_pins, module_name};
use crate::{Board, Choice, Error, SpiPins};

/// The power-on reset, at most. The bus is part of the core.
pub const CELLS: usize = 30;

pub fn pins(board: &Board, bus: Bus) -> Result<&SpiPins, Error> {
    let interface = match bus {
        Bus::Spi => return board.spi.as_ref().ok_or_else(|| Error::NoSpi { board: board.name.clone() }),
        Bus::Wishbone => "wishbone",
        Bus::AxiLite => "axi-lite",
    };
    Err(Error::Interface { interface, wiring: "a board" })
}

pub fn top(board: &Board, choice: &Choice, bus: Bus) -> Result<Top, Error> {
    let (ports, SpiPins { cs, sck, mosi, miso, irq }) = (&choice.design.manifest.ports, pins(board, bus)?);
    let module = module_name(ports);
    let loader = Loader::new(board, choice, &module, "")?;
    let high: Vec<String> = high_pins(board, choice).iter().map(|pin| format!("high_{pin}")).collect();
    let context = json!({
        "top": module,
        "module": ports.module,
        "internal": board.clock.is_internal(),
        "high": high,
        "flash_ports": loader.ports,
        "weights": loader.statements,
        "load_port": loader.connections,
        "has_irq": irq.is_some(),
    });
    let top = render(include_str!("../../hdl-templates/bus-board.v.tera"), &context);
    let verilog = format!("{top}\n{}\n{}", clock_module(board, choice.clocking, &module), loader.module);
    // The pull-up keeps the port deselected while no controller drives it.
    let select = Placement { is_pulled_up: true, ..set_io("spi_cs_n", cs) };
    let bus = [("spi_sck", sck), ("spi_mosi", mosi), ("spi_miso", miso)]
        .into_iter()
        .chain(irq.iter().map(|pin| ("irq", pin)));
    let others =
        bus.chain(high.iter().map(String::as_str).zip(high_pins(board, choice))).map(|(port, pin)| set_io(port, pin));
    let placements: Vec<_> = [select].into_iter().chain(others).chain(loader.placements).collect();
    Ok(Top { module, verilog, constraints: constraints(board, Some("oscillator"), &placements) })
}
