//! The finished circuit, cell by cell.

use arrayvec::ArrayVec;
use nngen_target::Vendor;
use rustc_hash::FxHashMap;

use crate::table::Table;
use crate::{Function, Joint, Schedule, Wire};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cell {
    pub output: Wire,
    pub kind: Kind,
    pub section: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A LUT off the chains.
    Lut(Function),
    /// A LUT in a cell of an iCE40's chain. Inputs 1 and 2 are the carry's operands, and input 3 can be its carry-in.
    ChainLut {
        inputs: [Wire; 4],
        table: Table,
    },
    /// The iCE40's carry: the majority of two operands and a carry-in.
    Carry([Wire; 3]),
    /// A cell of any other family's chain. Its output is the carry.
    Adder(Box<MuxAdder>),
    /// The last carry of such a chain, as an ordinary wire.
    Tap(Wire),
    Register(Wire),
    /// A register that is reset, and loads only when its stage holds a sample.
    State {
        next: Wire,
        initial: bool,
        stage: u32,
    },
}

/// The sum is `propagate ^ carry_in`, and the carry `propagate ? carry_in : generate`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MuxAdder {
    pub propagate: Function,
    /// A constant, or one of the inputs of `propagate`, perhaps inverted.
    pub generate: Function,
    pub carry_in: Wire,
    pub sum: Option<Wire>,
}

#[derive(Clone, Debug)]
pub struct Netlist {
    pub vendor: Vendor,
    /// Each after those that it reads, registers aside.
    pub cells: Vec<Cell>,
    /// For a cell whose LUT has a second output, the LUT that this makes. Each goes by its output.
    pub partners: FxHashMap<Wire, Wire>,
    /// By the first carry of the chain that follows each.
    pub joints: FxHashMap<Wire, Joint>,
    pub outputs: Vec<Wire>,
    pub latency: u32,
    /// Of the longest stage.
    pub delay: u32,
    /// The logic cells that each section takes: a LUT, a carry and a register can share one.
    pub cells_by_section: Vec<usize>,
}

impl Cell {
    pub fn reads(&self) -> ArrayVec<Wire, 6> {
        match &self.kind {
            Kind::Lut(function) => function.inputs.clone(),
            Kind::ChainLut { inputs, .. } => inputs.iter().copied().collect(),
            Kind::Carry(inputs) => inputs.iter().copied().collect(),
            Kind::Adder(adder) => adder.propagate.inputs.iter().copied().chain([adder.carry_in]).collect(),
            &(Kind::Tap(wire) | Kind::Register(wire) | Kind::State { next: wire, .. }) => [wire].into_iter().collect(),
        }
    }

    pub fn drives(&self) -> impl Iterator<Item = Wire> + use<> {
        [self.output].into_iter().chain(self.as_adder().and_then(|adder| adder.sum))
    }

    pub fn is_register(&self) -> bool {
        matches!(self.kind, Kind::Register(_) | Kind::State { .. })
    }

    pub fn as_lut(&self) -> Option<&Function> {
        if let Kind::Lut(function) = &self.kind { Some(function) } else { None }
    }

    pub fn as_adder(&self) -> Option<&MuxAdder> {
        if let Kind::Adder(adder) = &self.kind { Some(adder) } else { None }
    }
}

impl MuxAdder {
    /// On the 7 series, the wire that brings `generate` past the LUT, whose second output must otherwise make it. A
    /// chain's carry-in takes that pin of its first cell.
    pub(crate) fn bypass(&self, is_link: bool) -> Option<Wire> {
        self.generate.as_wire().filter(|_| is_link || matches!(self.carry_in, Wire::Constant(_)))
    }
}

impl Netlist {
    /// With no cells counted yet.
    pub(crate) fn new(schedule: &Schedule, cells: Vec<Cell>) -> Self {
        let (logic, latency) = (schedule.logic(), schedule.latency());
        let sections = schedule.nets().map(|net| logic.section_of(net) as usize + 1).max().unwrap_or(0);
        let outputs = logic.outputs().iter().map(|&lit| schedule.operand(lit, false, latency)).collect();
        let (vendor, delay, (partners, joints)) = (logic.vendor(), schedule.delay(), Default::default());
        Self { vendor, cells, partners, joints, outputs, latency, delay, cells_by_section: vec![0; sections] }
    }
}
