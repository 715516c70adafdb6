//! RTL for people to read, from the word-level graph.
//!
//! `build` turns each node into named wires, `schedule` puts the wires into pipeline stages, and `stages` lays them out.

mod build;
mod circuit;
mod cost;
mod probes;
mod schedule;
mod stages;
mod word;

use itertools::Itertools;
use nngen_design::{Block, Boundary, Frame, Options, Ports, Timing};
use nngen_graph::Graph;

use schedule::Schedule;

const DESCRIPTION: &str = "\
Weights are scaled to whole numbers that give exactly the spec's results, and a bipolar value is held as its bit.
Each wire is as wide as its range, which is given beside it.";

/// The pipeline that takes a sample every cycle. A graph with a past needs a clock.
pub fn block(graph: &Graph, ports: &Ports, boundary: Boundary, options: &Options) -> Block {
    let is_pipelined = matches!(options.timing, Timing::Clock(_) | Timing::Latency(_));
    let circuit = build::build(graph, is_pipelined);
    let schedule = Schedule::new(&circuit, options.timing, options.part);
    let (module, probes) = stages::lay_out(graph, &circuit, &schedule, Frame::new(ports, boundary, schedule.latency));

    let mut cells = vec![0.0; graph.signals.len()];
    for (id, wire) in circuit.live() {
        cells[wire.origin.0.0] += wire.cost.cells + schedule.register_cells(&circuit, id);
    }
    let named = graph.signals.iter().zip(cells).map(|(signal, cells)| (signal.name.clone(), cells.round() as usize));
    let cells_by_signal = named.filter(|(_, cells)| *cells > 0).collect_vec();
    let cells =
        cells_by_signal.iter().map(|(_, cells)| cells).sum::<usize>() + Frame::cells(boundary, schedule.latency);
    let in_loop = schedule.limiting_loop.iter().map(|&id| circuit.wires[id].origin.0).sorted().dedup();
    let mhz = cost::timing(options.part).mhz(schedule.slowest, options.part).max(0.1);
    Block {
        limiting_loop: in_loop.map(|id| graph.signal(id).name.clone()).collect(),
        cells_by_signal,
        probes,
        ..Block::pipeline(module.described(DESCRIPTION), schedule.latency, cells, mhz)
    }
}
