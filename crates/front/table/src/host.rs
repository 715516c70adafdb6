//! What a spec leaves to the host, for a program to read.

use nngen_spec::{Column, Decode, Encoding, Int, Keyword, Number, Signal, Source, Spec};
use serde::Serialize;

use crate::origin::Origin;

/// All that happens between a table and the ports. Numbers are the nearest floats; the spec has them exactly.
#[derive(Debug, Serialize)]
pub struct Host {
    inputs: Vec<Reading>,
    outputs: Vec<Showing>,
}

/// Consecutive elements of an input that are read alike.
#[derive(Debug, Serialize)]
struct Reading {
    input: String,
    first_element: usize,
    /// One for each of the elements.
    columns: Vec<Origin>,
    #[serde(flatten)]
    conversion: Conversion,
    #[serde(skip_serializing_if = "Option::is_none")]
    missing: Option<f64>,
}

#[derive(Debug, Serialize)]
#[serde(tag = "conversion", rename_all = "snake_case")]
enum Conversion {
    Scale { scale: f64, offset: f64, round: &'static str, clamp: Option<[f64; 2]> },
    Threshold { threshold: f64 },
    Steps { first: f64, steps: Vec<f64> },
    Category { category: String, takes_others: bool },
    None,
}

#[derive(Debug, Serialize)]
struct Showing {
    output: String,
    #[serde(flatten)]
    meaning: Meaning,
}

#[derive(Debug, Serialize)]
#[serde(tag = "meaning", rename_all = "snake_case")]
enum Meaning {
    Scale { scale: Vec<f64>, offset: Vec<f64> },
    Classes { column: String, classes: Vec<String> },
    OneOf { column: String, classes: Vec<String> },
}

impl Host {
    /// Ports that the host passes on as they are do not appear.
    pub fn of(spec: &Spec) -> Self {
        let inputs = spec.inputs().iter().flat_map(|&id| readings(spec.signal(id))).collect();
        Self { inputs, outputs: spec.outputs.iter().filter_map(|&id| showing(spec.signal(id))).collect() }
    }
}

fn readings(input: &Signal) -> Vec<Reading> {
    let Source::Input { columns: Some(columns), .. } = &input.source else { return Vec::new() };
    let are_alike =
        |a: &Column, b: &Column| (&a.encoding, &a.missing, a.takes_others) == (&b.encoding, &b.missing, b.takes_others);
    let mut next = 0;
    let reading = |run: &[Column]| {
        next += run.len();
        Reading {
            input: input.name.clone(),
            first_element: next - run.len(),
            columns: run.iter().map(|column| (&column.source).into()).collect(),
            conversion: conversion(&run[0]),
            missing: run[0].missing.as_ref().map(float),
        }
    };
    columns.chunk_by(are_alike).map(reading).collect()
}

fn conversion(column: &Column) -> Conversion {
    let whole = |value: &Int| value.to_f64().value();
    match &column.encoding {
        Encoding::Plain => Conversion::None,
        Encoding::Scaled { scale, offset, rounding, clamp } => Conversion::Scale {
            scale: float(scale),
            offset: float(offset),
            round: rounding.word(),
            clamp: clamp.as_ref().map(|(low, high)| [low, high].map(whole)),
        },
        Encoding::AtLeast(threshold) => Conversion::Threshold { threshold: float(threshold) },
        Encoding::Steps { first, thresholds } => Conversion::Steps { first: whole(first), steps: floats(thresholds) },
        Encoding::Is(category) => {
            Conversion::Category { category: category.clone(), takes_others: column.takes_others }
        }
    }
}

fn showing(output: &Signal) -> Option<Showing> {
    let Source::Neuron { decode: Some(decode), .. } = &output.source else { return None };
    let meaning = match decode.clone() {
        Decode::Scaled { scale, offset } => Meaning::Scale { scale: floats(&scale), offset: floats(&offset) },
        Decode::Classes { column, classes } => Meaning::Classes { column, classes },
        Decode::OneOf { column, classes } => Meaning::OneOf { column, classes },
    };
    Some(Showing { output: output.name.clone(), meaning })
}

fn float(number: &Number) -> f64 {
    number.to_f64().value()
}

fn floats(numbers: &[Number]) -> Vec<f64> {
    numbers.iter().map(float).collect()
}
