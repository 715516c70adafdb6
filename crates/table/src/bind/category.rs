//! Whether a cell is a category.

use nngen_spec::Number;
use rustc_hash::FxHashMap;

use crate::read::{Decimal, Row, boolean, loosely, parse};

/// What the spellings of one category share: `Red` is `red`, `TRUE` is `yes`, and `1.0` is `1`.
#[derive(PartialEq, Eq, Hash)]
pub enum Meaning {
    Number(Number),
    Boolean(bool),
    Words(String),
}

impl Meaning {
    pub fn of(category: &str) -> Self {
        Self::new(category, parse(category.trim()))
    }

    pub fn of_cell(row: &Row, column: usize) -> Self {
        Self::new(row.text(column), row.try_decimal(column).ok().map(Decimal::exact))
    }

    fn new(text: &str, number: Option<Number>) -> Self {
        (number.map(Self::Number).or_else(|| boolean(text).map(Self::Boolean)))
            .unwrap_or_else(|| Self::Words(loosely(text)))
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
}
