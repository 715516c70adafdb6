//! A recording as a table with a row for each window.

use std::collections::VecDeque;

use nngen_spec::{Window, counted, format_number};
use nngen_table::{Row, Table};

use crate::{Error, Layout};

/// Windows that overlap repeat their samples, so the text can be far longer than the recording.
const MOST_BYTES: usize = 256 << 20;

/// CSV with a window every `step` samples of these columns, in the model's order, under the names `c0`, `c1` and so on.
/// A last column, `label`, has the label of the window's last sample.
pub fn unroll(
    table: &mut Table,
    columns: &[usize],
    label: Option<usize>,
    layout: &Layout,
    step: usize,
) -> Result<Vec<u8>, Error> {
    if columns.len() != layout.channels() {
        return Err(Error::Channels { channels: layout.channels(), columns: columns.len() });
    }
    let window = Window { length: layout.length(), stride: step };
    let mut csv = csv::Writer::from_writer(Vec::new());
    let names = layout.elements().map(|element| format!("c{element}")).chain(label.map(|_| "label".into()));
    csv.write_record(names).expect("memory takes any text");
    // The newest is first.
    let mut samples = VecDeque::<Vec<String>>::new();
    while let Some(row) = table.next_row()? {
        samples.push_front(columns.iter().map(|&column| cell(&row, column)).collect::<Result<_, _>>()?);
        samples.truncate(window.length);
        if window.gives_result(row.position()) {
            let cells =
                layout.elements().map(|element| layout.place(element)).map(|(age, channel)| &*samples[age][channel]);
            csv.write_record(cells.chain(label.map(|label| row.text(label)))).expect("memory takes any text");
        }
        if csv.get_ref().len() > MOST_BYTES {
            let problem =
                format!("its windows are past the limit of {} MiB; give a shorter recording", MOST_BYTES >> 20);
            return Err(table.error(problem).into());
        }
    }
    if samples.len() < window.length {
        return Err(table
            .error(format!("it has {}, which is less than one window", counted(samples.len(), "row")))
            .into());
    }
    Ok(csv.into_inner().expect("memory takes any text"))
}

/// A cell that reads the same under the default options.
fn cell(row: &Row, column: usize) -> Result<String, nngen_table::Error> {
    if row.is_missing(column) || row.boolean(column).is_some() {
        return Ok(row.text(column).into());
    }
    // With an exponent, the point cannot be taken to separate thousands.
    let text = format_number(&row.number(column)?);
    Ok(if text.contains('.') { text + "e0" } else { text })
}
