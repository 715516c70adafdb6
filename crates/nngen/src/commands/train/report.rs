//! What `nngen train` says of its result.

use std::path::Path;

use nngen_spec::counted;
use nngen_table::Accuracy;
use nngen_train::{Found, Missing, NeuronSummary, Score, Tested, Trained};

use super::room::Room;

#[derive(serde::Serialize)]
#[serde(untagged)]
pub enum Outcome {
    /// Neurons of the kind that was asked for.
    Trained(Trained),
    Found(Found),
}

#[derive(serde::Serialize)]
pub struct Report<'a> {
    pub spec: &'a Path,
    /// The file of trained rows beside it.
    pub rows: Option<&'a Path>,
    #[serde(flatten)]
    pub outcome: &'a Outcome,
    #[serde(skip)]
    pub room: Option<&'a Room>,
    pub test: Option<Tested>,
}

impl Report<'_> {
    pub fn print(&self, as_json: bool) -> anyhow::Result<()> {
        if as_json {
            println!("{}", serde_json::to_string_pretty(self)?);
            return Ok(());
        }
        let (Outcome::Trained(Trained { notes, .. }) | Outcome::Found(Found { notes, .. })) = self.outcome;
        notes.iter().chain(self.test.iter().flat_map(|test| &test.notes)).for_each(|note| eprintln!("note: {note}"));
        match self.outcome {
            Outcome::Trained(trained) => self.print_trained(trained),
            Outcome::Found(found) => self.print_found(found),
        }
        if let Some(Tested { accuracy, deviation, .. }) = &self.test {
            accuracy.iter().for_each(|accuracy| println!("test accuracy: {accuracy}"));
            deviation.iter().for_each(|deviation| println!("test error: {deviation}"));
        }
        Ok(())
    }

    fn print_trained(&self, trained: &Trained) {
        trained.trace.iter().for_each(|step| println!("{step}"));
        let NeuronSummary { kind, unit, .. } = trained.neurons[0];
        println!(
            "wrote {}: {} with {}, on {}",
            self.spec.display(),
            counted(trained.neurons.len(), &format!("{kind} neuron")),
            counted(trained.neurons.iter().map(|neuron| neuron.terms).sum(), unit),
            counted(trained.input_values, "input value"),
        );
        if let Some(rows) = self.rows {
            println!("wrote {}: the trained rows, for --from; it is as private as the table", rows.display());
        }
        self.print_cells(trained.cells);
        print_missing(&trained.missing);
        println!("training accuracy: {}, {} distinct", trained.training, trained.distinct_rows);
    }

    fn print_found(&self, found: &Found) {
        println!("wrote {}: {}", self.spec.display(), found.chosen.model);
        self.print_cells(Some(found.chosen.cells));
        print_missing(&found.missing);
        let rows = found.held_out_rows;
        match found.chosen.score {
            Score::Accuracy(share) => {
                println!("held-out accuracy: {}", Accuracy::new(rows, ((1.0 - share) * rows as f64).round() as usize))
            }
            Score::Error { rms, explained } => {
                let (rms, percent) = (format!("{rms:.3e}").parse().unwrap_or(rms), (1000.0 * explained).floor() / 10.0);
                let rows = counted(rows, "row");
                println!("held-out error: {rms} root mean square; {percent}% of the variance explained ({rows})")
            }
        }
    }

    fn print_cells(&self, cells: Option<usize>) {
        if let Some((room, cells)) = self.room.zip(cells) {
            println!("cells: {}", room.describe(cells));
        }
    }
}

fn print_missing(&Missing { filled_cells, category_cells, rows_without_target, incomplete_rows }: &Missing) {
    let counts = [
        (filled_cells, "cell", "filled in"),
        (category_cells, "cell", "read as a category"),
        (rows_without_target, "row", "skipped for want of a target"),
        (incomplete_rows, "row", "skipped, which could not be learnt once filled in"),
    ];
    let parts = counts
        .iter()
        .filter(|(count, ..)| *count > 0)
        .map(|&(count, noun, fate)| format!("{} {fate}", counted(count, noun)));
    let parts: Vec<String> = parts.collect();
    if !parts.is_empty() {
        println!("missing values: {}", parts.join("; "));
    }
}
