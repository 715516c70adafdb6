//! The `[columns.NAME]`, `[decode.NAME]` and `[training]` tables.

use std::mem::discriminant;

use itertools::Itertools;
use toml_writer::{ToTomlValue, TomlStringBuilder};

use super::text::{Text, each, integer, number, row, string};
use crate::{Column, ColumnSource, Decode, Encoding, Keyword, Number, Signal, Training};

pub(super) fn columns(text: &mut Text, input: &Signal, columns: &[Column]) {
    let mut own_names = input.element_names().map(ColumnSource::named);
    for group in columns.chunk_by(share_a_table) {
        if group.len() == columns.len() {
            text.header(&format!("[columns.{}]", input.name));
        } else {
            text.header(&format!("[[columns.{}]]", input.name));
            text.set_some("count", (group.len() > 1).then(|| group.len().to_string()));
        }
        let sources = group.iter().map(|column| column.source.clone()).collect_vec();
        if sources != own_names.by_ref().take(group.len()).collect_vec() {
            text.set("source", run(&sources).unwrap_or_else(|| each(&sources, source)));
        }
        encodings(text, group);
        let missing: Option<Vec<Number>> = group.iter().map(|column| column.missing.clone()).collect();
        text.set_some("missing", missing.map(|numbers| each(&numbers, number)));
        text.set_some("other", group[0].takes_others.then(|| string("none")));
    }
}

fn share_a_table(a: &Column, b: &Column) -> bool {
    a.missing.is_some() == b.missing.is_some()
        && a.takes_others == b.takes_others
        && are_alike(&a.encoding, &b.encoding)
}

fn are_alike(a: &Encoding, b: &Encoding) -> bool {
    match (a, b) {
        (Encoding::Scaled { rounding, clamp, .. }, Encoding::Scaled { rounding: other, clamp: other_clamp, .. }) => {
            rounding == other && clamp == other_clamp
        }
        (Encoding::Steps { .. }, _) => a == b,
        _ => discriminant(a) == discriminant(b),
    }
}

fn encodings(text: &mut Text, group: &[Column]) {
    let (mut scales, mut offsets, mut thresholds, mut categories) = (vec![], vec![], vec![], vec![]);
    for column in group {
        match &column.encoding {
            Encoding::Plain | Encoding::Steps { .. } => {}
            Encoding::Scaled { scale, offset, .. } => {
                scales.push(scale.clone());
                offsets.push(offset.clone());
            }
            Encoding::AtLeast(threshold) => thresholds.push(threshold.clone()),
            Encoding::Is(category) => categories.push(category),
        }
    }
    match &group[0].encoding {
        Encoding::Plain => {}
        Encoding::Scaled { rounding, clamp, .. } => {
            scaling(text, &scales, &offsets);
            text.set("round", string(rounding.word()));
            text.set_some("clamp", clamp.as_ref().map(|(low, high)| row([low, high].map(integer))));
        }
        Encoding::AtLeast(_) => text.set("threshold", each(&thresholds, number)),
        Encoding::Steps { first, thresholds } => {
            text.set_some("first", (!first.is_zero()).then(|| integer(first)));
            text.list("steps", thresholds.iter().map(number));
        }
        Encoding::Is(_) => text.list("categories", categories.into_iter().map(|category| string(category))),
    }
}

fn scaling(text: &mut Text, scales: &[Number], offsets: &[Number]) {
    text.numbers("scale", scales, &Number::ONE);
    text.numbers("offset", offsets, &Number::ZERO);
}

fn source(source: &ColumnSource) -> String {
    match source {
        ColumnSource::Number(number) => number.to_string(),
        ColumnSource::Name { name, occurrence: 0 } => string(name),
        ColumnSource::Name { name, occurrence } => {
            format!("{{ name = {}, occurrence = {} }}", string(name), occurrence + 1)
        }
    }
}

/// The short form of several columns that are numbered one after another.
fn run(sources: &[ColumnSource]) -> Option<String> {
    let follows = |from: usize, nth: &dyn Fn(usize) -> ColumnSource| {
        sources.len() > 2 && sources.iter().zip(from..).all(|(source, number)| *source == nth(number))
    };
    match &sources[0] {
        &ColumnSource::Number(from) => follows(from, &ColumnSource::Number).then(|| format!("{{ from = {from} }}")),
        ColumnSource::Name { name, .. } => {
            let (stem, suffix) = name.split_at(name.rfind(|c: char| c.is_ascii_digit())? + 1);
            let prefix = stem.trim_end_matches(|c: char| c.is_ascii_digit());
            let from = stem[prefix.len()..].parse::<u16>().ok()?;
            let tail = if suffix.is_empty() { String::new() } else { format!(", suffix = {}", string(suffix)) };
            follows(from.into(), &|number| ColumnSource::named(format!("{prefix}{number}{suffix}")))
                .then(|| format!("{{ prefix = {}, from = {from}{tail} }}", string(prefix)))
        }
    }
}

pub(super) fn decode(text: &mut Text, output: &Signal, decode: &Decode) {
    text.header(&format!("[decode.{}]", output.name));
    let (key, column, classes) = match decode {
        Decode::Scaled { scale, offset } => return scaling(text, scale, offset),
        Decode::Classes { column, classes } => ("classes", column, classes),
        Decode::OneOf { column, classes } => ("one_of", column, classes),
    };
    text.set_some("column", (*column != output.name).then(|| string(column)));
    text.list(key, classes.iter().map(|class| string(class)));
}

pub(super) fn training(text: &mut Text, training: &Training) {
    text.header("# The rows that `nngen train --from` tests again. The circuit does not depend on them.\n[training]");
    text.list("inputs", training.inputs.iter().map(source));
    text.list("targets", training.targets.iter().map(source));
    text.set("rows", TomlStringBuilder::new(&training.rows).as_ml_basic().to_toml_value());
}
