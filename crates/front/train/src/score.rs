//! How well a spec does on another table, read just as `nngen eval` reads it.

use nngen_reference::Reference;
use nngen_spec::{Int, Spec, counted};
use nngen_table::{Accuracy, Deviation, Expected, Inputs, Score, Table};

use crate::Error;

#[derive(Debug, serde::Serialize)]
pub struct Tested {
    #[serde(flatten)]
    pub accuracy: Option<Accuracy>,
    #[serde(flatten)]
    pub deviation: Option<Deviation>,
    /// Rows that `eval` would refuse. They count as wrong, or for a quantity not at all.
    pub unread_rows: usize,
    pub notes: Vec<String>,
}

pub fn test(spec: &Spec, table: &mut Table) -> Result<Tested, Error> {
    let inputs = Inputs::bind(spec, table, false)?;
    let expected = Expected::bind(spec, table, false)?;
    let (mut reference, mut score) = (Reference::new(spec), Score::default());
    let (mut unread_rows, mut first_fault) = (0, None);
    // The sample before stands in for one that cannot be read, so that windows keep their places.
    let elements = spec.inputs().iter().flat_map(|&id| &spec.signal(id).initial);
    let mut sample: Vec<Int> = elements.map(|initial| initial.floor()).collect();
    while let Some(row) = table.next_row()? {
        let mut values = Vec::new();
        match inputs.read(&row, &mut values) {
            Ok(()) => {
                sample = values;
                expected.score(&row, &reference.step(&sample), &mut score);
            }
            Err(fault) => {
                reference.step(&sample);
                if expected.score_unread(&row, &mut score) || spec.has_state() {
                    unread_rows += 1;
                    first_fault.get_or_insert(fault);
                }
            }
        }
    }
    let (accuracy, deviation, mut notes) = (score.accuracy(), score.deviation(), table.notes());
    if accuracy.is_none() && deviation.is_none() {
        return Err(first_fault.unwrap_or_else(|| table.error("there are no rows with a target to test on")).into());
    }
    notes.extend(first_fault.map(|fault| {
        let fate = match (spec.has_state(), accuracy) {
            (true, _) => "replaced by the row before",
            (false, Some(_)) => "counted as wrong",
            (false, None) => "left out",
        };
        format!(
            "the spec cannot read {}, {fate}; train with --clamp to take any number or category, and with --fill \
             to take missing cells. The first is {fault}",
            counted(unread_rows, "test row")
        )
    }));
    Ok(Tested { accuracy, deviation, unread_rows, notes })
}
