//! One clock cycle of the top module, with the ports that the spec gives it.

use std::collections::BTreeMap;

use itertools::Itertools;
use nngen_design::Manifest;

use super::modules::{Direction, Modules};
use super::netlist::{Driver, Netlist};
use crate::logic::{Lit, Logic, Node};

pub struct Circuit {
    /// Its variables are the input ports and the registers.
    pub logic: Logic,
    /// The data ports, laid end to end.
    pub inputs: Vec<Lit>,
    pub outputs: Vec<Lit>,
    pub control: Option<Control>,
    /// What each register loads on the rising edge of `clk`.
    pub registers: BTreeMap<Node, Lit>,
    pub names: Vec<(String, Lit)>,
}

#[derive(Clone, Copy)]
pub struct Control {
    pub rst: Lit,
    pub in_valid: Lit,
    pub in_ready: Lit,
    pub out_valid: Lit,
}

impl Circuit {
    /// An error says what is wrong with the Verilog.
    pub fn new(modules: &Modules, top: &str, manifest: &Manifest) -> Result<Circuit, String> {
        let netlist = Netlist::flatten(modules, top)?;
        let (mut logic, mut lits, mut sources) = (Logic::new(), vec![None; netlist.drivers.len()], Vec::new());
        let mut unclaimed = netlist.ports.clone();
        let mut port = |name: &str, direction: Direction, bits: usize| -> Result<Vec<Lit>, String> {
            let found = unclaimed.remove(name).filter(|port| (port.0, port.1.len()) == (direction, bits));
            let missing = || format!("it has no {} `{name}` of width {bits}", format!("{direction:?}").to_lowercase());
            let wires = found.ok_or_else(missing)?.1;
            wires.iter().map(|&wire| netlist.build(&mut logic, &mut lits, &mut sources, wire)).collect()
        };
        let mut data = |ports: &[nngen_design::Port], direction| -> Result<Vec<Lit>, String> {
            ports.iter().map(|data| port(&data.name, direction, data.bits())).flatten_ok().collect()
        };
        let inputs = data(&manifest.ports.inputs, Direction::Input)?;
        let outputs = data(&manifest.ports.outputs, Direction::Output)?;
        let (mut clk, mut control) = (None, None);
        if manifest.latency > 0 {
            let mut bit = |name, direction| port(name, direction, 1).map(|lits| lits[0]);
            clk = Some(bit("clk", Direction::Input)?);
            control = Some(Control {
                rst: bit("rst", Direction::Input)?,
                in_valid: bit("in_valid", Direction::Input)?,
                in_ready: bit("in_ready", Direction::Output)?,
                out_valid: bit("out_valid", Direction::Output)?,
            });
        }
        if let Some(name) = unclaimed.keys().next() {
            return Err(format!("it has a port `{name}`, which these circuit options do not give"));
        }
        let mut registers = BTreeMap::new();
        while let Some(wire) = sources.pop() {
            if let Driver::Register([clock, data]) = netlist.drivers[wire] {
                let mut build = |wire| netlist.build(&mut logic, &mut lits, &mut sources, wire);
                if Some(build(clock)?) != clk {
                    return Err("it has a register whose clock is not `clk`".into());
                }
                registers.insert(build(wire)?.node(), build(data)?);
            }
        }
        // Yosys connects a register to the source of an assignment, so the wire that it names may be left unread.
        let name =
            |(name, wire): &(String, _)| Some((name.clone(), netlist.originals(*wire).find_map(|wire| lits[wire])?));
        let names = netlist.names.iter().filter_map(name).collect();
        Ok(Circuit { logic, inputs, outputs, control, registers, names })
    }

    /// For messages: the node's wire, if it has one.
    pub fn describe(&self, node: Node) -> String {
        let named = self.names.iter().find(|(_, lit)| lit.node() == node);
        named.map_or("a wire".into(), |(name, _)| format!("`{name}`"))
    }
}
