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

    /// A cell that is nothing but a few digits and perhaps a minus, as most are.
    #[inline]
    pub(crate) fn short_integer(&self, column: usize) -> Option<i64> {
        let digit = |byte: u8| Some(i64::from(byte.wrapping_sub(b'0'))).filter(|&digit| digit < 10);
        let (sign, digits) = match self.table.records.record.bytes(column) {
            &[byte] => return digit(byte),
            [b'-', digits @ ..] => (-1, digits),
            digits => (1, digits),
        };
        if !(1..=18).contains(&digits.len()) {
            return None;
        }
        Some(sign * digits.iter().try_fold(0, |value, &byte| Some(value * 10 + digit(byte)?))?)
    }
}
