//! Neurons read as far as their shapes, which every reference to them needs.

use itertools::Itertools;

use super::Result;
use super::finish::FINISH_KEYS;
use super::layers::{LayerReader, Map, geometry};
use super::matrix::{Folder, Matrix};
use super::neuron::{Reader, shift};
use super::node::{Node, Table};
use super::reference::Scope;
use super::types::check_shape;
use crate::keyword::Kind;
use crate::layers::elements;
use crate::{Keyword, Neuron, Signal, SignalId};

const WINDOW_KEYS: &[&str] = &["inputs", "shape", "channels_first", "kernel", "stride", "dilation", "padding"];

/// The keys of a kind, besides `kind` and `initial`.
pub(crate) fn keys(kind: Kind) -> Vec<&'static str> {
    match kind {
        Kind::Tlu => vec!["inputs", "weights", "bias", "threshold", "fires", "output"],
        Kind::McCullochPitts => vec!["excitatory", "inhibitory", "threshold"],
        Kind::KobylarzBradley => [&["terms", "threshold", "fires", "score"], FINISH_KEYS].concat(),
        Kind::Discrete => vec!["inputs", "shifts", "reference", "statistic", "order", "threshold", "fires"],
        Kind::Dense => [&["inputs", "weights", "bias"], FINISH_KEYS].concat(),
        Kind::Argmax => vec!["inputs"],
        Kind::Conv => [WINDOW_KEYS, &["pad_value", "groups", "weights", "bias"], FINISH_KEYS].concat(),
        Kind::MaxPool => [WINDOW_KEYS, &["ceil_mode", "bias"], FINISH_KEYS].concat(),
        Kind::AveragePool => [WINDOW_KEYS, &["ceil_mode", "pad_value", "bias"], FINISH_KEYS].concat(),
        Kind::Add => [&["operands", "shape", "bias"], FINISH_KEYS].concat(),
    }
}

pub(super) struct Draft<'a> {
    pub id: SignalId,
    name: &'a str,
    kind: Kind,
    node: Node<'a>,
    table: Table<'a>,
    matrix: Matrix,
}

impl<'a> Draft<'a> {
    pub fn read(id: SignalId, name: &'a str, node: Node<'a>, folder: &Folder) -> Result<Self> {
        let table = node.table().map_err(|error| error.help("start each neuron with a line `[neurons.NAME]`"))?;
        let kind: Option<Kind> = table.optional("kind", |node| node.keyword("kind"))?;
        let possible = Kind::ALL.iter().map(|(_, each)| *each).filter(|each| kind.is_none_or(|kind| kind == *each));
        table.allow(&["kind"].into_iter().chain(possible.flat_map(keys)).chain(["initial"]).unique().collect_vec())?;
        let kind = kind.ok_or_else(|| {
            let kinds = Kind::ALL.iter().map(|(word, _)| word).join("`, `");
            node.error("the key `kind` is missing").help(format!("add one of `{kinds}`"))
        })?;
        let matrix = match kind {
            Kind::Tlu | Kind::Dense => Matrix::read(table.require("weights")?, folder, Node::number)?,
            Kind::Discrete => Matrix::read(table.require("shifts")?, folder, shift)?,
            Kind::Conv => Matrix::read_filters(table.require("weights")?, folder)?,
            Kind::McCullochPitts
            | Kind::KobylarzBradley
            | Kind::Argmax
            | Kind::MaxPool
            | Kind::AveragePool
            | Kind::Add => Matrix::flat(Vec::new()),
        };
        Ok(Self { id, name, kind, node, table, matrix })
    }

    /// The feature map that decides its shape, if one does.
    fn map(&self) -> Result<Option<Map<'a>>> {
        match self.kind {
            Kind::Conv | Kind::MaxPool | Kind::AveragePool => Map::of(&self.table).map(Some),
            Kind::Add => Map::of_first_operand(&self.table).map(Some),
            Kind::Tlu | Kind::McCullochPitts | Kind::KobylarzBradley | Kind::Discrete | Kind::Dense | Kind::Argmax => {
                Ok(None)
            }
        }
    }

    /// The signal whose shape must be known first.
    fn waits_for(&self, scope: &Scope) -> Result<Option<SignalId>> {
        let source = self.map()?.map(|map| map.shape_source(&self.table, scope)).transpose()?;
        Ok(source.flatten().filter(|&source| scope.shape(source).is_none()))
    }

    fn shape(&self, scope: &Scope) -> Result<Vec<usize>> {
        let rows = self.matrix.rows.len();
        let shape = match self.kind {
            Kind::Conv => geometry(&self.table, scope, false)?.output_shape(rows),
            Kind::MaxPool | Kind::AveragePool => {
                let windows = geometry(&self.table, scope, true)?;
                windows.output_shape(windows.channels)
            }
            Kind::Add => Map::of_first_operand(&self.table)?.shape(&self.table, scope)?,
            Kind::Tlu | Kind::McCullochPitts | Kind::KobylarzBradley | Kind::Discrete | Kind::Dense | Kind::Argmax => {
                Vec::from_iter(self.matrix.is_layer.then_some(rows))
            }
        };
        check_shape(self.node, &shape)?;
        self.node.spend(elements(shape.iter().copied())).map(|()| shape)
    }

    pub fn finish(self, scope: &Scope, folder: &Folder) -> Result<Signal> {
        let Self { id, name, kind, table, matrix, .. } = self;
        let shape = scope.shape(id).expect("every shape is known by now");
        let reader = Reader { table: &table, scope, folder, len: matrix.rows.len() };
        let layer = LayerReader { table: &table, scope, folder };
        let neuron = match kind {
            Kind::Tlu => Neuron::Tlu(reader.tlu(matrix.rows)?),
            Kind::Dense => Neuron::Dense(reader.dense(matrix.rows)?),
            Kind::Discrete => Neuron::Discrete(reader.discrete(matrix.rows)?),
            Kind::McCullochPitts => Neuron::McCullochPitts(reader.mcculloch_pitts()?),
            Kind::KobylarzBradley => reader.kobylarz_bradley()?,
            Kind::Argmax => Neuron::Argmax(reader.inputs()?),
            Kind::Conv => Neuron::Conv(layer.conv(matrix)?),
            Kind::MaxPool => Neuron::Pool(layer.max_pool()?),
            Kind::AveragePool => Neuron::Pool(layer.average_pool()?),
            Kind::Add => Neuron::Add(layer.add(shape.to_vec())?),
        };
        let signal = Signal::neuron(name, neuron).with_shape(shape);
        match table.get("initial") {
            Some(node) => Ok(Signal { initial: node.each(signal.len(), Node::number)?, ..signal }),
            None => Ok(signal),
        }
    }
}

/// Gives the scope the shape of each neuron. Neurons come in any order, so each first asks for the one that it reads.
pub(super) fn settle_shapes(drafts: &[Draft], scope: &mut Scope) -> Result<()> {
    for draft in drafts {
        let mut waiting = Vec::from_iter(scope.shape(draft.id).is_none().then_some(draft));
        while let Some(&last) = waiting.last() {
            match last.waits_for(scope)? {
                Some(_) if waiting.len() > drafts.len() => {
                    let error = last.node.error("this layer is in a loop, so its shape depends on itself");
                    return Err(error.help("give it a `shape`"));
                }
                Some(source) => waiting.push(&drafts[source.0 - drafts[0].id.0]),
                None => {
                    scope.set_shape(last.id, last.shape(scope)?);
                    waiting.pop();
                }
            }
        }
    }
    Ok(())
}
