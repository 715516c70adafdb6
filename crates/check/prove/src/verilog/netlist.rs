//! A module with every instance replaced by its contents.

use std::collections::BTreeMap;
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::modules::{Bit, Cell, Direction, Module, Modules};
use crate::logic::{Lit, Logic};

const DEEPEST_INSTANCE: usize = 64;
const MOST_WIRES: usize = 1 << 27;

/// An index into [`Netlist::drivers`].
pub type Wire = usize;

#[derive(Clone, PartialEq, Eq)]
pub enum Driver {
    /// Nothing, `x` or `z`.
    Undefined,
    Input,
    /// Up to four inputs, of which the first is the lowest bit of the table's row number.
    Gate(Vec<Wire>, u16),
    /// The clock, on whose rising edge it loads, and the data.
    Register([Wire; 2]),
}

#[derive(Default)]
pub struct Netlist {
    pub drivers: Vec<Driver>,
    pub ports: BTreeMap<String, (Direction, Vec<Wire>)>,
    /// The module's own wires of one bit.
    pub names: Vec<(String, Wire)>,
}

impl Netlist {
    pub fn flatten(modules: &Modules, top: &str) -> Result<Netlist, String> {
        Flattener { modules, done: FxHashMap::default() }.module(top, 0)
    }

    /// Gives the wire and all that it reads their functions in `lits`. Inputs and registers become variables, and are
    /// added to `sources`.
    pub fn build(
        &self,
        logic: &mut Logic,
        lits: &mut [Option<Lit>],
        sources: &mut Vec<Wire>,
        root: Wire,
    ) -> Result<Lit, String> {
        let mut path = vec![root];
        while let Some(&wire) = path.last().filter(|&&wire| lits[wire].is_none()) {
            lits[wire] = Some(match &self.drivers[wire] {
                _ if path.len() > self.drivers.len() => return Err("it has a combinational loop".into()),
                Driver::Undefined => return Err("it reads a wire that is undriven, x or z".into()),
                Driver::Input | Driver::Register(_) => {
                    sources.push(wire);
                    logic.variable()
                }
                Driver::Gate(inputs, table) => {
                    if let Some(&missing) = inputs.iter().find(|&&input| lits[input].is_none()) {
                        path.push(missing);
                        continue;
                    }
                    let inputs = inputs.iter().filter_map(|&input| lits[input]).collect_vec();
                    logic.table(&inputs, &|row| table >> row & 1 == 1)
                }
            });
            path.pop();
        }
        Ok(lits[root].expect("the root is the last to be built"))
    }

    /// The wire, the one that it copies, and so on.
    pub fn originals(&self, wire: Wire) -> impl Iterator<Item = Wire> {
        let copied = |&wire: &Wire| match &self.drivers[wire] {
            Driver::Gate(inputs, 0b10) if inputs.len() == 1 => Some(inputs[0]),
            _ => None,
        };
        std::iter::successors(Some(wire), copied).take(DEEPEST_INSTANCE)
    }

    /// A module with one output of up to four inputs, as one gate. Packing wires up pins that do not matter, and this
    /// drops them.
    fn tabulated(&self) -> Option<Netlist> {
        let outputs = self.ports.values().filter(|(direction, _)| *direction == Direction::Output);
        let &output = outputs.flat_map(|(_, wires)| wires).exactly_one().ok()?;
        let (mut logic, mut lits, mut sources) = (Logic::new(), vec![None; self.drivers.len()], Vec::new());
        let root = self.build(&mut logic, &mut lits, &mut sources, output).ok()?;
        if sources.len() > 4 || sources.iter().any(|&wire| self.drivers[wire] != Driver::Input) {
            return None;
        }
        let cone = logic.cone([root.node()], |_| false);
        let table = |pins: &[Wire]| {
            let pin = |node| pins.iter().position(|&wire| lits[wire] == Some(Lit::of(node)));
            let values = cone.simulate(|node| pin(node).map_or(0, |pin| [0xaaaa, 0xcccc, 0xf0f0, 0xff00][pin]));
            root.on(values[&root.node()]) as u16
        };
        let whole = table(&sources);
        let matters = |pin: usize| (0..16).any(|row| (whole >> row ^ whole >> (row ^ 1 << pin)) & 1 == 1);
        let pins = (0..sources.len()).filter(|&pin| matters(pin)).map(|pin| sources[pin]).collect_vec();
        let kept = self.ports.values().flat_map(|(_, wires)| wires).copied().collect_vec();
        let places: FxHashMap<Wire, Wire> = kept.iter().copied().zip(0..).collect();
        let moved = |wires: &[Wire]| wires.iter().map(|wire| places[wire]).collect_vec();
        let driver = |&wire: &Wire| match self.drivers[wire] {
            Driver::Input => Driver::Input,
            _ => Driver::Gate(moved(&pins), table(&pins)),
        };
        let ports = self.ports.iter().map(|(name, (direction, wires))| (name.clone(), (*direction, moved(wires))));
        Some(Netlist { drivers: kept.iter().map(driver).collect(), ports: ports.collect(), names: Vec::new() })
    }
}

struct Flattener<'a> {
    modules: &'a Modules,
    done: FxHashMap<&'a str, Rc<Netlist>>,
}

#[derive(Default)]
struct Draft {
    netlist: Netlist,
    wires: FxHashMap<Bit, Wire>,
}

impl<'a> Flattener<'a> {
    fn module(&mut self, name: &str, depth: usize) -> Result<Netlist, String> {
        let Module { ports, cells, netnames } =
            self.modules.modules.get(name).ok_or_else(|| format!("it has no module `{name}`"))?;
        let mut draft = Draft::default();
        for (port_name, port) in ports {
            match port.direction {
                Direction::Inout => return Err(format!("the port `{port_name}` is an inout")),
                Direction::Input => port.bits.iter().try_for_each(|&bit| draft.drive(bit, Driver::Input))?,
                Direction::Output => {}
            }
            let wires = port.bits.iter().map(|&bit| draft.wire(bit)).collect();
            draft.netlist.ports.insert(port_name.clone(), (port.direction, wires));
        }
        for cell in cells.values() {
            if !self.modules.modules.contains_key(&cell.kind) {
                draft.primitive(cell)?;
            } else if depth < DEEPEST_INSTANCE && draft.netlist.drivers.len() < MOST_WIRES {
                draft.instance(cell, &*self.submodule(&cell.kind, depth + 1)?)?;
            } else {
                return Err("its modules are nested too deeply".into());
            }
        }
        for (name, net) in netnames.iter().filter(|(name, _)| !name.starts_with('$')) {
            if let [bit] = net.bits[..] {
                let wire = draft.wire(bit);
                draft.netlist.names.push((name.clone(), wire));
            }
        }
        Ok(draft.netlist)
    }

    fn submodule(&mut self, name: &'a str, depth: usize) -> Result<Rc<Netlist>, String> {
        if !self.done.contains_key(name) {
            let netlist = self.module(name, depth)?;
            self.done.insert(name, Rc::new(netlist.tabulated().unwrap_or(netlist)));
        }
        Ok(self.done[name].clone())
    }
}

impl Draft {
    fn wire(&mut self, bit: Bit) -> Wire {
        *self.wires.entry(bit).or_insert_with(|| {
            self.netlist.drivers.push(match bit {
                Bit::Constant(value @ ('0' | '1')) => Driver::Gate(Vec::new(), (value == '1').into()),
                _ => Driver::Undefined,
            });
            self.netlist.drivers.len() - 1
        })
    }

    fn drive(&mut self, bit: Bit, driver: Driver) -> Result<(), String> {
        let wire = self.wire(bit);
        let before = std::mem::replace(&mut self.netlist.drivers[wire], driver);
        let was_free = before == Driver::Undefined && matches!(bit, Bit::Wire(_));
        if was_free { Ok(()) } else { Err("it has a wire with two drivers".into()) }
    }

    fn primitive(&mut self, cell: &Cell) -> Result<(), String> {
        let unknown =
            || format!("it has a {} cell; only gates and plain registers on a rising edge are understood", cell.kind);
        let pin = |name: &str| cell.connections.get(name).and_then(|bits| bits.first().copied()).ok_or_else(unknown);
        let (inputs, table): (&[&str], u16) = match cell.kind.as_str() {
            "$_BUF_" => (&["A"], 0b10),
            "$_NOT_" => (&["A"], 0b01),
            "$_AND_" => (&["A", "B"], 0b1000),
            "$_OR_" => (&["A", "B"], 0b1110),
            "$_XOR_" => (&["A", "B"], 0b0110),
            "$_XNOR_" => (&["A", "B"], 0b1001),
            "$_MUX_" => (&["A", "B", "S"], 0b1100_1010),
            "$_DFF_P_" => {
                let register = Driver::Register([self.wire(pin("C")?), self.wire(pin("D")?)]);
                return self.drive(pin("Q")?, register);
            }
            _ => return Err(unknown()),
        };
        let inputs = inputs.iter().map(|name| pin(name).map(|bit| self.wire(bit))).try_collect()?;
        self.drive(pin("Y")?, Driver::Gate(inputs, table))
    }

    fn instance(&mut self, cell: &Cell, inner: &Netlist) -> Result<(), String> {
        let first = self.netlist.drivers.len();
        self.netlist.drivers.extend(inner.drivers.iter().map(|driver| match driver {
            Driver::Undefined | Driver::Input => Driver::Undefined,
            Driver::Gate(inputs, table) => Driver::Gate(inputs.iter().map(|input| first + input).collect(), *table),
            Driver::Register(pins) => Driver::Register(pins.map(|pin| first + pin)),
        }));
        let copy = |wire: Wire| Driver::Gate(vec![wire], 0b10);
        for (name, (direction, wires)) in &inner.ports {
            for (&bit, wire) in cell.connections.get(name).into_iter().flatten().zip(wires) {
                match direction {
                    Direction::Input => self.netlist.drivers[first + wire] = copy(self.wire(bit)),
                    _ => self.drive(bit, copy(first + wire))?,
                }
            }
        }
        Ok(())
    }
}
