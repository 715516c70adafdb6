//! A table's own output columns, to hold results to.

use dashu_int::ops::Abs;
use nngen_spec::{ColumnSource, Int, Number, Spec};

use super::category::Categories;
use super::shown::{Content, Shown, as_text, columns, scaled};
use crate::error::{Error, listed, quoted};
use crate::read::{Row, Table};

/// The output columns that a table has.
pub struct Expected {
    columns: Vec<(usize, Shown, Categories)>,
}

impl Expected {
    /// Finds the columns, after [`Inputs::bind`](super::Inputs::bind). An output is there whole or not at all, and
    /// at least one is there.
    pub fn bind(spec: &Spec, table: &Table, raw: bool) -> Result<Self, Error> {
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for shown in columns(spec, raw) {
            match find(table, &shown.name)? {
                Some(column) => found.push((column, shown)),
                None => missing.push(shown.name),
            }
        }
        let vector = |name: &str| name.split_once('[').map(|(vector, _)| vector.to_string());
        let begun: rustc_hash::FxHashSet<String> = found.iter().filter_map(|(_, shown)| vector(&shown.name)).collect();
        missing.retain(|name| found.is_empty() || vector(name).is_some_and(|vector| begun.contains(&vector)));
        if !missing.is_empty() {
            let missing = listed(missing.iter().map(|name| quoted(name)));
            return Err(table.error(format!("no column {missing} with the expected output; {}", table.contents())));
        }
        let with_classes = |(column, shown): (usize, Shown)| {
            let mut known = Categories::default();
            if let Content::Classes(classes) = &shown.content {
                classes.names.iter().for_each(|name| _ = known.add(name));
            }
            (column, shown, known)
        };
        Ok(Self { columns: found.into_iter().map(with_classes).collect() })
    }

    /// Fails at the first cell that differs from the outputs. A blank cell expects nothing, and a scaled one the
    /// nearest value that the port can have.
    pub fn check(&self, row: &Row, outputs: &[Int]) -> Result<(), Error> {
        for (column, shown, known) in self.columns.iter().filter(|(column, ..)| !row.text(*column).is_empty()) {
            let (column, text) = (*column, row.text(*column));
            let different = match &shown.content {
                Content::Integer { place } => {
                    let value = &outputs[*place];
                    let agrees = match row.boolean(column) {
                        Some(true) => value.is_one(),
                        Some(false) => value.is_zero() || *value == Int::NEG_ONE,
                        None => row.number(column)? == Number::from(value.clone()),
                    };
                    (!agrees).then(|| value.to_string())
                }
                Content::Scaled { place, scale, offset } => {
                    let value = &outputs[*place];
                    let distance = (row.number(column)? - scale * value - offset).abs();
                    let agrees = distance.is_zero() || distance * Int::from(2) < scale.clone().abs();
                    (!agrees).then(|| scaled(value.clone(), scale, offset))
                }
                Content::Classes(classes) => {
                    let name = classes.names[classes.pick(outputs)].as_str();
                    (text != as_text(name) && known.find(row, column) != known.number(name)).then(|| name.to_string())
                }
            };
            if let Some(result) = different {
                return Err(
                    row.error(column, format!("expected {}, but the result is {}", quoted(text), quoted(&result)))
                );
            }
        }
        Ok(())
    }
}

fn find(table: &Table, name: &str) -> Result<Option<usize>, Error> {
    if table.header().is_none() {
        // A target from a table without a header is named by its number.
        return Ok(name.parse().ok().and_then(|number| table.find(&ColumnSource::Number(number))));
    }
    match *table.named(name) {
        [] => Ok(table.named(&as_text(name)).first().copied()),
        [column] => Ok(Some(column)),
        ref several => Err(table.repeated(name, several, "rename or remove all but one")),
    }
}
