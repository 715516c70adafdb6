//! A table in memory, by columns.

use itertools::Itertools;
use nngen_spec::{Training, Window, quoted};
use nngen_table::{Table, parse_number};

use super::column::{Column, Value};
use crate::Error;

pub struct Data {
    pub file: String,
    pub inputs: Vec<Column>,
    pub targets: Vec<Column>,
    /// The line of the file for each row, or `None` for a row that is kept with the spec.
    pub lines: Vec<Option<usize>>,
    pub window: Window,
    /// The rows to learn, rising. Each stands for the window that it ends.
    pub examples: Vec<usize>,
    /// The rows in which an input was filled in, rising.
    pub incomplete: Vec<usize>,
    pub missing: Missing,
    /// Readings that the user may not expect.
    pub notes: Vec<String>,
}

/// What became of missing values.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Missing {
    /// Cells among numbers or bits, which were given their column's median.
    pub filled_cells: usize,
    /// Cells among categories, where missing is one more.
    pub category_cells: usize,
    /// Rows that were skipped, as they have no target.
    pub rows_without_target: usize,
    /// Rows that were skipped, as they could not be learnt once they were filled in.
    pub incomplete_rows: usize,
}

impl Data {
    pub fn new(file: &str, inputs: Vec<Column>, targets: Vec<Column>, window: Window) -> Self {
        let (lines, examples, incomplete, missing, notes) = Default::default();
        Self { file: file.to_owned(), inputs, targets, lines, window, examples, incomplete, missing, notes }
    }

    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        self.inputs.iter().chain(&self.targets)
    }

    pub(super) fn columns_mut(&mut self) -> impl Iterator<Item = &mut Column> {
        self.inputs.iter_mut().chain(&mut self.targets)
    }

    /// `places` says where the table has each input and then each target.
    pub(super) fn append(&mut self, table: &mut Table, places: &[Option<usize>], is_kept: bool) -> Result<(), Error> {
        let header =
            table.header().filter(|names| names.iter().any(|name| parse_number(name).is_none())).map(<[_]>::to_vec);
        while let Some(row) = table.next_row()? {
            let repeats = |names: &[String]| names.iter().enumerate().all(|(place, name)| row.text(place) == name);
            if !is_kept && self.lines.len() > 1 && header.as_deref().is_some_and(repeats) {
                let remedy = "remove it, or pass --no-header if the first row is data";
                return Err(row.error(0, format!("this row repeats the header; {remedy}")).into());
            }
            self.columns_mut().zip(places).for_each(|(column, &place)| column.push(&row, place));
            self.lines.push((!is_kept).then(|| row.line()));
        }
        Ok(())
    }

    pub(super) fn has_target(&self, row: usize) -> bool {
        self.targets.iter().any(|target| !target.value(row).is_blank())
    }

    /// Makes an example of each window that has a target, one every `stride` rows.
    pub fn take_windows(&mut self, stride: usize) {
        let window = Window { stride, ..self.window };
        self.examples = (0..self.lines.len()).filter(|&row| window.gives_result(row) && self.has_target(row)).collect();
    }

    /// Forgets all other rows.
    pub(super) fn retain(&mut self, rows: &[usize]) {
        self.lines = rows.iter().map(|&row| self.lines[row]).collect();
        for column in self.columns_mut() {
            column.codes = rows.iter().map(|&row| column.codes[row]).collect();
            column.sort();
        }
    }

    /// Leaves the rows that were filled in out of the examples. False if there are none, or no new row would be left.
    pub fn skip_incomplete(&mut self) -> bool {
        let is_complete = |&row: &usize| {
            let latest = self.incomplete[..self.incomplete.partition_point(|&filled| filled <= row)].last();
            latest.is_none_or(|&filled| filled + self.window.length <= row)
        };
        let complete = self.examples.iter().copied().filter(is_complete).collect_vec();
        let helps = complete.len() < self.examples.len() && complete.iter().any(|&row| self.lines[row].is_some());
        if helps {
            self.missing.incomplete_rows = self.examples.len() - complete.len();
            self.examples = complete;
        }
        helps
    }

    /// Each distinct row among these. Raw cells are kept, so that later rows can be told from them.
    pub fn keep(&self, rows: &[usize]) -> Training {
        let mut writer = csv::WriterBuilder::new().delimiter(b';').from_writer(Vec::new());
        let mut write = |cells: Vec<&str>| writer.write_record(cells).expect("memory takes every row");
        write(self.columns().map(Column::stem).collect_vec().iter().map(String::as_str).collect());
        for row in rows.iter().copied().unique_by(|&row| self.columns().map(|column| column.codes[row]).collect_vec()) {
            write(self.columns().map(|column| column.value(row).text.as_str()).collect());
        }
        let rows = String::from_utf8_lossy(&writer.into_inner().expect("memory takes every row")).into_owned();
        let sources = |columns: &[Column]| columns.iter().map(|column| column.source.clone()).collect();
        Training { inputs: sources(&self.inputs), targets: sources(&self.targets), rows }
    }

    /// `line 7`, for a message.
    pub fn place(&self, row: usize) -> String {
        self.lines[row].map_or_else(|| format!("kept row {}", row + 1), |line| format!("line {line}"))
    }

    /// A fault of the table as a whole.
    pub fn error(&self, problem: impl std::fmt::Display) -> Error {
        Error::Refused(format!("{}: {problem}", self.file))
    }

    /// A fault of the first cell that has this value.
    pub fn fault(&self, column: &Column, value: &Value, problem: &str) -> Error {
        let cell = if value.is_blank() { "a blank cell".into() } else { quoted(&value.text) };
        let (place, title) = (self.place(value.first_row), quoted(&column.title()));
        Error::Refused(format!("{}, {place}, column {title}: {cell} {problem}", self.file))
    }
}
