//! A table, read one row at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use nngen_spec::ColumnSource;

use super::dialect::{Dialect, sample};
use super::header::Header;
use super::number::Marks;
use super::records::{Fault, Records};
use super::{Options, Row};
use crate::error::{Error, listed, quoted};

/// Columns are counted from 0 here, and from 1 in messages and in [`ColumnSource::Number`].
pub struct Table {
    name: String,
    pub(super) records: Records<Box<dyn BufRead + Send>>,
    pub(super) marks: Marks,
    header: Option<Header>,
    width: usize,
    /// The present record is a row that has not been handed out.
    waiting: bool,
    pub(super) rows_read: usize,
}

impl Table {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Self::new("standard input", io::stdin(), options);
        }
        let file = File::open(path).map_err(|error| Error::new(path.display(), error))?;
        Self::new(path.display(), file, options)
    }

    /// Reads UTF-8, or UTF-16 with a byte-order mark. `name` is for messages.
    pub fn new(name: impl ToString, bytes: impl Read + Send + 'static, options: &Options) -> Result<Self, Error> {
        let name = name.to_string();
        let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let (start, is_whole) = sample(&mut text).map_err(|error| Error::new(&name, error))?;
        if start.contains(&0) {
            return Err(Error::new(name, Fault::NotText));
        }
        let Dialect { delimiter, marks, lines_above, width } = Dialect::of(&start, is_whole, options);
        let text = BufReader::with_capacity(1 << 16, Cursor::new(start).chain(text));
        let mut records = Records::new(Box::new(text) as Box<dyn BufRead + Send>, delimiter);
        records.skip_lines(lines_above).map_err(|fault| Error::new(&name, fault))?;

        let mut table = Self { name, records, marks, header: None, width, waiting: options.no_header, rows_read: 0 };
        if !table.advance()? {
            return Err(table.error("the table is empty"));
        }
        let first = &table.records.record;
        if width == 0 {
            // The sample ended before the table began.
            table.width = first.extent();
        }
        if !options.no_header {
            table.header = Some(Header::new(first.cells().take(table.width).map(String::from).collect()));
        }
        Ok(table)
    }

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

    /// The next row that is not blank.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>, Error> {
        if !std::mem::take(&mut self.waiting) && !self.advance()? {
            return Ok(None);
        }
        let record = &self.records.record;
        if record.len() < self.width || record.len() > self.width && record.extent() > self.width {
            let problem = format!(
                "the row has {} cells, but the table has {} columns; mend the row, or see --delimiter and --skip-lines",
                record.len(),
                self.width
            );
            return Err(Error::on_line(&self.name, record.line, problem));
        }
        self.rows_read += 1;
        Ok(Some(Row { table: self }))
    }

    /// A fault of the table as a whole.
    pub fn error(&self, problem: impl ToString) -> Error {
        Error::new(&self.name, problem)
    }

    /// Takes the header for the first row after all, unless rows have been read.
    pub(crate) fn drop_header(&mut self) {
        if self.rows_read == 0 && self.header.take().is_some() {
            self.waiting = true;
        }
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

    fn advance(&mut self) -> Result<bool, Error> {
        self.records.advance().map_err(|fault| Error::on_line(&self.name, self.records.record.line, fault))
    }
}
