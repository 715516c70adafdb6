//! A netlist as RTL that Yosys and nextpnr turn into exactly its cells.

mod cells;
mod expression;

use itertools::Itertools;
use nngen_design::Frame;
use nngen_rtl::{Expr, Module, when};
use rustc_hash::FxHashMap;

use self::cells::Cells;
use self::expression::expression;
use crate::{Cell, Kind, Net, Netlist, Wire};

/// What the netlist's parts are called outside it.
pub struct Labels {
    /// The bit of a port for each input.
    pub inputs: FxHashMap<Net, Expr>,
    /// A comment for each section.
    pub sections: Vec<String>,
    /// The wire of net 7 is this and `7`.
    pub prefix: String,
}

/// The frame, filled with the netlist. Its outputs are the bits of the frame's output ports, in order.
pub fn to_rtl(netlist: &Netlist, labels: Labels, frame: Frame) -> Module {
    let Frame { mut module, outputs, valid, .. } = frame;
    let mut wires: FxHashMap<Wire, Expr> =
        labels.inputs.into_iter().map(|(net, bit)| (Wire::Net(net, 0), bit)).collect();
    wires.extend([false, true].map(|value| (Wire::Constant(value), Expr::truth(value))));
    let is_register = |cell: &Cell| matches!(cell.kind, Kind::Register(_) | Kind::State { .. });
    if !netlist.cells.is_empty() {
        module.comment("One net for each LUT, carry and flip-flop.");
    }
    for cell in netlist.cells.iter().sorted_by_key(|cell| is_register(cell)) {
        wires.insert(cell.output, module.net(name(&labels.prefix, cell.output), is_register(cell)));
    }

    let mut modules = Cells::new();
    let read = |wire: &Wire| wires[wire].clone();
    for (section, cells) in &netlist.cells.iter().sorted_by_key(|cell| cell.section).chunk_by(|cell| cell.section) {
        module.comment(&labels.sections[section as usize]);
        let mut loads = Vec::new();
        for cell in cells {
            let output = read(&cell.output);
            let (kind, inputs) = match &cell.kind {
                Kind::Lut { inputs, table } => (&modules.cut, vec![expression(*table, &inputs.each_ref().map(read))]),
                Kind::ChainLut { inputs, table } => (modules.chain_lut(*table), inputs.iter().map(read).collect()),
                Kind::Carry(inputs) => (&modules.carry, inputs.iter().map(read).collect()),
                Kind::Register(next) => {
                    loads.push(output.load(read(next)));
                    continue;
                }
                Kind::State { next, initial, stage } => {
                    let cleared = when(module.reset(), [output.load(*initial)]);
                    loads.push(cleared.or_when(&valid[*stage as usize], [output.load(read(next))]));
                    continue;
                }
            };
            module.cell(format!("{}_i", module.name_of(&output)), kind, [output].into_iter().chain(inputs).collect());
        }
        module.clocked(loads);
    }

    module.comment("The outputs.");
    let bits = outputs.iter().flat_map(|port| (0..port.width()).map(|bit| port.bit(bit)));
    bits.zip(&netlist.outputs).for_each(|(bit, wire)| module.assign(&bit, read(wire)));
    module
}

fn name(prefix: &str, wire: Wire) -> String {
    match wire {
        Wire::Constant(_) => unreachable!("no cell drives a constant"),
        Wire::Net(net, 0) => format!("{prefix}{}", net.0),
        Wire::Net(net, depth) => format!("{prefix}{}_q{depth}", net.0),
        Wire::Buffer(net, depth) => format!("{prefix}{}_d{depth}", net.0),
        Wire::Feed(net) => format!("{prefix}{}_in", net.0),
    }
}
