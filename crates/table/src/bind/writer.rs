//! Outputs as CSV.

use std::io::{self, BufWriter, Write};

use nngen_spec::{Int, Spec};
use rustc_hash::FxHashMap;

use super::Value;
use super::shown::{Content, Shown, as_text, columns, scaled};

/// The most cells whose text is remembered.
const MOST_REMEMBERED: usize = 1 << 16;

/// Writes a header, then rows of outputs as the spec's `[decode]` shows them.
pub struct Writer<W: Write> {
    out: BufWriter<W>,
    columns: Vec<Shown>,
    width: usize,
    /// The text of a cell, by column and by its value or class. They recur, and are slow to work out.
    remembered: FxHashMap<(usize, Int), Vec<u8>>,
}

impl<W: Write> Writer<W> {
    /// With `raw`, `[decode]` is passed over, and cells are the ports' own values.
    pub fn new(out: W, spec: &Spec, raw: bool) -> io::Result<Self> {
        let (mut out, columns) = (BufWriter::with_capacity(1 << 16, out), columns(spec, raw));
        out.write_all(&columns.iter().map(|column| cell(&column.name)).collect::<Vec<_>>().join(&b','))?;
        out.write_all(b"\n")?;
        let width = spec.outputs.iter().map(|&id| spec.signal(id).len()).sum();
        Ok(Self { out, columns, width, remembered: FxHashMap::default() })
    }

    /// Writes any number of rows, laid end to end.
    pub fn write<T: Value>(&mut self, rows: &[T]) -> io::Result<()> {
        rows.chunks_exact(self.width).try_for_each(|row| self.write_row(row))
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    fn write_row<T: Value>(&mut self, outputs: &[T]) -> io::Result<()> {
        if self.remembered.len() > MOST_REMEMBERED {
            self.remembered.clear();
        }
        for (number, column) in self.columns.iter().enumerate() {
            match &column.content {
                Content::Integer { place } => match outputs[*place].small() {
                    Some(digit @ 0..10) => self.out.write_all(&[b'0' + digit as u8]),
                    Some(value) => self.out.write_all(itoa::Buffer::new().format(value).as_bytes()),
                    None => write!(self.out, "{}", outputs[*place].clone().into()),
                },
                Content::Scaled { place, scale, offset } => {
                    let text = self.remembered.entry((number, outputs[*place].clone().into()));
                    self.out
                        .write_all(text.or_insert_with_key(|(_, value)| scaled(value.clone(), scale, offset).into()))
                }
                Content::Classes(classes) => {
                    let class = classes.pick(outputs);
                    let text = self.remembered.entry((number, class.into()));
                    self.out.write_all(text.or_insert_with(|| cell(&classes.names[class])))
                }
            }?;
            self.out.write_all(if number + 1 < self.columns.len() { b"," } else { b"\n" })?;
        }
        Ok(())
    }
}

/// A name as a cell, in quotes if it needs them.
fn cell(name: &str) -> Vec<u8> {
    let mut csv = csv::WriterBuilder::new().buffer_capacity(64).from_writer(Vec::new());
    csv.write_record([as_text(name).as_bytes()]).expect("memory takes any text");
    let mut cell = csv.into_inner().expect("memory takes any text");
    cell.pop_if(|end| *end == b'\n');
    cell
}
