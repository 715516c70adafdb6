//! Whether a column holds bits, categories or numbers.

use itertools::Itertools;
use nngen_spec::{Encoding, parse_number, quoted};

use super::MOST_CATEGORIES;
use crate::Error;
use crate::data::{Column, Data, Meaning, Value};

/// Beyond so many different numbers, a stray word is more likely a slip than a category.
const FEW_CODES: usize = 12;

#[derive(PartialEq)]
pub enum Reading {
    /// The spec to go on from says how it is read.
    Settled,
    Bits,
    Categories,
    Numbers,
}

impl Reading {
    /// `known` are the encodings that the spec to go on from has for the column.
    pub fn of(data: &Data, column: &Column, known: &[Encoding], notes: &mut Vec<String>) -> Result<Self, Error> {
        let (values, title) = (&column.values, quoted(&column.title()));
        let numbers = values.iter().filter_map(Value::number).collect_vec();
        let reading = match known.first() {
            Some(Encoding::Is(_)) => Self::Categories,
            Some(Encoding::AtLeast(_)) => Self::Numbers,
            Some(_) => Self::Settled,
            None if values.iter().all(|value| value.bit().is_some()) => Self::Bits,
            None if column.is_categorical => Self::Categories,
            None if numbers.len() == values.len() => Self::Numbers,
            None => {
                const REMEDY: &str = "or pass the column to --categorical or --ignore";
                if let Some(doubt) = &column.doubt {
                    return Err(Error::Refused(format!("{doubt}, {REMEDY}")));
                }
                let words = values.iter().filter(|value| matches!(value.meaning, Meaning::Word(_))).collect_vec();
                let is_measured = numbers.len() > FEW_CODES || numbers.iter().any(|number| !number.is_int());
                if let Some(word) = words.iter().min_by_key(|word| word.first_row)
                    && (is_measured && words.len() <= numbers.len() || words.len() == 1 && word.is_blank())
                {
                    return Err(data.fault(column, word, &format!("is not a number; correct the cell, {REMEDY}")));
                }
                if let Some(other) = values.get(numbers.len()).filter(|_| !numbers.is_empty()) {
                    let (text, place) = (quoted(&other.text), data.place(other.first_row));
                    notes.push(format!("column {title} is read as categories, because of {text} on {place}"));
                }
                Self::Categories
            }
        };
        if reading == Self::Categories && values.len() > MOST_CATEGORIES {
            let problem = format!("column {title} is past the limit of {MOST_CATEGORIES} categories");
            return Err(Error::Refused(format!(
                "{}: {problem}; if it only names the rows, pass it to --ignore",
                data.file
            )));
        }
        if reading == Self::Categories {
            notes.extend(column.lookalikes().or_else(|| unlikely_categories(column)));
        }
        Ok(reading)
    }
}

fn unlikely_categories(column: &Column) -> Option<String> {
    let (values, title) = (&column.values, quoted(&column.title()));
    let has_unit = |value: &Value| {
        let number = value.text.trim_matches(|c: char| !c.is_ascii_digit());
        value.number().is_none() && parse_number(&number.replace(',', ".")).is_ok()
    };
    if values.len() > FEW_CODES && values.len() * 10 > column.codes.len() * 9 {
        Some(format!("column {title} has a category for nearly every row; see --ignore"))
    } else if !column.is_categorical && values.iter().all(has_unit) {
        Some(format!("column {title} is read as categories, because {} is not a bare number", quoted(&values[0].text)))
    } else {
        None
    }
}
