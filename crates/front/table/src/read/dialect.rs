//! Works out how a table is written from its first lines.

use std::io::{self, Read};

use rustc_hash::FxHashSet;

use super::block::{Block, Record};
use super::fault::LONGEST;
use super::header::loosely;
use super::marks;
use super::number::{Marks, is_value};
use super::options::{Delimiter, Options};
use super::records::Records;

const SAMPLE_BYTES: usize = 1 << 18;
const SAMPLE_RECORDS: usize = 200;

pub struct Dialect {
    pub delimiter: Delimiter,
    /// For each column.
    pub marks: Vec<Marks>,
    /// Lines above the header, or above the first row if there is none.
    pub lines_above: usize,
    /// The number of columns, less the empty ones that trailing delimiters make.
    pub width: usize,
    /// Whether a line above the header has as many cells as a row.
    pub has_wide_title: bool,
    /// Whether the first column only names the rows, as R and pandas write them.
    pub has_row_names: bool,
    /// Whether the header has no cell for that column.
    pub has_short_header: bool,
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
        let last_odd = records.iter().rposition(|record| record.len() != records[records.len() - 1].len());
        let short_header = last_odd.filter(|&place| {
            let are_titles =
                records[..place].iter().all(|title| title.len() < records[place].len() || is_comment(title));
            !options.no_header && are_titles && is_short_header(&records[place..], sample)
        });
        let (above, table) = records.split_at(short_header.unwrap_or_else(|| titles(&records, options.no_header)));
        let rows = table.get(usize::from(!options.no_header)..).unwrap_or_default();
        let columns = table.first().map_or(0, |first| first.len() + usize::from(short_header.is_some()));
        let width = table.iter().map(|record| record.extent()).max().map_or(0, |extent| extent.min(columns));
        let is_unnamed = |header: &Record| matches!(header.cell(0), "" | "Unnamed: 0" | "rownames" | "row.names");
        let has_unnamed_first = !options.no_header && width > 1 && table.first().is_some_and(is_unnamed);
        Self {
            delimiter,
            marks: marks::judge(rows, width, options.decimal, delimiter),
            lines_above: table.first().map_or(options.skip_lines, |first| first.line - 1),
            width,
            has_wide_title: above.iter().any(|title| title.len() == columns),
            has_row_names: short_header.is_some() || has_unnamed_first && are_named(rows),
            has_short_header: short_header.is_some(),
        }
    }
}

fn is_comment(record: &Record) -> bool {
    record.cell(0).starts_with('#')
}

/// Whether no two rows start alike.
fn are_named(rows: &[Record]) -> bool {
    rows.iter().map(|row| row.cell(0)).collect::<FxHashSet<_>>().len() == rows.len()
}

/// Whether the first record is a header as R's `write.table` gives it, with no cell above the rows' names. A title, or
/// a header that has lost its last name, is as short, so the names must look the part.
fn is_short_header(records: &[Record], sample: &[u8]) -> bool {
    let [header, rows @ ..] = records else { return false };
    let Some(first) = rows.first() else { return false };
    let is_quoted = |record: &Record| {
        sample.split(|&byte| byte == b'\n').nth(record.line - 1).is_some_and(|line| line.starts_with(b"\""))
    };
    let names = || rows.iter().map(|row| row.cell(0));
    let look_like_names = if is_quoted(header) && is_quoted(first) {
        names().all(|name| name.parse::<u64>().is_ok()) || first.cells().any(is_value)
    } else {
        let count = names().zip(1..).all(|(name, number)| name.parse() == Ok(number));
        let are_words = !names().any(is_value) && first.cells().any(is_value);
        rows.len() > 1 && (count || are_words) && !matches!(&*loosely(header.cell(0)), "id" | "name" | "index" | "row")
    };
    look_like_names
        && rows.iter().all(|row| row.len() == header.len() + 1)
        && rows.iter().filter(|row| row.extent() > header.len()).count() * 2 > rows.len()
        && !header.cells().any(|name| name.is_empty() || name.starts_with('#') || is_value(name))
        && are_named(rows)
}

/// The records up to the first fault, which is reported when the table itself gets there.
fn records(sample: &[u8], delimiter: Delimiter, skip_lines: usize) -> Block {
    let (mut reader, mut block) = (Records::new(sample, delimiter, 0), Block::default());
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
    let comments = records.iter().take_while(|record| record.len() != usual && is_comment(record)).count();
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
