//! A core whose ports are pins.

use itertools::Itertools;
use nngen_design::{Port, Ports, render};
use serde_json::json;

use super::constraints::{constraints, set_io};
use super::loader::Loader;
use super::pcf::Pcf;
use super::{Top, clock_module, connect, high_pins, is_clocked, module_name};
use crate::{Board, Choice, Error};

/// The synchronisers, the held outputs and the power-on reset, at most.
pub fn cells(ports: &Ports) -> usize {
    2 * ports.input_bits() + ports.output_bits() + 30
}

pub fn top(board: &Board, choice: &Choice, pcf: &Pcf) -> Result<Top, Error> {
    let ports = &choice.design.manifest.ports;
    let clocked = is_clocked(choice);
    let bound = pcf.bind(board, ports, clocked)?;
    let has = |control: &str| bound.controls.contains(&control);
    let module = module_name(ports);
    let prefix = ports.namer().unused_prefix("board_");
    let loader = Loader::new(board, choice, &module, &prefix)?;
    let mut held = loader.placements.iter().map(|placement| &placement.pin).chain(high_pins(board, choice));
    if let Some(pin) = held.find(|&pin| bound.placements.iter().any(|placement| placement.pin == *pin)) {
        let problem = format!("pin {pin} is taken already, by the flash that holds the weights");
        return Err(Error::Pins { place: pcf.path().display().to_string(), problem });
    }
    let high: Vec<String> = high_pins(board, choice).iter().map(|pin| format!("{prefix}high_{pin}")).collect();

    let declare = |direction: &str, port: &Port| match port.bits() {
        1 => format!("{direction} wire {}", port.name),
        bits => format!("{direction} wire [{}:0] {}", bits - 1, port.name),
    };
    let clock = (clocked && !board.clock.is_internal()).then_some("clk");
    let control_inputs = clock.into_iter().chain(["rst", "in_valid"].into_iter().filter(|name| has(name)));
    let control_outputs = ["in_ready", "out_valid"].into_iter().filter(|name| has(name));
    let mut declarations = (control_inputs.map(|name| format!("input  wire {name}")))
        .chain(ports.inputs.iter().map(|port| declare("input ", port)))
        .chain(ports.outputs.iter().map(|port| declare("output", port)))
        .chain(control_outputs.chain(high.iter().map(String::as_str)).map(|name| format!("output wire {name}")))
        .chain(loader.ports);

    let (sample, outputs) = (format!("{prefix}sample"), format!("{prefix}outputs"));
    let connections: Vec<String> = match clocked {
        true => {
            connect(&ports.inputs, &sample).chain(connect(&ports.outputs, &outputs)).chain(loader.connections).collect()
        }
        false => ports.inputs.iter().chain(&ports.outputs).map(|port| format!(".{0}({0})", port.name)).collect(),
    };
    let controls = [if has("rst") { "rst" } else { "1'b0" }, if has("in_valid") { "in_valid" } else { "1'b1" }];
    let bus = |top: &[&str], ports: &[Port]| {
        format!("{{{}}}", top.iter().copied().chain(ports.iter().rev().map(|port| port.name.as_str())).join(", "))
    };
    let context = json!({
        "top": module,
        "module": ports.module,
        "p": prefix,
        "ports": declarations.join(",\n    "),
        "high": high,
        "weights": loader.statements,
        "clocked": clocked,
        "internal": board.clock.is_internal(),
        "controls": bound.controls,
        "connections": connections.join(",\n        "),
        "inputs": bus(&controls, &ports.inputs),
        "outputs": bus(&[], &ports.outputs),
        "input_bits": ports.input_bits(),
        "output_bits": ports.output_bits(),
    });
    let mut verilog = render(include_str!("../../hdl-templates/board-pins.v.tera"), &context);
    if clocked {
        verilog += &format!("\n{}\n{}", clock_module(board, choice.clocking, &module), loader.module);
    }
    let high = high.iter().zip(high_pins(board, choice)).map(|(port, pin)| set_io(port, pin));
    let placements = bound.placements.into_iter().chain(high).chain(loader.placements).collect_vec();
    Ok(Top { module, verilog, constraints: constraints(board, clocked.then_some("clk"), &placements) })
}
