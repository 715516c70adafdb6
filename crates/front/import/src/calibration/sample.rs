//! A table, as rows of the model's inputs.

use nngen_spec::{Column, ColumnSource, Encoding, Source, Spec, counted, parse_number};
use nngen_table::{Inputs, Row};

use super::columns::{Columns, locate};
use crate::Error;
use crate::goal::Goal;
use crate::model::Model;
use crate::rows::{Labels, Rows, column_name};

/// Each row's class, if it has one; or the first label that is none of the model's.
pub type Classes = Result<Vec<Option<usize>>, nngen_table::Error>;

pub struct Sample {
    pub table: Rows,
    /// The rows that have every input, end to end.
    values: Vec<f64>,
    /// The line of the file that each of them is on.
    pub lines: Vec<usize>,
    pub labels: Option<Classes>,
    /// The inputs' columns.
    pub sources: Vec<ColumnSource>,
    pub are_recorded: bool,
    pub notes: Vec<String>,
}

impl Sample {
    pub fn read(model: &Model, rows: &Rows, labels: &Labels) -> Result<Self, Error> {
        let mut table = rows.open()?;
        let Columns { inputs, label, are_recorded } = locate(model, &table, labels)?;
        let fills: Vec<Option<f64>> = model.flow.inputs.iter().flat_map(|input| input.fill.clone()).collect();
        let (mut values, mut lines, mut is_kept, mut classes) = (Vec::new(), Vec::new(), Vec::new(), Ok(Vec::new()));
        while let Some(row) = table.next_row()? {
            let cell =
                |(&column, &fill)| if row.is_missing(column) { Ok(fill) } else { number(&row, column).map(Some) };
            let cells: Option<Vec<f64>> = inputs.iter().zip(&fills).map(cell).collect::<Result<_, _>>()?;
            is_kept.push(cells.is_some());
            let Some(cells) = cells else { continue };
            values.extend(cells);
            lines.push(row.line());
            if let Some(column) = label {
                classes = add_class(classes, &model.goal, &row, column);
            }
        }
        if lines.is_empty() {
            return Err(table.error("there are no rows that have every input").into());
        }
        let labels = match labels {
            Labels::Table(own) => Some(read_labels(&model.goal, own, &is_kept)?),
            Labels::Usual | Labels::Column(_) => label.map(|_| classes),
        };
        let mut notes = table.notes();
        if let skipped @ 1.. = is_kept.len() - lines.len() {
            notes.push(format!("{}: passed over {} with a missing input.", rows.name, counted(skipped, "row")));
        }
        let sources = inputs.iter().map(|&column| table.source(column)).collect();
        Ok(Sample { table: rows.clone(), values, lines, labels, sources, are_recorded, notes })
    }

    pub fn rows(&self) -> std::slice::Chunks<'_, f64> {
        self.values.chunks(self.sources.len())
    }

    /// For a message.
    pub fn column_name(&self, input: usize) -> String {
        column_name(&self.sources[input])
    }

    /// The rows as the values of a spec's ports, just as `eval` makes them.
    pub fn encode(&self, spec: &Spec) -> Result<Vec<i64>, Error> {
        let (mut network, mut sources) = (spec.clone().into_network(), self.sources.iter().cloned());
        for signal in &mut network.signals {
            let count = signal.len();
            if let Source::Input { columns, .. } = &mut signal.source {
                let plain = || vec![Column::new(ColumnSource::Number(1), Encoding::Plain); count];
                columns
                    .get_or_insert_with(plain)
                    .iter_mut()
                    .zip(&mut sources)
                    .for_each(|(column, source)| column.source = source);
            }
        }
        let spec = Spec::new(network).map_err(|error| Error::Invalid(error.to_string()))?;
        let by_name = nngen_table::Options { by_position: false, ..self.table.options.clone() };
        let mut table = Rows { options: by_name, ..self.table.clone() }.open()?;
        let (reader, mut values) = (Inputs::bind(&spec, &mut table, false)?, Vec::new());
        let mut lines = self.lines.iter().peekable();
        while let Some(row) = table.next_row()? {
            if lines.next_if_eq(&&row.line()).is_some() {
                reader.read(&row, &mut values)?;
            }
        }
        Ok(values)
    }
}

pub fn number(row: &Row, column: usize) -> Result<f64, nngen_table::Error> {
    match row.boolean(column) {
        Some(set) => Ok(f64::from(set)),
        None => match row.number(column)?.to_f64().value() {
            value if value.abs() <= f32::MAX.into() => Ok(value),
            _ => Err(row.error(column, "the number is too great for the model")),
        },
    }
}

/// Appends the index of the class in a cell.
fn add_class(classes: Classes, goal: &Goal, row: &Row, column: usize) -> Classes {
    let (mut classes, text, number) = (classes?, row.text(column), row.number(column).ok());
    let count = match goal {
        Goal::Class { scores, .. } => scores.len().max(2),
        Goal::Scores { .. } => goal.nodes().len(),
    };
    let found = match goal {
        _ if count < 2 => return Err(row.error(column, "a single score has no class; --classify would give one")),
        Goal::Class { names: Some(names), .. } => {
            let is_it = |name: &String| name == text || (number.is_some() && parse_number(name).ok() == number);
            names.iter().position(is_it).ok_or_else(|| format!("{:?}", &names[..names.len().min(10)]))
        }
        _ => (0..count).find(|&index| number == Some(index.into())).ok_or_else(|| format!("0 to {}", count - 1)),
    };
    classes.push(match found {
        Ok(class) => Some(class),
        Err(_) if row.is_missing(column) => None,
        Err(all) => return Err(row.error(column, format!("the label is none of the model's classes, {all}"))),
    });
    Ok(classes)
}

fn read_labels(goal: &Goal, rows: &Rows, is_kept: &[bool]) -> Result<Classes, Error> {
    let (mut table, mut classes, mut found) = (rows.open()?, Ok(Vec::new()), 0);
    let [column] = table.used().collect::<Vec<_>>()[..] else {
        return Err(table.error("a table of labels has one column").into());
    };
    while let Some(row) = table.next_row()? {
        if is_kept.get(found) == Some(&true) {
            classes = add_class(classes, goal, &row, column);
        }
        found += 1;
    }
    if found != is_kept.len() {
        return Err(table.error(format!("there are {found} labels for {} rows", is_kept.len())).into());
    }
    Ok(classes)
}
