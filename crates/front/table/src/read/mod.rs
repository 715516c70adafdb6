//! From bytes to cells.

mod block;
mod columns;
mod dialect;
mod header;
mod lines;
mod number;
mod records;
mod row;
mod table;

pub use columns::Columns;
pub(crate) use header::loosely;
pub(crate) use number::{boolean, is_value, parse};
pub use row::{Row, Rows};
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

/// What can be wrong with the text itself.
#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("this is not UTF-8 text; save the table as \"CSV UTF-8\"")]
    NotText,
    #[error("a quote opens here and never closes; close it, or double it if it is part of the text")]
    OpenQuote,
    #[error("the row is longer than the limit of {} MiB", lines::LONGEST >> 20)]
    TooLong,
}
