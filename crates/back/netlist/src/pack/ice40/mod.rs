//! The iCE40's cells: adds the registers, feeds the chains, and fills every LUT that a chain leaves idle.

mod idle;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::idle::{Filler, Filling, Site};
use super::usage::Usage;
use crate::table::{self, Table, VARIABLES};
use crate::{Cell, Kind, Lit, Logic, Lut, Net, Netlist, Node, Schedule, Wire};

const LOW: Wire = Wire::Constant(false);

pub fn pack(schedule: &Schedule) -> Netlist {
    let usage = Usage::of(schedule);
    let filling = Filling::find(schedule, &usage);
    let logic = schedule.logic();
    let netlist = Netlist::new(schedule, Vec::new());
    let mut packer =
        Packer { schedule, logic, usage: &usage, filling: &filling, netlist, enables: FxHashSet::default() };
    schedule.nets().for_each(|net| packer.node(net));
    schedule.nets().for_each(|net| packer.registers(net));
    packer.netlist
}

struct Packer<'a> {
    schedule: &'a Schedule<'a>,
    logic: &'a Logic,
    usage: &'a Usage,
    filling: &'a Filling,
    netlist: Netlist,
    /// The stages that have state.
    enables: FxHashSet<u32>,
}

impl Packer<'_> {
    fn node(&mut self, net: Net) {
        let (output, stage) = (Wire::Net(net, 0), self.schedule.stage(net));
        match &self.logic[net] {
            Node::Zero | Node::Input => {}
            &Node::State { next, initial } => {
                let source = next.net().index();
                let shares_cell = self.logic[next.net()].as_lut().is_some()
                    && (self.usage.direct[source], self.usage.depth[source]) == (1, 0);
                // The iCE40 resets a register only while it is enabled, which takes a LUT for each stage.
                let cells = usize::from(!shares_cell) + usize::from(self.enables.insert(stage));
                self.add(
                    net,
                    cells,
                    output,
                    Kind::State { next: self.schedule.operand(next, false, stage), initial, stage },
                );
            }
            Node::Lut(lut) => {
                let (cells, kind) = self.lut(net, lut);
                self.add(net, cells, output, kind);
            }
            Node::Carry { .. } => {
                if self.filling.fed(net).is_some() {
                    self.add(net, 1, Wire::Feed(net), Kind::Carry(self.carry_pins(Site::Feed(net))));
                }
                self.add(net, 1, output, Kind::Carry(self.carry_pins(Site::Carry(net))));
            }
        }
    }

    fn registers(&mut self, net: Net) {
        for depth in 1..=self.usage.depth[net.index()] {
            let (mut next, output) = (Wire::Net(net, depth - 1), Wire::Net(net, depth));
            let mut cells = usize::from(depth > 1 || !self.usage.is_registered(self.logic, net));
            if let Some(site) = self.filling.site_of(Filler::Register(net, depth)) {
                let kind = self.at_site(site, &[next], VARIABLES[0]);
                (next, cells) = (Wire::Buffer(net, depth), 0);
                self.add(net, 0, next, kind);
            }
            self.add(net, cells, output, Kind::Register(next));
        }
    }

    fn add(&mut self, net: Net, cells: usize, output: Wire, kind: Kind) {
        let section = self.logic.section_of(net);
        self.netlist.cells_by_section[section as usize] += cells;
        self.netlist.cells.push(Cell { output, kind, section });
    }

    /// The LUT, and how many logic cells it adds.
    fn lut(&self, net: Net, lut: &Lut) -> (usize, Kind) {
        let function = self.schedule.function(net);
        let (wires, table) = (&function.inputs, function.table as Table);
        if let Some(site) = lut.cell.map(Site::Carry).or(self.filling.site_of(Filler::Lut(net))) {
            (0, self.at_site(site, wires, table))
        } else if let Some(carry) = self.logic.carry_input(lut) {
            (1, chain_lut([None, None, None, Some(Wire::Net(carry, 0))], None, wires, table))
        } else {
            (usize::from(!self.filling.is_merged(net)), Kind::Lut(function))
        }
    }

    fn at_site(&self, site: Site, wires: &[Wire], table: Table) -> Kind {
        let [a, b, carry] = self.carry_pins(site);
        let fed = match site {
            Site::Carry(cell) => {
                self.filling.fed(cell).map(|fed| self.schedule.wire(fed.lit.net(), self.schedule.stage(cell)))
            }
            Site::Feed(_) => None,
        };
        let carry = Some(carry).filter(|carry| !matches!(carry, Wire::Constant(_)));
        chain_lut([None, Some(a), Some(b), carry], fed, wires, table)
    }

    fn carry_pins(&self, site: Site) -> [Wire; 3] {
        let (Site::Carry(cell) | Site::Feed(cell)) = site;
        let operands = self.logic[cell].as_carry().expect("a site is in a carry's cell");
        let wire = |lit: Lit| self.schedule.operand(lit, self.logic.is_inverted(cell), self.schedule.stage(cell));
        let Some(fed) = self.filling.fed(cell) else { return operands.map(wire) };
        match site {
            Site::Feed(_) if fed.second => [Wire::Constant(true), wire(fed.lit), LOW],
            Site::Feed(_) => [wire(fed.lit), Wire::Constant(true), LOW],
            Site::Carry(_) => {
                let mut others = operands.into_iter().filter(|&lit| lit != fed.lit).map(wire);
                [others.next().unwrap_or(LOW), others.next().unwrap_or(LOW), Wire::Feed(cell)]
            }
        }
    }
}

/// The function `table` of `wires`, on a LUT some of whose pins are given. Pin 3 stands for the wire `fed`.
fn chain_lut(mut pins: [Option<Wire>; 4], fed: Option<Wire>, wires: &[Wire], table: Table) -> Kind {
    let mut place = |wire: &Wire| {
        let given = if fed == Some(*wire) { Some(3) } else { pins.iter().position(|pin| *pin == Some(*wire)) };
        let pin = given.or([1, 2, 3, 0].into_iter().find(|&pin| pins[pin].is_none())).expect("the LUT has the pins");
        pins[pin].get_or_insert(*wire);
        VARIABLES[pin]
    };
    let mut table = table::compose(table, &wires.iter().map(&mut place).collect_vec());
    let inputs = pins.map(|pin| pin.unwrap_or(LOW));
    // Synthesis fixes the pins only of a LUT that depends on one of the last three. A pin that is tied off will do.
    if (1..4).all(|pin| !table::depends_on(table, pin)) {
        let tied =
            (1..4).find_map(|pin| if let Wire::Constant(value) = inputs[pin] { Some((pin, value)) } else { None });
        table ^= tied.map_or(0, |(pin, value)| VARIABLES[pin] ^ table::constant(value));
    }
    Kind::ChainLut { inputs, table }
}
