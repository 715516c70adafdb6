//! The tables that a user gives.

use std::io::Cursor;
use std::sync::Arc;

use nngen_spec::ColumnSource;
use nngen_table::Table;

use crate::Error;

const LABEL_NAMES: [&str; 4] = ["label", "class", "target", "y"];

/// A table in memory, since it is read more than once.
#[derive(Clone)]
pub struct Rows {
    /// For messages.
    pub name: String,
    pub bytes: Arc<[u8]>,
    pub options: nngen_table::Options,
}

impl Rows {
    pub(crate) fn open(&self) -> Result<Table, nngen_table::Error> {
        Table::new(&self.name, Cursor::new(self.bytes.clone()), &self.options)
    }
}

/// Where the true classes are.
#[derive(Default)]
pub enum Labels {
    /// In the one column that is no input, if it has a usual name for that.
    #[default]
    Usual,
    /// In the column of this name or number.
    Column(String),
    /// In a table of their own, with one column.
    Table(Rows),
}

/// In a table that has so many inputs, of which these are known.
pub fn label_column(table: &Table, labels: &Labels, inputs: usize, known: &[usize]) -> Result<Option<usize>, Error> {
    let usual = LABEL_NAMES.into_iter().filter_map(|name| table.find(&ColumnSource::named(name)));
    let mut spare = usual.filter(|&column| !table.is_ignored(column) && !known.contains(&column));
    Ok(match labels {
        Labels::Column(name) => Some(table.select(name)?),
        Labels::Usual | Labels::Table(_) => spare.next().filter(|_| table.used().count() > inputs),
    })
}

/// For a message.
pub fn column_name(source: &ColumnSource) -> String {
    match source {
        ColumnSource::Name { name, .. } => name.clone(),
        ColumnSource::Number(number) => number.to_string(),
    }
}
