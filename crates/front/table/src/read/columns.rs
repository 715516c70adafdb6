//! What is known of a table apart from its rows.

use nngen_spec::ColumnSource;

use super::header::Header;
use super::number::Marks;
use crate::error::{Error, listed, quoted};

/// Columns are counted from 0 here, and from 1 in messages and in [`ColumnSource::Number`].
#[derive(Clone)]
pub struct Columns {
    pub(super) name: String,
    pub(super) marks: Marks,
    pub(super) header: Option<Header>,
    pub(super) width: usize,
}

impl Columns {
    /// The table's name, for messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// The columns' names, without spaces around them.
    pub fn header(&self) -> Option<&[String]> {
        self.header.as_ref().map(|header| &header.names[..])
    }

    /// How a spec refers to a column.
    pub fn source(&self, column: usize) -> ColumnSource {
        let Some(header) = &self.header else { return ColumnSource::Number(column + 1) };
        let name = header.names[column].clone();
        ColumnSource::Name { occurrence: header.named(&name).partition_point(|&other| other < column), name }
    }

    /// The column that a spec refers to. Letter case and spaces count only where they tell columns apart.
    pub fn find(&self, source: &ColumnSource) -> Option<usize> {
        match source {
            ColumnSource::Name { name, occurrence } => self.named(name).get(*occurrence).copied(),
            ColumnSource::Number(number) => number.checked_sub(1).filter(|&column| column < self.width),
        }
    }

    /// The column that a user means by a name, or by a number from 1.
    pub fn select(&self, wanted: &str) -> Result<usize, Error> {
        let numbered = || self.find(&ColumnSource::Number(wanted.trim().parse().ok()?));
        match *self.named(wanted) {
            [column] => Ok(column),
            [] => numbered().ok_or_else(|| self.error(format!("no column {}; {}", quoted(wanted), self.contents()))),
            ref several => Err(self.repeated(wanted, several, "give the number of the one you mean")),
        }
    }

    /// A column's name for a message, or its number if the name does not identify it.
    pub fn label(&self, column: usize) -> String {
        match self.header().map(|names| &names[column]) {
            Some(name) if !name.is_empty() && self.named(name).len() == 1 => quoted(name),
            _ => (column + 1).to_string(),
        }
    }

    /// A fault of the table as a whole.
    pub fn error(&self, problem: impl ToString) -> Error {
        Error::new(&self.name, problem)
    }

    pub(crate) fn named(&self, name: &str) -> &[usize] {
        self.header.as_ref().map_or(&[], |header| header.named(name))
    }

    /// Says which columns there are.
    pub(crate) fn contents(&self) -> String {
        match self.header() {
            Some(names) => format!("the header has {}", listed(names.iter().map(|name| quoted(name)))),
            None => format!("the columns are numbered 1 to {}", self.width),
        }
    }

    pub(crate) fn repeated(&self, name: &str, columns: &[usize], remedy: &str) -> Error {
        let numbers = listed(columns.iter().map(|column| (column + 1).to_string()));
        self.error(format!("columns {numbers} are all named {}; {remedy}", quoted(name)))
    }
}
