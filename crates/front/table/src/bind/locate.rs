//! Which of a table's columns each input is read from.

use nngen_spec::ColumnSource;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Error, listed, quoted};
use crate::read::{Table, is_value};

/// A column that an input needs.
pub struct Wanted {
    pub source: ColumnSource,
    /// It comes from `[columns]`, which says which of several columns of one name it means.
    pub recorded: bool,
}

/// The place of each wanted column: by name, or by position if the table names none and has just as many.
///
/// `others` are the names of columns that mean something else, so are no other spelling of an input.
pub fn locate(table: &mut Table, wanted: &[Wanted], others: &[String]) -> Result<Vec<usize>, Error> {
    if !wanted.is_empty() && wanted.iter().all(|wanted| matches!(wanted.source, ColumnSource::Number(_))) {
        table.drop_header();
    }
    let names = wanted.iter().filter_map(|wanted| name_of(&wanted.source));
    let reserved: FxHashSet<&str> = names.chain(others.iter().map(String::as_str)).collect();
    let find = |source: &ColumnSource| {
        let column = table.find(source)?;
        let is_taken =
            |(name, header): (&str, &[String])| name != header[column] && reserved.contains(&*header[column]);
        (!name_of(source).zip(table.header()).is_some_and(is_taken)).then_some(column)
    };

    let mut positions = FxHashMap::default();
    let mut missing = Vec::new();
    let mut readers = vec![None; table.width()];
    for Wanted { source, recorded } in wanted {
        if positions.contains_key(source) {
            continue;
        }
        positions.insert(source, positions.len());
        let Some(column) = find(source) else {
            missing.push(source);
            continue;
        };
        let Some(name) = name_of(source) else { continue };
        if !recorded && table.named(name).len() > 1 {
            return Err(table.repeated(name, table.named(name), "rename or remove all but one"));
        }
        if let Some(other) = readers[column].replace(name) {
            let (label, names) = (table.label(column), [other, name].map(quoted).join(" or "));
            return Err(table.error(format!("column {label} could be {names}; spell it as the spec does")));
        }
    }
    if missing.is_empty() {
        return Ok(wanted.iter().filter_map(|wanted| find(&wanted.source)).collect());
    }

    let names_none = missing.len() == positions.len() && missing.iter().all(|source| name_of(source).is_some());
    let header_is_data = table.header().is_some_and(|names| names.iter().any(|name| is_value(name)));
    let header_has_other = table.header().is_some_and(|names| names.iter().any(|name| reserved.contains(&**name)));
    if names_none && !header_is_data && !header_has_other && table.width() == positions.len() {
        return Ok(wanted.iter().map(|wanted| positions[&wanted.source]).collect());
    }
    let remedy = match (names_none, header_is_data) {
        (true, true) => "if that row is data, pass --no-header".into(),
        (true, false) => {
            format!("to be read by position it needs exactly {} columns, not {}", positions.len(), table.width())
        }
        (false, _) => "add or rename the columns".into(),
    };
    let missing = listed(missing.into_iter().map(describe));
    Err(table.error(format!("no column {missing}; {}; {remedy}", table.contents())))
}

fn name_of(source: &ColumnSource) -> Option<&str> {
    match source {
        ColumnSource::Name { name, .. } => Some(name),
        ColumnSource::Number(_) => None,
    }
}

fn describe(source: &ColumnSource) -> String {
    match source {
        ColumnSource::Name { name, occurrence: 0 } => quoted(name),
        ColumnSource::Name { name, occurrence } => format!("{} (number {} of that name)", quoted(name), occurrence + 1),
        ColumnSource::Number(number) => number.to_string(),
    }
}
