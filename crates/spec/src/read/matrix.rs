//! The value of `weights` or `shifts`.

use std::path::Path;

use super::Result;
use super::node::{Budget, Node};
use crate::Number;

pub(super) struct Matrix {
    pub rows: Vec<Vec<Number>>,
    /// Whether it is a list of rows, even of one.
    pub is_layer: bool,
}

impl Matrix {
    pub fn flat(row: Vec<Number>) -> Self {
        Self { rows: vec![row], is_layer: false }
    }

    pub fn read<'a>(
        node: Node<'a>,
        _folder: &Path,
        budget: &Budget,
        entry: fn(Node<'a>) -> Result<Number>,
    ) -> Result<Self> {
        let row = |row: Node<'a>| budget.spend(row.list()?.len(), row).and_then(|()| row.list_of(entry));
        if node.is_list_of_lists() {
            Ok(Self { rows: node.list_of(row)?, is_layer: true })
        } else {
            row(node).map(Self::flat)
        }
    }
}
