//! A decoded model, with what is needed to interpret its graph.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use prost::Message;

use super::proto;
use crate::{Constant, Error};

pub struct File<'a> {
    pub graph: proto::Graph,
    opsets: Vec<proto::Opset>,
    functions: Vec<proto::Function>,
    /// Where external data lies.
    pub folder: &'a Path,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Domain {
    Standard,
    /// `ai.onnx.ml`.
    Classical,
    Microsoft,
    Qonnx,
    ChannelsLast,
}

impl Domain {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "" | "ai.onnx" => Domain::Standard,
            "ai.onnx.ml" => Domain::Classical,
            "com.microsoft" => Domain::Microsoft,
            "onnx.brevitas" | "finn.custom_op.general" | "qonnx.custom_op.general" => Domain::Qonnx,
            "qonnx.custom_op.channels_last" => Domain::ChannelsLast,
            _ => return None,
        })
    }

    /// The last version whose operators are known here. A later one may give any of them a new meaning.
    pub fn latest(self) -> i64 {
        match self {
            Domain::Standard => 29,
            Domain::Classical => 5,
            Domain::Microsoft | Domain::ChannelsLast => 1,
            Domain::Qonnx => 2,
        }
    }
}

impl<'a> File<'a> {
    pub fn decode(bytes: &[u8], folder: &'a Path) -> Result<Self, Error> {
        let damaged = || Error::NotModel("it is cut short, damaged or of another format");
        let proto::Model { graph, opsets, functions } = proto::Model::decode(bytes).map_err(|_| damaged())?;
        // The operator sets follow the graph, so this also catches a file that is cut between the two.
        let (Some(graph), false) = (graph, opsets.is_empty()) else { return Err(damaged()) };
        Ok(File { graph, opsets, functions, folder })
    }

    /// Published QONNX files often leave their domain's version out.
    pub fn opset(&self, domain: Domain) -> i64 {
        let versions = self.opsets.iter().filter(|opset| Domain::named(&opset.domain) == Some(domain));
        versions.map(|opset| opset.version).max().unwrap_or(domain.latest())
    }

    pub fn defines(&self, node: &proto::Node) -> bool {
        self.functions.iter().any(|function| function.name == node.operator && function.domain == node.domain)
    }

    /// The inputs that something reads, and that have no value in the file.
    pub fn inputs(&self) -> impl Iterator<Item = &proto::ValueInfo> {
        let given: std::collections::HashSet<_> = self.graph.initializers.iter().map(|tensor| &tensor.name).collect();
        let read: std::collections::HashSet<_> = self.graph.nodes.iter().flat_map(|node| &node.inputs).collect();
        self.graph.inputs.iter().filter(move |info| read.contains(&info.name) && !given.contains(&info.name))
    }

    /// The batch size that the model was exported with; 0 if it is left open, or there is no batch.
    pub fn batch(&self, constants: &[Constant]) -> i64 {
        let first = |info: &proto::ValueInfo| match info.ty.as_ref()?.tensor.as_ref()?.shape.as_ref()?.dims[..] {
            [ref batch, _, ..] => batch.size,
            _ => None,
        };
        let live = self.inputs().filter(|info| constants.iter().all(|constant| constant.input != info.name));
        live.filter_map(first).max().unwrap_or(0)
    }

    pub fn data_files(&self) -> Vec<PathBuf> {
        let attributes = self.graph.nodes.iter().flat_map(|node| &node.attributes);
        let tensors = self.graph.initializers.iter().chain(attributes.flat_map(|attribute| &attribute.tensor));
        let names = tensors.filter_map(|tensor| proto::lookup(&tensor.external, "location"));
        names.unique().map(|name| self.folder.join(name)).collect()
    }
}
