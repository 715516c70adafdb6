//! The `[columns.NAME]`, `[decode.NAME]` and `[training]` tables, which act on the host and never in the circuit.

use itertools::izip;

use super::Result;
use super::node::{ITEM_BYTES, Node, Table};
use crate::phrase::counted;
use crate::{Column, ColumnSource, Decode, Encoding, Number, Rounding, Signal, Training};

pub(crate) const COLUMN_KEYS: &[&str] = &[
    "count",
    "source",
    "scale",
    "offset",
    "round",
    "clamp",
    "threshold",
    "categories",
    "steps",
    "first",
    "missing",
    "other",
];
pub(crate) const DECODE_KEYS: &[&str] = &["scale", "offset", "column", "classes", "one_of"];
pub(crate) const TRAINING_KEYS: &[&str] = &["inputs", "targets", "rows"];
const SCALING_KEYS: &[&str] = &["scale", "offset", "round", "clamp"];
const COLUMN_ITEMS: usize = size_of::<Column>() / ITEM_BYTES;

/// One table for the whole input, or a list of tables that each cover `count` elements.
pub(super) fn columns(node: Node, input: &Signal) -> Result<Vec<Column>> {
    let (groups, default_count) = match node.as_list() {
        Some(groups) => (groups.collect(), 1),
        None => (vec![node], input.len()),
    };
    let mut columns = Vec::new();
    for group in groups {
        let table = group.table()?;
        table.allow(COLUMN_KEYS)?;
        let (start, count) = (columns.len(), table.optional("count", Node::count)?.unwrap_or(default_count));
        if start + count > input.len() {
            return Err(
                group.error(format!("there are more columns than the input's {}", counted(input.len(), "element")))
            );
        }
        group.spend(count * COLUMN_ITEMS)?;
        let sources = match table.get("source") {
            Some(node) => sources(node, count)?,
            None => (start..start + count).map(|index| ColumnSource::named(input.element_name(index))).collect(),
        };
        columns
            .extend(izip!(sources, encodings(&table, count)?).map(|(source, encoding)| Column::new(source, encoding)));
        stand_ins(&table, input, &mut columns[start..])?;
    }
    Ok(columns)
}

/// What the columns make of missing cells, and of categories that are not listed.
fn stand_ins(table: &Table, input: &Signal, columns: &mut [Column]) -> Result<()> {
    if table.get("categories").is_none() {
        table.forbid(&["other"], "applies only with `categories`")?;
    }
    let other = table.optional("other", |node| node.word("treatment of other categories", &["error", "none"]))?;
    columns.iter_mut().for_each(|column| column.takes_others = other == Some("none"));
    let Some((node, ty)) = table.get("missing").zip(input.declared_type()) else { return Ok(()) };
    for (number, column) in izip!(node.each(columns.len(), Node::number)?, columns) {
        if !column.encoding.apply(&number, ty).is_some_and(|value| ty.contains(&value)) {
            return Err(node.error(format!("`missing` is read like a cell, and this does not fit `{ty}`")));
        }
        column.missing = Some(number);
    }
    Ok(())
}

impl ColumnSource {
    /// The first column of this name.
    pub fn named(name: impl Into<String>) -> Self {
        Self::Name { name: name.into(), occurrence: 0 }
    }
}

fn sources(node: Node, count: usize) -> Result<Vec<ColumnSource>> {
    let Some(run) = node.as_table().filter(|table| table.get("name").is_none()) else {
        return node.each(count, source);
    };
    run.allow(&["prefix", "from", "suffix"])?;
    let from = run.require("from")?.count()?;
    let (prefix, suffix) = (run.optional("prefix", Node::str)?, run.optional("suffix", Node::str)?);
    node.spend(count * (node.span().len() / ITEM_BYTES))?;
    let source = |number| match (prefix, suffix) {
        (None, None) => ColumnSource::Number(number),
        _ => ColumnSource::named(format!("{}{number}{}", prefix.unwrap_or(""), suffix.unwrap_or(""))),
    };
    Ok((from..from + count).map(source).collect())
}

fn source(node: Node) -> Result<ColumnSource> {
    if node.as_str().is_some() {
        return node.string().map(ColumnSource::named);
    }
    let Some(table) = node.as_table() else { return node.count().map(ColumnSource::Number) };
    table.allow(&["name", "occurrence"])?;
    let nth = table.require("occurrence")?;
    let occurrence = nth.count()?.checked_sub(1).ok_or_else(|| nth.error("occurrences are counted from 1"))?;
    Ok(ColumnSource::Name { name: table.require("name")?.string()?, occurrence })
}

fn encodings(table: &Table, count: usize) -> Result<Vec<Encoding>> {
    if let Some(node) = table.get("steps") {
        table.forbid(&[SCALING_KEYS, &["threshold", "categories"]].concat(), "does not go with `steps`")?;
        let first = table.optional("first", Node::integer)?.unwrap_or_default();
        return Ok(vec![Encoding::Steps { first, thresholds: node.list_of(Node::number)?.into() }; count]);
    }
    table.forbid(&["first"], "applies only with `steps`")?;
    if let Some(node) = table.get("categories") {
        table.forbid(&[SCALING_KEYS, &["threshold"]].concat(), "does not go with `categories`")?;
        return node.each(count, |node| node.string().map(Encoding::Is));
    }
    if let Some(node) = table.get("threshold") {
        table.forbid(SCALING_KEYS, "does not go with `threshold`")?;
        return node.each(count, |node| node.number().map(Encoding::AtLeast));
    }
    if SCALING_KEYS.iter().all(|key| table.get(key).is_none()) {
        return Ok(vec![Encoding::Plain; count]);
    }
    let rounding = table.optional("round", |node| node.keyword("rounding"))?.unwrap_or(Rounding::HalfUp);
    let clamp = table.optional("clamp", |node| match <[_; 2]>::try_from(node.list_of(Node::integer)?) {
        Ok([low, high]) => Ok((low, high)),
        Err(_) => Err(node.error("`clamp` is the least and the greatest value, as in `[0, 255]`")),
    })?;
    let (scale, offset) = scaling(table, count)?;
    Ok(izip!(scale, offset)
        .map(|(scale, offset)| Encoding::Scaled { scale, offset, rounding, clamp: clamp.clone() })
        .collect())
}

fn scaling(table: &Table, count: usize) -> Result<(Vec<Number>, Vec<Number>)> {
    Ok((table.numbers("scale", count, Number::ONE)?, table.numbers("offset", count, Number::ZERO)?))
}

pub(super) fn decode(node: Node, output: &Signal) -> Result<Decode> {
    let table = node.table()?;
    table.allow(DECODE_KEYS)?;
    let column = table.optional("column", Node::string)?.unwrap_or_else(|| output.name.clone());
    if let Some(classes) = table.get("classes") {
        table.forbid(&["scale", "offset", "one_of"], "does not go with `classes`")?;
        return Ok(Decode::Classes { column, classes: classes.list_of(Node::string)? });
    }
    if let Some(classes) = table.get("one_of") {
        table.forbid(&["scale", "offset"], "does not go with `one_of`")?;
        return Ok(Decode::OneOf { column, classes: classes.each(output.len(), Node::string)? });
    }
    table.forbid(&["column"], "applies only with `classes` or `one_of`")?;
    let (scale, offset) = scaling(&table, output.len())?;
    Ok(Decode::Scaled { scale, offset })
}

pub(super) fn training(node: Node) -> Result<Training> {
    let table = node.table()?;
    table.allow(TRAINING_KEYS)?;
    let sources = |key| table.require(key)?.list_of(source);
    Ok(Training {
        inputs: sources("inputs")?,
        targets: sources("targets")?,
        rows: table.require("rows")?.str()?.into(),
    })
}
