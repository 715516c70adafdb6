//! Where the ports are, in each family's format.

use nngen_design::render;
use serde::Serialize;
use serde_json::json;

use crate::family::Family;
use crate::{Board, Pin};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Placement {
    pub port: String,
    pub pin: Pin,
    pub is_pulled_up: bool,
    /// The pull-up's strength, which only an UP5K can choose.
    pub resistor: Option<String>,
}

pub fn set_io(port: &str, pin: &Pin) -> Placement {
    Placement { port: port.into(), pin: pin.clone(), is_pulled_up: false, resistor: None }
}

/// `oscillator` is the port on the board's clock, if the design has one. nextpnr works out a PLL's clock from its
/// frequency, and gives any other clock its `--freq`.
pub fn constraints(board: &Board, oscillator: Option<&str>, placements: &[Placement]) -> String {
    let oscillator = oscillator.filter(|_| !board.clock.is_internal());
    let clock = oscillator.map(|port| set_io(port, &board.clock.pin));
    let template = match board.family() {
        Family::Ice40 => include_str!("../../hdl-templates/board.pcf.tera"),
        Family::Ecp5 => include_str!("../../hdl-templates/board.lpf.tera"),
        Family::Gowin => include_str!("../../hdl-templates/board.cst.tera"),
    };
    let placements: Vec<_> = clock.iter().chain(placements).collect();
    let context = json!({ "placements": placements, "oscillator": oscillator, "mhz": board.clock.mhz, "pins_1v8": board.pins_1v8 });
    render(template, &context)
}
