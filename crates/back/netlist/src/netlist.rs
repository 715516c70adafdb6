//! The finished circuit, cell by cell.

use rustc_hash::FxHashMap;

use crate::Net;
use crate::table::Table;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wire {
    Constant(bool),
    /// A net, the way up that it is built, behind this many pipeline registers.
    Net(Net, u32),
    /// The carry-in of the chain that starts with this carry.
    Feed(Net),
    /// The input of the register that drives `Net` with the same fields.
    Buffer(Net, u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cell {
    pub output: Wire,
    pub kind: Kind,
    pub section: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A LUT that synthesis may wire as it likes.
    Lut {
        inputs: [Wire; 4],
        table: Table,
    },
    /// A LUT in a cell of a chain. Inputs 1 and 2 are the carry's operands, and input 3 can be its carry-in.
    ChainLut {
        inputs: [Wire; 4],
        table: Table,
    },
    /// The majority of two operands and a carry-in.
    Carry([Wire; 3]),
    Register(Wire),
    /// A register that is reset, and loads only when its stage holds a sample.
    State {
        next: Wire,
        initial: bool,
        stage: u32,
    },
}

#[derive(Clone, Debug)]
pub struct Netlist {
    /// Each after those that it reads, registers aside.
    pub cells: Vec<Cell>,
    pub outputs: Vec<Wire>,
    pub latency: u32,
    /// The logic cells that each section takes: a LUT, a carry and a register can share one.
    pub cells_by_section: Vec<usize>,
}

/// Runs a netlist that is offered a sample on every cycle.
pub struct Simulator<'a> {
    netlist: &'a Netlist,
    values: FxHashMap<Wire, bool>,
    cycle: u32,
}

impl<'a> Simulator<'a> {
    /// The netlist just after reset.
    pub fn new(netlist: &'a Netlist) -> Self {
        let mut values = FxHashMap::from_iter([false, true].map(|value| (Wire::Constant(value), value)));
        for cell in &netlist.cells {
            match cell.kind {
                Kind::Register(_) => values.insert(cell.output, true),
                Kind::State { initial, .. } => values.insert(cell.output, initial),
                _ => None,
            };
        }
        Self { netlist, values, cycle: 0 }
    }

    /// The outputs during one cycle, which belong to the inputs of `latency` cycles ago.
    pub fn step(&mut self, inputs: impl IntoIterator<Item = (Net, bool)>) -> Vec<bool> {
        let values = &mut self.values;
        values.extend(inputs.into_iter().map(|(net, value)| (Wire::Net(net, 0), value)));
        for cell in &self.netlist.cells {
            let row = |wires: &[Wire]| wires.iter().rev().fold(0u32, |row, wire| row << 1 | u32::from(values[wire]));
            let value = match &cell.kind {
                Kind::Lut { inputs, table } | Kind::ChainLut { inputs, table } => table >> row(inputs) & 1 == 1,
                Kind::Carry(inputs) => row(inputs).count_ones() >= 2,
                Kind::Register(_) | Kind::State { .. } => continue,
            };
            values.insert(cell.output, value);
        }
        let outputs = self.netlist.outputs.iter().map(|wire| values[wire]).collect();
        let load = |cell: &Cell| match cell.kind {
            Kind::Register(next) => Some((cell.output, values[&next])),
            Kind::State { next, stage, .. } if stage <= self.cycle => Some((cell.output, values[&next])),
            _ => None,
        };
        let loaded: Vec<_> = self.netlist.cells.iter().filter_map(load).collect();
        values.extend(loaded);
        self.cycle += 1;
        outputs
    }
}
