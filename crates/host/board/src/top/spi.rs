//! A core whose SPI port is on pins.

use nngen_design::{Bus, render};
use serde_json::json;

use super::{Top, clock_module, constrain_oscillator, module_name, set_io};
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
    let high: Vec<String> = board.high.iter().map(|pin| format!("high_{pin}")).collect();
    let context = json!({
        "top": module,
        "module": ports.module,
        "internal": board.clock.is_internal(),
        "high": high,
        "has_irq": irq.is_some(),
    });
    let top = render(include_str!("../../hdl-templates/bus-board.v.tera"), &context);
    let verilog = format!("{top}\n{}", clock_module(board, choice.clocking, &module));
    // The pull-up keeps the port deselected while no controller drives it.
    let bus = [("-pullup yes spi_cs_n", cs), ("spi_sck", sck), ("spi_mosi", mosi), ("spi_miso", miso)];
    let others = irq.iter().map(|pin| ("irq", pin)).chain(high.iter().map(String::as_str).zip(&board.high));
    let pins: String = bus.into_iter().chain(others).map(|(port, pin)| set_io(port, pin)).collect();
    Ok(Top { module, verilog, pcf: constrain_oscillator(board, "oscillator") + &pins })
}
