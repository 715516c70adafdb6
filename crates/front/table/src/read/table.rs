//! A table, read a row or many rows at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::block::Block;
use super::columns::Columns;
use super::dialect::{Dialect, sample};
use super::fault::Fault;
use super::header::Header;
use super::options::{Delimiter, Options};
use super::records::Records;
use super::row::{Row, Rows};
use super::workbook;
use crate::error::Error;

/// Rows are not gathered beyond this much text.
const BLOCK_BYTES: usize = 4 << 20;

pub struct Table {
    records: Records<Box<dyn BufRead + Send>>,
    /// Those that have been split into cells and not handed out.
    rows: Rows,
    /// What stopped the last reading. It is reported once the rows above it are out.
    fault: Option<Error>,
    /// What the header's turning out to be a row would change.
    ignore: Vec<String>,
    has_wide_title: bool,
}

impl std::ops::Deref for Table {
    type Target = Columns;
    fn deref(&self) -> &Columns {
        &self.rows.columns
    }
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

    /// Reads an .xlsx workbook, UTF-8, or UTF-16 with a byte-order mark. `name` is for messages.
    pub fn new(name: impl ToString, mut bytes: impl Read + Send + 'static, options: &Options) -> Result<Self, Error> {
        let (name, mut start) = (name.to_string(), Vec::new());
        let signature = workbook::SIGNATURE;
        bytes
            .by_ref()
            .take(signature.len() as u64)
            .read_to_end(&mut start)
            .map_err(|error| Error::new(&name, error))?;
        let (is_workbook, bytes) = (start == signature, Cursor::new(start).chain(bytes));
        if is_workbook {
            let text = workbook::as_csv(bytes, options).map_err(|fault| Error::new(&name, fault))?;
            return Self::of_text(
                name,
                Cursor::new(text),
                &Options { delimiter: Some(Delimiter::Comma), ..options.clone() },
            );
        }
        if options.sheet.is_some() {
            return Err(Error::new(name, "it is not an .xlsx workbook, so it has no sheets; leave out --sheet"));
        }
        Self::of_text(name, bytes, options)
    }

    fn of_text(name: String, bytes: impl Read + Send + 'static, options: &Options) -> Result<Self, Error> {
        let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let (start, is_whole) = sample(&mut text).map_err(|error| Error::new(&name, error))?;
        if start.contains(&0) {
            return Err(Error::new(name, Fault::NotText));
        }
        let Dialect { delimiter, marks, lines_above, width, has_wide_title, has_row_names, has_short_header } =
            Dialect::of(&start, is_whole, options);
        let text = BufReader::with_capacity(1 << 16, Cursor::new(start).chain(text));
        let mut records = Records::new(Box::new(text) as Box<dyn BufRead + Send>, delimiter, width);
        records.skip_lines(lines_above).map_err(|fault| Error::new(&name, fault))?;

        let columns = Arc::new(Columns {
            name,
            marks,
            header: None,
            width,
            ignored: Vec::new(),
            has_row_names,
            by_position: options.by_position,
            tally: Arc::default(),
        });
        let rows = Rows { columns, block: Block::default(), next: 0, handed_out: 0 };
        let mut table = Self { records, rows, fault: None, ignore: options.ignore.clone(), has_wide_title };
        if !table.fill(1, 0)? {
            return Err(table.error("the table is empty"));
        }
        let (columns, first) = (Arc::make_mut(&mut table.rows.columns), table.rows.block.record(0));
        if width == 0 {
            // The sample ended before the table began.
            columns.width = first.extent();
            columns.marks = super::marks::judge(&[], columns.width, options.decimal, delimiter);
        }
        if !options.no_header {
            let names = has_short_header.then_some("").into_iter().chain(first.cells());
            columns.header = Some(Header::new(names.take(columns.width).map(String::from).collect()));
            table.rows.next = 1;
        }
        table.find_ignored()?;
        Ok(table)
    }

    fn find_ignored(&mut self) -> Result<(), Error> {
        // A header that is really a row can have one number as several names.
        let by_number =
            |error| Columns { header: None, ..(**self).clone() }.select_all(&self.ignore).map_err(|_| error);
        let mut ignored = self.select_all(&self.ignore).or_else(by_number)?;
        ignored.sort_unstable();
        Arc::make_mut(&mut self.rows.columns).ignored = ignored;
        Ok(())
    }

    /// The next row that is not blank. It waits for no later one.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>, Error> {
        self.fill(1, BLOCK_BYTES)?;
        self.rows.next_row()
    }

    /// About this many of the next rows, which another thread can read. `spent` rows give their memory to later ones.
    pub fn next_rows(&mut self, count: usize, spent: Option<Rows>) -> Result<Option<Rows>, Error> {
        // A cell and its delimiter take two bytes or more.
        if !self.fill(count, 2 * self.width)? {
            return Ok(None);
        }
        let (columns, handed_out) = (self.rows.columns.clone(), self.rows.handed_out + self.rows.left());
        let block = spent.map(|rows| rows.block).unwrap_or_default();
        Ok(Some(std::mem::replace(&mut self.rows, Rows { columns, next: block.len(), block, handed_out })))
    }

    /// Takes the header for the first row after all, unless rows have been read.
    pub(crate) fn drop_header(&mut self) -> Result<(), Error> {
        if self.rows.handed_out > 0 || self.header().is_none() {
            return Ok(());
        }
        if self.has_wide_title {
            return Err(
                self.error("its first lines could be titles or rows; pass --no-header, with --skip-lines for titles")
            );
        }
        let columns = Arc::make_mut(&mut self.rows.columns);
        (columns.header, columns.has_row_names, self.rows.next) = (None, false, 0);
        self.find_ignored()
    }

    /// If no rows are left, reads `count` more, and no more text than `row_bytes` for each. False at the end.
    fn fill(&mut self, count: usize, row_bytes: usize) -> Result<bool, Error> {
        let (Rows { columns, block, next, .. }, mut has_more) = (&mut self.rows, self.fault.is_none());
        if *next == block.len() {
            block.clear();
            *next = 0;
            while has_more && block.len() < count && block.bytes() < BLOCK_BYTES {
                let read = self.records.read(block, (count - block.len()) * row_bytes);
                has_more = matches!(read, Ok(true));
                self.fault = read.err().map(|fault| Error::on_line(&columns.name, self.records.line, fault));
                let blank_rows = block.take_blank_rows(columns.width);
                if blank_rows > 0 {
                    columns.tally.blank_rows.fetch_add(blank_rows, Ordering::Relaxed);
                }
                if block.len() == 0 {
                    // Blank lines take no room, however many there are.
                    block.clear();
                }
            }
        }
        if self.rows.left() > 0 { Ok(true) } else { self.fault.take().map_or(Ok(false), Err) }
    }
}
