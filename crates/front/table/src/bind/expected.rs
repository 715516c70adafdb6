//! A table's own output columns, to hold results to.

use dashu_int::ops::Abs;
use nngen_spec::{ColumnSource, Int, Number, Spec, Window, is_legal_name, legal_name};
use rustc_hash::FxHashSet;

use super::category::Categories;
use super::inputs::Inputs;
use super::score::Score;
use super::shown::{Content, Shown, as_text, columns, scaled};
use super::value::Value;
use crate::error::{Error, listed, quoted};
use crate::read::{Row, Table, boolean, is_missing};

/// The output columns that a table has.
pub struct Expected {
    answers: Vec<Answer>,
    window: Window,
}

struct Answer {
    column: usize,
    content: Content,
    /// The names of the classes, if it has any.
    classes: Categories,
    /// The scale and offset, if it is a quantity.
    floats: [f64; 2],
}

impl Expected {
    /// Finds the columns, after [`Inputs::bind`]. An output is there whole or not at all, and at least one is there.
    pub fn bind(spec: &Spec, table: &Table, raw: bool) -> Result<Self, Error> {
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for shown in columns(spec, raw) {
            match find(table, &shown.name)? {
                Some(column) => found.push((column, shown)),
                None => missing.push(shown.name),
            }
        }
        let vector = |name: &str| name.split_once('[').map(|(vector, _)| vector.to_string());
        let begun: FxHashSet<String> = found.iter().filter_map(|(_, shown)| vector(&shown.name)).collect();
        missing.retain(|name| found.is_empty() || vector(name).is_some_and(|vector| begun.contains(&vector)));
        if !missing.is_empty() {
            let missing = listed(missing.iter().map(|name| quoted(name)));
            return Err(table.error(format!("no column {missing} with the expected output; {}", table.contents())));
        }
        Ok(Self { answers: found.into_iter().map(Answer::new).collect(), window: spec.window })
    }

    /// The answers, if the table happens to have them apart from its inputs.
    pub fn offered(spec: &Spec, table: &Table, inputs: &Inputs, raw: bool) -> Option<Self> {
        let (mut expected, read) = (Self::bind(spec, table, raw).ok()?, inputs.columns());
        expected.answers.retain(|answer| !read.contains(&answer.column));
        Some(expected).filter(|expected| !expected.answers.is_empty())
    }

    /// The answers in the columns that a user names, one for each column of outputs.
    pub fn named(spec: &Spec, table: &Table, names: &[String], raw: bool) -> Result<Self, Error> {
        let (places, shown) = (table.select_all(names)?, columns(spec, raw));
        if places.len() != shown.len() {
            let outputs = listed(shown.iter().map(|shown| quoted(&shown.name)));
            return Err(table.error(format!("--target needs one column for each of {outputs}")));
        }
        Ok(Self { answers: places.into_iter().zip(shown).map(Answer::new).collect(), window: spec.window })
    }

    /// Fails at the first cell that differs from the outputs, and otherwise says how many it compared. A missing cell
    /// expects nothing, and a scaled one the nearest value that the port can have.
    pub fn check(&self, row: &Row, outputs: &[Int]) -> Result<usize, Error> {
        let mut compared = 0;
        for answer in self.answers_of(row).iter().filter(|answer| answer.is_given(row)) {
            if !answer.agrees(row, outputs)? {
                let (text, result) = (quoted(row.text(answer.column)), quoted(&answer.result(outputs)));
                return Err(row.error(answer.column, format!("expected {text}, but the result is {result}")));
            }
            compared += 1;
        }
        Ok(compared)
    }

    /// Adds a row to a score. An answer that cannot be read is not met.
    pub fn score<T: Value>(&self, row: &Row, outputs: &[T], score: &mut Score) {
        let mut is_right = None;
        for answer in self.answers_of(row) {
            let agrees = match &answer.content {
                Content::Scaled { place, .. } => {
                    answer
                        .distance(row, &outputs[*place])
                        .into_iter()
                        .for_each(|distance| score.add_distance(distance));
                    continue;
                }
                Content::Integer { .. } | Content::Classes(_) if answer.plainly_agrees(row, outputs) => true,
                Content::Integer { .. } | Content::Classes(_) if !answer.is_given(row) => continue,
                Content::Integer { .. } | Content::Classes(_) => answer.agrees(row, outputs).unwrap_or(false),
            };
            is_right = Some(agrees && is_right != Some(false));
        }
        is_right.into_iter().for_each(|is_right| score.add_row(is_right));
    }

    /// Adds a row that has no outputs, as its inputs cannot be read. False if it has no answer either.
    pub fn score_unread(&self, row: &Row, score: &mut Score) -> bool {
        let mut given = self.answers_of(row).iter().filter(|answer| answer.is_given(row)).peekable();
        let has_answer = given.peek().is_some();
        if given.any(|answer| !matches!(answer.content, Content::Scaled { .. })) {
            score.add_row(false);
        }
        has_answer
    }

    /// None, unless the row ends a window.
    fn answers_of(&self, row: &Row) -> &[Answer] {
        if self.window.gives_result(row.position()) { &self.answers } else { &[] }
    }
}

impl Answer {
    fn new((column, Shown { content, .. }): (usize, Shown)) -> Self {
        let (mut classes, mut floats) = (Categories::default(), [1.0, 0.0]);
        match &content {
            Content::Integer { .. } => {}
            Content::Scaled { scale, offset, .. } => floats = [scale, offset].map(|number| number.to_f64().value()),
            Content::Classes(known) => known.names.iter().for_each(|name| _ = classes.add(name)),
        }
        Self { column, content, classes, floats }
    }

    fn is_given(&self, row: &Row) -> bool {
        let text = row.text(self.column);
        match &self.content {
            Content::Integer { .. } | Content::Scaled { .. } => !row.is_missing(self.column),
            Content::Classes(_) => {
                !is_missing(text) && text != "?" || !text.is_empty() && self.classes.number(text).is_some()
            }
        }
    }

    /// Whether the cell is spelt just as the result would be, which is quick to see.
    #[inline]
    fn plainly_agrees<T: Value>(&self, row: &Row, outputs: &[T]) -> bool {
        match &self.content {
            Content::Integer { place } => outputs[*place]
                .small()
                .is_some_and(|value| row.simple_number(self.column).and_then(|cell| cell.integer()) == Some(value)),
            Content::Scaled { .. } => false,
            Content::Classes(classes) => {
                row.record().bytes(self.column) == classes.names[classes.pick(outputs)].as_bytes()
            }
        }
    }

    fn agrees<T: Value>(&self, row: &Row, outputs: &[T]) -> Result<bool, Error> {
        let value = |place: &usize| -> Int { outputs[*place].clone().into() };
        Ok(match &self.content {
            Content::Integer { place } => match row.boolean(self.column) {
                Some(true) => value(place).is_one(),
                Some(false) => matches!(outputs[*place].small(), Some(0 | -1)),
                None => row.number(self.column)? == Number::from(value(place)),
            },
            Content::Scaled { place, scale, offset } => {
                let distance = (row.number(self.column)? - scale * value(place) - offset).abs();
                distance.is_zero() || distance * Int::from(2) < scale.clone().abs()
            }
            Content::Classes(classes) => {
                let name = classes.names[classes.pick(outputs)].as_str();
                // A class of bits may be answered in another spelling, such as 1 for yes.
                let bit = |text: &str| {
                    boolean(text).or_else(|| ["0", "1"].iter().position(|bit| *bit == text).map(|bit| bit == 1))
                };
                let text = row.text(self.column);
                match self.classes.find(row, self.column) {
                    Some(class) => Some(class) == self.classes.number(name),
                    None => text == as_text(name) || bit(name).is_some() && bit(name) == bit(text),
                }
            }
        })
    }

    fn distance<T: Value>(&self, row: &Row, output: &T) -> Option<f64> {
        let exact = || Some(row.try_number(self.column).ok()?.to_f64().value());
        let answer = row.simple_number(self.column).and_then(|cell| cell.float()).or_else(exact)?;
        let value = output.small().map_or_else(|| output.clone().into().to_f64().value(), |value| value as f64);
        Some(value * self.floats[0] + self.floats[1] - answer)
    }

    fn result(&self, outputs: &[Int]) -> String {
        match &self.content {
            Content::Integer { place } => outputs[*place].to_string(),
            Content::Scaled { place, scale, offset } => scaled(outputs[*place].clone(), scale, offset),
            Content::Classes(classes) => classes.names[classes.pick(outputs)].clone(),
        }
    }
}

fn find(table: &Table, name: &str) -> Result<Option<usize>, Error> {
    let Some(header) = table.header() else {
        // A target from a table without a header is named by its number.
        let number = name.strip_prefix("column").unwrap_or(name).parse().ok();
        let place = number.and_then(|number| table.find(&ColumnSource::Number(number)));
        return Ok(place.filter(|&place| !table.is_ignored(place)));
    };
    let mut places = table.named(name).to_vec();
    if places.is_empty() {
        places = table.named(&as_text(name)).to_vec();
    }
    if places.is_empty() && is_legal_name(name) {
        // An output has a legal name, which its target need not have had.
        places = (0..header.len())
            .filter(|&place| !header[place].is_empty() && legal_name(&header[place]) == name)
            .collect();
    }
    places.retain(|&place| !table.is_ignored(place));
    match places[..] {
        [] => Ok(None),
        [column] => Ok(Some(column)),
        _ => Err(table.repeated(name, &places, "rename all but one, or pass their numbers to --ignore")),
    }
}
