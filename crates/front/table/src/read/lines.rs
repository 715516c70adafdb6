//! Lines that end in LF, CRLF or CR.

use std::io::BufRead;

use super::fault::{Fault, LONGEST};

pub struct Lines<R> {
    source: R,
    /// How many have been read.
    pub count: usize,
    after_return: bool,
}

impl<R: BufRead> Lines<R> {
    pub fn new(source: R) -> Self {
        Self { source, count: 0, after_return: false }
    }

    /// Fills an empty `line`, without its ending. False at the end of the text.
    pub fn read(&mut self, line: &mut Vec<u8>) -> Result<bool, Fault> {
        self.count += 1;
        loop {
            let buffer = self.buffer()?;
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

    /// Takes the whole lines without quotes or bad bytes that have arrived, up to `most` bytes of them. `split` is
    /// given them and the number of the first, and counts them.
    pub fn read_plain(&mut self, most: usize, split: impl FnOnce(&str, usize) -> usize) -> Result<bool, Fault> {
        let (first, buffer) = (self.count + 1, self.buffer()?);
        let buffer = &buffer[..most.min(buffer.len())];
        let unquoted = &buffer[..memchr::memchr(b'"', buffer).unwrap_or(buffer.len())];
        let lines = memchr::memrchr2(b'\n', b'\r', unquoted).map(|last| &unquoted[..=last]);
        let Some(Ok(lines)) = lines.map(str::from_utf8) else { return Ok(false) };
        let (count, length, after_return) = (split(lines, first), lines.len(), lines.ends_with('\r'));
        (self.count, self.after_return) = (self.count + count, after_return);
        self.source.consume(length);
        Ok(true)
    }

    /// The bytes that have arrived, less the rest of the last line's CRLF.
    fn buffer(&mut self) -> std::io::Result<&[u8]> {
        if std::mem::take(&mut self.after_return) && self.source.fill_buf()?.starts_with(b"\n") {
            self.source.consume(1);
        }
        self.source.fill_buf()
    }
}
