//! A circuit under construction: LUTs, carries and state, each with the time at which it is ready.
//!
//! Nodes are only added, each after what it reads. Those that nothing reads in the end cost no cell.

mod absorb;
mod chain;
mod lut;
mod merge;
mod net;
mod polarity;

use nngen_target::Vendor;
use rustc_hash::FxHashMap;

pub use net::{Lit, Lut, Net, Node};
pub use polarity::Polarity;

use crate::{Time, Timing};

#[derive(Clone, Debug)]
pub struct Logic {
    pub timing: Timing,
    /// The part of the spec that new nodes are made for.
    pub section: u32,
    /// The delay of what is built beside the present piece. To be quicker than that gains nothing.
    pub deadline: u32,
    nodes: Vec<Node>,
    times: Vec<Time>,
    sections: Vec<u32>,
    /// The LUT that each net began as, before it absorbed others.
    origins: Vec<Net>,
    polarity: Polarity,
    /// The LUTs that can go in any cell, so that each function is built once.
    known: FxHashMap<Lut, Net>,
    outputs: Vec<Lit>,
}

/// A point in the construction to come back to.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    nodes: usize,
    polarity: (usize, usize),
}

impl Mark {
    /// The first net made after the mark.
    pub fn next_net(self) -> Net {
        Net(self.nodes as u32)
    }
}

impl std::ops::Index<Net> for Logic {
    type Output = Node;
    fn index(&self, net: Net) -> &Node {
        &self.nodes[net.index()]
    }
}

impl Logic {
    pub fn new(timing: Timing) -> Self {
        let mut logic = Self {
            timing,
            section: 0,
            deadline: 0,
            nodes: Vec::new(),
            times: Vec::new(),
            sections: Vec::new(),
            origins: Vec::new(),
            polarity: Polarity::default(),
            known: FxHashMap::default(),
            outputs: Vec::new(),
        };
        logic.add(Node::Zero, Time::default());
        logic
    }

    pub fn vendor(&self) -> Vendor {
        self.timing.family.vendor
    }

    /// Whether a chain's carry is a multiplexer after the cell's LUT, and its sum a fixed XOR. On the iCE40, the carry
    /// is beside the LUT, which makes the sum and may do more.
    pub fn has_mux_chains(&self) -> bool {
        match self.vendor() {
            Vendor::Ice40 => false,
            Vendor::Ecp5 | Vendor::Gowin | Vendor::Xilinx => true,
        }
    }

    pub fn nets(&self) -> impl DoubleEndedIterator<Item = Net> + ExactSizeIterator + use<> {
        (0..self.nodes.len() as u32).map(Net)
    }

    pub fn time(&self, lit: Lit) -> Time {
        self.times[lit.net().index()]
    }

    pub fn section_of(&self, net: Net) -> u32 {
        self.sections[net.index()]
    }

    /// The LUT that the net began as, before it absorbed others.
    pub fn origin(&self, net: Net) -> Net {
        self.origins[net.index()]
    }

    pub fn polarity(&self) -> &Polarity {
        &self.polarity
    }

    /// Whether the net's wire carries its complement.
    pub fn is_inverted(&self, net: Net) -> bool {
        self.polarity.phase(net.lit()).is_inverted()
    }

    pub fn outputs(&self) -> &[Lit] {
        &self.outputs
    }

    pub fn input(&mut self, time: Time) -> Lit {
        self.source(Node::Input, time)
    }

    /// A register for `prev`, read from `stage` on. [`Logic::connect`] gives it its next value.
    pub fn state(&mut self, initial: bool, stage: u32) -> Lit {
        self.source(Node::State { next: Lit::ZERO, initial }, Time { stage, delay: 0 })
    }

    pub fn connect(&mut self, state: Lit, value: Lit) {
        let value = self.upright(value);
        if let Node::State { next, .. } = &mut self.nodes[state.net().index()] {
            *next = value;
        }
    }

    pub fn output(&mut self, value: Lit) {
        let value = self.upright(value);
        self.outputs.push(value);
    }

    /// Whether each net is needed for an output.
    pub fn live(&self) -> Vec<bool> {
        let mut live = vec![false; self.nodes.len()];
        let mut pending: Vec<Net> = self.outputs.iter().filter(|lit| !lit.is_constant()).map(|lit| lit.net()).collect();
        while let Some(net) = pending.pop() {
            if !std::mem::replace(&mut live[net.index()], true) {
                pending.extend(self[net].reads());
                pending.extend(self[net].as_lut().and_then(|lut| lut.cell).filter(|_| self.has_mux_chains()));
            }
        }
        live
    }

    /// The delay to a node from one of the nets that it reads.
    pub fn delay(&self, timing: Timing, from: Net, to: &Node) -> u32 {
        match (&self[from], to) {
            (Node::Carry { .. }, Node::Carry { .. }) => timing.link(),
            (Node::Carry { .. }, _) => 0,
            (_, Node::Carry { .. }) if to.absorbed() == Some(from) => timing.operand() - timing.lut(),
            (_, Node::Lut(Lut { cell: Some(cell), .. })) if self[*cell].absorbed() == Some(from) => 0,
            (_, Node::Carry { .. }) if self.fed_operands(to).is_some() => timing.feed(),
            (_, Node::Carry { .. }) => timing.operand(),
            // Any of the three may come to be the one that reaches the LUT by way of the feed.
            (_, Node::Lut(Lut { cell: Some(cell), .. }))
                if self.fed_operands(&self[*cell]).is_some_and(|lits| lits.iter().any(|lit| lit.net() == from)) =>
            {
                timing.operand()
            }
            _ => timing.lut(),
        }
    }

    /// When the node would be ready.
    pub fn ready(&self, node: &Node) -> Time {
        let after = |&net: &Net| self.timing.after(self.time(net.lit()), self.delay(self.timing, net, node));
        node.reads().iter().map(after).max().unwrap_or_default()
    }

    pub fn mark(&self) -> Mark {
        Mark { nodes: self.nodes.len(), polarity: self.polarity.mark() }
    }

    /// Forgets everything made since the mark.
    pub fn rewind(&mut self, mark: Mark) {
        for node in self.nodes.drain(mark.nodes..) {
            if let Node::Lut(lut @ Lut { cell: None, .. }) = node {
                self.known.remove(&lut);
            }
        }
        self.times.truncate(mark.nodes);
        self.sections.truncate(mark.nodes);
        self.origins.truncate(mark.nodes);
        self.polarity.rewind(mark.polarity);
    }

    fn add(&mut self, node: Node, time: Time) -> Net {
        self.nodes.push(node);
        self.times.push(time);
        self.sections.push(self.section);
        self.origins.push(Net(self.origins.len() as u32));
        self.polarity.push();
        Net(self.nodes.len() as u32 - 1)
    }

    fn source(&mut self, node: Node, time: Time) -> Lit {
        let lit = self.add(node, time).lit();
        self.polarity.tie(lit, Lit::ZERO);
        lit
    }

    /// The same value, on a wire that carries it and not its complement.
    fn upright(&mut self, lit: Lit) -> Lit {
        let lit = if !lit.is_constant() && self.polarity.phase(lit) == Lit::ONE { self.invert(lit) } else { lit };
        self.polarity.tie(lit, Lit::ZERO);
        lit
    }
}
