//! The rows to learn from: those of a table, after any that a spec keeps.

mod column;
mod kept;
mod select;

use nngen_spec::{ColumnSource, Spec, quoted};
use nngen_table::Table;

pub(crate) use self::column::{Column, Meaning, Value};
pub use self::select::Selection;
use crate::Error;

pub(crate) struct Data {
    pub file: String,
    pub inputs: Vec<Column>,
    pub targets: Vec<Column>,
    /// The line of the file for each row, or `None` for a row that the spec keeps.
    pub lines: Vec<Option<usize>>,
}

impl Data {
    /// Reads the rows that have a target.
    pub fn read(table: &mut Table, selection: &Selection, from: Option<&Spec>) -> Result<Self, Error> {
        let (inputs, targets) = selection.columns(table, from)?;
        let mut data = Self { file: table.name().to_owned(), inputs, targets, lines: Vec::new() };
        if let Some(training) = from.and_then(Spec::training) {
            data.read_kept(training)?;
        }
        let kept = data.lines.len();
        let places: Vec<_> = data.columns().map(|column| table.find(&column.source)).collect();
        data.append(table, &places, Some)?;
        if data.lines.len() == kept {
            return Err(table.error("there are no rows with a target to learn from").into());
        }
        // A trailing comma makes a column with nothing in it.
        data.inputs.retain(|column| from.is_some() || !column.values.iter().all(Value::is_blank));
        if data.inputs.is_empty() {
            return Err(table.error("no column is left as an input; see --delimiter and --ignore").into());
        }
        if data.header_is_data() {
            return Err(table.error("the first row looks like data; pass --no-header, or add a header").into());
        }
        data.inputs.iter_mut().chain(&mut data.targets).for_each(Column::sort);
        Ok(data)
    }

    fn columns(&self) -> impl Iterator<Item = &Column> {
        self.inputs.iter().chain(&self.targets)
    }

    /// `places` says where the table has each input and then each target.
    fn append(
        &mut self,
        table: &mut Table,
        places: &[Option<usize>],
        line: fn(usize) -> Option<usize>,
    ) -> Result<(), Error> {
        while let Some(row) = table.next_row()? {
            if places[self.inputs.len()..].iter().flatten().all(|&place| row.text(place).is_empty()) {
                continue;
            }
            self.inputs
                .iter_mut()
                .chain(&mut self.targets)
                .zip(places)
                .for_each(|(column, &place)| column.push(&row, place));
            self.lines.push(line(row.line()));
        }
        Ok(())
    }

    fn header_is_data(&self) -> bool {
        let name = |column: &'_ Column| match &column.source {
            ColumnSource::Name { name, .. } => Some(name.clone()),
            ColumnSource::Number(_) => None,
        };
        let is_cell = |column: &Column| {
            let is_number = |name: &str| nngen_spec::parse_number(&name.replace(',', ".")).is_ok();
            name(column).is_some_and(|name| {
                column.values.iter().any(|value| value.text == name || value.number().is_some() && is_number(&name))
            })
        };
        // pandas numbers the columns that have no names.
        let mut numbers: Vec<_> = self.columns().map(|column| name(column)?.parse::<usize>().ok()).collect();
        numbers.sort_unstable();
        let is_numbered = numbers.iter().zip(0..).all(|(number, place)| *number == Some(place));
        !is_numbered && self.columns().all(is_cell)
    }

    /// `line 7`, for a message.
    pub fn place(&self, row: usize) -> String {
        self.lines[row].map_or_else(|| format!("kept row {}", row + 1), |line| format!("line {line}"))
    }

    /// A fault of the first cell that has this value.
    pub fn fault(&self, column: &Column, value: &Value, problem: &str) -> Error {
        let cell = if value.is_blank() { "a blank cell".into() } else { quoted(&value.text) };
        let (place, title) = (self.place(value.first_row), quoted(&column.title()));
        Error::Refused(format!("{}, {place}, column {title}: {cell} {problem}", self.file))
    }
}
