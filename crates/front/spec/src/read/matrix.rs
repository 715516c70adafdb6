//! Numbers that are written out in the spec, or kept in a file beside it.

use std::path::Path;

use super::node::Node;
use super::{Result, file};
use crate::Number;
use crate::phrase::{counted, quoted};

pub(super) struct Matrix {
    pub rows: Vec<Vec<Number>>,
    /// Whether it is a list of rows, even of one.
    pub is_layer: bool,
}

impl Matrix {
    pub fn flat(row: Vec<Number>) -> Self {
        Self { rows: vec![row], is_layer: false }
    }

    pub fn read<'a>(node: Node<'a>, folder: &Path, entry: fn(Node<'a>) -> Result<Number>) -> Result<Self> {
        let row = |row: Node<'a>| row.spend(row.list()?.len()).and_then(|()| row.list_of(entry));
        match node.as_str() {
            Some(name) => Self::load(node, name, folder),
            None if node.is_list_of_lists() => Ok(Self { rows: node.list_of(row)?, is_layer: true }),
            None => row(node).map(Self::flat),
        }
    }

    fn load(node: Node, name: &str, folder: &Path) -> Result<Self> {
        let Some(read) = file::matrix_reader(name) else {
            return Err(node.expected("a list of numbers, or the name of a .npy or .csv file"));
        };
        read(&folder.join(name), node).map_err(|cause| node.error(format!("cannot read {}: {cause}", quoted(name))))
    }
}

/// One number for all, or one each from a list or a file.
pub(super) fn each(node: Node, folder: &Path, count: usize) -> Result<Vec<Number>> {
    let Some(name) = node.as_str().filter(|name| file::matrix_reader(name).is_some()) else {
        return node.each(count, Node::number);
    };
    let numbers = Matrix::load(node, name, folder)?.rows.concat();
    if numbers.len() != count {
        let (has, needs) = (counted(numbers.len(), "number"), counted(count, "row"));
        return Err(node.error(format!("{} holds {has}, but the neuron has {needs}", quoted(name))));
    }
    Ok(numbers)
}
