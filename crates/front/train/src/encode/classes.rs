//! A target column as classes, each learnt by one neuron.

use std::cmp::Reverse;

use itertools::Itertools;
use nngen_spec::{Decode, quoted};

use super::{MOST_CATEGORIES, Patterns};
use crate::Error;
use crate::data::{Column, Data};
use crate::learn::Example;

pub struct Target<'a> {
    pub column: &'a Column,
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
}

impl Class {
    /// How to show the neuron, unless its own name and 0 or 1 already say it.
    pub fn decode_for(&self, name: &str) -> Option<Decode> {
        let is_plain =
            matches!(&self.decode, Decode::Classes { column, classes } if column == name && *classes == ["0", "1"]);
        (!is_plain).then(|| self.decode.clone())
    }
}

impl<'a> Target<'a> {
    pub fn new(data: &Data, column: &'a Column) -> Result<Self, Error> {
        let (title, values) = (column.title(), column.values.iter().filter(|value| !value.is_blank()).collect_vec());
        if values.is_empty() || values.len() > MOST_CATEGORIES {
            let problem = format!("has {} classes; it needs from 1 to the limit of {MOST_CATEGORIES}", values.len());
            return Err(Error::Refused(format!("{}: the target {} {problem}", data.file, quoted(&title))));
        }
        let (names, labels) = if values.iter().all(|value| value.bit().is_some()) {
            let spelling =
                |bit| values.iter().filter(|value| value.bit() == Some(bit)).min_by_key(|value| value.first_row);
            let name = |bit| match (spelling(bit), values[0].text.to_lowercase().as_str()) {
                (Some(value), _) if value.number().is_none() => value.text.clone(),
                (None, "yes" | "no") => ["no", "yes"][usize::from(bit)].into(),
                (None, "true" | "false") => bit.to_string(),
                _ => u8::from(bit).to_string(),
            };
            (vec![name(false), name(true)], column.values.iter().map(|value| value.bit().map(usize::from)).collect())
        } else {
            let mut next = 0..;
            let labels = column.values.iter().map(|value| if value.is_blank() { None } else { next.next() });
            (values.iter().map(|value| value.text.clone()).collect_vec(), labels.collect())
        };
        let classes = if names.len() == 2 {
            vec![Class { label: 1, stem: column.stem(), decode: Decode::Classes { column: title, classes: names } }]
        } else {
            let class = |(label, name): (usize, String)| {
                let stem = format!("{} {name}", column.stem());
                Class { label, stem, decode: Decode::OneOf { column: title.clone(), classes: vec![name] } }
            };
            names.into_iter().enumerate().map(class).collect()
        };
        Ok(Self { column, classes, labels })
    }

    pub fn label(&self, row: usize) -> Option<usize> {
        self.labels[self.column.codes[row] as usize]
    }

    /// What the rows say for each pattern that has this target, in the order of their first rows.
    pub fn votes(&self, data: &Data, patterns: &Patterns) -> Vec<Votes> {
        let mut all = vec![Vec::<Vote>::new(); patterns.distinct.len()];
        for (row, &pattern) in patterns.of_row.iter().enumerate() {
            let (Some(label), votes) = (self.label(row), &mut all[pattern as usize]) else { continue };
            match votes.iter_mut().find(|vote| vote.label == label) {
                Some(vote) => vote.count += 1,
                None => votes.push(Vote { label, count: 1, first_row: row }),
            }
        }
        for votes in &mut all {
            votes.sort_by_key(|vote| (data.lines[vote.first_row].is_some(), Reverse(vote.count)));
        }
        let all = all.into_iter().enumerate().filter(|(_, votes)| !votes.is_empty());
        all.map(|(pattern, votes)| Votes { pattern, votes }).sorted_by_key(|votes| votes.winner().first_row).collect()
    }
}

/// The classes that the rows give one pattern. The winner is first: a kept row's, or else the most frequent.
pub struct Votes {
    pub pattern: usize,
    pub votes: Vec<Vote>,
}

#[derive(Clone)]
pub struct Vote {
    pub label: usize,
    pub count: usize,
    pub first_row: usize,
}

impl Votes {
    pub fn winner(&self) -> &Vote {
        &self.votes[0]
    }

    pub fn example<'a>(&self, label: usize, patterns: &'a Patterns) -> Example<'a> {
        let count = |wanted| {
            self.votes.iter().filter(|vote| (vote.label == label) == wanted).map(|vote| vote.count).sum::<usize>()
        };
        let (pattern, winner) = (&patterns.distinct[self.pattern], self.winner());
        Example {
            pattern,
            fires: winner.label == label,
            weight: count(true).abs_diff(count(false)),
            row: winner.first_row,
        }
    }
}
