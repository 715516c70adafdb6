//! From bytes to cells.

mod dialect;
mod header;
mod number;
mod records;
mod row;
mod table;

pub(crate) use header::loosely;
pub(crate) use number::{boolean, is_value, parse};
pub use row::Row;
pub use table::Table;

/// How to read a table. What is `None` is worked out from its first lines.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The first row is data, and columns go by number from 1.
    pub no_header: bool,
    /// Lines to pass over before anything else.
    pub skip_lines: usize,
    pub delimiter: Option<Delimiter>,
    pub decimal: Option<DecimalMark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delimiter {
    Comma,
    Semicolon,
    Tab,
    /// Any run of spaces and tabs.
    Spaces,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}
