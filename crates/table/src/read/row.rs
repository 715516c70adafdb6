//! One row's cells.

use nngen_spec::Number;

use super::Table;
use super::number::{Decimal, boolean};
use crate::error::{Error, quoted};

/// A row, with a cell for every column.
pub struct Row<'a> {
    pub(super) table: &'a Table,
}

impl<'a> Row<'a> {
    /// The line of the file on which it starts, from 1.
    pub fn line(&self) -> usize {
        self.table.records.record.line
    }

    /// A cell without spaces around it. A blank cell is empty.
    pub fn text(&self, column: usize) -> &'a str {
        self.table.records.record.cell(column)
    }

    /// Exactly the number that is written.
    pub fn number(&self, column: usize) -> Result<Number, Error> {
        self.decimal(column).map(Decimal::exact)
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

    pub(crate) fn decimal(&self, column: usize) -> Result<Decimal, Error> {
        self.try_decimal(column).map_err(|why| match self.text(column) {
            "" => self.error(column, "the cell is blank; fill it in, or remove the row"),
            text => self.error(column, format!("{} {why}", quoted(text))),
        })
    }

    pub(crate) fn try_decimal(&self, column: usize) -> Result<Decimal, impl std::fmt::Display> {
        self.table.marks.parse(self.text(column))
    }

    /// A cell as it stands in the file.
    #[inline]
    pub(crate) fn bytes(&self, column: usize) -> &'a [u8] {
        self.table.records.record.bytes(column)
    }
}
