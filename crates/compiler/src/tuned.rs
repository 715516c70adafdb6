//! The tuned style: the passes in order, and the design that comes of them.

use itertools::Itertools;
use nngen_design::{self as design, Design, Frame, Manifest, Options, Ports};
use nngen_graph::{Graph, Op};
use nngen_netlist::{Labels, Net, Netlist, Schedule, Timing, emit, pack};
use nngen_spec::{SignalId, Spec};

use crate::effort::{Budget, size};
use crate::lower::{Lowered, lower};

pub struct Circuit {
    pub lowered: Lowered,
    pub netlist: Netlist,
    /// The delay of the longest stage.
    delay: u32,
    limiting_loop: Vec<Net>,
}

impl Circuit {
    pub fn new(spec: &Spec, graph: &Graph, options: &Options) -> Self {
        let size = size(graph);
        let (budget, unclocked) = (Budget::new(options.effort, size), Timing::unclocked(size * 2 / 3));
        let build = |timing: Timing| Self::finish(lower(spec, graph, timing, budget, &|_| {}), options);
        match options.timing {
            design::Timing::Combinational | design::Timing::Registered => build(unclocked),
            design::Timing::Clock(mhz) => build(unclocked.with_clock(mhz, options.part)),
            design::Timing::Latency(_) => build(unclocked),
        }
    }

    fn finish(lowered: Lowered, options: &Options) -> Self {
        let mut logic = lowered.logic.clone();
        logic.merge();
        let schedule = Schedule::combinational(&logic, logic.timing);
        let schedule = match options.timing {
            design::Timing::Combinational => schedule,
            design::Timing::Registered | design::Timing::Clock(_) => schedule.clocked(logic.timing),
            design::Timing::Latency(cycles) => schedule.with_latency(cycles),
        };
        let limiting_loop = schedule.limiting_loop(logic.timing);
        Self { netlist: pack(&schedule), delay: schedule.delay(), limiting_loop, lowered }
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
        // nextpnr spends a cell on each constant, and each stage has a valid bit.
        let estimated_cells = netlist.cells_by_section.iter().sum::<usize>() + 2 + netlist.latency as usize;
        let section = |(signal, (name, cells)): (&nngen_spec::Signal, &(String, usize))| {
            format!("{} {name}: {cells} cells", if signal.as_neuron().is_some() { "Neuron" } else { "Input" })
        };
        let labels = Labels {
            inputs: inputs.collect(),
            outputs: outputs.collect(),
            sections: spec.signals.iter().zip(&cells_by_signal).map(section).collect(),
            prefix: frame.names.unused_prefix("n"),
            summary: format!("Packed by hand for the iCE40: about {estimated_cells} logic cells. For review, compile with --style readable.").replace("by hand ", ""),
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
