//! How many rows a spec gets right, by the reference evaluator.

use nngen_reference::Reference;
use nngen_spec::{ColumnSource, Spec};
use nngen_table::{Expected, Inputs, Table};

use crate::Error;
use crate::encode::{Patterns, Target};

const ROWS_AT_ONCE: usize = 4096;

/// A row is right if every target that it gives is right.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Accuracy {
    pub rows: usize,
    pub errors: usize,
    pub accuracy: f64,
}

impl Accuracy {
    pub(crate) fn new(rows: usize, errors: usize) -> Self {
        Self { rows, errors, accuracy: (rows - errors) as f64 / rows as f64 }
    }
}

impl std::fmt::Display for Accuracy {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        // Rounded down, so that only a perfect score shows as 100%.
        let percent = ((self.rows - self.errors) * 1000 / self.rows) as f64 / 10.0;
        write!(f, "{percent}% ({} of {} rows right)", self.rows - self.errors, self.rows)
    }
}

/// Scores the rows that were trained on. The spec has an output for each class of each target, in order.
pub(crate) fn training(spec: &Spec, patterns: &Patterns, width: usize, targets: &[Target]) -> Accuracy {
    let mut reference = Reference::new(spec);
    let mut outputs: Vec<i64> = Vec::new();
    for chunk in patterns.distinct.chunks(ROWS_AT_ONCE) {
        let mut inputs = vec![0; chunk.len() * width];
        for (pattern, row) in chunk.iter().zip(inputs.chunks_mut(width)) {
            pattern.iter().for_each(|&(feature, value)| row[feature as usize] = value.into());
        }
        outputs.extend(reference.par_run(&inputs));
    }
    let is_wrong = |&(row, &pattern): &(usize, &u32)| {
        let classes =
            targets.iter().flat_map(|target| target.classes.iter().map(|class| (class.label, target.label(row))));
        let fired = &outputs[pattern as usize * spec.outputs.len()..];
        classes
            .zip(fired)
            .any(|((class, wanted), &fired)| wanted.is_some_and(|wanted| (wanted == class) != (fired == 1)))
    };
    Accuracy::new(patterns.of_row.len(), patterns.of_row.iter().enumerate().filter(is_wrong).count())
}

/// Scores another table, read just as `nngen eval` reads it.
pub(crate) fn test(spec: &Spec, targets: &[ColumnSource], table: &mut Table) -> Result<Accuracy, Error> {
    let inputs = Inputs::bind(spec, table, false)?;
    let expected = Expected::bind(spec, table, false)?;
    let places: Vec<usize> = targets.iter().filter_map(|source| table.find(source)).collect();
    let mut reference = Reference::new(spec);
    let (mut rows, mut errors, mut values) = (0, 0, Vec::new());
    while let Some(row) = table.next_row()? {
        if places.iter().any(|&place| !row.text(place).is_empty()) {
            values.clear();
            inputs.read(&row, &mut values)?;
            rows += 1;
            errors += usize::from(expected.check(&row, &reference.step(&values)).is_err());
        }
    }
    if rows == 0 {
        return Err(table.error("there are no rows with a target to test on").into());
    }
    Ok(Accuracy::new(rows, errors))
}
