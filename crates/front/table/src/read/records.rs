//! Splits text into records of cells.

use std::io::BufRead;

use csv_core::ReadFieldResult;

use super::block::Block;
use super::fault::{Fault, LONGEST};
use super::lines::Lines;
use super::number::is_value;
use super::options::Delimiter;

pub struct Records<R> {
    lines: Lines<R>,
    delimiter: Delimiter,
    quoted: csv_core::Reader,
    /// The table's. So many cells in quotes are a row even if they are blank, as somebody meant to write them.
    width: usize,
    /// The line on which the last reading began.
    pub line: usize,
}

impl<R: BufRead> Records<R> {
    pub fn new(source: R, delimiter: Delimiter, width: usize) -> Self {
        let quoted = csv_core::ReaderBuilder::new().delimiter(delimiter.byte()).build();
        Self { lines: Lines::new(source), delimiter, quoted, width, line: 0 }
    }

    pub fn skip_lines(&mut self, count: usize) -> Result<(), Fault> {
        while self.lines.count < count && self.lines.read(&mut Vec::new())? {}
        Ok(())
    }

    /// Adds the plain lines that have arrived, up to `most` bytes of them, or else the next record. Blank ones add
    /// nothing. False at the end of the text.
    pub fn read(&mut self, block: &mut Block, most: usize) -> Result<bool, Fault> {
        let (delimiter, is_spaced) = (self.delimiter.byte(), self.delimiter == Delimiter::Spaces);
        self.line = self.lines.count + 1;
        if !is_spaced && self.lines.read_plain(most, |lines, first| block.split(lines, first, delimiter))? {
            return Ok(true);
        }
        let mut line = Vec::with_capacity(256);
        if !self.lines.read(&mut line)? {
            return Ok(false);
        }
        if line.contains(&b'"') {
            let (cells, ends) = self.unquote(line)?;
            block.push(self.line, text(&cells)?, &ends, ends.len() >= self.width);
        } else {
            if is_spaced {
                close_gaps(&mut line);
            }
            line.push(b'\n');
            block.split(text(&line)?, self.line, delimiter);
        }
        Ok(true)
    }

    /// Reads a record with quotes, which may go on over further lines, as [`Block::push`] takes it.
    fn unquote(&mut self, mut line: Vec<u8>) -> Result<(Vec<u8>, Vec<u32>), Fault> {
        let (mut text, mut ends, mut length, mut at_cell) = (Vec::new(), Vec::with_capacity(64), 0, true);
        // The number of cells on each line so far, while they all look like rows of that one length.
        let (first_line, mut as_rows) = (self.lines.count, None);
        loop {
            if self.lines.count > first_line && as_rows.is_some() {
                as_rows = as_rows.filter(|&cells| self.cells_as_row(&line) == Some(cells));
            }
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
                    length += 1;
                    ends.push(length as u32);
                }
                if result == (ReadFieldResult::Field { record_end: true }) {
                    text.truncate(length);
                    return if as_rows == Some(ends.len()) { Err(Fault::StrayQuote) } else { Ok((text, ends)) };
                }
            }
            if self.lines.count == first_line {
                as_rows = self.cells_as_row(&line);
            }
            line.clear();
            if length > LONGEST || !self.lines.read(&mut line)? {
                return Err(Fault::OpenQuote);
            }
        }
    }

    /// How many cells a line has if quotes mean nothing, where they are several and one is a value.
    fn cells_as_row(&self, line: &[u8]) -> Option<usize> {
        let cells = str::from_utf8(line).ok()?.split(char::from(self.delimiter.byte()));
        Some(cells.clone().count()).filter(|&count| count > 1 && cells.map(str::trim).any(is_value))
    }
}

fn text(bytes: &[u8]) -> Result<&str, Fault> {
    str::from_utf8(bytes).map_err(|_| Fault::NotText)
}

/// Leaves one space between cells, and none around them.
fn close_gaps(line: &mut Vec<u8>) {
    let mut in_gap = true;
    line.retain_mut(|byte| {
        *byte = if *byte == b'\t' { b' ' } else { *byte };
        !std::mem::replace(&mut in_gap, *byte == b' ') || *byte != b' '
    });
    line.pop_if(|byte| *byte == b' ');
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
