//! The tuned style: its passes in order, and the module that comes of them.

use std::cmp::min_by_key;

use itertools::Itertools;
use nngen_design::{self as design, Block, Boundary, Frame, Options, Ports};
use nngen_graph::{Graph, Op};
use nngen_netlist::{Labels, Net, Netlist, Schedule, Timing, pack, to_rtl};
use nngen_spec::SignalId;
use nngen_target::Vendor;

use crate::effort::Budget;
use crate::limit::{Error, check_cells};
use crate::lower::{Lowered, lower};
use crate::progress;
use crate::size::size;

/// The delay of a stage, in picoseconds, beyond which a clock counts as slow.
const SLOW: u32 = 25_000;
/// The stages that drafts for a given latency are built for, as percentages of the best so far.
const TIGHTENING: [u32; 4] = [75, 85, 92, 96];

/// In one cycle, a hundredth less delay is worth this many hundredths more cells.
const URGENCY: f32 = 0.8;

pub struct Circuit {
    pub(crate) lowered: Lowered,
    pub(crate) netlist: Netlist,
    limiting_loop: Vec<Net>,
}

impl Circuit {
    pub fn new(graph: &Graph, options: &Options) -> Result<Self, Error> {
        let size = size(graph);
        let (budget, unclocked) =
            (Budget::new(options.effort, size), Timing::unclocked(options.part.family(), size * 2 / 3));
        let goal = match options.timing {
            design::Timing::Clock(mhz) => unclocked.with_clock(mhz, options.part),
            _ => unclocked,
        };
        let build = |timing: Timing, budget: Budget| Self::scheduled(lower(graph, timing, budget), goal, options);
        progress::whole(|| match options.timing {
            design::Timing::Combinational | design::Timing::Registered => build(unclocked, budget),
            // A slow clock may be met by the smallest logic, which is built with no stages in mind.
            design::Timing::Clock(_) if goal.budget > SLOW => {
                let smallest = progress::step(0.5, || build(unclocked, budget))?;
                if smallest.netlist.latency == 1 && smallest.netlist.delay <= goal.budget {
                    return Ok(smallest);
                }
                Ok(min_by_key(smallest, build(goal, budget)?, |circuit| {
                    (circuit.netlist.delay.max(goal.budget), circuit.cells(Boundary::Handshake))
                }))
            }
            design::Timing::Clock(_) => build(goal, budget),
            design::Timing::Latency(1) => {
                let draft = progress::step(0.1, || build(unclocked.with_price(f32::MIN_POSITIVE), Budget::LEAST))?;
                let price = URGENCY * draft.cells(Boundary::Handshake) as f32 / draft.netlist.delay.max(1) as f32;
                build(unclocked.with_price(price), budget)
            }
            // Logic is fastest when it is built for stages a little shorter than it turns out to need.
            design::Timing::Latency(_) => {
                let speed = |circuit: &Self| (circuit.netlist.delay, circuit.cells(Boundary::Handshake));
                let mut draft = progress::step(0.1, || build(unclocked.with_budget(SLOW / 2), Budget::LEAST))?;
                for percent in TIGHTENING {
                    let timing = unclocked.with_budget(draft.netlist.delay / 100 * percent);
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
        check_cells(schedule.registers())?;
        let limiting_loop = schedule.limiting_loop(goal);
        Ok(Self { netlist: pack(&schedule), limiting_loop, lowered })
    }

    fn cells(&self, boundary: Boundary) -> usize {
        // nextpnr makes its constants in LUTs, and only on an iCE40 do the frame's flip-flops take any.
        let others = match self.netlist.vendor {
            Vendor::Ice40 => 1 + Frame::cells(boundary, self.netlist.latency),
            Vendor::Ecp5 => 2,
            Vendor::Gowin | Vendor::Xilinx => 0,
        };
        self.netlist.cells_by_section.iter().sum::<usize>() + others
    }

    /// The nets of each input element that the circuit reads.
    pub(crate) fn inputs<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = ((SignalId, usize), Vec<Net>)> + 'a {
        let inputs = graph.nodes.iter().zip(&self.lowered.words).filter(|(node, _)| node.op == Op::Input);
        inputs.map(|(node, word)| (node.origin, word.bits.iter().map(|lit| lit.net()).collect()))
    }

    /// What the names of the nets start with.
    pub(crate) fn prefix(ports: &Ports) -> String {
        ports.namer().unused_prefix("n")
    }

    /// The ports are those of the graph's inputs and outputs, in order.
    pub fn block(&self, graph: &Graph, ports: &Ports, boundary: Boundary, options: &Options) -> Block {
        let (netlist, logic) = (&self.netlist, &self.lowered.logic);
        let frame = Frame::new(ports, boundary, netlist.latency);
        let inputs = self.inputs(graph).flat_map(|((signal, element), nets)| {
            let port = graph.inputs.binary_search(&signal).expect("an input is among the inputs");
            let wires = frame.inputs[port].field(element, nets.len());
            nets.into_iter().enumerate().map(move |(bit, net)| (net, wires.bit(bit)))
        });
        let cells = |signal: usize| netlist.cells_by_section.get(signal).copied().unwrap_or(0);
        let signals = || graph.signals.iter().enumerate();
        let section = |(at, signal): (usize, &nngen_graph::Signal)| {
            let role = if graph.inputs.binary_search(&SignalId(at)).is_ok() { "Input" } else { "Neuron" };
            format!("{role} {}: {} cells", signal.name, cells(at))
        };
        let labels = Labels {
            inputs: inputs.collect(),
            sections: signals().map(section).collect(),
            prefix: Self::prefix(ports),
        };
        let total = self.cells(boundary);
        let family = options.part.family().name;
        let module = to_rtl(netlist, labels, frame).described(format!(
            "Packed for the {family}: about {total} logic cells. For review, compile with --style readable."
        ));
        let loop_signals = self.limiting_loop.iter().map(|&net| logic.section_of(net) as usize).sorted().dedup();
        Block {
            limiting_loop: loop_signals.map(|signal| graph.signals[signal].name.clone()).collect(),
            cells_by_signal: signals().map(|(at, signal)| (signal.name.clone(), cells(at))).collect(),
            ..Block::pipeline(module, netlist.latency, total, logic.timing.mhz(self.netlist.delay, options.part))
        }
    }
}
