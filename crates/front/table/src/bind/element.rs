//! How a cell becomes one element of an input.

use std::sync::Arc;

use nngen_spec::{Encoding, Int, Type};

use super::Value;
use super::category::Categories;
use super::scale::{Scale, Steps};
use crate::error::{Error, quoted};
use crate::read::Row;

#[derive(Clone)]
pub struct Element {
    pub column: usize,
    pub name: String,
    pub ty: Type,
    pub conversion: Arc<Conversion>,
}

/// An [`Encoding`] made ready for use, with the least and greatest value of the input.
pub struct Conversion {
    rule: Rule,
    least: Int,
    greatest: Int,
    /// The range, and the clamp, as far as 64 bits reach.
    small_range: [i64; 2],
    small_clamp: [i64; 2],
}

enum Rule {
    Plain,
    Scaled(Scale, Option<(Int, Int)>),
    AtLeast(Steps),
    /// Counted from this.
    Steps(Steps, Int),
    /// The category's number among those of its column.
    Is(Option<usize>, Arc<Categories>),
}

impl Conversion {
    /// `categories` gives those of the column.
    pub fn new(encoding: &Encoding, ty: Type, categories: impl FnOnce() -> Arc<Categories>) -> Self {
        let rule = match encoding.clone() {
            Encoding::Plain => Rule::Plain,
            Encoding::Scaled { scale, offset, rounding, clamp } => {
                Rule::Scaled(Scale::new(scale, offset, rounding), clamp)
            }
            Encoding::AtLeast(edge) => Rule::AtLeast(Steps::new(&[edge])),
            Encoding::Steps { first, thresholds } => Rule::Steps(Steps::new(&thresholds), first),
            Encoding::Is(category) => {
                let categories = categories();
                Rule::Is(categories.number(&category), categories)
            }
        };
        let small = |end: &Int| end.small().unwrap_or(if *end < Int::ZERO { i64::MIN } else { i64::MAX });
        let small_clamp = match &rule {
            Rule::Scaled(_, Some((low, high))) => [low, high].map(small),
            _ => [i64::MIN, i64::MAX],
        };
        let (least, greatest) = (ty.low(), ty.high());
        Self { rule, small_range: [&least, &greatest].map(small), small_clamp, least, greatest }
    }
}

impl Element {
    pub fn read(&self, row: &Row) -> Result<Int, Error> {
        let (column, Conversion { rule, least, greatest, .. }) = (self.column, &*self.conversion);
        let value = match rule {
            Rule::Plain => self.plain(row)?,
            Rule::Scaled(scale, None) => scale.exact(row.number(column)?),
            Rule::Scaled(scale, Some((low, high))) => {
                scale.exact(row.number(column)?).max(low.clone()).min(high.clone())
            }
            Rule::AtLeast(edge) => self.bit(edge.exact(row.number(column)?) == 1).into(),
            Rule::Steps(steps, first) => first + steps.exact(row.number(column)?),
            Rule::Is(number, categories) => self.bit(categories.require(row, column)? == *number).into(),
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
            Rule::Scaled(scale, _) => scale.estimate(number.float()?)?.max(*low).min(*high),
            Rule::AtLeast(edge) => self.bit(edge.estimate(number.float()?)? == 1).into(),
            Rule::Steps(steps, first) => first.small()?.checked_add(steps.estimate(number.float()?)?)?,
            Rule::Is(..) => return None,
        };
        let is_saturated = value == i64::MIN || value == i64::MAX;
        ((*least..=*greatest).contains(&value) && !is_saturated && (self.ty != Type::Bipolar || value != 0))
            .then_some(value)
    }

    fn plain(&self, row: &Row) -> Result<Int, Error> {
        if let (Type::Unsigned(1) | Type::Bipolar, Some(set)) = (self.ty, row.boolean(self.column)) {
            return Ok(self.bit(set).into());
        }
        let number = row.number(self.column)?;
        if !number.is_int() {
            let (text, name) = (quoted(row.text(self.column)), &self.name);
            let remedy = "round it, or give the input a scale under [columns]";
            return Err(row.error(self.column, format!("{text} is not a whole number, as `{name}` must be; {remedy}")));
        }
        Ok(number.into_parts().0)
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
