//! Works out how a table is written from its first lines.

use std::io::{self, Read};

use super::block::{Block, Record};
use super::lines::LONGEST;
use super::number::{Marks, is_value};
use super::records::Records;
use super::{Delimiter, Options};

const SAMPLE_BYTES: usize = 1 << 18;
const SAMPLE_RECORDS: usize = 200;

pub struct Dialect {
    pub delimiter: Delimiter,
    pub marks: Marks,
    /// Lines above the header, or above the first row if there is none.
    pub lines_above: usize,
    /// The number of columns, less the empty ones that trailing delimiters make.
    pub width: usize,
}

/// The start of a text: a few lines at least, and whether that is all of it.
pub fn sample(source: &mut impl Read) -> io::Result<(Vec<u8>, bool)> {
    let (mut bytes, mut line_ends) = (Vec::new(), 0);
    loop {
        let read = source.by_ref().take(SAMPLE_BYTES as u64).read_to_end(&mut bytes)?;
        line_ends += memchr::memchr2_iter(b'\n', b'\r', &bytes[bytes.len() - read..]).count();
        if read < SAMPLE_BYTES || line_ends >= 16 || bytes.len() > LONGEST {
            return Ok((bytes, read < SAMPLE_BYTES));
        }
    }
}

impl Dialect {
    pub fn of(sample: &[u8], is_whole: bool, options: &Options) -> Self {
        let whole_lines = if is_whole { sample.len() } else { memchr::memrchr2(b'\n', b'\r', sample).unwrap_or(0) };
        let split = |delimiter| (delimiter, records(&sample[..whole_lines], delimiter, options.skip_lines));
        // A later one wins a tie: commas in a semicolon or tab file are decimal commas.
        let likely = [Delimiter::Comma, Delimiter::Semicolon, Delimiter::Tab].into_iter().map(split);
        let (delimiter, block) = match options.delimiter {
            Some(delimiter) => split(delimiter),
            None => (likely.filter(|(_, block)| support(block) > 0).max_by_key(|(_, block)| support(block)))
                .or_else(|| Some(split(Delimiter::Spaces)).filter(|(_, block)| support(block) > 0))
                .unwrap_or_else(|| split(Delimiter::Comma)),
        };

        let records: Vec<Record> = block.records().collect();
        let table = &records[titles(&records, options.no_header)..];
        let cells = table.iter().skip(usize::from(!options.no_header)).flat_map(|record| record.cells());
        let columns = table.first().map_or(0, |first| first.len());
        Self {
            delimiter,
            marks: Marks::new(options.decimal, delimiter, cells),
            lines_above: table.first().map_or(options.skip_lines, |first| first.line - 1),
            width: table.iter().map(|record| record.extent()).max().map_or(0, |extent| extent.min(columns)),
        }
    }
}

/// The records up to the first fault, which is reported when the table itself gets there.
fn records(sample: &[u8], delimiter: Delimiter, skip_lines: usize) -> Block {
    let (mut reader, mut block) = (Records::new(sample, delimiter), Block::default());
    if reader.skip_lines(skip_lines).is_ok() {
        while block.len() < SAMPLE_RECORDS && matches!(reader.read(&mut block, 0), Ok(true)) {}
    }
    block
}

/// The commonest number of cells in a record (the later of equals), and how many records have it.
fn usual_length(records: &[Record]) -> (usize, usize) {
    let with_length = |length| records.iter().filter(|record| record.len() == length).count();
    records.iter().map(|record| (record.len(), with_length(record.len()))).max_by_key(|usual| usual.1).unwrap_or((0, 0))
}

/// How many records a delimiter cuts into the same number of cells.
fn support(block: &Block) -> usize {
    let (length, count) = usual_length(&block.records().collect::<Vec<_>>());
    if length > 1 { count } else { 0 }
}

/// How many records at the top are titles or comments. No row of data is ever taken for one.
fn titles(records: &[Record], no_header: bool) -> usize {
    let (usual, _) = usual_length(records);
    let filled = |record: &Record| record.cells().filter(|cell| !cell.is_empty()).count();
    let is_comment = |record: &Record| record.len() != usual && record.cell(0).starts_with('#');
    let comments = records.iter().take_while(|record| is_comment(record)).count();
    if no_header {
        return comments;
    }
    // A header spans the table, and is mostly words. What stands above the first such record is narrower.
    let fullest = records.iter().filter(|record| record.len() == usual).map(filled).max().unwrap_or(0);
    let is_title = |record: &Record| {
        let is_narrow = record.len() + 1 < usual || filled(record) * 2 <= fullest && record.extent() < fullest;
        is_narrow || record.len() != usual && !record.cells().any(is_value)
    };
    let titles = comments + records[comments..].iter().take_while(|record| is_title(record)).count();
    let is_header = |record: &Record| record.cells().filter(|cell| is_value(cell)).count() * 2 < filled(record);
    if records.get(titles).is_some_and(is_header) { titles } else { comments }
}
