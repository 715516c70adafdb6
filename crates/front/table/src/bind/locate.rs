//! Which of a table's columns each input is read from.

use nngen_spec::{ColumnSource, counted};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Error, listed, quoted};
use crate::read::{Table, is_value};

/// A column that an input needs.
pub struct Wanted {
    pub source: ColumnSource,
    /// It comes from `[columns]`, which says which of several columns of one name it means.
    pub recorded: bool,
}

/// The place of each wanted column. They go by position if the user says so, or if there are no names to go by: the
/// table has no header, or the inputs are `nameless` and it names none.
///
/// `others` are the names of columns that mean something else, so are no other spelling of an input.
pub fn locate(table: &mut Table, wanted: &[Wanted], others: &[String], nameless: bool) -> Result<Vec<usize>, Error> {
    let is_numbered = !wanted.is_empty() && wanted.iter().all(|wanted| name_of(&wanted.source).is_none());
    if is_numbered && !table.by_position() {
        table.drop_header()?;
    }
    let mut positions = FxHashMap::default();
    let mut distinct = Vec::new();
    for each in wanted {
        positions.entry(&each.source).or_insert_with(|| {
            distinct.push(each);
            distinct.len() - 1
        });
    }
    let places = match table.by_position() && !is_numbered {
        true => by_position(table, distinct.len(), others).map_err(|remedy| table.error(remedy))?,
        false => {
            let found = by_name(table, &distinct, others)?;
            match found.iter().copied().collect() {
                Some(places) => places,
                None => without_names(table, &distinct, &found, others, nameless)?,
            }
        }
    };
    Ok(wanted.iter().map(|wanted| places[positions[&wanted.source]]).collect())
}

fn by_name(table: &Table, wanted: &[&Wanted], others: &[String]) -> Result<Vec<Option<usize>>, Error> {
    let names = wanted.iter().filter_map(|wanted| name_of(&wanted.source));
    let reserved: FxHashSet<&str> = names.chain(others.iter().map(String::as_str)).collect();
    let mut readers = vec![None; table.width()];
    let find = |Wanted { source, recorded }: &Wanted| {
        let Some(mut column) = table.find(source) else { return Ok(None) };
        if let Some((name, header)) = name_of(source).zip(table.header()) {
            if name != header[column] && reserved.contains(&*header[column]) {
                return Ok(None);
            }
            if !recorded {
                let kept: Vec<usize> =
                    table.named(name).iter().copied().filter(|&place| !table.is_ignored(place)).collect();
                if kept.len() > 1 {
                    return Err(table.repeated(name, &kept, "rename all but one, or pass their numbers to --ignore"));
                }
                column = kept.first().copied().unwrap_or(column);
            }
            if let Some(other) = readers[column].replace(quoted(name)) {
                let (label, name) = (table.label(column), quoted(name));
                return Err(
                    table.error(format!("column {label} could be {other} or {name}; spell it as the spec does"))
                );
            }
        }
        if table.is_ignored(column) {
            return Err(table.error(format!("column {} cannot be ignored, as the spec reads it", table.label(column))));
        }
        Ok(Some(column))
    };
    wanted.iter().copied().map(find).collect()
}

/// The columns in order, less those named like `others`; or what to do about it.
fn by_position(table: &Table, count: usize, others: &[String]) -> Result<Vec<usize>, String> {
    let header = table.header().unwrap_or_default();
    if !table.by_position() && header.iter().any(|name| is_value(name)) {
        return Err("if that row is data, pass --no-header".into());
    }
    let others: FxHashSet<usize> = others.iter().flat_map(|name| table.named(name)).copied().collect();
    let places: Vec<usize> = table.used().filter(|column| !others.contains(column)).collect();
    let hint = if places.len() > count { "; see --ignore" } else { "" };
    match places.len() {
        width if width == count => Ok(places),
        width => {
            Err(format!("to be read by position it needs exactly {}, not {width}{hint}", counted(count, "column")))
        }
    }
}

/// What is left to do where some of the wanted columns are not `found`.
fn without_names(
    table: &Table,
    wanted: &[&Wanted],
    found: &[Option<usize>],
    others: &[String],
    nameless: bool,
) -> Result<Vec<usize>, Error> {
    let missing = wanted.iter().zip(found).filter(|(_, place)| place.is_none()).map(|(wanted, _)| &wanted.source);
    let names_none = missing.clone().filter_map(name_of).count() == wanted.len();
    let remedy = match names_none.then(|| by_position(table, wanted.len(), others)) {
        Some(Ok(places)) if nameless || table.header().is_none() => return Ok(places),
        Some(Ok(_)) => "rename the columns, or pass --by-position if they are in the inputs' order".into(),
        Some(Err(remedy)) => remedy,
        None => "add or rename the columns".into(),
    };
    Err(table.error(format!("no column {}; {}; {remedy}", listed(missing.map(describe)), table.contents())))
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
