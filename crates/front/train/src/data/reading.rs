//! Whether a column holds bits, categories or numbers.

use itertools::Itertools;
use nngen_spec::{Encoding, quoted};
use nngen_table::{is_missing, parse_number};

use super::column::{Column, FEW_CODES, Meaning, Reading, Value};
use super::rows::Data;
use crate::Error;

/// The most categories in a column, and the most classes in a target.
pub const MOST_CATEGORIES: usize = 1024;
const REMEDY: &str = "or pass the column to --categorical or --ignore";

/// `known` is how the spec to go on from reads the column.
pub fn judge(
    data: &Data,
    column: &Column,
    known: Option<&Encoding>,
    notes: &mut Vec<String>,
) -> Result<Reading, Error> {
    let (missing, given): (Vec<_>, Vec<_>) = column.values.iter().partition(|value| value.may_be_missing());
    let numbers = given.iter().filter(|value| value.number().is_some()).count();
    // Beside yes and no, `?` is a third answer.
    let has_third_answer = numbers < given.len() && missing.iter().any(|value| !is_missing(&value.text));
    let reading = match known {
        Some(Encoding::Is(_)) => Reading::Categories,
        Some(Encoding::AtLeast(_)) => Reading::Numbers,
        Some(Encoding::Plain | Encoding::Scaled { .. } | Encoding::Steps { .. }) => Reading::Settled,
        None if column.sensor.is_some() => Reading::Numbers,
        // Where a column is ticked or left empty, that is all that it says.
        None if given.len() < 2 && !missing.is_empty() && given.iter().all(|value| value.bit().is_some()) => {
            Reading::Categories
        }
        None if column.is_categorical && !missing.is_empty() => Reading::Categories,
        None if given.iter().all(|value| value.bit().is_some()) && !has_third_answer => Reading::Bits,
        None if column.is_categorical => Reading::Categories,
        None if numbers == given.len() => Reading::Numbers,
        None => {
            check_words(data, column, &given, notes)?;
            Reading::Categories
        }
    };
    match reading {
        Reading::Categories if column.values.len() > MOST_CATEGORIES => {
            let problem =
                format!("column {} is past the limit of {MOST_CATEGORIES} categories", quoted(&column.title()));
            return Err(data.error(format!("{problem}; if it only names the rows, pass it to --ignore")));
        }
        Reading::Categories => notes.extend(column.lookalikes()),
        Reading::Numbers => check_numbers(data, column, &given)?,
        Reading::Settled | Reading::Bits => {}
    }
    Ok(reading)
}

/// Refuses a column of numbers that has a word in it, or percentages on only some rows.
pub fn check_numbers(data: &Data, column: &Column, given: &[&Value]) -> Result<(), Error> {
    if let Some(word) = given.iter().find(|value| value.number().is_none()) {
        return Err(match &column.doubt {
            Some(doubt) => Error::Refused(doubt.to_string()),
            None => data.fault(column, word, "is not a number; correct the cell"),
        });
    }
    let is_percentage = |value: &&&Value| value.text.ends_with('%');
    let is_beyond_share = |value: &&&Value| !is_percentage(value) && value.number() > Some(&1.into());
    match given.iter().find(is_percentage).and(given.iter().find(is_beyond_share)) {
        Some(bare) => Err(data.fault(column, bare, "has no % sign, but others in the column do; write them alike")),
        None => Ok(()),
    }
}

/// Refuses words that are more likely slips, or numbers with a unit, than categories.
fn check_words(data: &Data, column: &Column, given: &[&Value], notes: &mut Vec<String>) -> Result<(), Error> {
    if let Some(doubt) = &column.doubt {
        return Err(Error::Refused(format!("{doubt}, {REMEDY}")));
    }
    let numbers = given.iter().filter_map(|value| value.number()).collect_vec();
    let words = given.iter().filter(|value| matches!(value.meaning, Meaning::Word(_))).collect_vec();
    let is_measured = numbers.len() > FEW_CODES || numbers.iter().any(|number| !number.is_int());
    let Some(word) = words.iter().min_by_key(|word| word.first_row) else { return Ok(()) };
    if is_measured && words.len() <= numbers.len() {
        return Err(data.fault(column, word, &format!("is not a number; correct the cell, {REMEDY}")));
    }
    let have_units = words.iter().all(|word| has_unit(&word.text));
    if have_units && words.len() > FEW_CODES {
        return Err(data.fault(column, word, &format!("is not a bare number; remove the units, {REMEDY}")));
    }
    let (title, text) = (quoted(&column.title()), quoted(&word.text));
    if have_units {
        notes.push(format!("column {title} is read as categories, because {text} is not a bare number"));
    } else if !numbers.is_empty() {
        notes
            .push(format!("column {title} is read as categories, because of {text} on {}", data.place(word.first_row)));
    }
    Ok(())
}

/// Whether it is a number with a unit behind it or a currency before it, as in `1.5 kg` or `$1,200`.
pub fn has_unit(text: &str) -> bool {
    let number = text.trim_start_matches(['$', '€', '£', '¥', '<', '>', '~', ' ', '-']);
    let number = number.trim_end_matches(|c: char| !c.is_ascii_digit());
    parse_number(&number.replace([',', ' ', '\u{a0}', '\u{202f}', '\''], "")).is_some()
}
