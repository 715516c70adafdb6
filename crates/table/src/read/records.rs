//! Splits text into records of cells, keeping count of lines.

use std::io::BufRead;

use csv_core::ReadFieldResult;

use super::Delimiter;

/// The most bytes in one record.
pub const LONGEST: usize = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("this is not UTF-8 text; save the table as \"CSV UTF-8\"")]
    NotText,
    #[error("a quote opens here and never closes; close it, or double it if it is part of the text")]
    OpenQuote,
    #[error("the row is longer than the limit of {} MiB", LONGEST >> 20)]
    TooLong,
}

#[derive(Clone, Default)]
pub struct Record {
    /// The line on which it starts, from 1.
    pub line: usize,
    /// The cells, each followed by one byte, then eight more so that any cell can be read as a word.
    text: String,
    /// Where each cell starts, then the length of `text`.
    starts: Vec<u32>,
}

impl Record {
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// A cell with any spaces around it.
    #[inline]
    pub fn bytes(&self, column: usize) -> &[u8] {
        &self.text.as_bytes()[self.span(column)]
    }

    /// Gives, by column, a number that stands for a cell of up to seven bytes and for no other, and is not zero.
    #[inline]
    pub fn packed(&self) -> impl Fn(usize) -> Option<u64> {
        let (text, starts) = (self.text.as_bytes(), &self.starts[..]);
        move |column| {
            let &[start, next] = starts.get(column..)?.first_chunk()?;
            let word = u64::from_le_bytes(*text.get(start as usize..start as usize + 8)?.first_chunk()?);
            let end_mark = 1u64.checked_shl(8 * (next - start - 1))?;
            Some(word & (end_mark - 1) | end_mark)
        }
    }

    #[inline]
    fn span(&self, column: usize) -> std::ops::Range<usize> {
        self.starts[column] as usize..self.starts[column + 1] as usize - 1
    }

    pub fn cell(&self, column: usize) -> &str {
        self.text[self.span(column)].trim()
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|column| self.cell(column))
    }

    /// The number of cells up to the last that is not blank.
    pub fn extent(&self) -> usize {
        (0..self.len()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |column| column + 1)
    }
}

pub struct Records<R> {
    lines: Lines<R>,
    delimiter: Delimiter,
    quoted: csv_core::Reader,
    pub record: Record,
}

impl<R: BufRead> Records<R> {
    pub fn new(source: R, delimiter: Delimiter) -> Self {
        let quoted = csv_core::ReaderBuilder::new().delimiter(delimiter.byte()).build();
        Self { lines: Lines { source, count: 0, after_return: false }, delimiter, quoted, record: Record::default() }
    }

    pub fn skip_lines(&mut self, count: usize) -> Result<(), Fault> {
        while self.lines.count < count && self.lines.read(&mut Vec::new())? {}
        Ok(())
    }

    /// Moves to the next record that is not blank, if there is one.
    pub fn advance(&mut self) -> Result<bool, Fault> {
        loop {
            self.record.line = self.lines.count + 1;
            let mut text = std::mem::take(&mut self.record.text).into_bytes();
            text.clear();
            if !self.lines.read(&mut text)? {
                return Ok(false);
            }
            if memchr::memchr(b'"', &text).is_some() {
                text = self.unquote(text)?;
            } else {
                self.split(&mut text);
            }
            text.extend([0; 8]);
            self.record.text = String::from_utf8(text).map_err(|_| Fault::NotText)?;
            if self.record.bytes(0).first().is_some_and(u8::is_ascii_graphic)
                || self.record.cells().any(|cell| !cell.is_empty())
            {
                return Ok(true);
            }
        }
    }

    /// Finds the cells of a line without quotes, which is several times faster than parsing it as CSV.
    fn split(&mut self, text: &mut Vec<u8>) {
        if self.delimiter == Delimiter::Spaces {
            let mut in_gap = true;
            text.retain_mut(|byte| {
                *byte = if *byte == b'\t' { b' ' } else { *byte };
                !std::mem::replace(&mut in_gap, *byte == b' ') || *byte != b' '
            });
            text.pop_if(|byte| *byte == b' ');
        }
        let delimiter = self.delimiter.byte();
        text.push(delimiter);
        let length = text.len();
        text.resize(length.next_multiple_of(64), 0);
        let starts = &mut self.record.starts;
        starts.clear();
        starts.push(0);
        for (block, bytes) in (0..).step_by(64).zip(text.as_chunks().0) {
            let mut places = places_of(delimiter, bytes);
            starts.extend((0..places.count_ones()).map(|_| {
                let place = places.trailing_zeros();
                places &= places - 1;
                block + place + 1
            }));
        }
        text.truncate(length);
    }

    /// Reads a record with quotes, which may go on over further lines.
    fn unquote(&mut self, mut line: Vec<u8>) -> Result<Vec<u8>, Fault> {
        let delimiter = self.delimiter.byte();
        let starts = &mut self.record.starts;
        starts.clear();
        starts.push(0);
        let (mut text, mut length, mut at_cell) = (Vec::new(), 0, true);
        loop {
            line.push(b'\n');
            text.resize(length + line.len() + 1, 0);
            let mut rest = &line[..];
            while !rest.is_empty() {
                // A quote opens a cell even after spaces, as in `1, "a, b"`.
                while at_cell && rest[0] == b' ' {
                    rest = &rest[1..];
                }
                let (result, read, written) = self.quoted.read_field(rest, &mut text[length..]);
                (rest, length) = (&rest[read..], length + written);
                at_cell = matches!(result, ReadFieldResult::Field { .. });
                if at_cell {
                    text[length] = delimiter;
                    length += 1;
                    starts.push(length as u32);
                }
                if result == (ReadFieldResult::Field { record_end: true }) {
                    text.truncate(length);
                    return Ok(text);
                }
            }
            line.clear();
            if length > LONGEST || !self.lines.read(&mut line)? {
                return Err(Fault::OpenQuote);
            }
        }
    }
}

/// A bit for each byte that is the wanted one.
#[inline]
fn places_of(wanted: u8, bytes: &[u8; 64]) -> u64 {
    let found: [u8; 64] = std::array::from_fn(|place| u8::from(bytes[place] == wanted));
    // The product gathers the low bits of eight bytes in its top byte.
    let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    found.as_chunks().0.iter().rfold(0, |places, eight| places << 8 | gather(eight))
}

/// Lines that end in LF, CRLF or CR.
struct Lines<R> {
    source: R,
    count: usize,
    after_return: bool,
}

impl<R: BufRead> Lines<R> {
    /// Fills an empty `line`, without its ending. False at the end of the text.
    fn read(&mut self, line: &mut Vec<u8>) -> Result<bool, Fault> {
        if std::mem::take(&mut self.after_return) && self.source.fill_buf()?.starts_with(b"\n") {
            self.source.consume(1);
        }
        self.count += 1;
        loop {
            let buffer = self.source.fill_buf()?;
            if buffer.is_empty() {
                return Ok(!line.is_empty());
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.unwrap_or(buffer.len());
            line.extend_from_slice(&buffer[..length]);
            if line.len() > LONGEST {
                return Err(Fault::TooLong);
            }
            self.after_return = buffer.get(length) == Some(&b'\r');
            self.source.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                return Ok(true);
            }
        }
    }
}

impl Delimiter {
    fn byte(self) -> u8 {
        match self {
            Delimiter::Comma => b',',
            Delimiter::Semicolon => b';',
            Delimiter::Tab => b'\t',
            Delimiter::Spaces => b' ',
        }
    }
}
