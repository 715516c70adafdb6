//! One element of an input, as a function of its column's distinct values.

use nngen_spec::{Encoding, Type};

use crate::Error;
use crate::data::{Column, Data, Meaning, Value};

#[derive(Clone)]
pub struct Feature {
    /// An index into the data's inputs.
    column: usize,
    rule: Rule,
}

#[derive(Clone)]
enum Rule {
    /// 1 for these codes.
    Within(std::ops::Range<usize>),
    ByCode(Vec<i32>),
}

impl Feature {
    pub fn new(data: &Data, column: usize, ty: Type, encoding: &Encoding) -> Result<Self, Error> {
        let cells = &data.inputs[column];
        let not_a_number = |value| data.fault(cells, value, "is not a number");
        let rule = match encoding {
            Encoding::Is(category) => Rule::Within(code_of(cells, category).map_or(0..0, |code| code..code + 1)),
            Encoding::AtLeast(edge) => match cells.values.last().filter(|value| value.number().is_none()) {
                Some(value) => return Err(not_a_number(value)),
                None => Rule::Within(cells.values.partition_point(|value| value.number() < Some(edge))..usize::MAX),
            },
            Encoding::Plain | Encoding::Scaled { .. } | Encoding::Steps { .. } => {
                let level = |value: &Value| {
                    let level =
                        value.level().and_then(|number| encoding.apply(&number, ty)).filter(|level| ty.contains(level));
                    let level = level.and_then(|level| i32::try_from(level).ok());
                    level.ok_or_else(|| data.fault(cells, value, &format!("does not fit its input, of type {ty}")))
                };
                Rule::ByCode(cells.values.iter().map(level).collect::<Result<_, _>>()?)
            }
        };
        Ok(Self { column, rule })
    }

    pub fn at(&self, data: &Data, row: usize) -> i32 {
        let code = data.inputs[self.column].codes[row] as usize;
        match &self.rule {
            Rule::Within(codes) => codes.contains(&code).into(),
            Rule::ByCode(levels) => levels[code],
        }
    }
}

pub fn code_of(column: &Column, category: &str) -> Option<usize> {
    let meaning = Meaning::of(category);
    column.values.iter().position(|value| value.meaning == meaning)
}
