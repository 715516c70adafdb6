//! A small network of LUTs, cut out of the logic so that it can be rewired freely.

use arrayvec::ArrayVec;
use itertools::Itertools;
use nngen_netlist::table::{self, Table, VARIABLES};
use nngen_netlist::{Lit, Logic, Net};
use rustc_hash::{FxHashMap, FxHashSet};

/// A leaf or a gate. The leaves come first.
pub type Id = u16;
pub type Inputs = ArrayVec<Id, 4>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Gate {
    pub inputs: Inputs,
    pub table: Table,
}

/// New functions for some gates.
pub type Change = ArrayVec<(Id, Gate), 2>;

#[derive(Clone, Debug)]
pub struct Network {
    pub leaves: usize,
    gates: Vec<Gate>,
    outputs: Vec<(Id, bool)>,
    /// The gates in use, each after its inputs.
    order: Vec<Id>,
    /// How many gates and outputs read each node.
    readers: Vec<u16>,
}

impl Network {
    /// The LUTs between the leaves and the roots, unless there are more than `limit` or a chain is among them.
    pub fn cut(logic: &Logic, leaves: &[Net], roots: &[Lit], limit: usize) -> Option<Self> {
        let mut ids: FxHashMap<Net, Id> = leaves.iter().copied().zip(0..).collect();
        let (mut inside, mut pending) = (FxHashSet::default(), roots.iter().map(|root| root.net()).collect_vec());
        while let Some(net) = pending.pop() {
            if !ids.contains_key(&net) && inside.insert(net) {
                pending.extend(logic[net].reads());
            }
            if inside.len() > limit {
                return None;
            }
        }
        let mut gates = vec![Gate::default(); leaves.len()];
        for net in inside.into_iter().sorted() {
            let gate = match logic[net].as_lut() {
                Some(lut) => Gate { inputs: lut.inputs.iter().map(|input| ids[input]).collect(), table: lut.table },
                None => (net == Lit::ZERO.net()).then(Gate::default)?,
            };
            ids.insert(net, gates.len() as Id);
            gates.push(gate);
        }
        let outputs = roots.iter().map(|root| (ids[&root.net()], root.is_inverted())).collect();
        Some(Self { leaves: leaves.len(), gates, outputs, order: Vec::new(), readers: Vec::new() }.sorted())
    }

    /// Builds the network on the leaves, each gate in the section of an output that needs it, and returns the roots.
    pub fn paste(&self, logic: &mut Logic, leaves: &[Net], sections: &[u32]) -> Vec<Lit> {
        let mut section = vec![0; self.gates.len()];
        self.outputs.iter().zip(sections).for_each(|(&(id, _), &own)| section[usize::from(id)] = own);
        for &id in self.order.iter().rev() {
            self[id].inputs.iter().for_each(|&input| section[usize::from(input)] = section[usize::from(id)]);
        }
        let mut lits = leaves.iter().map(|net| net.lit()).pad_using(self.gates.len(), |_| Lit::ZERO).collect_vec();
        for &id in &self.order {
            logic.section = section[usize::from(id)];
            let inputs = self[id].inputs.iter().map(|&input| lits[usize::from(input)]).collect_vec();
            lits[usize::from(id)] = logic.lut_of(&inputs, |arguments| table::compose(self[id].table, arguments));
        }
        self.outputs.iter().map(|&(id, inverted)| lits[usize::from(id)] ^ inverted).collect()
    }

    /// One more than the greatest id.
    pub fn ids(&self) -> usize {
        self.gates.len()
    }

    pub fn order(&self) -> &[Id] {
        &self.order
    }

    pub fn readers(&self, id: Id) -> u16 {
        self.readers[usize::from(id)]
    }

    pub fn is_leaf(&self, id: Id) -> bool {
        usize::from(id) < self.leaves
    }

    pub fn outputs(&self) -> impl Iterator<Item = Id> {
        self.outputs.iter().map(|&(id, _)| id)
    }

    /// An id that is not in use.
    pub fn spare(&self) -> Id {
        (self.leaves as Id..self.gates.len() as Id).find(|&id| self.readers(id) == 0).unwrap_or(self.gates.len() as Id)
    }

    /// The LUTs that it takes.
    pub fn size(&self) -> usize {
        self.order.iter().filter(|&&id| self[id].inputs.len() > 1).count()
    }

    pub fn wires(&self) -> usize {
        self.order.iter().map(|&id| self[id].inputs.len()).sum()
    }

    /// Whether it has no gates but its outputs.
    pub fn is_minimal(&self) -> bool {
        self.order.len() <= self.outputs.len()
    }

    /// The most gates on a path to each node, itself among them.
    pub fn levels(&self) -> Vec<u16> {
        let mut levels = vec![0; self.gates.len()];
        for &id in &self.order {
            levels[usize::from(id)] =
                1 + self[id].inputs.iter().map(|&input| levels[usize::from(input)]).max().unwrap_or(0);
        }
        levels
    }

    pub fn depth(&self) -> u16 {
        self.levels().into_iter().max().unwrap_or(0)
    }

    /// The most gates on a path from the gate to an output, itself among them.
    pub fn height(&self, gate: Id) -> u16 {
        let mut heights = vec![1; self.gates.len()];
        for &id in self.order.iter().rev().take_while(|&&id| id != gate) {
            for &input in &self[id].inputs {
                heights[usize::from(input)] = heights[usize::from(input)].max(heights[usize::from(id)] + 1);
            }
        }
        heights[usize::from(gate)]
    }

    pub fn with(&self, change: &Change) -> Self {
        let mut next = self.clone();
        for (id, gate) in change {
            next.gates.resize(next.gates.len().max(usize::from(*id) + 1), Gate::default());
            next.gates[usize::from(*id)] = gate.clone();
        }
        next.sorted()
    }

    /// The same values, with no gate reading one that is a constant or a mere wire.
    pub fn without_wires(mut self) -> Self {
        let is_wire = |network: &Self, id: Id| !network.is_leaf(id) && network[id].inputs.len() < 2;
        if !self.order.iter().any(|&id| is_wire(&self, id)) {
            return self;
        }
        for id in self.order.clone() {
            let sources =
                |&input: &Id| if is_wire(&self, input) { self[input].inputs.first().copied() } else { Some(input) };
            let inputs: Inputs = self[id].inputs.iter().filter_map(sources).unique().collect();
            let variable = |id: &Id| inputs.iter().position(|input| input == id).map_or(0, |at| VARIABLES[at]);
            let argument = |input: &Id| match is_wire(&self, *input) {
                true => table::compose(self[*input].table, &self[*input].inputs.iter().map(variable).collect_vec()),
                false => variable(input),
            };
            let table = table::compose(self[id].table, &self[id].inputs.iter().map(argument).collect_vec());
            self.gates[usize::from(id)] = Gate::reduced(&inputs, table);
        }
        self.sorted()
    }

    fn sorted(mut self) -> Self {
        self.order.clear();
        self.readers.clear();
        self.readers.resize(self.gates.len(), 0);
        let mut pending = self.outputs().map(|id| (id, false)).collect_vec();
        while let Some((id, is_ready)) = pending.pop() {
            if is_ready {
                self.order.push(id);
                continue;
            }
            self.readers[usize::from(id)] += 1;
            if self.readers(id) == 1 && !self.is_leaf(id) {
                pending.push((id, true));
                pending.extend(self[id].inputs.iter().map(|&input| (input, false)));
            }
        }
        self
    }
}

impl std::ops::Index<Id> for Network {
    type Output = Gate;
    fn index(&self, id: Id) -> &Gate {
        &self.gates[usize::from(id)]
    }
}

impl Gate {
    /// Without the inputs that the table ignores.
    pub fn reduced(inputs: &[Id], table: Table) -> Self {
        let (inputs, table) = table::reduce(inputs, table);
        Self { inputs, table }
    }
}
