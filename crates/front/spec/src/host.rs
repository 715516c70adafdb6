//! What the host does around a circuit: reading columns into inputs, and showing outputs.

use std::sync::Arc;

use crate::{Int, Number, Type};

/// How a raw column of a table becomes one element of an input.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub source: ColumnSource,
    pub encoding: Encoding,
    /// The number that stands for a missing cell, which is otherwise an error. For a category, it is the bit itself.
    pub missing: Option<Number>,
    /// Whether a category that the spec does not list sets no bit, and is no error.
    pub takes_others: bool,
}

impl Column {
    pub fn new(source: ColumnSource, encoding: Encoding) -> Self {
        Self { source, encoding, missing: None, takes_others: false }
    }

    /// Whether it says anything that format 1 cannot.
    pub fn needs_format_2(&self) -> bool {
        self.missing.is_some() || self.takes_others
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ColumnSource {
    /// The column of this name; `occurrence` counts earlier columns with the same name.
    Name { name: String, occurrence: usize },
    /// Counted from 1, in a table without a header.
    Number(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Encoding {
    /// The cell as it is: an integer, or yes/no or true/false for a bit.
    Plain,
    /// `raw * scale + offset`, rounded. Outside `clamp` it saturates; without `clamp` it must fit the type.
    Scaled { scale: Number, offset: Number, rounding: Rounding, clamp: Option<(Int, Int)> },
    /// 1 where the number is at least this; otherwise 0, or -1 if bipolar.
    AtLeast(Number),
    /// `first`, plus how many of the ascending thresholds the number meets or exceeds.
    Steps { first: Int, thresholds: Arc<[Number]> },
    /// 1 where the cell is this category.
    Is(String),
}

impl Encoding {
    /// What a number becomes in an input of this type, which it may not fit. `None` if it had to be whole.
    pub fn apply(&self, number: &Number, ty: Type) -> Option<Int> {
        match self {
            Self::Plain | Self::Is(_) => number.is_int().then(|| number.floor()),
            Self::Scaled { scale, offset, rounding, clamp } => {
                let value = rounding.apply(&(number * scale + offset));
                Some(match clamp {
                    Some((low, high)) => value.max(low.clone()).min(high.clone()),
                    None => value,
                })
            }
            Self::AtLeast(edge) => Some(if number >= edge { Int::ONE } else { -Int::from(ty == Type::Bipolar) }),
            Self::Steps { first, thresholds } => Some(first + thresholds.partition_point(|step| step <= number)),
        }
    }
}

/// The ways in which trainers round a number to an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    HalfEven,
    HalfUp,
    HalfAwayFromZero,
    HalfTowardZero,
    Floor,
    Ceiling,
    AwayFromZero,
    TowardZero,
}

/// How an output is shown in a table.
#[derive(Clone, Debug, PartialEq)]
pub enum Decode {
    /// `value * scale + offset`, one of each an element.
    Scaled { scale: Vec<Number>, offset: Vec<Number> },
    /// The value picks a class, shown in the column `column`.
    Classes { column: String, classes: Vec<String> },
    /// The bit stands for one class. Outputs with the same `column` share it: it shows the one class that fires.
    OneOf { column: String, classes: Vec<String> },
}

/// The rows that a spec was trained on, which 0.2.0 kept in the spec itself. Only training reads them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Training {
    pub inputs: Vec<ColumnSource>,
    pub targets: Vec<ColumnSource>,
    /// A table with a header and semicolons: the columns of `inputs`, then those of `targets`.
    pub rows: String,
}
