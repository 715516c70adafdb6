//! One column of a table, as its distinct values and which of them each row has.

use nngen_sensor::Sensor;
use nngen_spec::{ColumnSource, Number, format_number, quoted};
use nngen_table::{Row, is_missing_number, parse_number};
use rustc_hash::FxHashMap;

use crate::start::title;

/// Beyond so many different values, a column holds more than a few codes.
pub const FEW_CODES: usize = 12;

/// What a cell says, however it is spelt.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Meaning {
    Number(Number),
    Flag(bool),
    /// Empty for a blank cell.
    Word(String),
}

impl Meaning {
    /// Of a category or a class in a spec.
    pub fn of(text: &str) -> Self {
        match (text.to_lowercase().as_str(), parse_number(text)) {
            (_, Some(number)) => Self::Number(number),
            ("yes" | "true", _) => Self::Flag(true),
            ("no" | "false", _) => Self::Flag(false),
            _ => Self::Word(text.to_owned()),
        }
    }

    /// 0 and 1, no and yes, or false and true.
    pub fn bit(&self) -> Option<bool> {
        match self {
            Self::Flag(flag) => Some(*flag),
            Self::Number(number) => (number.is_zero() || number.is_one()).then(|| number.is_one()),
            Self::Word(_) => None,
        }
    }
}

/// What a column of inputs holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    /// The spec to go on from says how it is read.
    Settled,
    Bits,
    Categories,
    Numbers,
}

pub struct Value {
    pub meaning: Meaning,
    /// The first spelling.
    pub text: String,
    pub first_row: usize,
}

impl Value {
    pub fn number(&self) -> Option<&Number> {
        if let Meaning::Number(number) = &self.meaning { Some(number) } else { None }
    }

    /// Its number, where yes is 1 and no is 0.
    pub fn level(&self) -> Option<Number> {
        self.number().cloned().or_else(|| self.bit().map(|bit| u8::from(bit).into()))
    }

    pub fn bit(&self) -> Option<bool> {
        self.meaning.bit()
    }

    /// Whether it would be missing among numbers.
    pub fn may_be_missing(&self) -> bool {
        is_missing_number(&self.text)
    }

    pub fn is_blank(&self) -> bool {
        self.text.is_empty()
    }
}

pub struct Column {
    pub source: ColumnSource,
    /// Whether the table has other columns of this name.
    pub is_repeated: bool,
    /// Whether numbers in it are only codes.
    pub is_categorical: bool,
    pub reading: Reading,
    /// The number that stands for a missing cell, here and in the spec.
    pub fill: Option<Number>,
    /// If its port takes raw counts. Its values are then those that the counts are worth.
    pub sensor: Option<Sensor>,
    /// After [`Column::sort`], numbers come first and rise.
    pub values: Vec<Value>,
    /// For each row, an index into `values`.
    pub codes: Vec<u32>,
    by_text: FxHashMap<String, u32>,
    by_meaning: FxHashMap<Meaning, u32>,
    /// Why the reader would not take a cell such as `1,234` for a number.
    pub doubt: Option<nngen_table::Error>,
}

impl Column {
    pub fn new(source: ColumnSource) -> Self {
        let (values, codes, by_text, by_meaning) = Default::default();
        Self {
            source,
            is_repeated: false,
            is_categorical: false,
            reading: Reading::Categories,
            fill: None,
            sensor: None,
            values,
            codes,
            by_text,
            by_meaning,
            doubt: None,
        }
    }

    pub fn title(&self) -> String {
        title(&self.source)
    }

    /// What to call a signal that is made from it.
    pub fn stem(&self) -> String {
        if matches!(self.source, ColumnSource::Number(_)) { format!("column{}", self.title()) } else { self.title() }
    }

    pub fn value(&self, row: usize) -> &Value {
        &self.values[self.codes[row] as usize]
    }

    /// A note of two words that may be one, spelt in two ways. They stay apart, since `A` and `a` can differ.
    pub fn lookalikes(&self) -> Option<String> {
        let mut seen = FxHashMap::default();
        let letters = |value: &Value| value.text.to_lowercase().replace([' ', '_', '.'], "");
        let mut words = self.values.iter().filter(|value| matches!(value.meaning, Meaning::Word(_)));
        let (a, b) = words.find_map(|word| Some((seen.insert(letters(word), word)?, word)))?;
        Some(format!(
            "column {} has both {} and {}, which count as different",
            quoted(&self.title()),
            quoted(&a.text),
            quoted(&b.text)
        ))
    }

    /// Adds the row's cell at `place`, or a blank if its table lacks this column.
    pub fn push(&mut self, row: &Row, place: Option<usize>) {
        let text = place.map_or("", |place| row.text(place));
        let known = self.by_text.get(text).copied();
        let code = known.unwrap_or_else(|| {
            let meaning = place.map_or(Meaning::Word(String::new()), |place| self.meaning(row, place));
            let code = *self.by_meaning.entry(meaning.clone()).or_insert(self.values.len() as u32);
            if code as usize == self.values.len() {
                // A spec spells numbers with a point, whatever the table does.
                let respelt = match &meaning {
                    Meaning::Number(number) if parse_number(text).as_ref() != Some(number) => format_number(number),
                    _ => text.to_owned(),
                };
                self.values.push(Value { meaning, text: respelt, first_row: self.codes.len() });
            }
            self.by_text.insert(text.to_owned(), code);
            code
        });
        self.codes.push(code);
    }

    fn meaning(&mut self, row: &Row, place: usize) -> Meaning {
        let text = row.text(place);
        match (row.boolean(place), row.number(place)) {
            (Some(flag), _) => Meaning::Flag(flag),
            (_, Ok(number)) => Meaning::Number(number),
            (_, Err(error)) => {
                let groups: Vec<&str> = text.split([',', '.']).collect();
                let is_grouped = groups.len() == 2 || groups.get(1).is_some_and(|group| group.len() == 3);
                if is_grouped && parse_number(&groups.concat()).is_some_and(|number| number.is_int()) {
                    self.doubt.get_or_insert(error);
                }
                Meaning::Word(text.to_owned())
            }
        }
    }

    /// How many rows have each value.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.values.len()];
        self.codes.iter().for_each(|&code| counts[code as usize] += 1);
        counts
    }

    /// Gives another value to the rows that have certain ones, and says which rows those are.
    pub fn replace(&mut self, is_replaced: impl Fn(&Value) -> bool, meaning: Meaning, text: String) -> Vec<usize> {
        let replaced: Vec<bool> = self.values.iter().map(is_replaced).collect();
        let rows: Vec<usize> = (0..self.codes.len()).filter(|&row| replaced[self.codes[row] as usize]).collect();
        let code = self.values.iter().position(|value| value.meaning == meaning).unwrap_or(self.values.len());
        if code == self.values.len() {
            self.values.push(Value { meaning, text, first_row: 0 });
        }
        rows.iter().for_each(|&row| self.codes[row] = code as u32);
        self.sort();
        rows
    }

    /// Puts the values in order, without those that no row has. No more rows can be added afterwards.
    pub fn sort(&mut self) {
        let mut first_rows = vec![None; self.values.len()];
        self.codes.iter().enumerate().rev().for_each(|(row, &code)| first_rows[code as usize] = Some(row));
        let mut new_code = vec![0; self.values.len()];
        let placed = |(code, value): (usize, Value)| Some((code, Value { first_row: first_rows[code]?, ..value }));
        let mut values: Vec<_> = self.values.drain(..).enumerate().filter_map(placed).collect();
        values.sort_unstable_by(|(_, a), (_, b)| a.meaning.cmp(&b.meaning));
        for (new, (old, value)) in (0..).zip(values) {
            new_code[old] = new;
            self.values.push(value);
        }
        self.codes.iter_mut().for_each(|code| *code = new_code[*code as usize]);
        (self.by_text, self.by_meaning) = Default::default();
    }

    /// Gives each value a new number. They must not fall, but may meet.
    pub fn renumber(&mut self, numbers: Vec<Number>) {
        let first_alike = |code: u32| numbers.partition_point(|number| *number < numbers[code as usize]) as u32;
        let new_code: Vec<u32> = (0..numbers.len() as u32).map(first_alike).collect();
        self.codes.iter_mut().for_each(|code| *code = new_code[*code as usize]);
        self.values.iter_mut().zip(numbers).for_each(|(value, number)| value.meaning = Meaning::Number(number));
        self.sort();
    }

    /// Whether a target's numbers measure something. Classes that are numbered count up from 0 or 1, and each has its
    /// share of the rows.
    pub fn is_quantity(&self) -> bool {
        const FEW_CLASSES: usize = 24;
        let given = self.values.iter().zip(self.counts()).filter_map(|(value, count)| Some((value.number()?, count)));
        let (numbers, counts): (Vec<_>, Vec<_>) = given.unzip();
        if self.is_categorical || numbers.len() * 5 < self.values.len() * 4 {
            return false;
        }
        if numbers.iter().any(|number| !number.is_int()) {
            return numbers.len() > FEW_CODES;
        }
        let count_up = |first: usize| numbers.iter().zip(first..).all(|(number, place)| **number == place.into());
        let rows: usize = counts.iter().sum();
        let are_shared = counts.iter().all(|&count| count > 1 && 4 * count * counts.len() >= rows);
        numbers.len() > FEW_CLASSES && !((count_up(0) || count_up(1)) && are_shared)
    }
}
