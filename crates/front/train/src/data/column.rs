//! One column of a table, as its distinct values and which of them each row has.

use nngen_spec::{ColumnSource, Number, format_number, parse_number, quoted};
use nngen_table::Row;
use rustc_hash::FxHashMap;

/// What a cell says, however it is spelt.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Meaning {
    Number(Number),
    Flag(bool),
    /// Empty for a blank cell.
    Word(String),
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

    /// 0 and 1, no and yes, or false and true.
    pub fn bit(&self) -> Option<bool> {
        match &self.meaning {
            Meaning::Flag(flag) => Some(*flag),
            Meaning::Number(number) if number.is_zero() || number.is_one() => Some(number.is_one()),
            _ => None,
        }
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
        Self { source, is_repeated: false, is_categorical: false, values, codes, by_text, by_meaning, doubt: None }
    }

    /// The header's name, or the number where there is none.
    pub fn title(&self) -> String {
        match &self.source {
            ColumnSource::Name { name, occurrence: 0 } => name.clone(),
            ColumnSource::Name { name, occurrence } => format!("{name}_{}", occurrence + 1),
            ColumnSource::Number(number) => number.to_string(),
        }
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
                    Meaning::Number(number) if parse_number(text).as_ref() != Ok(number) => format_number(number),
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
                if text.contains([',', '.']) && parse_number(&text.replace([',', '.'], "")).is_ok_and(|n| n.is_int()) {
                    self.doubt.get_or_insert(error);
                }
                Meaning::Word(text.to_owned())
            }
        }
    }

    /// Puts the values in order. No more rows can be added afterwards.
    pub fn sort(&mut self) {
        let mut values: Vec<_> = std::mem::take(&mut self.values).into_iter().enumerate().collect();
        values.sort_unstable_by(|(_, a), (_, b)| a.meaning.cmp(&b.meaning));
        let mut new_code = vec![0; values.len()];
        for (new, (old, value)) in (0..).zip(values) {
            new_code[old] = new;
            self.values.push(value);
        }
        self.codes.iter_mut().for_each(|code| *code = new_code[*code as usize]);
        (self.by_text, self.by_meaning) = Default::default();
    }
}
