//! From a table to a spec.

use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use nngen_spec::{ColumnSource, Names, Neuron, Signal, Source, Spec, counted, quoted};
use nngen_table::Table;
use rayon::prelude::*;

use crate::data::{Column, Data, Selection};
use crate::encode::{Class, Inputs, Patterns, Style, Target, Votes};
use crate::error::listed;
use crate::learn::{Learnt, Lesson, Method};
use crate::score::{self, Accuracy};
use crate::{Error, resume};

#[derive(Clone)]
pub struct Plan<'a> {
    /// The spec's name.
    pub name: String,
    pub columns: Selection,
    pub method: Method,
    /// A trained Kobylarz-Bradley spec to add the rows to.
    pub from: Option<&'a Spec>,
    /// The bits for each column of numbers; by default, enough to learn the table.
    pub bits: Option<u32>,
    /// Whether a number outside its input's range saturates, and is no error.
    pub clamp: bool,
    pub allow_errors: bool,
    pub seed: u64,
}

#[derive(serde::Serialize)]
pub struct Trained {
    #[serde(skip)]
    pub spec: Spec,
    #[serde(skip)]
    targets: Vec<ColumnSource>,
    /// The SVG of the first neuron's error surface, if it was asked for.
    #[serde(skip)]
    pub surface: Option<String>,
    pub distinct_rows: usize,
    pub input_values: usize,
    pub neurons: Vec<NeuronSummary>,
    pub training: Accuracy,
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trace: Vec<String>,
}

#[derive(serde::Serialize)]
pub struct NeuronSummary {
    pub name: String,
    pub kind: &'static str,
    /// How many terms, weights or shifts it has.
    pub terms: usize,
}

impl Trained {
    pub fn test(&self, table: &mut Table) -> Result<Accuracy, Error> {
        score::test(&self.spec, &self.targets, table)
    }
}

/// `progress` is told how many neurons are done, out of how many.
pub fn train(table: &mut Table, plan: &Plan, progress: &(dyn Fn(usize, usize) + Sync)) -> Result<Trained, Error> {
    let data = Data::read(table, &plan.columns, plan.from)?;
    let targets: Vec<_> = data.targets.iter().map(|column| Target::new(&data, column)).try_collect()?;
    plan.from.map_or(Ok(()), |spec| resume::check(spec, &targets))?;

    // Rounding the numbers can be what makes a table unlearnable, so it is tried again with more bits.
    let mut styles = styles(plan).into_iter().peekable();
    loop {
        let mut names = Names::default();
        plan.from.iter().flat_map(|spec| &spec.signals).for_each(|signal| drop(names.fresh(&signal.name)));
        let classes = targets.iter().flat_map(|target| &target.classes);
        let name = |class| Some(resume::neuron_of(plan.from?, class)?.0.to_owned());
        let outputs = classes.map(|class| name(class).unwrap_or_else(|| names.fresh(&class.stem))).collect();
        let inputs = Inputs::choose(&data, styles.next().expect("another style was there"), plan.from, &mut names)?;
        let patterns = Patterns::of(&data, &inputs.features);
        let attempt = Attempt { plan, data: &data, targets: &targets, inputs: &inputs, patterns, outputs };
        match attempt.run(progress) {
            Err(Error::Unlearnable(_)) if inputs.is_lossy && styles.peek().is_some() => {}
            Err(Error::Unlearnable(problem)) => {
                return Err(Error::Unlearnable(format!("{}: {problem}{}", data.file, attempt.rounding())));
            }
            outcome => return outcome,
        }
    }
}

fn styles(plan: &Plan) -> Vec<Style> {
    let integers = |bits: u32, whole_bits: u32| Style::Integers { bits, whole_bits, clamp: plan.clamp };
    match (&plan.method, plan.bits) {
        (Method::KobylarzBradley(_), bits) => vec![Style::Thresholds(bits.map(|bits| bits as usize))],
        (_, Some(bits)) => vec![integers(bits, bits)],
        (Method::Tlu(_), None) => [8, 12, 16, 30].map(|bits| integers(bits, 31)).into(),
        (Method::Discrete(_), None) => [3, 5, 8, 12].map(|bits| integers(bits, bits.max(8))).into(),
    }
}

/// Training with one choice of inputs.
struct Attempt<'a> {
    plan: &'a Plan<'a>,
    data: &'a Data,
    targets: &'a [Target<'a>],
    inputs: &'a Inputs,
    patterns: Patterns,
    /// The name of each class's neuron.
    outputs: Vec<String>,
}

impl Attempt<'_> {
    fn run(&self, progress: &(dyn Fn(usize, usize) + Sync)) -> Result<Trained, Error> {
        let Self { plan, data, targets, inputs, patterns, .. } = self;
        let votes = targets.iter().map(|target| target.votes(data, patterns)).collect_vec();
        let mut notes = inputs.notes.clone();
        notes.extend(data.targets.iter().filter_map(Column::lookalikes));
        match self.contradictions(&votes) {
            Some(rows) if plan.allow_errors => notes.push(rows + self.rounding()),
            Some(rows) => {
                return Err(Error::Unlearnable(format!(
                    "{rows}\ncorrect them, or pass --allow-errors to follow the majority"
                )));
            }
            None => {}
        }

        let classes = targets
            .iter()
            .zip(&votes)
            .flat_map(|(target, votes)| target.classes.iter().map(move |class| (class, votes)));
        let classes = classes.zip(&self.outputs).collect_vec();
        let (done, first_failure) = (AtomicUsize::new(0), AtomicUsize::new(usize::MAX));
        progress(0, classes.len());
        let learn = |(index, ((class, votes), name)): (usize, &((&Class, &Vec<Votes>), &String))| {
            // Those before a failure still run, so that the same one is reported every time.
            (index < first_failure.load(Ordering::Relaxed)).then(|| {
                let learnt = self.learn(class, votes, name, index);
                first_failure.fetch_min(if learnt.is_ok() { usize::MAX } else { index }, Ordering::Relaxed);
                progress(done.fetch_add(1, Ordering::Relaxed) + 1, classes.len());
                learnt
            })
        };
        let learnt: Vec<_> = classes.par_iter().enumerate().filter_map(learn).collect();

        let mut network = nngen_spec::Network { name: plan.name.clone(), ..inputs.network.clone() };
        let (mut neurons, mut trace, mut surface) = (Vec::new(), Vec::new(), None);
        for (learnt, ((class, _), name)) in learnt.into_iter().zip(&classes) {
            let learnt = learnt?;
            neurons.push(NeuronSummary {
                name: name.to_string(),
                kind: learnt.neuron.kind(),
                terms: terms(&learnt.neuron),
            });
            trace.extend(learnt.trace);
            surface = surface.or(learnt.surface);
            let mut signal = Signal::neuron(*name, learnt.neuron);
            if let Source::Neuron { decode, .. } = &mut signal.source {
                *decode = class.decode_for(name);
            }
            let id = network.push(signal);
            network.outputs.push(id);
        }
        let (distinct_rows, input_values) = (patterns.distinct.len(), inputs.features.len());
        let mut spec = Spec::new(network)?;
        let training = if matches!(plan.method, Method::KobylarzBradley(_)) {
            // The retest has shown every one of these rows to be right.
            let rows = self.rows_learnt(&votes).collect_vec();
            spec = spec.with_training(Some(data.keep(&rows)));
            Accuracy::new(data.lines.len(), data.lines.len() - rows.len())
        } else {
            score::training(&spec, patterns, input_values, targets)
        };
        if training.errors > 0 && !plan.allow_errors {
            let rows = counted(training.errors, "row");
            return Err(Error::Refused(format!("the best fit gets {rows} wrong; pass --allow-errors to write it")));
        }
        let targets = data.targets.iter().map(|column| column.source.clone()).collect();
        Ok(Trained { spec, targets, surface, distinct_rows, input_values, neurons, training, notes, trace })
    }

    fn learn(&self, class: &Class, votes: &[Votes], name: &str, index: usize) -> Result<Learnt, Error> {
        let (plan, network) = (self.plan, &self.inputs.network);
        plan.method.learn(&Lesson {
            name,
            network,
            inputs: network.ids().flat_map(|id| network.elements(id)).collect(),
            examples: votes.iter().map(|votes| votes.example(class.label, &self.patterns)).collect(),
            place: &|row| self.data.place(row),
            kept_rows: self.data.lines.partition_point(Option::is_none),
            start: plan.from.and_then(|spec| resume::neuron_of(spec, class)).map_or(&[], |(_, cell)| &cell.terms),
            allow_errors: plan.allow_errors,
            seed: plan.seed.wrapping_add(index as u64),
        })
    }

    fn rounding(&self) -> &'static str {
        if self.inputs.is_lossy { "\nthe numbers are rounded first: see --bits" } else { "" }
    }

    fn contradictions(&self, votes: &[Vec<Votes>]) -> Option<String> {
        let describe = |(target, votes): (&Target, &Votes)| {
            let rows = votes.votes.iter().map(|vote| vote.first_row).sorted();
            let says =
                rows.map(|row| format!("{} on {}", quoted(&target.column.value(row).text), self.data.place(row)));
            format!("  {} is {}", quoted(&target.column.title()), listed(says, " but "))
        };
        let all =
            self.targets.iter().zip(votes).flat_map(|(target, votes)| votes.iter().map(move |votes| (target, votes)));
        let lines = all.filter(|(_, votes)| votes.votes.len() > 1).map(describe).collect_vec();
        (!lines.is_empty())
            .then(|| format!("rows with the same inputs contradict each other:\n{}", listed(lines, "\n")))
    }

    /// The rows that no other row has outvoted.
    fn rows_learnt(&self, votes: &[Vec<Votes>]) -> impl Iterator<Item = usize> {
        let mut winners = vec![vec![None; self.patterns.distinct.len()]; votes.len()];
        for (winners, votes) in winners.iter_mut().zip(votes) {
            votes.iter().for_each(|votes| winners[votes.pattern] = Some(votes.winner().label));
        }
        (0..self.data.lines.len()).filter(move |&row| {
            let won = winners.iter().map(|winners| winners[self.patterns.of_row[row] as usize]);
            self.targets.iter().zip(won).all(|(target, won)| target.label(row).is_none_or(|label| Some(label) == won))
        })
    }
}

fn terms(neuron: &Neuron) -> usize {
    match neuron {
        Neuron::KobylarzBradley(cell) => cell.terms.len(),
        other => other.refs().count(),
    }
}
