//! One row's cells.

use nngen_spec::Number;

use super::Table;
use super::number::{Simple, boolean};
use super::records::Record;
use crate::error::{Error, quoted};

/// A row, with a cell for every column.
pub struct Row<'a> {
    pub(super) table: &'a Table,
}

impl<'a> Row<'a> {
    /// The line of the file on which it starts, from 1.
    pub fn line(&self) -> usize {
        self.record().line
    }

    /// A cell without spaces around it. A blank cell is empty.
    pub fn text(&self, column: usize) -> &'a str {
        self.record().cell(column)
    }

    /// Exactly the number that is written.
    pub fn number(&self, column: usize) -> Result<Number, Error> {
        self.try_number(column).map_err(|why| match self.text(column) {
            "" => self.error(column, "the cell is blank; fill it in, or remove the row"),
            text => self.error(column, format!("{} {why}", quoted(text))),
        })
    }

    /// yes/no or true/false, in any case.
    pub fn boolean(&self, column: usize) -> Option<bool> {
        boolean(self.text(column))
    }

    /// A fault in one cell.
    pub fn error(&self, column: usize, problem: impl ToString) -> Error {
        let (table, line) = (self.table, self.line());
        let place = format!("{}, line {line} (row {}), column {}", table.name(), table.rows_read, table.label(column));
        Error::new(place, problem)
    }

    pub(crate) fn try_number(&self, column: usize) -> Result<Number, impl std::fmt::Display> {
        match self.simple_number(column).and_then(Simple::integer) {
            Some(integer) => Ok(integer.into()),
            None => self.table.marks.parse(self.text(column)),
        }
    }

    #[inline]
    pub(crate) fn packed(&self) -> impl Fn(usize) -> Option<u64> {
        self.record().packed()
    }

    #[inline]
    fn record(&self) -> &'a Record {
        &self.table.records.record
    }

    #[inline]
    pub(crate) fn simple_number(&self, column: usize) -> Option<Simple> {
        self.table.marks.parse_simple(self.record().bytes(column))
    }
}
