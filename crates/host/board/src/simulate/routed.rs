//! Turns the netlist that nextpnr routed back into Verilog, for designs that no tool can recover from a bitstream.

use std::collections::BTreeMap;

use itertools::Itertools;
use nngen_design::render;
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Deserialize)]
struct Netlist {
    modules: BTreeMap<String, Module>,
}

#[derive(Deserialize)]
struct Module {
    ports: BTreeMap<String, Port>,
    cells: BTreeMap<String, Cell>,
}

#[derive(Deserialize, Serialize)]
struct Port {
    direction: String,
    bits: Vec<u64>,
}

#[derive(Deserialize)]
struct Cell {
    #[serde(rename = "type")]
    kind: String,
    parameters: BTreeMap<String, String>,
    port_directions: BTreeMap<String, String>,
    connections: BTreeMap<String, Vec<u64>>,
}

/// A cell as the template takes it: `A_0` and `A_1` are one bus `A`, and every pin has a wire or a level.
#[derive(Serialize)]
struct Wired<'a> {
    kind: &'a str,
    parameters: BTreeMap<&'a str, String>,
    pins: BTreeMap<&'a str, String>,
}

/// The inputs that are high in the silicon unless something drives them. The rest are low.
const ENABLES: [&str; 4] = ["CEN", "CE", "RCLKE", "WCLKE"];
const KINDS: [&str; 8] = [
    "ICESTORM_LC",
    "ICESTORM_RAM",
    "ICESTORM_DSP",
    "ICESTORM_SPRAM",
    "ICESTORM_PLL",
    "ICESTORM_HFOSC",
    "SB_IO",
    "SB_GB",
];

/// A module called `top`, whose input `oscillator` stands for every source of a clock.
pub fn to_verilog(json: &[u8], top: &str) -> Result<String, String> {
    let netlist: Netlist = serde_json::from_slice(json).map_err(|error| error.to_string())?;
    let module = netlist.modules.values().exactly_one().map_err(|_| "it is not one flat module")?;
    if let Some(cell) = module.cells.values().find(|cell| !KINDS.contains(&cell.kind.as_str())) {
        return Err(format!("there is no model of its {} cell", cell.kind));
    }
    let connected = module.cells.values().flat_map(|cell| cell.connections.values());
    let nets = connected.chain(module.ports.values().map(|port| &port.bits)).flatten().unique();
    let (mut wires, mut spare) = (nets.map(|net| format!("n{net}")).collect_vec(), Vec::new());
    let cells = module.cells.values().map(|cell| cell.wired(&mut spare)).collect_vec();
    wires.extend(spare);
    let context = json!({ "top": top, "ports": module.ports, "wires": wires, "cells": cells });
    Ok(render(include_str!("../../hdl-templates/board-routed.v.tera"), &context))
}

impl Cell {
    /// Outputs that go nowhere get wires of their own, which are added to `spare`.
    fn wired(&self, spare: &mut Vec<String>) -> Wired<'_> {
        let mut buses: BTreeMap<&str, BTreeMap<usize, String>> = BTreeMap::new();
        for (pin, nets) in &self.connections {
            // A cell that taps a chain passes its carry on, and nextpnr wires that carry only to its I3.
            let tapped = || self.connections.get("I3")?.first().filter(|_| pin == "CIN");
            let wire = match nets.first().or_else(tapped) {
                Some(net) => format!("n{net}"),
                None if self.port_directions.get(pin).is_some_and(|direction| direction == "output") => {
                    spare.push_mut(format!("open{}", spare.len())).clone()
                }
                None if pin == "USER_SIGNAL_TO_GLOBAL_BUFFER" => "oscillator".into(),
                None => format!("1'b{}", u8::from(ENABLES.contains(&pin.as_str()))),
            };
            let indexed = pin.rsplit_once('_').filter(|_| self.kind != "SB_IO");
            let (bus, bit) = indexed.and_then(|(bus, bit)| Some((bus, bit.parse().ok()?))).unwrap_or((pin, 0));
            buses.entry(bus).or_default().insert(bit, wire);
        }
        let literal = |bits: &String| format!("{}'b{}", bits.len(), bits.replace('x', "0"));
        let is_number = |bits: &String| !bits.is_empty() && bits.chars().all(|bit| "01x".contains(bit));
        let numbers = self.parameters.iter().filter(|(_, bits)| is_number(bits));
        Wired {
            kind: &self.kind,
            parameters: numbers.map(|(name, bits)| (name.as_str(), literal(bits))).collect(),
            pins: buses.into_iter().map(|(bus, bits)| (bus, joined(&bits))).collect(),
        }
    }
}

fn joined(bits: &BTreeMap<usize, String>) -> String {
    let wires = bits.values().rev().join(", ");
    if bits.len() == 1 { wires } else { format!("{{{wires}}}") }
}

#[test]
fn a_cell_that_taps_a_chain_gets_the_carry_on_its_third_input() {
    let connections = json!({ "CIN": [], "I3": [7], "CEN": [] });
    let cell = json!({ "type": "ICESTORM_LC", "parameters": {}, "port_directions": {}, "connections": connections });
    let cell: Cell = serde_json::from_value(cell).unwrap();
    let pins = cell.wired(&mut Vec::new()).pins;
    assert_eq!([&pins["CIN"], &pins["CEN"]], ["n7", "1'b1"]);
}

#[test]
fn the_pad_of_a_pll_drives_nothing_else() {
    let (parameters, connections) = (json!({ "PIN_TYPE": "000001" }), json!({ "PACKAGE_PIN": [7] }));
    let pad = json!({ "type": "SB_IO", "parameters": parameters, "port_directions": {}, "connections": connections });
    let ports = json!({ "oscillator": { "direction": "input", "bits": [7] } });
    let netlist = json!({ "modules": { "top": { "ports": ports, "cells": { "pad": pad } } } });
    let verilog = to_verilog(netlist.to_string().as_bytes(), "top").unwrap();
    assert_eq!(verilog.lines().filter(|line| line.contains("assign")).collect_vec(), ["    assign n7 = oscillator;"]);
}
