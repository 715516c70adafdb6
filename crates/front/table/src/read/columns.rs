//! What is known of a table apart from its rows.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use nngen_spec::{ColumnSource, counted};

use super::header::Header;
use super::number::Marks;
use crate::error::{Error, listed, quoted};

/// Columns are counted from 0 here, and from 1 in messages and in [`ColumnSource::Number`].
#[derive(Clone)]
pub struct Columns {
    pub(super) name: String,
    pub(super) marks: Vec<Marks>,
    pub(super) header: Option<Header>,
    pub(super) width: usize,
    /// Those that the user has asked to pass over, rising.
    pub(super) ignored: Vec<usize>,
    pub(super) has_row_names: bool,
    pub(super) by_position: bool,
    pub(super) tally: Arc<Tally>,
}

/// What reading has come across so far, on any thread.
#[derive(Default)]
pub struct Tally {
    pub blank_rows: AtomicUsize,
    pub filled_cells: AtomicUsize,
}

impl Columns {
    /// Columns of no table, to find among them what a user means.
    pub fn with_names(name: &str, names: Vec<String>) -> Self {
        let (width, (ignored, tally)) = (names.len(), Default::default());
        let (marks, header) = (vec![Marks::POINT; width], Some(Header::new(names)));
        Self { name: name.into(), marks, header, width, ignored, has_row_names: false, by_position: false, tally }
    }

    /// The table's name, for messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// The columns' names, without spaces around them.
    pub fn header(&self) -> Option<&[String]> {
        self.header.as_ref().map(|header| &header.names[..])
    }

    /// The columns that hold data: all but those that are ignored or only name the rows.
    pub fn used(&self) -> impl Iterator<Item = usize> {
        (usize::from(self.has_row_names)..self.width).filter(|&column| !self.is_ignored(column))
    }

    pub fn is_ignored(&self, column: usize) -> bool {
        self.ignored.binary_search(&column).is_ok()
    }

    /// Whether the first column has no name, and names the rows.
    pub fn has_row_names(&self) -> bool {
        self.has_row_names
    }

    /// Whether the user has asked for the columns to be taken in order.
    pub fn by_position(&self) -> bool {
        self.by_position
    }

    /// What a user should know about the rows that have been read.
    pub fn notes(&self) -> Vec<String> {
        let note = |count: &AtomicUsize, did, noun| {
            let count = count.load(Ordering::Relaxed);
            (count > 0).then(|| format!("{}: {did} {}", self.name, counted(count, noun)))
        };
        let Tally { blank_rows, filled_cells } = &*self.tally;
        [note(blank_rows, "passed over", "blank row"), note(filled_cells, "filled in", "missing cell")]
            .into_iter()
            .flatten()
            .collect()
    }

    /// How a spec refers to a column.
    pub fn source(&self, column: usize) -> ColumnSource {
        let Some(header) = &self.header else { return ColumnSource::Number(column + 1) };
        let name = header.names[column].clone();
        ColumnSource::Name { occurrence: header.named(&name).partition_point(|&other| other < column), name }
    }

    /// The column that a spec refers to. Letter case and spaces count only where they tell columns apart.
    pub fn find(&self, source: &ColumnSource) -> Option<usize> {
        match source {
            ColumnSource::Name { name, occurrence } => self.named(name).get(*occurrence).copied(),
            ColumnSource::Number(number) => number.checked_sub(1).filter(|&column| column < self.width),
        }
    }

    /// The column that a user means by a name, or by a number from 1.
    pub fn select(&self, wanted: &str) -> Result<usize, Error> {
        let numbered = || self.find(&ColumnSource::Number(wanted.trim().parse().ok()?));
        match *self.named(wanted) {
            [column] => Ok(column),
            [] => numbered().ok_or_else(|| self.error(format!("no column {}; {}", quoted(wanted), self.contents()))),
            ref several => Err(self.repeated(wanted, several, "give the number of the one you mean")),
        }
    }

    /// The columns that a user means, each once. An entry is a name or a number, a range such as `2-7`, or several of
    /// those with commas between.
    pub fn select_all(&self, entries: &[String]) -> Result<Vec<usize>, Error> {
        // A column's own name may hold a comma or a hyphen, so it is tried whole first.
        let range = |text: &str| {
            self.select(text).map(|place| place..=place).or_else(|error| {
                let ends = text.split_once('-').and_then(|(a, b)| Some(self.select(a).ok()?..=self.select(b).ok()?));
                ends.filter(|ends| !ends.is_empty()).ok_or(error)
            })
        };
        let mut places = Vec::new();
        for entry in entries {
            match range(entry) {
                Ok(whole) => places.extend(whole),
                Err(_) => entry.split(',').try_for_each(|part| range(part).map(|part| places.extend(part)))?,
            }
        }
        let mut is_taken = vec![false; self.width];
        places.retain(|&place| !std::mem::replace(&mut is_taken[place], true));
        Ok(places)
    }

    /// A column's name for a message, or its number if the name does not identify it.
    pub fn label(&self, column: usize) -> String {
        match self.header().map(|names| &names[column]) {
            Some(name) if !name.is_empty() && self.named(name).len() == 1 => quoted(name),
            _ => (column + 1).to_string(),
        }
    }

    /// A fault of the table as a whole.
    pub fn error(&self, problem: impl ToString) -> Error {
        Error::new(&self.name, problem)
    }

    pub(crate) fn named(&self, name: &str) -> &[usize] {
        self.header.as_ref().map_or(&[], |header| header.named(name))
    }

    pub(crate) fn marks(&self, column: usize) -> Marks {
        self.marks[column]
    }

    /// Says which columns there are.
    pub(crate) fn contents(&self) -> String {
        match self.header() {
            Some(names) => format!("the header has {}", listed(names.iter().map(|name| quoted(name)))),
            None => format!("the columns are numbered 1 to {}", self.width),
        }
    }

    pub(crate) fn repeated(&self, name: &str, columns: &[usize], remedy: &str) -> Error {
        let numbers = listed(columns.iter().map(|column| (column + 1).to_string()));
        self.error(format!("columns {numbers} are all named {}; {remedy}", quoted(name)))
    }
}
