//! Chooses how each column becomes an input.

use itertools::Itertools;
use nngen_spec::{Column as Recorded, ColumnSource, Encoding, Names, Network, Signal, Source, Spec, Type};

use super::feature::{Feature, code_of};
use super::numbers::{between, quantizer};
use super::reading::Reading;
use super::{MOST_FEATURES, Patterns, cuts};
use crate::data::{Column, Data, Value};
use crate::{Error, resume};

/// What becomes of a column of numbers.
#[derive(Clone, Copy)]
pub enum Style {
    /// Bits that each compare it with a threshold: so many a column, or as many as keep the rows apart.
    Thresholds(Option<usize>),
    Integers {
        bits: u32,
        whole_bits: u32,
        clamp: bool,
    },
}

pub struct Inputs {
    /// Holds only inputs.
    pub network: Network,
    /// One for each element of those inputs.
    pub features: Vec<Feature>,
    /// Whether rows that differ may give the same inputs.
    pub is_lossy: bool,
    /// Readings that the user may not expect.
    pub notes: Vec<String>,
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
    pub fn choose(data: &Data, style: Style, from: Option<&Spec>, names: &mut Names) -> Result<Self, Error> {
        let mut inputs = Self { network: Network::default(), features: Vec::new(), is_lossy: false, notes: Vec::new() };
        let mut known = vec![Vec::new(); data.inputs.len()];
        for signal in from.iter().flat_map(|spec| spec.inputs().iter().map(|&id| spec.signal(id))) {
            let place = |source: &ColumnSource| data.inputs.iter().position(|column| column.source == *source);
            let elements =
                resume::columns(signal).into_iter().filter_map(|each| Some((place(&each.source)?, each.encoding)));
            let elements = elements.collect_vec();
            elements.iter().for_each(|(column, encoding)| known[*column].push(encoding.clone()));
            inputs.push(data, signal.clone(), Type::BIT, &elements)?;
        }

        let (mut drafts, mut cut_columns) = (Vec::new(), Vec::new());
        for (place, (column, known)) in data.inputs.iter().zip(&known).enumerate() {
            match (Reading::of(data, column, known, &mut inputs.notes)?, style) {
                (Reading::Settled, _) => {}
                (Reading::Bits, _) => drafts.push(Draft::one(data, place, Type::BIT, Encoding::Plain)),
                (Reading::Categories, _) => drafts.push(Draft::bits(data, place, new_categories(column, known))),
                (Reading::Numbers, Style::Thresholds(most)) => {
                    let cuts = if from.is_some() { Vec::new() } else { cuts::first(column, most) };
                    inputs.is_lossy |= most.is_some() && cuts.len() + 1 < column.values.len();
                    cut_columns.push(place);
                    drafts.push(Draft::thresholds(data, place, cuts));
                }
                (Reading::Numbers, Style::Integers { bits, whole_bits, clamp }) => {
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
            inputs.add(data, &draft, names.fresh(&draft.stem))?;
        }
        Ok(inputs)
    }

    /// The further thresholds on these columns that give rows with different targets different inputs.
    fn keep_rows_apart(&self, data: &Data, columns: &[usize], drafts: &[Draft]) -> Result<Vec<Draft>, Error> {
        let elements = drafts.iter().flat_map(|draft| &draft.elements);
        let drafted: Vec<_> =
            elements.map(|(column, encoding)| Feature::new(data, *column, Type::BIT, encoding)).try_collect()?;
        let groups = Patterns::of(data, self.features.iter().chain(&drafted)).of_row;
        let cuts = cuts::parting(data, columns, &groups).take(MOST_FEATURES + 1).sorted().into_group_map();
        Ok(cuts.into_iter().map(|(column, cuts)| Draft::thresholds(data, column, cuts)).collect())
    }

    fn add(&mut self, data: &Data, draft: &Draft, name: String) -> Result<(), Error> {
        let mut signal = Signal::input(name, draft.ty, draft.is_vector.then_some(draft.elements.len()));
        let record = |(column, encoding): &(usize, Encoding)| Recorded {
            source: data.inputs[*column].source.clone(),
            encoding: encoding.clone(),
        };
        let recorded = draft.elements.iter().map(record).collect_vec();
        if recorded != resume::columns(&signal)
            || draft.elements.iter().any(|(column, _)| data.inputs[*column].is_repeated)
        {
            signal.source = Source::Input { ty: draft.ty, columns: Some(recorded) };
        }
        self.push(data, signal, draft.ty, &draft.elements)
    }

    fn push(&mut self, data: &Data, signal: Signal, ty: Type, elements: &[(usize, Encoding)]) -> Result<(), Error> {
        self.network.push(signal);
        for (column, encoding) in elements {
            self.features.push(Feature::new(data, *column, ty, encoding)?);
        }
        if self.features.len() > MOST_FEATURES {
            let problem = format!("the columns are past the limit of {MOST_FEATURES} input values");
            return Err(Error::Refused(format!("{}: {problem}; see --ignore and --bits", data.file)));
        }
        Ok(())
    }
}

fn new_categories<'a>(column: &'a Column, known: &[Encoding]) -> impl Iterator<Item = Encoding> + use<'a> {
    let code =
        |encoding: &Encoding| if let Encoding::Is(category) = encoding { code_of(column, category) } else { None };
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
