//! Rows, and their cells.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use nngen_spec::{Number, counted};

use super::block::{Block, Record};
use super::columns::Columns;
use super::missing::is_missing_number;
use super::number::{Simple, boolean};
use crate::error::{Error, quoted};

/// Consecutive rows of a table.
pub struct Rows {
    pub(super) columns: Arc<Columns>,
    pub(super) block: Block,
    /// The place in the block of the next row.
    pub(super) next: usize,
    /// How many rows of the table come before that one.
    pub(super) handed_out: usize,
}

/// A row, with a cell for every column.
pub struct Row<'a> {
    /// It is the last that these have handed out.
    rows: &'a Rows,
}

impl Rows {
    /// How many have yet to be read.
    pub fn left(&self) -> usize {
        self.block.len() - self.next
    }

    /// How many rows of the table come before the next.
    pub fn position(&self) -> usize {
        self.handed_out
    }

    /// Goes back over rows that have been read.
    pub fn rewind(&mut self, count: usize) {
        (self.next, self.handed_out) = (self.next - count, self.handed_out - count);
    }

    #[inline(always)]
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>, Error> {
        if self.left() == 0 {
            return Ok(None);
        }
        let (columns, record) = (&*self.columns, self.block.record(self.next));
        if record.len() < columns.width || record.len() > columns.width && record.extent() > columns.width {
            return Err(uneven(columns, record));
        }
        (self.next, self.handed_out) = (self.next + 1, self.handed_out + 1);
        Ok(Some(Row { rows: self }))
    }
}

#[cold]
fn uneven(Columns { name, width, .. }: &Columns, record: Record) -> Error {
    let remedy = "mend the row, or see --delimiter and --skip-lines";
    let problem = format!(
        "the row has {}, but the table has {}; {remedy}",
        counted(record.len(), "cell"),
        counted(*width, "column")
    );
    Error::on_line(name, record.line, problem)
}

impl<'a> Row<'a> {
    /// The line of the file on which it starts, from 1.
    pub fn line(&self) -> usize {
        self.record().line
    }

    /// How many rows of the table come before it.
    pub fn position(&self) -> usize {
        self.rows.handed_out - 1
    }

    /// A cell without spaces around it. A blank cell is empty.
    pub fn text(&self, column: usize) -> &'a str {
        self.record().cell(column)
    }

    /// Exactly the number that is written.
    pub fn number(&self, column: usize) -> Result<Number, Error> {
        self.try_number(column).map_err(|why| match self.text(column) {
            "" => self.error(column, "the cell is blank; fill it in, or remove the row"),
            text if is_missing_number(text) => {
                self.error(column, format!("{} is a missing value; fill it in, or remove the row", quoted(text)))
            }
            text => self.error(column, format!("{} {why}", quoted(text))),
        })
    }

    /// Whether a cell that should be a number or a bit says that it has no value.
    pub fn is_missing(&self, column: usize) -> bool {
        is_missing_number(self.text(column))
    }

    /// yes/no or true/false, in any case.
    pub fn boolean(&self, column: usize) -> Option<bool> {
        boolean(self.text(column))
    }

    /// A fault in one cell.
    pub fn error(&self, column: usize, problem: impl ToString) -> Error {
        let (columns, line, number) = (&self.rows.columns, self.line(), self.rows.handed_out);
        let place = format!("{}, line {line} (row {number}), column {}", columns.name, columns.label(column));
        Error::new(place, problem)
    }

    pub(crate) fn count_filled_cell(&self) {
        self.rows.columns.tally.filled_cells.fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) fn try_number(&self, column: usize) -> Result<Number, impl std::fmt::Display> {
        match self.simple_number(column).and_then(Simple::integer) {
            Some(integer) => Ok(integer.into()),
            None => self.rows.columns.marks[column].parse(self.text(column)),
        }
    }

    #[inline]
    pub(crate) fn record(&self) -> Record<'a> {
        self.rows.block.record(self.rows.next - 1)
    }

    #[inline]
    pub(crate) fn simple_number(&self, column: usize) -> Option<Simple> {
        self.rows.columns.marks[column].parse_simple(self.record().bytes(column))
    }
}
