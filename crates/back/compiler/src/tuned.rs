//! The tuned style: the passes in order, and the design that comes of them.

use std::cmp::min_by_key;

use itertools::Itertools;
use nngen_design::{self as design, Design, Frame, Manifest, Options, Ports};
use nngen_graph::{Graph, Op};
use nngen_netlist::{Labels, Net, Netlist, Schedule, Timing, emit, pack};
use nngen_spec::{SignalId, Spec};

use crate::effort::{Budget, size};
use crate::lower::{Lowered, lower};
use crate::{Error, check_size, progress};

/// The delay of a stage, in picoseconds, beyond which a clock counts as slow.
const SLOW: u32 = 25_000;
/// The stages that drafts for a given latency are built for, as percentages of the best so far.
const TIGHTENING: [u32; 4] = [75, 85, 92, 96];

pub struct Circuit {
    pub lowered: Lowered,
    pub netlist: Netlist,
    /// The delay of the longest stage.
    delay: u32,
    limiting_loop: Vec<Net>,
}

impl Circuit {
    pub fn new(spec: &Spec, graph: &Graph, options: &Options) -> Result<Self, Error> {
        let size = size(graph);
        let (budget, unclocked) = (Budget::new(options.effort, size), Timing::unclocked(size * 2 / 3));
        let goal = match options.timing {
            design::Timing::Clock(mhz) => unclocked.with_clock(mhz, options.part),
            _ => unclocked,
        };
        let build = |timing: Timing, budget: Budget| Self::scheduled(lower(spec, graph, timing, budget), goal, options);
        progress::whole(|| match options.timing {
            design::Timing::Combinational | design::Timing::Registered => build(unclocked, budget),
            // A slow clock may be met by the smallest logic, which is built with no stages in mind.
            design::Timing::Clock(_) if goal.budget > SLOW => {
                let smallest = progress::step(0.5, || build(unclocked, budget))?;
                if smallest.netlist.latency == 1 && smallest.delay <= goal.budget {
                    return Ok(smallest);
                }
                Ok(min_by_key(smallest, build(goal, budget)?, |circuit| {
                    (circuit.delay.max(goal.budget), circuit.cells())
                }))
            }
            design::Timing::Clock(_) => build(goal, budget),
            // Logic is fastest when it is built for stages a little shorter than it turns out to need.
            design::Timing::Latency(_) => {
                let speed = |circuit: &Self| (circuit.delay, circuit.cells());
                let mut draft = progress::step(0.1, || build(unclocked.with_budget(SLOW / 2), Budget::LEAST))?;
                for percent in TIGHTENING {
                    let timing = unclocked.with_budget(draft.delay / 100 * percent);
                    draft = min_by_key(draft, progress::step(0.1, || build(timing, Budget::LEAST))?, speed);
                }
                Ok(min_by_key(build(draft.lowered.logic.timing, budget)?, draft, speed))
            }
        })
    }

    fn scheduled(lowered: Lowered, goal: Timing, options: &Options) -> Result<Self, Error> {
        let mut logic = lowered.logic.clone();
        logic.merge();
        let schedule = Schedule::combinational(&logic, goal);
        let schedule = match options.timing {
            design::Timing::Combinational => schedule,
            design::Timing::Registered | design::Timing::Clock(_) => schedule.clocked(),
            design::Timing::Latency(cycles) => schedule.with_latency(cycles),
        };
        check_size(schedule.registers())?;
        let limiting_loop = schedule.limiting_loop(goal);
        Ok(Self { netlist: pack(&schedule), delay: schedule.delay(), limiting_loop, lowered })
    }

    /// nextpnr spends a cell on the constant 1, and each stage has a valid bit.
    fn cells(&self) -> usize {
        self.netlist.cells_by_section.iter().sum::<usize>() + 1 + self.netlist.latency as usize
    }

    /// The nets of each input element that the circuit reads.
    pub fn inputs<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = ((SignalId, usize), Vec<Net>)> + 'a {
        let inputs = graph.nodes.iter().zip(&self.lowered.words).filter(|(node, _)| node.op == Op::Input);
        inputs.map(|(node, word)| (node.origin, word.bits.iter().map(|lit| lit.net()).collect()))
    }

    pub fn design(&self, spec: &Spec, graph: &Graph, options: &Options) -> Design {
        let (ports, netlist, logic) = (Ports::of(spec), &self.netlist, &self.lowered.logic);
        let frame = Frame::new(&ports);
        let inputs = self.inputs(graph).flat_map(|((signal, element), nets)| {
            let port = &ports.inputs[signal.0];
            nets.into_iter().zip(0..).map(move |(net, bit)| (net, port.bit(element, bit)))
        });
        let outputs = ports.outputs.iter().flat_map(|port| {
            (0..port.elements).cartesian_product(0..port.element_bits).map(|(element, bit)| port.bit(element, bit))
        });
        let cells = |signal: usize| netlist.cells_by_section.get(signal).copied().unwrap_or(0);
        let cells_by_signal =
            spec.signals.iter().enumerate().map(|(at, signal)| (signal.name.clone(), cells(at))).collect_vec();
        let estimated_cells = self.cells();
        let section = |(signal, (name, cells)): (&nngen_spec::Signal, &(String, usize))| {
            format!("{} {name}: {cells} cells", if signal.as_neuron().is_some() { "Neuron" } else { "Input" })
        };
        let labels = Labels {
            inputs: inputs.collect(),
            outputs: outputs.collect(),
            sections: spec.signals.iter().zip(&cells_by_signal).map(section).collect(),
            prefix: frame.names.unused_prefix("n"),
            summary: format!(
                "Packed for the iCE40: about {estimated_cells} logic cells. For review, compile with --style readable."
            ),
        };
        let verilog = emit(netlist, &labels, frame);
        let loop_signals = self.limiting_loop.iter().map(|&net| logic.section_of(net) as usize).sorted().dedup();
        let manifest = Manifest {
            ports,
            options: options.clone(),
            latency: netlist.latency,
            interval: 1,
            estimated_cells,
            estimated_rams: 0,
            estimated_mhz: (logic.timing.mhz(self.delay, options.part) * 10.0).floor() / 10.0,
            limiting_loop: loop_signals.map(|signal| spec.signals[signal].name.clone()).collect(),
            cells_by_signal,
        };
        Design { verilog, manifest }
    }
}
