//! The top module, which connects a core to the board: the serial shell, or plain pins.

mod constraints;
pub mod loader;
mod pcf;
mod pins;
mod shell;
mod spi;

use std::borrow::Cow;

use nngen_design::{Bus, Interface, Port, Ports, Timing, render};
use nngen_spec::{Network, Spec, Window};
use serde_json::json;

use crate::{Board, Choice, Clocking, Error, Family, Pin, PllInput};
pub use pcf::Pcf;
pub use shell::{plain_serial_pins, shell_cells};

#[derive(Clone, Debug)]
pub enum Wiring {
    /// Without a rate, the best default that the clock can make.
    Serial {
        baud: Option<u32>,
    },
    Pins(Pcf),
    /// The core has this bus. Only SPI can be built.
    Bus(Bus),
}

pub struct Top {
    pub module: String,
    pub verilog: String,
    pub constraints: String,
}

impl Wiring {
    pub(crate) fn baud(&self, clocking: Clocking) -> Result<Option<u32>, Error> {
        match self {
            Wiring::Serial { baud } => clocking.baud(*baud).map(Some),
            Wiring::Pins(_) | Wiring::Bus(_) => Ok(None),
        }
    }

    /// The spec that the core is made from. The line answers every row, and the host picks those that end a window.
    pub(crate) fn core_spec<'a>(&self, spec: &'a Spec) -> Cow<'a, Spec> {
        if !matches!(self, Wiring::Serial { .. }) || spec.window == Window::default() {
            return Cow::Borrowed(spec);
        }
        let network = Network { window: Window::default(), ..spec.clone().into_network() };
        Cow::Owned(Spec::new(network).expect("the network was valid with its window"))
    }

    pub(crate) fn needs_no_clock(&self) -> bool {
        matches!(self, Wiring::Pins(pcf) if !pcf.names_a_control())
    }

    /// About how many cells surround a core with this interface.
    pub(crate) fn cells(&self, ports: &Ports, interface: Interface) -> usize {
        match (self, interface) {
            (_, Interface::Axis) => 0,
            (Wiring::Serial { .. }, _) => shell_cells(ports, interface),
            (Wiring::Pins(_), _) => pins::cells(ports),
            (Wiring::Bus(_), _) => spi::CELLS,
        }
    }

    /// Refuses what can be seen to fail before anything is compiled.
    pub(crate) fn check(&self, board: &Board, ports: &Ports, interface: Interface) -> Result<(), Error> {
        match (self, interface) {
            (_, Interface::Axis) => Err(Error::Interface { interface: "axis", wiring: "a board" }),
            (Wiring::Pins(_), Interface::Serial) => Err(Error::Interface { interface: "serial", wiring: "--pins" }),
            (Wiring::Pins(pcf), _) => pcf.bind(board, ports, true).map(drop),
            (Wiring::Serial { .. }, _) => shell::pins(board).map(drop),
            (Wiring::Bus(bus), _) => spi::pins(board, *bus).map(drop),
        }
    }

    pub(crate) fn top(&self, board: &Board, choice: &Choice, design_id: u64) -> Result<Top, Error> {
        match self {
            Wiring::Serial { baud } => shell::top(board, choice, choice.clocking.baud(*baud)?, design_id),
            Wiring::Pins(pcf) => pins::top(board, choice, pcf),
            Wiring::Bus(bus) => spi::top(board, choice, *bus),
        }
    }
}

pub fn module_name(ports: &Ports) -> String {
    format!("{}_board", ports.module)
}

fn is_clocked(choice: &Choice) -> bool {
    choice.design.manifest.options.timing != Timing::Combinational
}

/// The bits of a register that counts to `most`.
fn bits_for(most: usize) -> u32 {
    most.max(1).ilog2() + 1
}

/// Connections that lay ports side by side on a bus, the first lowest.
fn connect<'a>(ports: &'a [Port], bus: &'a str) -> impl Iterator<Item = String> + 'a {
    ports.iter().scan(0, move |low, port| {
        let connection = format!(".{}({bus}[{}:{low}])", port.name, *low + port.bits() - 1);
        *low += port.bits();
        Some(connection)
    })
}

/// The pins that the design holds high.
fn high_pins<'a>(board: &'a Board, choice: &Choice) -> Vec<&'a Pin> {
    let flash = board.flash.iter().filter(|_| loader::is_loaded(&choice.design.manifest));
    board.high.iter().chain(flash.flat_map(|flash| &flash.high)).collect()
}

fn clock_module(board: &Board, clocking: Clocking, top: &str) -> String {
    // The internal oscillator takes 100 µs to settle.
    let reset_microseconds = if board.clock.is_internal() { 100 } else { 15 };
    let context = json!({
        "top": top,
        "mhz": format!("{:.3}", clocking.mhz()),
        "internal": board.clock.is_internal(),
        "internal_divider": format!("{:02b}", (48.0 / board.clock.mhz).log2() as u32),
        "pll": clocking.pll,
        "ice40": board.family() == Family::Ice40,
        "ecp5": board.family() == Family::Ecp5,
        "oscillator_mhz": board.clock.mhz,
        "undivided_mhz": clocking.undivided_mhz(),
        "die": crate::family::gowin_die(board.part),
        "pad": board.clock.pll == Some(PllInput::Pad),
        "divider": clocking.divider,
        "divider_bits": bits_for(clocking.divider as usize - 1),
        "reset_microseconds": reset_microseconds,
        "reset_bits": bits_for((f64::from(reset_microseconds) * clocking.mhz()) as usize),
    });
    render(include_str!("../../hdl-templates/board-clock.v.tera"), &context)
}
