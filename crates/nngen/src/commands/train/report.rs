//! What `nngen train` says of its result.

use std::path::Path;

use nngen_spec::counted;
use nngen_train::{Missing, NeuronSummary, Tested, Trained};

#[derive(serde::Serialize)]
pub struct Report<'a> {
    pub spec: &'a Path,
    /// The file of trained rows beside it.
    pub rows: Option<&'a Path>,
    #[serde(flatten)]
    pub trained: &'a Trained,
    pub test: Option<Tested>,
}

impl Report<'_> {
    pub fn print(&self, as_json: bool) -> anyhow::Result<()> {
        if as_json {
            println!("{}", serde_json::to_string_pretty(self)?);
            return Ok(());
        }
        let Self { spec, rows, trained, test } = self;
        trained.notes.iter().chain(test.iter().flat_map(|test| &test.notes)).for_each(|note| eprintln!("note: {note}"));
        trained.trace.iter().for_each(|step| println!("{step}"));
        let NeuronSummary { kind, unit, .. } = trained.neurons[0];
        println!(
            "wrote {}: {} with {}, on {}",
            spec.display(),
            counted(trained.neurons.len(), &format!("{kind} neuron")),
            counted(trained.neurons.iter().map(|neuron| neuron.terms).sum(), unit),
            counted(trained.input_values, "input value"),
        );
        if let Some(rows) = rows {
            println!("wrote {}: the trained rows, for --from; it is as private as the table", rows.display());
        }
        print_missing(&trained.missing);
        println!("training accuracy: {}, {} distinct", trained.training, trained.distinct_rows);
        if let Some(Tested { accuracy, deviation, .. }) = test {
            accuracy.iter().for_each(|accuracy| println!("test accuracy: {accuracy}"));
            deviation.iter().for_each(|deviation| println!("test rows are off by {deviation}"));
        }
        Ok(())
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
