//! How a cell becomes one element of an input.

use std::sync::Arc;

use nngen_spec::{Column, Encoding, Int, Number, Type};

use super::category::Categories;
use super::scale::{Scale, Steps};
use super::value::Value;
use crate::error::{Error, quoted};
use crate::read::Row;

#[derive(Clone)]
pub struct Element {
    pub column: usize,
    pub name: String,
    pub ty: Type,
    /// Whether no earlier element reads its column, so that a missing cell counts once.
    pub is_first_reader: bool,
    pub conversion: Arc<Conversion>,
}

/// An [`Encoding`] made ready for use, with the least and greatest value of the input.
pub struct Conversion {
    encoding: Encoding,
    rule: Rule,
    /// The value for a missing cell.
    missing: Option<Int>,
    takes_others: bool,
    least: Int,
    greatest: Int,
    /// The range, and the clamp, as far as 64 bits reach.
    small_range: [i64; 2],
    small_clamp: [i64; 2],
}

enum Rule {
    Plain,
    Scaled(Scale),
    AtLeast(Steps),
    /// Counted from this.
    Steps(Steps, Int),
    /// The category's number among those of its column.
    Is(Option<usize>, Arc<Categories>),
}

impl Conversion {
    /// `categories` gives those of the column.
    pub fn new(column: &Column, ty: Type, categories: impl FnOnce() -> Arc<Categories>) -> Self {
        let encoding = column.encoding.clone();
        let rule = match &encoding {
            Encoding::Plain => Rule::Plain,
            Encoding::Scaled { scale, offset, rounding, .. } => Rule::Scaled(Scale::new(scale, offset, *rounding)),
            Encoding::AtLeast(edge) => Rule::AtLeast(Steps::new(std::slice::from_ref(edge))),
            Encoding::Steps { first, thresholds } => Rule::Steps(Steps::new(thresholds), first.clone()),
            Encoding::Is(category) => {
                let categories = categories();
                Rule::Is(categories.number(category), categories)
            }
        };
        let small = |end: &Int| end.small().unwrap_or(if *end < Int::ZERO { i64::MIN } else { i64::MAX });
        let small_clamp = match &encoding {
            Encoding::Scaled { clamp: Some((low, high)), .. } => [low, high].map(small),
            _ => [i64::MIN, i64::MAX],
        };
        let (least, greatest) = (ty.low(), ty.high());
        let small_range = [&least, &greatest].map(small);
        let missing = column.missing.as_ref().and_then(|number| encoding.apply(number, ty));
        Self { encoding, rule, missing, takes_others: column.takes_others, small_range, small_clamp, least, greatest }
    }
}

impl Element {
    /// The value for a missing cell, if this is one and the spec has a value for it.
    pub fn filled(&self, row: &Row) -> Option<Int> {
        let Conversion { rule, missing, .. } = &*self.conversion;
        let value = missing.as_ref().filter(|_| row.is_missing(self.column))?;
        if matches!(rule, Rule::Is(_, categories) if categories.find(row, self.column).is_some()) {
            return None;
        }
        if self.is_first_reader {
            row.count_filled_cell();
        }
        Some(value.clone())
    }

    pub fn read(&self, row: &Row) -> Result<Int, Error> {
        let (column, Conversion { encoding, rule, takes_others, least, greatest, .. }) =
            (self.column, &*self.conversion);
        let value = match rule {
            Rule::Is(number, categories) => match categories.find(row, column) {
                None if !takes_others && !categories.is_single() => return Err(categories.unknown(row, column)),
                found => self.bit(found == *number).into(),
            },
            Rule::Plain | Rule::Scaled(_) | Rule::AtLeast(_) | Rule::Steps(..) => {
                let number = self.number(row)?;
                encoding.apply(&number, self.ty).ok_or_else(|| self.not_whole(row, &number))?
            }
        };
        if value < *least || value > *greatest || self.ty == Type::Bipolar && value.is_zero() {
            return Err(self.misfit(row, &value));
        }
        Ok(value)
    }

    /// What `read` gives, where the cell is a simple number that needs no exact arithmetic.
    pub fn read_simple(&self, row: &Row) -> Option<i64> {
        let Conversion { rule, small_range: [least, greatest], small_clamp: [low, high], .. } = &*self.conversion;
        let number = row.simple_number(self.column)?;
        let value = match rule {
            Rule::Plain => number.integer()?,
            Rule::Scaled(scale) => scale.estimate(number.float()?)?.max(*low).min(*high),
            Rule::AtLeast(edge) => self.bit(edge.estimate(number.float()?)? == 1).into(),
            Rule::Steps(steps, first) => first.small()?.checked_add(steps.estimate(number.float()?)?)?,
            Rule::Is(..) => return None,
        };
        let is_saturated = value == i64::MIN || value == i64::MAX;
        ((*least..=*greatest).contains(&value) && !is_saturated && (self.ty != Type::Bipolar || value != 0))
            .then_some(value)
    }

    fn number(&self, row: &Row) -> Result<Number, Error> {
        let is_bit = matches!(self.ty, Type::BIT | Type::Bipolar)
            && matches!(self.conversion.rule, Rule::Plain | Rule::Scaled(_));
        match row.boolean(self.column).filter(|_| is_bit) {
            Some(set) => Ok(self.bit(set).into()),
            None => row.number(self.column).map_err(|error| match row.is_missing(self.column) {
                true => error.or("give the input a value for `missing` under [columns], as `train --fill` does"),
                false => error,
            }),
        }
    }

    fn not_whole(&self, row: &Row, number: &Number) -> Error {
        let (text, name) = (row.text(self.column), &self.name);
        let worth =
            if text.ends_with('%') { format!(", or {},", nngen_spec::format_number(number)) } else { String::new() };
        let remedy = "round it, or give the input a scale under [columns]";
        row.error(self.column, format!("{}{worth} is not a whole number, as `{name}` must be; {remedy}", quoted(text)))
    }

    fn bit(&self, set: bool) -> i8 {
        if set { 1 } else { -i8::from(self.ty == Type::Bipolar) }
    }

    fn misfit(&self, row: &Row, value: &Int) -> Error {
        let (Self { name, ty, .. }, Conversion { rule, least, greatest, .. }) = (self, &*self.conversion);
        let text = quoted(row.text(self.column));
        let cell = match rule {
            Rule::Plain => text,
            _ => format!("{text} scales to {}, which", quoted(&value.to_string())),
        };
        let between = if *ty == Type::Bipolar { "or" } else { "to" };
        let problem = format!("{cell} does not fit `{name}`, of type {ty} ({least} {between} {greatest})");
        row.error(self.column, problem + "; correct the cell, or change the type in the spec")
    }
}
