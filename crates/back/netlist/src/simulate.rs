//! Runs a netlist that is offered a sample on every cycle.

use rustc_hash::FxHashMap;

use crate::{Cell, Kind, Net, Netlist, Wire};

pub struct Simulator<'a> {
    netlist: &'a Netlist,
    values: FxHashMap<Wire, bool>,
    cycle: u32,
}

impl<'a> Simulator<'a> {
    /// The netlist just after reset.
    pub fn new(netlist: &'a Netlist) -> Self {
        let mut values = FxHashMap::from_iter([false, true].map(|value| (Wire::Constant(value), value)));
        for cell in netlist.cells.iter().filter(|cell| cell.is_register()) {
            values.insert(cell.output, !matches!(cell.kind, Kind::State { initial: false, .. }));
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
                Kind::Lut(function) => function.value(|wire| values[&wire]),
                Kind::ChainLut { inputs, table } => table >> row(inputs) & 1 == 1,
                Kind::Carry(inputs) => row(inputs).count_ones() >= 2,
                Kind::Adder(adder) => {
                    let [propagate, generate] =
                        [&adder.propagate, &adder.generate].map(|f| f.value(|wire| values[&wire]));
                    let carry_in = values[&adder.carry_in];
                    values.extend(adder.sum.map(|sum| (sum, propagate != carry_in)));
                    if propagate { carry_in } else { generate }
                }
                Kind::Tap(carry) => values[carry],
                Kind::Register(_) | Kind::State { .. } => continue,
            };
            values.insert(cell.output, value);
        }
        let outputs = self.netlist.outputs.iter().map(|wire| values[wire]).collect();
        let loads =
            |cell: &&Cell| cell.is_register() && !matches!(cell.kind, Kind::State { stage, .. } if stage > self.cycle);
        let loaded: Vec<_> =
            self.netlist.cells.iter().filter(loads).map(|cell| (cell.output, values[&cell.reads()[0]])).collect();
        values.extend(loaded);
        self.cycle += 1;
        outputs
    }
}
