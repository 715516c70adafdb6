//! A target column as classes, each learnt by one neuron.

use itertools::Itertools;
use nngen_spec::{Decode, Term, quoted};

use crate::Error;
use crate::data::{Column, Data, MOST_CATEGORIES, Meaning, Value};
use crate::start::{Output, Start};

pub struct Target<'a> {
    pub column: &'a Column,
    /// Of all its classes, by label.
    pub names: Vec<String>,
    /// The classes that have a neuron: the second of two, or else all.
    pub classes: Vec<Class>,
    /// The class of each of the column's values; a blank has none.
    labels: Vec<Option<usize>>,
}

pub struct Class {
    pub label: usize,
    /// What to call its neuron.
    pub stem: String,
    pub decode: Decode,
    /// Its neuron's name in the spec to go on from.
    pub old_name: Option<String>,
    /// The terms that training goes on from.
    pub start: Vec<Term>,
}

/// How to show an output, unless its own name and its values already say it.
pub fn decode_for(decode: &Decode, name: &str) -> Option<Decode> {
    let count_up = |classes: &[String]| classes.iter().enumerate().all(|(label, class)| *class == label.to_string());
    let is_plain = matches!(decode, Decode::Classes { column, classes } if column == name && count_up(classes));
    (!is_plain).then(|| decode.clone())
}

impl<'a> Target<'a> {
    /// The classes of the spec to go on from come first, whether or not any row has them.
    pub fn new(data: &Data, column: &'a Column, from: Option<&Start>) -> Result<Self, Error> {
        let (title, values) = (column.title(), column.values.iter().filter(|value| !value.is_blank()).collect_vec());
        let known = from.iter().flat_map(|start| &start.outputs).filter(|output| output.column == title).collect_vec();
        let mut names =
            known.iter().flat_map(|output| output.otherwise.iter().chain([&output.class])).cloned().collect_vec();
        if names.is_empty() && !values.is_empty() && values.iter().all(|value| value.bit().is_some()) {
            names = bit_names(&values).into();
        }
        let meanings = names.iter().map(|name| Meaning::of(name)).collect_vec();
        let mut label = |value: &Value| {
            let is_same = |meaning: &Meaning| *meaning == value.meaning;
            let is_same_bit = |meaning: &Meaning| meaning.bit().is_some() && meaning.bit() == value.bit();
            (meanings.iter().position(is_same).or_else(|| meanings.iter().position(is_same_bit))).unwrap_or_else(|| {
                names.push(value.text.clone());
                names.len() - 1
            })
        };
        let labels = column.values.iter().map(|value| (!value.is_blank()).then(|| label(value))).collect();
        if names.is_empty() || names.len() > MOST_CATEGORIES {
            let problem = format!("has {} classes; it needs from 1 to the limit of {MOST_CATEGORIES}", names.len());
            return Err(data.error(format!("the target {} {problem}", quoted(&title))));
        }

        let class = |label: usize, stem: String, decode: Decode| {
            let own = known.iter().find(|output| output.class == names[label]);
            // Without its rows, a class that had no neuron is known only as the other one's opposite.
            let is_opposite = |output: &&&Output| output.otherwise.as_ref() == Some(&names[label]);
            let opposite = known.iter().find(is_opposite).filter(|_| !from.is_some_and(Start::has_all_rows));
            let start = own.map(|own| own.terms.clone()).or_else(|| opposite.map(|other| other.opposite_terms()));
            Class { label, stem, decode, old_name: own.map(|own| own.name.clone()), start: start.unwrap_or_default() }
        };
        let classes = if names.len() == 2 && known.iter().all(|output| output.otherwise.is_some()) {
            vec![class(1, column.stem(), Decode::Classes { column: title, classes: names.clone() })]
        } else {
            let one_of = |(label, name): (usize, &String)| {
                let decode = Decode::OneOf { column: title.clone(), classes: vec![name.clone()] };
                class(label, format!("{} {name}", column.stem()), decode)
            };
            names.iter().enumerate().map(one_of).collect()
        };
        Ok(Self { column, names, classes, labels })
    }

    pub fn label(&self, row: usize) -> Option<usize> {
        self.labels[self.column.codes[row] as usize]
    }
}

/// What to call no and yes, in the spelling of a column that may have only one of them.
fn bit_names(values: &[&Value]) -> [String; 2] {
    let spelling = |bit| values.iter().filter(|value| value.bit() == Some(bit)).min_by_key(|value| value.first_row);
    [false, true].map(|bit| match (spelling(bit), values[0].text.to_lowercase().as_str()) {
        (Some(value), _) if value.number().is_none() => value.text.clone(),
        (None, "yes" | "no") => ["no", "yes"][usize::from(bit)].into(),
        (None, "true" | "false") => bit.to_string(),
        _ => u8::from(bit).to_string(),
    })
}
