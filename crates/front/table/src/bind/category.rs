//! Whether a cell is a category.

use nngen_spec::Number;
use rustc_hash::FxHashMap;

use crate::error::{Error, listed, quoted};
use crate::read::{Row, boolean, is_missing, loosely, parse_number};

/// What the spellings of one category share: `Red` is `red`, `TRUE` is `yes`, `1.0` is `1`, and `NA` is blank.
#[derive(PartialEq, Eq, Hash)]
enum Meaning {
    Number(Number),
    Boolean(bool),
    Words(String),
}

impl Meaning {
    fn of(category: &str) -> Self {
        Self::new(category, parse_number(category.trim()))
    }

    fn of_cell(row: &Row, column: usize) -> Self {
        Self::new(row.text(column), row.try_number(column).ok())
    }

    fn new(text: &str, number: Option<Number>) -> Self {
        (number.map(Self::Number).or_else(|| boolean(text).map(Self::Boolean)))
            .unwrap_or_else(|| Self::Words(if is_missing(text) { String::new() } else { loosely(text) }))
    }
}

/// The categories that a spec knows in one column.
#[derive(Default)]
pub struct Categories {
    exact: FxHashMap<String, usize>,
    loose: FxHashMap<Meaning, usize>,
}

impl Categories {
    /// The category's number.
    pub fn add(&mut self, category: &str) -> usize {
        let next = self.exact.len();
        let number = *self.exact.entry(category.trim().to_string()).or_insert(next);
        self.loose.entry(Meaning::of(category)).or_insert(number);
        number
    }

    pub fn number(&self, category: &str) -> Option<usize> {
        self.exact.get(category.trim()).copied()
    }

    /// The number of the category in a cell. Another spelling counts only if the cell is no category as it stands.
    pub fn find(&self, row: &Row, column: usize) -> Option<usize> {
        self.exact.get(row.text(column)).or_else(|| self.loose.get(&Meaning::of_cell(row, column))).copied()
    }

    /// Whether there is only one, so that any other text means "not that".
    pub fn is_single(&self) -> bool {
        self.exact.len() == 1
    }

    /// The fault of a cell that is none of them.
    pub fn unknown(&self, row: &Row, column: usize) -> Error {
        let mut known: Vec<_> = self.exact.iter().collect();
        known.sort_by_key(|&(_, number)| number);
        let (text, known) = (quoted(row.text(column)), listed(known.into_iter().map(|(name, _)| quoted(name))));
        row.error(column, format!("{text} is none of the spec's categories, which are {known}"))
    }
}
