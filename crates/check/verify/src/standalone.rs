//! A testbench that users keep: one file of Verilog, with its vectors and a copy of the design.

use itertools::Itertools;
use nngen_design::{Control, Design, Entry, Interface, LOAD_PORTS, Manifest, Port, Register, Status, render};
use nngen_spec::Spec;
use serde_json::json;

use crate::bus;
use crate::plan::Plan;
use crate::samples::{self, Allowance, Episode};

const TEMPLATE: &str = include_str!("../hdl-templates/standalone.v.tera");
/// Icarus cannot read a very long number, so a wide vector is written in pieces of this many bytes.
const PIECE_BYTES: usize = 32;

/// `NAME_tb.v`, and the `NAME.v` that goes with it.
pub struct Standalone {
    pub testbench: String,
    /// The design, and a macro that takes the testbench's own copy out of the way.
    pub design: String,
}

/// The design must be in Verilog.
pub fn standalone(spec: &Spec, design: &Design) -> Standalone {
    let manifest = &design.manifest;
    let (ports, guard) = (&manifest.ports, format!("NNGEN_DEFINES_{}", manifest.ports.module));
    let cycles_a_sample =
        manifest.bus.map_or(manifest.interval.max(1) as usize, |map| bus::cycles_a_sample(manifest, map));
    let (episodes, _) = samples::choose(spec, manifest, &Plan::default(), Allowance::of_standalone(cycles_a_sample));
    let [in_bits, out_bits] = [ports.input_bits().max(1), ports.output_bits()];
    let gives_result = |sample: &usize| spec.window.gives_result(*sample);
    let vectors = |episode: &Episode| {
        let vector = |sample| {
            let (inputs, outputs) =
                (literal(episode.inputs(sample), in_bits), literal(episode.outputs(sample), out_bits));
            format!("{inputs}, {}, {outputs}", u8::from(gives_result(&sample)))
        };
        (0..episode.samples).map(vector).collect_vec()
    };
    let parameters = |table: &[Entry]| table.iter().map(|(name, value, _)| format!("{name} = {value}")).join(", ");
    let (signals, connections) = wiring(manifest);
    let context = json!({
        "module": ports.module,
        "version": env!("CARGO_PKG_VERSION"),
        "kind": if manifest.bus.is_some() { "bus" } else if manifest.latency > 0 { "stream" } else { "combinational" },
        "interface": manifest.options.interface,
        "in_bits": in_bits,
        "out_bits": out_bits,
        "inputs": laid_out(&ports.inputs)
            .map(|(port, low)| json!({ "low": low, "bits": port.element_bits, "elements": port.elements }))
            .collect_vec(),
        "latency": manifest.latency,
        "interval": manifest.interval,
        "patience": 1000 + 4 * (cycles_a_sample + manifest.latency as usize),
        "signals": signals,
        "connections": connections,
        "map": manifest.bus,
        "word_bits": manifest.bus.map(|map| map.bus.word_bits()),
        "registers": parameters(&Register::TABLE),
        "status_bits": parameters(&Status::TABLE),
        "control_bits": parameters(&Control::TABLE),
        "image": design.image.chunks(PIECE_BYTES).map(|bytes| format!("{}, {}", bytes.len(), literal(bytes, 8 * bytes.len()))).collect_vec(),
        "episodes": episodes.iter().map(vectors).collect_vec(),
        "samples": episodes.iter().map(|episode| episode.samples).sum::<usize>(),
        "results": episodes.iter().flat_map(|episode| 0..episode.samples).filter(gives_result).count(),
        "models": design.models,
        "guard": guard,
        "verilog": design.verilog,
    });
    let marked = format!(
        "{}\n// So {}_tb.v checks this file, and not its own copy.\n`define {guard}\n",
        design.verilog, ports.module
    );
    Standalone { testbench: render(TEMPLATE, &context), design: marked }
}

/// The declarations of the testbench's signals, and the design's connections to them. The signals have fixed names, so
/// that none of the spec's can get in their way.
fn wiring(manifest: &Manifest) -> (Vec<String>, Vec<String>) {
    let ports = &manifest.ports;
    let declare = |name: &str, bits: usize, is_input: bool| {
        let range = if bits > 1 || name.ends_with("data") { format!("[{}:0] ", bits - 1) } else { String::new() };
        if is_input { format!("reg {range}{name} = 0") } else { format!("wire {range}{name}") }
    };
    let join = |port: &str, signal: &str| format!(".{port}({signal})");
    let same = |names: &[&str]| names.iter().map(|name| join(name, name)).collect_vec();
    let sliced = |ports: &[Port], signal: &str| {
        let slice =
            |(port, low): (&Port, usize)| join(&port.name, &format!("{signal}[{}:{low}]", low + port.bits() - 1));
        laid_out(ports).map(slice).collect_vec()
    };
    let (mut in_bits, mut out_bits) = (ports.input_bits().max(1), ports.output_bits());
    let (mut signals, mut connections) = (Vec::new(), same(if manifest.latency > 0 { &["clk", "rst"] } else { &[] }));
    if let Some(map) = manifest.bus {
        signals.extend(map.bus.ports().iter().map(|port| declare(port.name, port.bits, port.is_input)));
        connections.extend(map.bus.ports().iter().map(|port| join(port.name, port.name)));
    } else {
        let handshake = same(if manifest.latency > 0 { &["in_valid", "in_ready", "out_valid"] } else { &[] });
        connections.extend(match manifest.options.interface {
            Interface::Parallel => {
                [handshake, sliced(&ports.inputs, "in_data"), sliced(&ports.outputs, "out_data")].concat()
            }
            Interface::Serial => {
                in_bits = ports.serial_bits();
                [handshake, same(&["in_data"]), sliced(&ports.outputs, "out_data")].concat()
            }
            Interface::Axis => {
                [in_bits, out_bits] = [in_bits, out_bits].map(|bits| bits.next_multiple_of(8));
                let signals = ["in_valid", "in_ready", "in_data", "out_valid", "out_ready", "out_data"];
                Interface::Axis.control_ports()[2..]
                    .iter()
                    .zip(signals)
                    .map(|(port, signal)| join(port, signal))
                    .collect()
            }
        });
        signals.extend(
            (manifest.latency > 0)
                .then(|| ["reg in_valid = 0, out_ready = 1", "wire in_ready, out_valid"].map(String::from))
                .into_iter()
                .flatten(),
        );
        signals.extend([declare("in_data", in_bits, true), declare("out_data", out_bits, false)]);
    }
    if manifest.image.is_some() {
        signals.extend(LOAD_PORTS.map(|(name, bits)| declare(name, bits, true)));
        connections.extend(LOAD_PORTS.map(|(name, _)| join(name, name)));
    }
    (signals, connections)
}

/// Each port with its lowest bit, where they lie side by side.
fn laid_out(ports: &[Port]) -> impl Iterator<Item = (&Port, usize)> {
    ports.iter().scan(0, |next, port| Some((port, std::mem::replace(next, *next + port.bits()))))
}

/// The bytes, the lowest first, as a Verilog number of this many bits.
fn literal(bytes: &[u8], bits: usize) -> String {
    let piece = |(at, bytes): (usize, &[u8])| {
        let bits = (bits - 8 * PIECE_BYTES * at).min(8 * PIECE_BYTES);
        let digits = bytes.iter().rev().map(|byte| format!("{byte:02x}")).join("");
        format!("{bits}'h{}", &digits[digits.len() - bits.div_ceil(4)..])
    };
    match bytes.chunks(PIECE_BYTES).enumerate().rev().map(piece).collect_vec().as_slice() {
        [] => "1'h0".into(),
        [only] => only.clone(),
        pieces => format!("{{{}}}", pieces.join(",\n               ")),
    }
}
