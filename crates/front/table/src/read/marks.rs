//! Judges from a table's first rows whether the mark in a number such as `1.200` is decimal.

use super::block::Record;
use super::number::{Marks, NotANumber};
use super::options::{DecimalMark, Delimiter};

/// The marks of each column.
pub fn judge(rows: &[Record], width: usize, stated: Option<DecimalMark>, delimiter: Delimiter) -> Vec<Marks> {
    if let Some(mark) = stated {
        let certain = Some(if mark == DecimalMark::Point { b'.' } else { b',' });
        return vec![Marks { certain, stated: true, assumed: false }; width];
    }
    let mut columns = vec![Evidence::default(); width];
    for row in rows {
        columns.iter_mut().zip(row.cells()).for_each(|(column, cell)| column.add(cell));
    }
    let (points, commas) = (columns.iter().any(|seen| seen.points), columns.iter().any(|seen| seen.commas));
    let certain = match (points, commas) {
        (true, true) => None,
        (false, true) => Some(b','),
        (false, false) if delimiter == Delimiter::Semicolon => Some(b','),
        (_, false) => Some(b'.'),
    };
    let is_shown = points || commas;
    let marks = |column: &Evidence| Marks {
        certain: certain.filter(|_| !column.may_be_grouped(is_shown)),
        stated: false,
        assumed: !is_shown && column.least_doubtful.is_some() && column.greatest_bare.is_none(),
    };
    columns.iter().map(marks).collect()
}

/// What one column's numbers show.
#[derive(Clone, Default)]
struct Evidence {
    /// Whether a number has this mark where it can only be decimal.
    points: bool,
    commas: bool,
    /// Of the numbers with no mark at all.
    greatest_bare: Option<u64>,
    /// The least whole part of the numbers whose mark could be either.
    least_doubtful: Option<u64>,
    /// Whether one of those ends in 0. A program that writes 2 for 2.000 would have dropped it.
    is_padded: bool,
}

impl Evidence {
    fn add(&mut self, cell: &str) {
        let unsigned = cell.trim_start_matches(['-', '+', '\u{2212}']);
        let Some((whole, _)) = unsigned.split_once(['.', ',']) else {
            self.greatest_bare = self.greatest_bare.max(unsigned.parse().ok());
            return;
        };
        match Marks::UNDECIDED.parse(cell) {
            Ok(_) if cell.contains('.') => self.points = true,
            Ok(_) => self.commas = true,
            Err(NotANumber::Ambiguous) => {
                self.least_doubtful = self.least_doubtful.into_iter().chain(whole.parse().ok()).min();
                self.is_padded |= cell.ends_with('0');
            }
            Err(NotANumber::Malformed | NotANumber::TooLong | NotANumber::AmongGrouped) => {}
        }
    }

    /// Whether it reads like counts with thousands set apart. `is_shown` if any column shows the decimal mark.
    fn may_be_grouped(&self, is_shown: bool) -> bool {
        match (self.greatest_bare, self.least_doubtful) {
            _ if self.points || self.commas => false,
            (None, _) => false,
            (Some(bare), None) => bare >= 100 && !is_shown,
            (Some(bare), Some(_)) if is_shown => bare >= 100 && self.is_padded,
            (Some(bare), Some(doubtful)) => self.is_padded || bare >= 10 * doubtful,
        }
    }
}
