//! The ONNX file format.

mod data;
pub mod proto;

use std::path::{Path, PathBuf};

pub use data::{DataType, numbers};
use itertools::Itertools;
use prost::Message;

use crate::Error;

/// A model's graph, with what is needed to interpret it.
pub struct File<'a> {
    pub graph: proto::Graph,
    /// The version of the standard operators.
    pub opset: i64,
    /// Where external data lies.
    pub folder: &'a Path,
}

impl<'a> File<'a> {
    pub fn decode(bytes: &[u8], folder: &'a Path) -> Result<Self, Error> {
        if bytes.starts_with(b"version https://git-lfs") {
            return Err(Error::NotOnnx("it is a Git LFS pointer: fetch the model with `git lfs pull`"));
        }
        if bytes.starts_with(b"PK") {
            return Err(Error::NotOnnx("it is a zip archive, as PyTorch and Keras save: export the model to ONNX"));
        }
        let damaged = || Error::NotOnnx("it is cut short, damaged or of another format");
        let model = proto::Model::decode(bytes).map_err(|_| damaged())?;
        // The operator sets follow the graph, so this also catches a file that is cut between the two.
        let (Some(graph), false) = (model.graph, model.opsets.is_empty()) else { return Err(damaged()) };
        let standard = model.opsets.iter().find(|opset| matches!(opset.domain.as_str(), "" | "ai.onnx"));
        Ok(File { graph, opset: standard.map_or(i64::MAX, |opset| opset.version), folder })
    }

    pub fn data_files(&self) -> Vec<PathBuf> {
        let attributes = self.graph.nodes.iter().flat_map(|node| &node.attributes);
        let tensors = self.graph.initializers.iter().chain(attributes.flat_map(|attribute| &attribute.tensor));
        let names = tensors.filter_map(|tensor| proto::lookup(&tensor.external, "location"));
        names.unique().map(|name| self.folder.join(name)).collect()
    }
}
