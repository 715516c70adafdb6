//! Verilog for people to read, from the word-level graph.
//!
//! `build` turns each node into named wires, `schedule` puts the wires into pipeline stages, and `print` lays them out.

mod build;
mod circuit;
mod cost;
mod print;
mod schedule;
mod word;

use itertools::Itertools;
use nngen_design::{Contents, Control, Design, Frame, Manifest, Options, Ports, Timing};
use nngen_graph::Graph;
use nngen_spec::Spec;

use schedule::Schedule;

const SUMMARY: &str = "\
Weights are scaled to whole numbers that give exactly the spec's results, and a bipolar value is held as its bit.
Each wire is as wide as its range, which is given beside it.";

/// The circuit that takes a sample every cycle on parallel ports. A graph with a past needs a clock.
pub fn emit(spec: &Spec, graph: &Graph, options: &Options) -> Design {
    let ports = Ports::of(spec);
    let mut frame = Frame::new(&ports);
    let is_pipelined = matches!(options.timing, Timing::Clock(_) | Timing::Latency(_));
    let circuit = build::build(spec, graph, &ports, &mut frame.names, is_pipelined);
    let schedule = Schedule::new(&circuit, options.timing, options.part);
    let body = print::body(spec, &circuit, &schedule, &ports, &mut frame);
    let latency = schedule.latency;
    let control = if latency == 0 { Control::Combinational } else { Control::Pipeline { latency } };
    let verilog = frame.render(control, Contents { summary: SUMMARY, modules: "", body: &body });

    let mut cells = vec![0.0; spec.signals.len()];
    for (id, wire) in circuit.live() {
        cells[wire.origin.0.0] += wire.cost.cells + schedule.register_cells(&circuit, id);
    }
    let named = spec.signals.iter().zip(cells).map(|(signal, cells)| (signal.name.clone(), cells.round() as usize));
    let cells_by_signal = named.filter(|(_, cells)| *cells > 0).collect_vec();
    let in_loop = schedule.limiting_loop.iter().map(|&id| circuit.wires[id].origin.0).sorted().dedup();
    let manifest = Manifest {
        ports,
        options: options.clone(),
        latency,
        interval: 1,
        estimated_cells: cells_by_signal.iter().map(|(_, cells)| cells).sum::<usize>() + latency as usize,
        estimated_rams: 0,
        estimated_mhz: cost::mhz(schedule.slowest, options.part),
        limiting_loop: in_loop.map(|id| spec.signal(id).name.clone()).collect(),
        cells_by_signal,
    };
    Design { verilog, manifest }
}
