//! What a user can say about a table.

/// How to read a table. What is `None` is worked out from its first lines.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The first row is data, and columns go by number from 1.
    pub no_header: bool,
    /// Lines to pass over before anything else.
    pub skip_lines: usize,
    pub delimiter: Option<Delimiter>,
    pub decimal: Option<DecimalMark>,
    /// The sheet of a workbook, by name or by number from 1.
    pub sheet: Option<String>,
    /// Columns to pass over, as [`Columns::select_all`](crate::Columns::select_all) takes them.
    pub ignore: Vec<String>,
    /// The columns feed the inputs in order, whatever the header calls them.
    pub by_position: bool,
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
