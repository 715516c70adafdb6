//! A trained Kobylarz-Bradley spec that training goes on from.

use itertools::Itertools;
use nngen_spec::{
    Column, ColumnSource, Decode, Encoding, Fires, Neuron, Ref, Signal, SignalId, Source, Spec, Term, Type, Window,
    quoted,
};

use crate::Error;
use crate::kept::Kept;

pub struct Start {
    pub(crate) spec: Spec,
    pub(crate) kept: Option<Kept>,
    /// Every neuron, in port order.
    pub(crate) outputs: Vec<Output>,
}

pub(crate) struct Output {
    pub name: String,
    pub terms: Vec<Term>,
    /// The title of its target.
    pub column: String,
    /// The class that it fires for.
    pub class: String,
    /// In a target of two classes, the one that it does not fire for.
    pub otherwise: Option<String>,
}

impl Start {
    /// `kept` are the rows from the file beside the spec; a spec from 0.2.0 holds its own. A spec that training could
    /// not have written is refused.
    pub fn new(spec: Spec, kept: Option<Kept>) -> Result<Self, Error> {
        let refuse = |id: SignalId, problem: &str| {
            Error::Refused(format!("cannot go on from this spec: {} {problem}", quoted(&spec.signal(id).name)))
        };
        if let Some(&id) = spec.inputs().iter().find(|&&id| spec.signal(id).declared_type() != Some(Type::BIT)) {
            return Err(refuse(id, "is not made of bits"));
        }
        if let Some(&id) = spec.order().iter().find(|id| !spec.outputs.contains(id)) {
            return Err(refuse(id, "is not an output"));
        }
        if spec.window != Window::default() {
            return Err(Error::Refused("cannot go on from this spec: it reads windows of a recording".into()));
        }
        let mut outputs: Vec<Output> = Vec::new();
        for &id in &spec.outputs {
            let output = Output::of(&spec, spec.signal(id)).map_err(|problem| refuse(id, problem))?;
            if outputs.iter().any(|other| other.rivals(&output)) {
                return Err(refuse(id, "stands for the same class as another neuron"));
            }
            outputs.push(output);
        }
        let kept = spec.training().map(|training| Kept::new(training.clone(), false)).or(kept);
        Ok(Self { spec, kept, outputs })
    }

    /// Whether it was trained on a table without a header.
    pub fn is_numbered(&self) -> bool {
        self.columns().any(|column| matches!(column.source, ColumnSource::Number(_)))
    }

    /// Whether every row that it was trained on can be tested again.
    pub(crate) fn has_all_rows(&self) -> bool {
        self.kept.as_ref().is_some_and(|kept| !kept.partial)
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Signal> {
        self.spec.inputs().iter().map(|&id| self.spec.signal(id))
    }

    /// How each element of each input is read.
    pub(crate) fn columns(&self) -> impl Iterator<Item = Column> {
        self.inputs().flat_map(columns_of)
    }

    /// The columns that were inputs, including those that no threshold has needed yet.
    pub(crate) fn input_sources(&self) -> Vec<ColumnSource> {
        self.kept.iter().flat_map(Kept::inputs).chain(self.columns().map(|column| column.source)).unique().collect()
    }

    pub(crate) fn target_sources(&self) -> Vec<ColumnSource> {
        let is_numbered = self.is_numbered();
        let source = |output: &Output| match output.column.parse() {
            Ok(number) if is_numbered => ColumnSource::Number(number),
            _ => ColumnSource::named(&output.column),
        };
        self.kept.iter().flat_map(Kept::targets).chain(self.outputs.iter().map(source)).unique_by(title).collect()
    }
}

impl Output {
    fn of(spec: &Spec, signal: &Signal) -> Result<Self, &'static str> {
        let Source::Neuron { neuron: neuron @ Neuron::KobylarzBradley(cell), decode } = &signal.source else {
            return Err("is not a Kobylarz-Bradley neuron");
        };
        if !cell.threshold.is_one()
            || cell.fires != Fires::AtLeast
            || cell.terms.iter().any(|term| !term.weight.is_int())
        {
            return Err("does not have whole weights and fire at `>= 1`");
        }
        let is_present_input = |bit: Ref| bit.age == 0 && spec.signal(bit.signal).as_neuron().is_none();
        if !neuron.refs().all(is_present_input) {
            return Err("does not read only present inputs");
        }
        let (column, class, otherwise) = match decode {
            None => (signal.name.clone(), "1".into(), Some("0".into())),
            Some(Decode::Classes { column, classes }) if classes.len() == 2 => {
                (column.clone(), classes[1].clone(), Some(classes[0].clone()))
            }
            Some(Decode::OneOf { column, classes }) => (column.clone(), classes[0].clone(), None),
            Some(Decode::Classes { .. } | Decode::Scaled { .. }) => {
                return Err("is not shown as a class, or as one of two");
            }
        };
        Ok(Self { name: signal.name.clone(), terms: cell.terms.clone(), column, class, otherwise })
    }

    fn rivals(&self, other: &Self) -> bool {
        self.column == other.column
            && (self.class == other.class || self.otherwise.is_some() || other.otherwise.is_some())
    }

    /// The terms of a neuron that fires just where this one does not.
    pub fn opposite_terms(&self) -> Vec<Term> {
        let negated = self.terms.iter().map(|term| Term { weight: -&term.weight, bits: term.bits.clone() });
        negated.chain([Term { weight: 1.into(), bits: Vec::new() }]).collect()
    }
}

/// How each element of an input is read, whether or not the spec records it.
pub(crate) fn columns_of(input: &Signal) -> Vec<Column> {
    match &input.source {
        Source::Input { columns: Some(columns), .. } => columns.clone(),
        Source::Input { columns: None, .. } | Source::Neuron { .. } => {
            input.element_names().map(|name| Column::new(ColumnSource::named(name), Encoding::Plain)).collect()
        }
    }
}

/// What a column is called in a spec's outputs and in messages: the header's name, or the number where there is none.
pub(crate) fn title(source: &ColumnSource) -> String {
    match source {
        ColumnSource::Name { name, occurrence: 0 } => name.clone(),
        ColumnSource::Name { name, occurrence } => format!("{name}_{}", occurrence + 1),
        ColumnSource::Number(number) => number.to_string(),
    }
}
