//! Training with one choice of inputs.

use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use nngen_reference::Reference;
use nngen_spec::{Names, Neuron, Signal, Source, Spec, Window, counted, quoted};
use nngen_table::Accuracy;
use rayon::prelude::*;

use crate::Error;
use crate::data::{Column, Data};
use crate::encode::{Class, Inputs, Patterns, Style, Target, Votes, decode_for};
use crate::error::listed;
use crate::kept::Kept;
use crate::learn::{Learnt, Lesson, Method};
use crate::plan::{NeuronSummary, Plan, Trained};

const ROWS_AT_ONCE: usize = 4096;

/// Is told how many neurons are done, out of how many.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

pub struct Attempt<'a> {
    plan: &'a Plan<'a>,
    data: &'a Data,
    targets: &'a [Target<'a>],
    inputs: Inputs,
    patterns: Patterns,
    /// The name of each class's neuron.
    outputs: Vec<String>,
}

impl<'a> Attempt<'a> {
    pub fn new(plan: &'a Plan, data: &'a Data, targets: &'a [Target], style: Style) -> Result<Self, Error> {
        let mut names = Names::default();
        plan.from.iter().flat_map(|start| &start.spec.signals).for_each(|signal| _ = names.take(&signal.name));
        let classes = targets.iter().flat_map(|target| &target.classes);
        let outputs = classes.map(|class| class.old_name.clone().unwrap_or_else(|| names.fresh(&class.stem))).collect();
        let inputs = Inputs::choose(data, style, plan.clamp, plan.from, &mut names)?;
        let patterns = Patterns::of(data, &inputs.features);
        Ok(Self { plan, data, targets, inputs, patterns, outputs })
    }

    pub fn run(&self, progress: Progress) -> Result<Trained, Error> {
        let Self { plan, data, targets, inputs, patterns, .. } = self;
        let votes = targets.iter().map(|target| Votes::count(target, data, patterns)).collect_vec();
        let mut notes = data.notes.clone();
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
            // Rows in the spec itself are its own for sure, and its terms may have been edited on purpose.
            let has_own_rows = plan.from.is_some_and(|start| start.spec.training().is_some());
            if learnt.kept_errors > 0 && class.old_name.is_some() && !has_own_rows {
                return Err(Error::Refused(format!(
                    "{} gets {} wrong, so the .rows file beside the spec is not its own, or the spec was edited; move \
                     that file away to go on from the terms alone",
                    quoted(name),
                    counted(learnt.kept_errors, "kept row"),
                )));
            }
            neurons.push(NeuronSummary {
                name: name.to_string(),
                kind: learnt.neuron.kind(),
                terms: terms(&learnt.neuron),
                unit: plan.method.unit(),
            });
            trace.extend(learnt.trace);
            surface = surface.or(learnt.surface);
            let mut signal = Signal::neuron(*name, learnt.neuron);
            if let Source::Neuron { decode, .. } = &mut signal.source {
                *decode = decode_for(&class.decode, name);
            }
            let id = network.push(signal);
            network.outputs.push(id);
        }
        let (distinct_rows, input_values) = (patterns.distinct.len(), inputs.features.len() * data.window.length);
        let spec = Spec::new(network)?;
        let (training, kept) = if matches!(plan.method, Method::KobylarzBradley(_)) {
            // The retest has shown every one of these rows to be right.
            let rows = self.rows_learnt(&votes).collect_vec();
            let can_go_on =
                data.window == Window::default() && data.inputs.iter().all(|column| column.sensor.is_none());
            let kept =
                can_go_on.then(|| Kept::new(data.keep(&rows), plan.from.is_some_and(|start| !start.has_all_rows())));
            (Accuracy::new(data.examples.len(), data.examples.len() - rows.len()), kept)
        } else {
            (self.accuracy(&spec), None)
        };
        if training.errors > 0 && !plan.allow_errors {
            let rows = counted(training.errors, "row");
            return Err(Error::Refused(format!("the best fit gets {rows} wrong; pass --allow-errors to write it")));
        }
        let missing = data.missing;
        Ok(Trained {
            spec,
            kept,
            surface,
            distinct_rows,
            input_values,
            neurons,
            training,
            cells: None,
            missing,
            notes,
            trace,
        })
    }

    /// By the reference evaluator. The spec has an output for each class of each target, in order.
    fn accuracy(&self, spec: &Spec) -> Accuracy {
        let (data, mut reference, mut outputs) = (self.data, Reference::new(spec), Vec::<i64>::new());
        for rows in &(0..data.lines.len()).chunks(ROWS_AT_ONCE) {
            let inputs = rows.flat_map(|row| self.inputs.ports.iter().map(move |port| port.at(data, row).into()));
            outputs.extend(reference.par_run::<i64>(&inputs.collect_vec()));
        }
        let is_wrong = |&&row: &&usize| {
            let wanted =
                |target: &'a Target| target.classes.iter().map(move |class| Some(target.label(row)? == class.label));
            let fired = &outputs[row * spec.outputs.len()..];
            self.targets.iter().flat_map(wanted).zip(fired).any(|(wanted, &fired)| wanted == Some(fired != 1))
        };
        Accuracy::new(data.examples.len(), data.examples.iter().filter(is_wrong).count())
    }

    fn learn(&self, class: &Class, votes: &[Votes], name: &str, index: usize) -> Result<Learnt, Error> {
        let (plan, network) = (self.plan, &self.inputs.network);
        plan.method.learn(&Lesson {
            name,
            network,
            inputs: self.inputs.references(),
            examples: votes.iter().map(|votes| votes.example(class.label, &self.patterns)).collect(),
            place: &|row| self.data.place(row),
            kept_rows: self.data.lines.partition_point(Option::is_none),
            start: &class.start,
            allow_errors: plan.allow_errors,
            seed: plan.seed.wrapping_add(index as u64),
        })
    }

    /// Whether rows that differ may have the same inputs.
    pub fn is_lossy(&self) -> bool {
        self.inputs.is_lossy
    }

    pub fn rounding(&self) -> &'static str {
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
        let examples = self.data.examples.iter().zip(&self.patterns.of_example);
        examples
            .filter(move |&(&row, &pattern)| {
                let won = winners.iter().map(|winners| winners[pattern as usize]);
                self.targets
                    .iter()
                    .zip(won)
                    .all(|(target, won)| target.label(row).is_none_or(|label| Some(label) == won))
            })
            .map(|(&row, _)| row)
    }
}

fn terms(neuron: &Neuron) -> usize {
    match neuron {
        Neuron::KobylarzBradley(cell) => cell.terms.len(),
        other => other.refs().count(),
    }
}
