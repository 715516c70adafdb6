//! The pieces of TOML that a spec is written in.

use itertools::Itertools;
use toml_writer::{ToTomlValue, TomlStringBuilder};

use crate::{Int, Number, format_number};

const WIDTH: usize = 100;

#[derive(Default)]
pub(super) struct Text(pub String);

impl Text {
    pub fn header(&mut self, header: &str) {
        self.0.extend(["\n", header, "\n"]);
    }

    pub fn set(&mut self, key: &str, value: impl AsRef<str>) {
        self.0.extend([key, " = ", value.as_ref(), "\n"]);
    }

    pub fn set_some(&mut self, key: &str, value: Option<String>) {
        if let Some(value) = value {
            self.set(key, value);
        }
    }

    /// Sets a number for each row, unless all are the default.
    pub fn numbers(&mut self, key: &str, values: &[Number], default: &Number) {
        self.set_some(key, values.iter().any(|value| value != default).then(|| each(values, number)));
    }

    pub fn list(&mut self, key: &str, items: impl IntoIterator<Item = String>) {
        self.set(key, list(items));
    }

    /// Sets a list of lists, one a line unless all fit on one.
    pub fn rows(&mut self, key: &str, rows: impl IntoIterator<Item = String>) {
        let rows = rows.into_iter().collect_vec();
        match rows.iter().map(|row| row.len() + 2).sum::<usize>() <= WIDTH {
            true => self.set(key, row(rows)),
            false => self.set(key, format!("[\n  {},\n]", rows.join(",\n  "))),
        }
    }
}

/// A list on one line.
pub(super) fn row(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().join(", "))
}

/// A list, wrapped if it is long.
pub(super) fn list(items: impl IntoIterator<Item = String>) -> String {
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines.last_mut().filter(|line| line.len() + item.len() < WIDTH) {
            Some(line) => line.extend([", ", &item]),
            None => lines.push(item),
        }
    }
    if lines.len() > 1 { format!("[\n  {},\n]", lines.join(",\n  ")) } else { row(lines) }
}

/// One value if all are alike, and otherwise a list.
pub(super) fn each<T: PartialEq>(values: &[T], write: impl Fn(&T) -> String) -> String {
    if values.iter().all_equal() { write(&values[0]) } else { list(values.iter().map(write)) }
}

pub(super) fn string(text: &str) -> String {
    TomlStringBuilder::new(text).as_basic().to_toml_value()
}

pub(super) fn number(value: &Number) -> String {
    if value.is_int() {
        return integer(value.numerator());
    }
    let text = format_number(value);
    if text.contains('/') { string(&text) } else { text }
}

/// Other TOML readers refuse an integer past 64 bits, but take it as a float.
pub(super) fn integer(value: &Int) -> String {
    if i64::try_from(value).is_ok() { value.to_string() } else { format!("{value}.0") }
}
