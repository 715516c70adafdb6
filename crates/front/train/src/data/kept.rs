//! The distinct trained rows, as a spec keeps them.

use std::io::Cursor;

use itertools::Itertools;
use nngen_spec::{ColumnSource, Training};
use nngen_table::{DecimalMark, Delimiter, Options, Table};

use super::{Column, Data};
use crate::Error;

impl Data {
    /// Keeps each distinct row among these. Raw cells are kept, so that later rows can be told from them.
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

    pub(super) fn read_kept(&mut self, training: &Training) -> Result<(), Error> {
        let options =
            Options { delimiter: Some(Delimiter::Semicolon), decimal: Some(DecimalMark::Point), ..Options::default() };
        let mut table = Table::new("the spec's [training] rows", Cursor::new(training.rows.clone()), &options)?;
        let sources: Vec<&ColumnSource> = training.inputs.iter().chain(&training.targets).collect();
        if table.width() != sources.len() {
            return Err(table.error("they need one column for each of `inputs` and `targets`").into());
        }
        let places = self.columns().map(|column| sources.iter().position(|&source| *source == column.source));
        self.append(&mut table, &places.collect_vec(), |_| None)
    }
}
