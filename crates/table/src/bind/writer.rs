//! Outputs as CSV.

use std::io::{self, Write};

use nngen_spec::{Int, Spec};
use rustc_hash::FxHashMap;

use super::Value;
use super::shown::{Content, Shown, as_text, columns, scaled};

/// The most scaled values whose text is remembered.
const MOST_REMEMBERED: usize = 1 << 16;

/// Writes a header, then rows of outputs as the spec's `[decode]` shows them.
pub struct Writer<W: Write> {
    csv: csv::Writer<W>,
    columns: Vec<Shown>,
    width: usize,
    /// By place and value. Scores recur, and exact fractions are slow to print.
    remembered: FxHashMap<(usize, Int), String>,
}

impl<W: Write> Writer<W> {
    /// With `raw`, `[decode]` is passed over, and cells are the ports' own values.
    pub fn new(out: W, spec: &Spec, raw: bool) -> io::Result<Self> {
        let mut csv = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(out);
        let columns = columns(spec, raw);
        csv.write_record(columns.iter().map(|column| as_text(&column.name).into_owned())).map_err(plain)?;
        let width = spec.outputs.iter().map(|&id| spec.signal(id).len()).sum();
        Ok(Self { csv, columns, width, remembered: FxHashMap::default() })
    }

    /// Writes any number of rows, laid end to end.
    pub fn write<T: Value>(&mut self, rows: &[T]) -> io::Result<()> {
        rows.chunks_exact(self.width).try_for_each(|row| self.write_row(row)).map_err(plain)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.csv.flush()
    }

    fn write_row<T: Value>(&mut self, outputs: &[T]) -> csv::Result<()> {
        for column in &self.columns {
            match &column.content {
                Content::Integer { place } => match outputs[*place].small() {
                    Some(value) => self.csv.write_field(itoa::Buffer::new().format(value))?,
                    None => self.csv.write_field(outputs[*place].clone().into().to_string())?,
                },
                Content::Scaled { place, scale, offset } => {
                    if self.remembered.len() == MOST_REMEMBERED {
                        self.remembered.clear();
                    }
                    let entry = self.remembered.entry((*place, outputs[*place].clone().into()));
                    self.csv
                        .write_field(entry.or_insert_with_key(|(_, value)| scaled(value.clone(), scale, offset)))?;
                }
                Content::Classes(classes) => self.csv.write_field(as_text(classes.name(outputs)).as_bytes())?,
            }
        }
        self.csv.write_record(None::<&[u8]>)
    }
}

/// The error underneath, so that callers can tell a closed pipe from a full disk.
fn plain(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
