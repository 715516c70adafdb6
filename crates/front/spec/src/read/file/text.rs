//! A matrix as text: one row a line, and nothing but numbers.

use std::io::{Error, Result};

use itertools::Either;

use super::Matrix;
use crate::parse_number;
use crate::phrase::{counted, quoted};
use crate::read::node::Node;

/// A single line is one neuron; several are a layer.
pub(super) fn matrix(text: &str, node: Node) -> Result<Matrix> {
    let is_row =
        |line: &str| !line.starts_with('#') && line.contains(|c: char| !c.is_whitespace() && !",;".contains(c));
    let lines = || (1..).zip(text.lines().flat_map(|line| line.split('\r'))).filter(|(_, line)| is_row(line));
    let separator = [';', '\t', ','].into_iter().find(|&mark| lines().any(|(_, line)| line.trim().contains(mark)));
    node.spend(lines().map(|(_, line)| cells(line, separator).count()).sum())?;

    let mut rows: Vec<Vec<_>> = Vec::new();
    for (line_number, line) in lines() {
        let read = |(column, cell): (usize, &str)| match parse_number(&cell.replace(',', ".")) {
            Ok(_) if is_ambiguous(cell) && separator != Some(';') => Err(Error::other(format!(
                "line {line_number}, column {column}: the comma in {} may mark decimals or thousands; use a point or nothing",
                quoted(cell)
            ))),
            Ok(number) => Ok(node.keep(number)?),
            Err(error) => Err(Error::other(format!(
                "line {line_number}, column {column}: {} {error}; the file holds only numbers, with no header or labels",
                quoted(cell)
            ))),
        };
        let row = (1..).zip(cells(line, separator)).map(read).collect::<Result<Vec<_>>>()?;
        if let Some(first) = rows.first().filter(|first| first.len() != row.len()) {
            let (has, first) = (counted(row.len(), "number"), first.len());
            return Err(Error::other(format!("line {line_number} has {has}, but the first row has {first}")));
        }
        rows.push(row);
    }
    if rows.is_empty() {
        return Err(Error::other("it holds no numbers"));
    }
    Ok(Matrix { is_layer: rows.len() > 1, ..Matrix::layer(rows) })
}

fn cells(line: &str, separator: Option<char>) -> impl Iterator<Item = &str> {
    let cells = match separator {
        Some(mark) => Either::Left(line.trim_end().trim_end_matches(mark).split(mark)),
        None => Either::Right(line.split_whitespace()),
    };
    cells.map(|cell| cell.trim().trim_matches('"'))
}

/// Whether it looks like `1,234`.
fn is_ambiguous(cell: &str) -> bool {
    cell.trim_start_matches(['+', '-'])
        .split_once(',')
        .is_some_and(|(whole, rest)| rest.len() == 3 && (1..=3).contains(&whole.len()) && whole != "0")
}
