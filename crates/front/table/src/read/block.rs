//! Many records in one piece of text, and where their cells are.

use wide::u8x16;

/// Follows the text, so that any cell can be read as a word.
const PADDING: &str = "\0\0\0\0\0\0\0\0";

pub struct Block {
    /// The cells, each followed by one byte, and then the padding.
    text: String,
    /// Where each cell starts, then where the padding does.
    starts: Vec<u32>,
    /// Those that are not blank.
    records: Vec<Extent>,
    /// How many were blank: empty lines, and rows of empty cells.
    blanks: [usize; 2],
}

struct Extent {
    line: usize,
    /// The places in `starts` of its first cell and of the one after its last.
    cells: [u32; 2],
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// The line on which it starts, from 1.
    pub line: usize,
    text: &'a str,
    starts: &'a [u32],
}

impl Default for Block {
    fn default() -> Self {
        Self { text: PADDING.into(), starts: vec![0], records: Vec::new(), blanks: [0; 2] }
    }
}

impl Block {
    pub fn clear(&mut self) {
        self.text.replace_range(..self.bytes(), "");
        self.starts.truncate(1);
        self.records.clear();
    }

    /// How many rows of a table of this width have been passed over since the last call. An empty line could be a row
    /// only in a table of one column.
    pub fn take_blank_rows(&mut self, width: usize) -> usize {
        let [lines, rows] = std::mem::take(&mut self.blanks);
        if width == 1 { lines + rows } else { rows }
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn bytes(&self) -> usize {
        self.text.len() - PADDING.len()
    }

    #[inline]
    pub fn record(&self, index: usize) -> Record<'_> {
        self.record_at(&self.records[index])
    }

    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        self.records.iter().map(|extent| self.record_at(extent))
    }

    /// Adds a record from its cells, each followed by one byte, and where each of those bytes ends.
    pub fn push(&mut self, line: usize, text: &str, ends: &[u32], even_if_blank: bool) {
        let (offset, first) = (self.append(text), self.starts.len() as u32 - 1);
        self.starts.extend(ends.iter().map(|end| offset + end));
        let extent = Extent { line, cells: [first, first + ends.len() as u32] };
        if even_if_blank { self.records.push(extent) } else { self.close(extent) }
    }

    /// Adds whole lines without quotes, which is several times faster than parsing them as CSV. Returns their number.
    pub fn split(&mut self, lines: &str, first_line: usize, delimiter: u8) -> usize {
        let (offset, mut first, mut line) = (self.append(lines), self.starts.len() as u32 - 1, first_line);
        let (whole, rest) = lines.as_bytes().as_chunks::<64>();
        let mut last = [0; 64];
        last[..rest.len()].copy_from_slice(rest);
        let mut after_return = 0;
        for (start, bytes) in (offset + 1..).step_by(64).zip(whole.iter().chain([&last])) {
            let (delimiters, feeds, returns) =
                (places_of(delimiter, bytes), places_of(b'\n', bytes), places_of(b'\r', bytes));
            let (cell_ends, before) = (delimiters | feeds | returns, self.starts.len() as u32);
            self.starts.extend(places(cell_ends).map(|place| start + place));
            let second_halves = feeds & (returns << 1 | std::mem::replace(&mut after_return, returns >> 63));
            for place in places(feeds | returns) {
                let end = before + (cell_ends & ((1 << place) - 1)).count_ones();
                if second_halves >> place & 1 == 0 {
                    self.close(Extent { line, cells: [first, end] });
                    line += 1;
                }
                first = end;
            }
        }
        line - first_line
    }

    /// Returns where the text starts.
    fn append(&mut self, text: &str) -> u32 {
        let offset = self.bytes();
        self.text.truncate(offset);
        self.text.extend([text, PADDING]);
        offset as u32
    }

    #[inline]
    fn close(&mut self, extent: Extent) {
        let record = self.record_at(&extent);
        if record.bytes(0).first().is_some_and(u8::is_ascii_graphic) || record.extent() > 0 {
            self.records.push(extent);
        } else {
            self.blanks[usize::from(record.len() > 1)] += 1;
        }
    }

    #[inline]
    fn record_at(&self, &Extent { line, cells: [first, end] }: &Extent) -> Record<'_> {
        Record { line, text: &self.text, starts: &self.starts[first as usize..=end as usize] }
    }
}

impl<'a> Record<'a> {
    #[inline]
    pub fn len(self) -> usize {
        self.starts.len() - 1
    }

    /// A cell with any spaces around it.
    #[inline]
    pub fn bytes(self, column: usize) -> &'a [u8] {
        &self.text.as_bytes()[self.span(column)]
    }

    /// A number that stands for a cell of up to seven bytes and for no other, and is not zero.
    #[inline]
    pub fn packed(self, column: usize) -> Option<u64> {
        let &[start, next] = self.starts.get(column..)?.first_chunk()?;
        let word = u64::from_le_bytes(*self.text.as_bytes().get(start as usize..start as usize + 8)?.first_chunk()?);
        let end_mark = 1u64.checked_shl(8 * (next - start - 1))?;
        Some(word & (end_mark - 1) | end_mark)
    }

    pub fn cell(self, column: usize) -> &'a str {
        self.text[self.span(column)].trim()
    }

    pub fn cells(self) -> impl Iterator<Item = &'a str> {
        (0..self.len()).map(move |column| self.cell(column))
    }

    /// The number of cells up to the last that is not blank.
    pub fn extent(self) -> usize {
        (0..self.len()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |column| column + 1)
    }

    #[inline]
    fn span(self, column: usize) -> std::ops::Range<usize> {
        self.starts[column] as usize..self.starts[column + 1] as usize - 1
    }
}

/// A bit for each byte that is the wanted one.
#[inline]
fn places_of(wanted: u8, bytes: &[u8; 64]) -> u64 {
    let sixteen = |bytes: &[u8; 16]| u8x16::from_array(*bytes).simd_eq(u8x16::splat(wanted)).to_bitmask();
    bytes.as_chunks().0.iter().rfold(0, |places, bytes| places << 16 | u64::from(sixteen(bytes)))
}

/// The set bits, lowest first.
#[inline]
fn places(mut bits: u64) -> impl Iterator<Item = u32> {
    (0..bits.count_ones()).map(move |_| {
        let place = bits.trailing_zeros();
        bits &= bits - 1;
        place
    })
}
