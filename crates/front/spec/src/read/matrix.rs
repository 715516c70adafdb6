//! Numbers that are written out in the spec, or kept in a file beside it.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use super::node::{Node, Table};
use super::{Result, file};
use crate::phrase::{counted, quoted};
use crate::{Number, limits};

pub(super) use super::file::Matrix;

/// Where files of numbers are sought.
pub(super) struct Folder<'a> {
    path: &'a Path,
    files_read: RefCell<Vec<PathBuf>>,
}

impl<'a> Folder<'a> {
    pub fn around(spec: &'a Path) -> Self {
        Self { path: spec.parent().unwrap_or(Path::new("")), files_read: RefCell::default() }
    }

    pub fn into_files_read(self) -> Vec<PathBuf> {
        self.files_read.into_inner()
    }

    fn load(&self, node: Node, name: &str) -> Result<Matrix> {
        let Some(read) = file::matrix_reader(name) else {
            return Err(node.expected("a list of numbers, or the name of a .npy or .csv file"));
        };
        let path = self.path.join(name);
        let matrix = read(&path, node).map_err(|cause| node.error(format!("cannot read {}: {cause}", quoted(name))));
        self.files_read.borrow_mut().push(path);
        matrix
    }

    /// One number for all, or one each from a list or a file; all `default` if the key is left out.
    pub fn numbers(&self, table: &Table, key: &str, count: usize, default: Number) -> Result<Vec<Number>> {
        let file = |node: Node<'_>| Some(node.as_str().filter(|name| file::matrix_reader(name).is_some())?.to_owned());
        let Some((node, name)) = table.get(key).and_then(|node| Some((node, file(node)?))) else {
            return table.numbers(key, count, default);
        };
        let numbers = self.load(node, &name)?.rows.concat();
        if numbers.len() != count {
            let (has, needs) = (counted(numbers.len(), "number"), counted(count, "row"));
            return Err(node.error(format!("{} holds {has}, but the neuron has {needs}", quoted(&name))));
        }
        Ok(numbers)
    }
}

impl Matrix {
    /// A vector, or a list of rows.
    pub fn read<'a>(node: Node<'a>, folder: &Folder, entry: fn(Node<'a>) -> Result<Number>) -> Result<Self> {
        let row = |row: Node<'a>| row.spend(row.list()?.len()).and_then(|()| row.list_of(entry));
        let matrix = match node.as_str() {
            Some(name) => folder.load(node, name)?,
            None if node.is_list_of_lists() => Self::layer(node.list_of(row)?),
            None => Self::flat(row(node)?),
        };
        if matrix.row_shape.len() > 1 {
            let shape = [&[matrix.rows.len()], &matrix.row_shape[..]].concat();
            return Err(node.error(format!("the file's shape is {shape:?}")).help("save a vector or a matrix"));
        }
        Ok(matrix)
    }

    /// The same, but each row may be lists within lists.
    pub fn read_filters(node: Node, folder: &Folder) -> Result<Self> {
        if let Some(name) = node.as_str() {
            return folder.load(node, name);
        }
        let Some(first) = node.list()?.next().filter(|first| first.is_list_of_lists()) else {
            return Self::read(node, folder, Node::number);
        };
        let firsts = std::iter::successors(Some(first), |list| list.as_list()?.next());
        let row_shape: Vec<usize> = firsts.map_while(|list| Some(list.as_list()?.len())).take(limits::AXES).collect();
        let rows = node.list_of(|filter| {
            let mut row = Vec::new();
            flatten(filter, &row_shape, &mut row).map(|()| row)
        })?;
        Ok(Self { rows, is_layer: true, row_shape })
    }
}

fn flatten(node: Node, shape: &[usize], numbers: &mut Vec<Number>) -> Result<()> {
    let Some((&length, inner)) = shape.split_first() else {
        numbers.push(node.number()?);
        return node.spend(1);
    };
    let mut items = node.list()?;
    if items.len() != length {
        return Err(
            node.error(format!("this list has a length of {}, but the first like it has {length}", items.len()))
        );
    }
    items.try_for_each(|item| flatten(item, inner, numbers))
}
