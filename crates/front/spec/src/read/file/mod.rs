//! Reading files: a spec's own text, and the matrices beside it.

mod npy;
mod text;

use std::io::{self, Read};
use std::path::Path;

use super::node::Node;
use crate::error::Diagnostic;
use crate::{Number, limits};

pub(super) struct Matrix {
    pub rows: Vec<Vec<Number>>,
    /// Whether it is a list of rows, even of one.
    pub is_layer: bool,
    /// The axes within a row, where it has several.
    pub row_shape: Vec<usize>,
}

impl Matrix {
    pub fn flat(row: Vec<Number>) -> Self {
        Self { rows: vec![row], is_layer: false, row_shape: Vec::new() }
    }

    pub fn layer(rows: Vec<Vec<Number>>) -> Self {
        Self { rows, is_layer: true, row_shape: Vec::new() }
    }
}

/// Reads the matrix at a path, and counts its size against the value that names it.
type MatrixReader = fn(&Path, Node) -> io::Result<Matrix>;

pub(super) fn matrix_reader(name: &str) -> Option<MatrixReader> {
    match name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
        "npy" => Some(|path, node| npy::matrix(&bytes(path)?, node)),
        "csv" | "tsv" | "txt" => Some(|path, node| text::matrix(&text(path)?, node)),
        _ => None,
    }
}

fn bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path)?;
    // A pipe has no length, so the read is bounded too.
    if file.metadata()?.len() > limits::FILE_BYTES
        || file.take(limits::FILE_BYTES).read_to_end(&mut bytes)? as u64 == limits::FILE_BYTES
    {
        return Err(io::Error::other(format!("it is past the limit of {} MiB", limits::FILE_BYTES >> 20)));
    }
    Ok(bytes)
}

/// UTF-8, or what a byte-order mark says.
pub(super) fn text(path: &Path) -> io::Result<String> {
    match encoding_rs::UTF_8.decode(&bytes(path)?) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(io::Error::other("it is not UTF-8 text; save it as UTF-8")),
    }
}

impl From<Diagnostic> for io::Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::other(diagnostic.message)
    }
}
