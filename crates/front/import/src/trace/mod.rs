//! Runs a model's operators on one symbolic sample. Constants fold, shapes vanish, and what is left is a [`Flow`].
//!
//! The readers of the file formats say what each of their operators does in these terms.

mod activations;
mod arithmetic;
mod elementwise;
mod scores;
pub mod shape;
mod tensor;
mod windows;

use std::path::PathBuf;
use std::sync::Arc;

pub use activations::Activation;
use rustc_hash::FxHashMap;
pub use scores::Class;
pub use tensor::{Border, Tensor, same_type};
pub use windows::Convolution;

use crate::Error;
use crate::flow::{Cell, DataType, Flow, Formula, Input, Kind, NodeId, Op};

/// The most elements that all of a graph's operators may read and write, and the most nodes of its flow.
const MAX_WORK: usize = 1 << 25;
const MAX_NODES: usize = 1 << 21;
const MAX_INPUTS: usize = 1 << 19;

#[derive(Default)]
pub struct Tracer {
    pub flow: Flow,
    /// The index of the operator that is being run.
    pub origin: usize,
    work: usize,
    /// The nodes that stand for single places of channels.
    picks: FxHashMap<(NodeId, u32), NodeId>,
    /// The pools that stand for a function of an earlier pool, and take it before they compare.
    moved: FxHashMap<NodeId, (NodeId, Op)>,
    /// The elements of a tensor mostly go through the same formula, which is costly to make.
    last_formula: Option<Arc<Formula>>,
}

pub enum Output {
    Scores(Vec<NodeId>),
    Class(Class),
}

pub struct Traced {
    pub flow: Flow,
    /// An output that cannot be traced is an error only if it is wanted.
    pub outputs: Vec<(String, Result<Output, Error>)>,
    /// Each operator, as a message names it.
    pub operators: Vec<String>,
    /// Whether the outputs' ports must hold the model's own integers, in their own type.
    pub keeps_types: bool,
    /// The other files that were read.
    pub data_files: Vec<PathBuf>,
    pub notes: Vec<String>,
}

impl Tracer {
    pub fn spend(&mut self, amount: usize) -> Result<(), String> {
        self.work = self.work.saturating_add(amount);
        if self.work > MAX_WORK {
            return Err(format!("the model is past the limit of {MAX_WORK} values in all"));
        }
        Ok(())
    }

    pub fn push(&mut self, kind: Kind, ty: DataType) -> Result<NodeId, String> {
        if self.flow.nodes.len() >= MAX_NODES || self.flow.values() > MAX_WORK {
            return Err(format!("the model is past the limit of {MAX_NODES} operations or {MAX_WORK} values a sample"));
        }
        Ok(self.flow.push(kind, ty, self.origin))
    }

    /// Inputs come before every other node.
    pub fn input(&mut self, name: &str, shape: Vec<usize>, ty: DataType) -> Result<Tensor, String> {
        let (start, count) = (self.flow.nodes.len(), shape::size(&shape)?);
        if start + count > MAX_INPUTS || count == 0 {
            return Err(format!("this input is empty, or the model is past the limit of {MAX_INPUTS} input values"));
        }
        let cells = (0..count).map(|_| Cell::Live(self.flow.push(Kind::Input, ty, usize::MAX), 0)).collect();
        let (name, elements, fill) = (name.into(), start..start + count, vec![None; count]);
        self.flow.inputs.push(Input { name, elements, shape: shape.clone(), is_vector: false, ty: ty.port(), fill });
        Ok(Tensor { shape, cells, ty })
    }

    /// A node of one place for the cell.
    pub fn single(&mut self, cell: Cell, ty: DataType) -> Result<NodeId, String> {
        let (id, at) = match cell {
            Cell::Known(bias) => return self.push(Kind::Sum { terms: Vec::new(), bias, learned: false }, ty),
            Cell::Live(id, _) if self.flow.places(id) == 1 => return Ok(id),
            Cell::Live(id, at) => (id, at),
        };
        if let Some(&pick) = self.picks.get(&(id, at)) {
            return Ok(pick);
        }
        let pick = self.push(Kind::Gather { cells: vec![cell], shape: Vec::new() }, self.flow.nodes[id].ty)?;
        self.picks.insert((id, at), pick);
        Ok(pick)
    }

    pub fn singles(&mut self, x: &Tensor) -> Result<Vec<NodeId>, String> {
        x.cells.iter().map(|&cell| self.single(cell, x.ty)).collect()
    }

    /// A node with these cells for its places.
    fn channel(&mut self, cells: &[Cell], shape: &[usize], ty: DataType) -> Result<NodeId, String> {
        match cells[0] {
            Cell::Live(id, _)
                if self.flow.places(id) == cells.len()
                    && cells.iter().zip(0..).all(|(&cell, at)| cell == Cell::Live(id, at)) =>
            {
                Ok(id)
            }
            Cell::Live(..) | Cell::Known(_) => self.push(Kind::Gather { cells: cells.into(), shape: shape.into() }, ty),
        }
    }

    /// A tensor that holds `initial` at first, and then whatever [`Tracer::carry`] gave it for the sample before.
    pub fn state(&mut self, initial: &Tensor) -> Result<Tensor, String> {
        let ty = initial.ty;
        let past = |initial| Ok(Cell::Live(self.push(Kind::Past { of: self.flow.nodes.len(), initial }, ty)?, 0));
        let cells = initial.numbers()?.into_iter().map(past).collect::<Result<_, String>>()?;
        Ok(Tensor { cells, ..initial.clone() })
    }

    pub fn carry(&mut self, state: &Tensor, next: &Tensor) -> Result<(), String> {
        same_type(state, next)?;
        for (&cell, next) in state.cells.iter().zip(self.singles(&next.reshape(state.shape.clone())?)?) {
            if let Cell::Live(id, _) = cell
                && let Kind::Past { initial, .. } = self.flow.nodes[id].kind
            {
                let unchanging = Kind::Sum { terms: Vec::new(), bias: initial, learned: false };
                self.flow.nodes[id].kind = if next == id { unchanging } else { Kind::Past { of: next, initial } };
            }
        }
        Ok(())
    }
}
