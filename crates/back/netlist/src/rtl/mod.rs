//! A netlist as RTL that Yosys and nextpnr turn into exactly its cells.

mod ecp5;
mod expression;
mod gowin;
mod ice40;
mod primitives;
#[cfg(test)]
mod tests;
mod wiring;
mod xilinx;

use itertools::Itertools;
use nngen_design::Frame;
use nngen_rtl::{Expr, Module, when};
use nngen_target::Vendor;
use rustc_hash::{FxHashMap, FxHashSet};

use self::wiring::{Wiring, name};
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
    let chains = netlist.chains();
    let inner_carries = chains.values().flat_map(|chain| chain.adders.iter().step_by(2).map(|&(carry, _)| carry));
    let inner_carries: FxHashSet<Wire> = inner_carries.collect();
    if !netlist.cells.is_empty() {
        module.comment("One net for each LUT, carry and flip-flop.");
    }
    for cell in netlist.cells.iter().sorted_by_key(|cell| cell.is_register()) {
        // The carry between the halves of a CCU2C has no pin.
        let has_pin = |wire: &Wire| netlist.vendor != Vendor::Ecp5 || !inner_carries.contains(wire);
        let carries = chains.get(&cell.output).into_iter().flat_map(|chain| &chain.adders).map(|&(carry, _)| carry);
        for wire in cell.drives().chain(carries.filter(|carry| matches!(carry, Wire::Feed(_)))).filter(has_pin) {
            wires.insert(wire, module.net(name(&labels.prefix, wire), cell.is_register()));
        }
    }

    let mut wiring = Wiring { module, wires, prefix: labels.prefix, primitives: FxHashMap::default() };
    let (mut ice40, xilinx) = (ice40::Cells::new(), xilinx::Cells::new(netlist));
    for (section, cells) in &netlist.cells.iter().sorted_by_key(|cell| cell.section).chunk_by(|cell| cell.section) {
        let (wiring, mut loads) = (&mut wiring, Vec::new());
        wiring.module.comment(&labels.sections[section as usize]);
        for &Cell { output, ref kind, .. } in cells {
            match kind {
                Kind::Lut(function) => match netlist.vendor {
                    Vendor::Ice40 => ice40.lut(wiring, output, function),
                    Vendor::Ecp5 => ecp5::lut(wiring, output, function),
                    Vendor::Gowin => gowin::lut(wiring, output, function),
                    Vendor::Xilinx => xilinx.lut(wiring, output, function),
                },
                &Kind::ChainLut { inputs, table } => ice40.chain_lut(wiring, output, inputs, table),
                &Kind::Carry(inputs) => ice40.carry(wiring, output, inputs),
                // A whole chain comes with its first adder.
                Kind::Adder(_) | Kind::Tap(_) => {
                    chains.get(&output).into_iter().for_each(|chain| match netlist.vendor {
                        Vendor::Ice40 => unreachable!("an iCE40 has no chains of multiplexers"),
                        Vendor::Ecp5 => ecp5::chain(wiring, chain),
                        Vendor::Gowin => gowin::chain(wiring, chain),
                        Vendor::Xilinx => xilinx.chain(wiring, chain),
                    })
                }
                &Kind::Register(next) => loads.push(wiring.read(output).load(wiring.read(next))),
                &Kind::State { next, initial, stage } => {
                    let cleared = when(wiring.module.reset(), [wiring.read(output).load(initial)]);
                    loads.push(cleared.or_when(&valid[stage as usize], [wiring.read(output).load(wiring.read(next))]));
                }
            }
        }
        wiring.module.clocked(loads);
    }

    wiring.module.comment("The outputs.");
    let bits = outputs.iter().flat_map(|port| (0..port.width()).map(|bit| port.bit(bit)));
    bits.zip(&netlist.outputs).for_each(|(bit, &wire)| wiring.module.assign(&bit, wiring.read(wire)));
    wiring.module
}
