//! The cells of the families whose carry is a multiplexer after the LUT. Their flip-flops take no LUT.

use rustc_hash::FxHashSet;

use super::usage::Usage;
use crate::{Cell, Function, Kind, Lit, MuxAdder, Net, Netlist, Node, Schedule, Wire};

pub fn pack(schedule: &Schedule) -> Netlist {
    let (logic, usage) = (schedule.logic(), Usage::of(schedule));
    let mut cells = Vec::new();
    let mut add = |net: Net, depth, kind| {
        cells.push(Cell { output: Wire::Net(net, depth), kind, section: logic.section_of(net) });
    };
    for net in schedule.nets() {
        let stage = schedule.stage(net);
        match &logic[net] {
            Node::Zero | Node::Input => {}
            &Node::State { next, initial } => {
                add(net, 0, Kind::State { next: schedule.operand(next, false, stage), initial, stage });
            }
            // A sum comes with its carry.
            Node::Lut(lut) if lut.cell.is_some() => {}
            Node::Lut(lut) => match logic.carry_input(lut) {
                Some(carry) => add(net, 0, Kind::Tap(Wire::Net(carry, 0))),
                None => add(net, 0, Kind::Lut(schedule.function(net))),
            },
            &Node::Carry { inputs, absorbs } => {
                add(net, 0, Kind::Adder(Box::new(adder(schedule, net, inputs, absorbs))));
            }
        }
    }
    for net in schedule.nets() {
        (1..=usage.depth[net.index()]).for_each(|depth| add(net, depth, Kind::Register(Wire::Net(net, depth - 1))));
    }
    let mut netlist = Netlist::new(schedule, cells);
    drop_absorbed(&mut netlist);
    netlist
}

fn adder(schedule: &Schedule, cell: Net, [a, b, carry_in]: [Lit; 3], absorbs: bool) -> MuxAdder {
    let (logic, stage) = (schedule.logic(), schedule.stage(cell));
    // An inverted chain adds the complements of its operands.
    let inverted = logic.is_inverted(cell);
    let operand = |lit: Lit| match lit.is_constant() {
        true => Function::literal(Wire::Constant(lit.is_inverted()), inverted),
        false => {
            let is_opposed = (lit.is_inverted() != inverted) != logic.is_inverted(lit.net());
            Function::literal(schedule.wire(lit.net(), stage), is_opposed)
        }
    };
    let mut propagate = operand(a).xor(&operand(b));
    if absorbs {
        let absorbed = propagate.inline(Wire::Net(b.net(), 0), &schedule.function(b.net()), 5);
        propagate = absorbed.expect("a LUT has four inputs at most");
    }
    MuxAdder {
        propagate,
        generate: operand(if b.is_constant() { b } else { a }),
        carry_in: schedule.operand(carry_in, inverted, stage),
        sum: schedule.sum_of(cell).map(|sum| Wire::Net(sum, 0)),
    }
}

/// Removes the LUTs that only the cells which absorbed them read.
fn drop_absorbed(netlist: &mut Netlist) {
    let read: FxHashSet<Wire> = netlist.cells.iter().flat_map(Cell::reads).chain(netlist.outputs.clone()).collect();
    netlist.cells.retain(|cell| read.contains(&cell.output) || !matches!(cell.kind, Kind::Lut(_)));
}
