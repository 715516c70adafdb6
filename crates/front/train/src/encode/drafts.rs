//! Chooses what each column becomes.

use itertools::Itertools;
use nngen_spec::{Column as Recorded, Encoding, Type};

use super::cuts;
use super::feature::{Feature, code_of};
use super::numbers::{Quantizer, quantizer, shifted, spread};
use super::patterns::Patterns;
use crate::Error;
use crate::data::{Column, Data, Reading, Value};
use crate::decimal::between;

/// The most values that a neuron can read, counting each category and threshold of each sample in a window.
pub const MOST_FEATURES: usize = 8192;

/// What becomes of a column of numbers.
#[derive(Clone, Copy)]
pub enum Style {
    /// Bits that each compare it with a threshold: so many a column, or as many as keep the rows apart.
    Thresholds(Option<usize>),
    /// An integer of `bits`, or of up to `whole_bits` if the numbers are whole.
    Integers { bits: u32, whole_bits: u32 },
    /// An integer that fills its type, of so many bits or as many as suit it.
    Spread(Option<u32>),
}

/// A signal before it has a name; each element is a column and its encoding.
pub struct Draft {
    pub stem: String,
    pub ty: Type,
    pub is_vector: bool,
    pub elements: Vec<(usize, Encoding)>,
}

impl Draft {
    pub fn one(data: &Data, column: usize, ty: Type, encoding: Encoding) -> Self {
        Self { stem: data.inputs[column].stem(), ty, is_vector: false, elements: vec![(column, encoding)] }
    }

    fn bits(data: &Data, column: usize, encodings: impl Iterator<Item = Encoding>) -> Self {
        let elements = encodings.map(|encoding| (column, encoding)).collect_vec();
        Self { stem: data.inputs[column].stem(), ty: Type::BIT, is_vector: elements.len() > 1, elements }
    }

    fn thresholds(data: &Data, column: usize, cuts: Vec<usize>) -> Self {
        let number = |code: usize| data.inputs[column].values[code].number().expect("the column is all numbers");
        Self::bits(data, column, cuts.into_iter().map(|cut| Encoding::AtLeast(between(number(cut - 1), number(cut)))))
    }
}

/// What the columns add to the inputs that are `known` for each, in their order; and whether rows that differ may then
/// give the same values.
pub fn choose(data: &Data, style: Style, clamp: bool, known: &[Vec<Recorded>]) -> Result<(Vec<Draft>, bool), Error> {
    let is_first = known.iter().all(Vec::is_empty);
    let (mut drafts, mut cut_columns, mut is_lossy) = (Vec::new(), Vec::new(), false);
    for (place, (column, known)) in data.inputs.iter().zip(known).enumerate() {
        let numbers = column.values.iter().filter_map(Value::number).collect_vec();
        let mut integer = |quantizer: Quantizer| {
            is_lossy |= quantizer.is_lossy;
            Draft::one(data, place, quantizer.ty, quantizer.encoding)
        };
        drafts.push(match (column.reading, style, &column.sensor) {
            (Reading::Settled, ..) => continue,
            (Reading::Bits, ..) => Draft::one(data, place, Type::BIT, Encoding::Plain),
            (Reading::Categories, ..) => Draft::bits(data, place, new_categories(column, known)),
            (Reading::Numbers, Style::Thresholds(most), _) => {
                let cuts = if is_first { cuts::first(column, most) } else { Vec::new() };
                is_lossy |= most.is_some() && cuts.len() + 1 < column.values.len();
                cut_columns.push(place);
                Draft::thresholds(data, place, cuts)
            }
            (Reading::Numbers, Style::Integers { bits, whole_bits }, None) => {
                integer(quantizer(&numbers, bits, whole_bits, clamp))
            }
            (Reading::Numbers, Style::Integers { bits, whole_bits }, Some(sensor)) => {
                integer(shifted(&numbers, sensor, bits, whole_bits))
            }
            (Reading::Numbers, Style::Spread(bits), None) => integer(spread(column, bits)),
            (Reading::Numbers, Style::Spread(_), Some(sensor)) => Draft::one(data, place, sensor.ty, sensor.encoding()),
        });
    }
    if matches!(style, Style::Thresholds(None)) && !cut_columns.is_empty() {
        drafts.extend(keep_rows_apart(data, &cut_columns, known, &drafts)?);
    }
    drafts.retain(|draft| !draft.elements.is_empty());
    if drafts.is_empty() && is_first {
        // No threshold tells any rows apart, but a spec that reads a table needs an input.
        let least = data.inputs[0].values[0].number().cloned().unwrap_or_default();
        drafts.push(Draft::one(data, 0, Type::BIT, Encoding::AtLeast(least)));
    }
    drafts.sort_by_key(|draft| draft.elements[0].0);
    Ok((drafts, is_lossy))
}

/// The further thresholds on these columns that give rows with different targets different inputs.
fn keep_rows_apart(
    data: &Data,
    columns: &[usize],
    known: &[Vec<Recorded>],
    drafts: &[Draft],
) -> Result<Vec<Draft>, Error> {
    let known =
        known.iter().enumerate().flat_map(|(column, known)| known.iter().map(move |known| (column, &known.encoding)));
    let drafted = drafts.iter().flat_map(|draft| &draft.elements).map(|(column, encoding)| (*column, encoding));
    let features: Vec<_> =
        known.chain(drafted).map(|(column, encoding)| Feature::new(data, column, Type::BIT, encoding)).try_collect()?;
    let groups = Patterns::of(data, &features).of_example;
    let cuts = cuts::parting(data, columns, &groups).take(MOST_FEATURES + 1).sorted().dedup().into_group_map();
    Ok(cuts.into_iter().map(|(column, cuts)| Draft::thresholds(data, column, cuts)).collect())
}

fn new_categories<'a>(column: &'a Column, known: &[Recorded]) -> impl Iterator<Item = Encoding> + use<'a> {
    let code =
        |known: &Recorded| if let Encoding::Is(category) = &known.encoding { code_of(column, category) } else { None };
    let known = known.iter().filter_map(code).collect_vec();
    let new = column.values.iter().enumerate().filter(move |(code, _)| !known.contains(code));
    new.map(|(_, value)| Encoding::Is(value.text.clone()))
}

/// Makes one vector of the columns `x[0]`, `x[1]` and so on.
pub fn join_vectors(data: &Data, drafts: Vec<Draft>) -> Vec<Draft> {
    let mut joined: Vec<Draft> = Vec::new();
    for draft in drafts {
        match (joined.last_mut(), draft.stem.strip_suffix("[0]")) {
            (Some(last), _)
                if !draft.is_vector
                    && last.is_vector
                    && (last.ty == draft.ty
                        || [&*last, &draft].iter().all(|each| data.inputs[each.elements[0].0].sensor.is_none()))
                    && draft.stem == format!("{}[{}]", last.stem, last.elements.len()) =>
            {
                last.ty = Type::narrowest(&last.ty.low().min(draft.ty.low()), &last.ty.high().max(draft.ty.high()));
                last.elements.extend(draft.elements);
            }
            (_, Some(stem)) if !draft.is_vector => {
                joined.push(Draft { stem: stem.to_owned(), is_vector: true, ..draft })
            }
            _ => joined.push(draft),
        }
    }
    joined
}
