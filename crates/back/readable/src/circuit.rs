//! Named wires, before they have pipeline stages.

use nngen_rtl::Expr;
use nngen_spec::{Int, SignalId};

use crate::cost::Cost;
use crate::word::Word;

#[derive(Default)]
pub struct Circuit {
    /// Each comes after those it reads, unless it is a [`Drive::Past`].
    pub wires: Vec<Wire>,
    /// The wires that each wire reads; `None` for one that no output depends on.
    reads: Vec<Option<Vec<usize>>>,
    /// The value of each node of the graph.
    pub words: Vec<Word>,
    /// Each element of each output port.
    pub outputs: Vec<Vec<Word>>,
}

pub struct Wire {
    pub name: String,
    pub word: Word,
    pub drive: Drive,
    pub origin: (SignalId, usize),
    pub cost: Cost,
    /// The sum that ends in this wire, for a comment.
    pub formula: Option<Formula>,
}

pub struct Formula {
    /// Wires and their weights.
    pub terms: Vec<(usize, Int)>,
    pub constant: Int,
}

pub enum Drive {
    /// The element `origin` of an input port. It gets a wire of its own if it is signed or one of several words.
    Port { needs_wire: bool },
    /// Its signals are the indices of wires.
    Logic(Expr),
    /// A register that holds the last accepted sample's value.
    Past { value: Word, initial: Int },
}

impl Circuit {
    /// Works out which wires the outputs depend on.
    pub fn trace(&mut self) {
        self.reads = vec![None; self.wires.len()];
        let mut pending: Vec<usize> = self.output_wires().collect();
        while let Some(id) = pending.pop() {
            if self.reads[id].is_none() {
                let reads: Vec<usize> = match &self.wires[id].drive {
                    Drive::Port { .. } => Vec::new(),
                    Drive::Logic(expression) => expression.reads().into_iter().map(|read| read.0).collect(),
                    Drive::Past { value, .. } => value.wire.into_iter().collect(),
                };
                pending.extend(&reads);
                self.reads[id] = Some(reads);
            }
        }
    }

    pub fn live(&self) -> impl Iterator<Item = (usize, &Wire)> {
        self.wires.iter().enumerate().filter(|(id, _)| self.is_live(*id))
    }

    pub fn is_live(&self, id: usize) -> bool {
        self.reads[id].is_some()
    }

    pub fn reads(&self, id: usize) -> &[usize] {
        self.reads[id].as_deref().unwrap_or_default()
    }

    pub fn output_wires(&self) -> impl Iterator<Item = usize> {
        self.outputs.iter().flatten().filter_map(|word| word.wire)
    }
}
