//! Chooses how each column becomes an input.

use itertools::Itertools;
use nngen_spec::{Column as Recorded, Encoding, Names, Network, Rounding, Signal, Source, Type};

use super::cuts;
use super::feature::{Feature, code_of};
use super::numbers::quantizer;
use super::patterns::Patterns;
use crate::Error;
use crate::data::{Column, Data, Reading, Value};
use crate::decimal::between;
use crate::start::{Start, columns_of};

/// The most input values, counting each category and threshold.
const MOST_FEATURES: usize = 8192;

/// What becomes of a column of numbers.
#[derive(Clone, Copy)]
pub enum Style {
    /// Bits that each compare it with a threshold: so many a column, or as many as keep the rows apart.
    Thresholds(Option<usize>),
    Integers {
        bits: u32,
        whole_bits: u32,
    },
}

pub struct Inputs {
    /// Holds only inputs.
    pub network: Network,
    /// One for each element of those inputs.
    pub features: Vec<Feature>,
    /// Whether rows that differ may give the same inputs.
    pub is_lossy: bool,
    /// Whether every input saturates.
    clamp: bool,
}

/// An input before it has a name; each element is a column and its encoding.
struct Draft {
    stem: String,
    ty: Type,
    is_vector: bool,
    elements: Vec<(usize, Encoding)>,
}

impl Draft {
    fn one(data: &Data, column: usize, ty: Type, encoding: Encoding) -> Self {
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

impl Inputs {
    /// The inputs of `from` come first and stay as they are. New categories and thresholds are further inputs.
    pub fn choose(
        data: &Data,
        style: Style,
        clamp: bool,
        from: Option<&Start>,
        names: &mut Names,
    ) -> Result<Self, Error> {
        let mut inputs = Self { network: Network::default(), features: Vec::new(), is_lossy: false, clamp };
        let mut known = vec![Vec::new(); data.inputs.len()];
        for signal in from.iter().flat_map(|start| start.inputs()) {
            let place = |recorded: Recorded| {
                let place = data.inputs.iter().position(|column| column.source == recorded.source);
                (place.expect("every input of the spec was read"), recorded)
            };
            let elements = columns_of(signal).into_iter().map(place).collect_vec();
            elements.iter().for_each(|(column, recorded)| known[*column].push(recorded.clone()));
            inputs.push(data, signal.clone(), Type::BIT, elements)?;
        }

        let (mut drafts, mut cut_columns) = (Vec::new(), Vec::new());
        for (place, (column, known)) in data.inputs.iter().zip(&known).enumerate() {
            match (column.reading, style) {
                (Reading::Settled, _) => {}
                (Reading::Bits, _) => drafts.push(Draft::one(data, place, Type::BIT, Encoding::Plain)),
                (Reading::Categories, _) => drafts.push(Draft::bits(data, place, new_categories(column, known))),
                (Reading::Numbers, Style::Thresholds(most)) => {
                    let cuts = if from.is_some() { Vec::new() } else { cuts::first(column, most) };
                    inputs.is_lossy |= most.is_some() && cuts.len() + 1 < column.values.len();
                    cut_columns.push(place);
                    drafts.push(Draft::thresholds(data, place, cuts));
                }
                (Reading::Numbers, Style::Integers { bits, whole_bits }) => {
                    let numbers = column.values.iter().filter_map(Value::number).collect_vec();
                    let quantizer = quantizer(&numbers, bits, whole_bits, clamp);
                    inputs.is_lossy |= quantizer.is_lossy;
                    drafts.push(Draft::one(data, place, quantizer.ty, quantizer.encoding));
                }
            }
        }
        if matches!(style, Style::Thresholds(None)) && !cut_columns.is_empty() {
            drafts.extend(inputs.keep_rows_apart(data, &cut_columns, &drafts)?);
        }
        drafts.retain(|draft| !draft.elements.is_empty());
        if drafts.is_empty() && inputs.features.is_empty() {
            // No threshold tells any rows apart, but a spec that reads a table needs an input.
            let least = data.inputs[0].values[0].number().cloned().unwrap_or_default();
            drafts.push(Draft::one(data, 0, Type::BIT, Encoding::AtLeast(least)));
        }
        drafts.sort_by_key(|draft| draft.elements[0].0);
        for draft in join_vectors(drafts) {
            let signal =
                Signal::input(names.fresh(&draft.stem), draft.ty, draft.is_vector.then_some(draft.elements.len()));
            let record = |(column, encoding): (usize, Encoding)| {
                let takes_others = known[column].iter().any(|recorded| recorded.takes_others);
                (column, Recorded { takes_others, ..Recorded::new(data.inputs[column].source.clone(), encoding) })
            };
            inputs.push(data, signal, draft.ty, draft.elements.into_iter().map(record).collect())?;
        }
        Ok(inputs)
    }

    /// The further thresholds on these columns that give rows with different targets different inputs.
    fn keep_rows_apart(&self, data: &Data, columns: &[usize], drafts: &[Draft]) -> Result<Vec<Draft>, Error> {
        let elements = drafts.iter().flat_map(|draft| &draft.elements);
        let drafted: Vec<_> =
            elements.map(|(column, encoding)| Feature::new(data, *column, Type::BIT, encoding)).try_collect()?;
        let groups = Patterns::of(data, self.features.iter().chain(&drafted)).of_example;
        let cuts = cuts::parting(data, columns, &groups).take(MOST_FEATURES + 1).sorted().into_group_map();
        Ok(cuts.into_iter().map(|(column, cuts)| Draft::thresholds(data, column, cuts)).collect())
    }

    /// Adds an input, given the place of each element's column and how it is read.
    fn push(
        &mut self,
        data: &Data,
        mut signal: Signal,
        ty: Type,
        mut elements: Vec<(usize, Recorded)>,
    ) -> Result<(), Error> {
        for (column, recorded) in &mut elements {
            recorded.missing = recorded.missing.take().or_else(|| data.inputs[*column].fill.clone());
            if self.clamp {
                saturate(recorded, ty);
            }
            self.features.push(Feature::new(data, *column, ty, &recorded.encoding)?);
        }
        let is_repeated = elements.iter().any(|(column, _)| data.inputs[*column].is_repeated);
        let recorded = elements.into_iter().map(|(_, recorded)| recorded).collect_vec();
        if is_repeated || recorded != columns_of(&signal) {
            signal.source = Source::Input { ty, columns: Some(recorded) };
        }
        self.network.push(signal);
        if self.features.len() > MOST_FEATURES {
            let problem = format!("the columns are past the limit of {MOST_FEATURES} input values");
            return Err(data.error(format!("{problem}; see --ignore and --bits")));
        }
        Ok(())
    }
}

/// Makes an element take any number, or any category.
fn saturate(recorded: &mut Recorded, ty: Type) {
    let whole_type = Some((ty.low(), ty.high()));
    match &mut recorded.encoding {
        Encoding::Plain => {
            recorded.encoding =
                Encoding::Scaled { scale: 1.into(), offset: 0.into(), rounding: Rounding::HalfUp, clamp: whole_type }
        }
        Encoding::Scaled { clamp, .. } => *clamp = clamp.take().or(whole_type),
        Encoding::Is(_) => recorded.takes_others = true,
        Encoding::AtLeast(_) | Encoding::Steps { .. } => {}
    }
}

fn new_categories<'a>(column: &'a Column, known: &[Recorded]) -> impl Iterator<Item = Encoding> + use<'a> {
    let code =
        |known: &Recorded| if let Encoding::Is(category) = &known.encoding { code_of(column, category) } else { None };
    let known = known.iter().filter_map(code).collect_vec();
    let new = column.values.iter().enumerate().filter(move |(code, _)| !known.contains(code));
    new.map(|(_, value)| Encoding::Is(value.text.clone()))
}

/// Makes one vector of the columns `x[0]`, `x[1]` and so on.
fn join_vectors(drafts: Vec<Draft>) -> Vec<Draft> {
    let mut joined: Vec<Draft> = Vec::new();
    for draft in drafts {
        match (joined.last_mut(), draft.stem.strip_suffix("[0]")) {
            (Some(last), _)
                if !draft.is_vector
                    && last.is_vector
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
