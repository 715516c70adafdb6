//! Rows of measurements, which a spec's `[columns]` turn into the integers at its ports.

use std::io::{Cursor, Write};

use itertools::Itertools;
use nngen_spec::{ColumnSource, Encoding, Source, Spec};
use nngen_table::{DecimalMark, Delimiter, Error, Inputs, Options, Table};
use rayon::prelude::*;

use crate::Number;

const BATCH_ROWS: usize = 1024;

pub struct Measured {
    /// In the order in which the inputs first read them.
    pub columns: Vec<String>,
    /// The spec, with each column under its name in `header`.
    spec: Spec,
    header: Vec<u8>,
}

impl Measured {
    /// `None` if each input takes a column of its own as it is.
    pub fn of(spec: &Spec) -> Option<Self> {
        let mut network = spec.clone().into_network();
        let (mut columns, mut header, mut is_plain) = (Vec::new(), Vec::new(), true);
        let mut places = std::collections::HashMap::new();
        for id in spec.inputs() {
            let signal = &mut network.signals[id.0];
            let Source::Input { columns: Some(recorded), .. } = &mut signal.source else {
                columns.extend(signal.element_names());
                header.extend(signal.element_names());
                continue;
            };
            for column in recorded {
                let place = *places.entry(column.source.clone()).or_insert(columns.len());
                is_plain &= place == columns.len() && column.encoding == Encoding::Plain;
                if place == columns.len() {
                    columns.push(match &column.source {
                        ColumnSource::Name { name, .. } => name.clone(),
                        ColumnSource::Number(number) => format!("column {number}"),
                    });
                    header.push(format!("{} (rows[:, {place}])", columns[place]));
                }
                column.source = ColumnSource::named(&header[place]);
            }
        }
        (!is_plain).then(|| {
            let mut writer = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(Vec::new());
            writer.write_record(header).expect("memory takes any text");
            let header = writer.into_inner().expect("memory takes any text");
            Self { columns, spec: Spec::new(network).expect("only names of columns changed"), header }
        })
    }

    /// The values pass through a table as their shortest decimals, so that each means just what it does to `eval`.
    pub fn convert<T: Number>(&self, values: &[T]) -> Result<Vec<i64>, Error> {
        let width = self.columns.len();
        let print = |values: &[T]| {
            let mut text = Vec::new();
            let mut rows = values.chunks(width);
            rows.try_for_each(|row| writeln!(text, "{}", row.iter().format(","))).expect("memory takes any text");
            text
        };
        let mut text = self.header.clone();
        values
            .par_chunks(BATCH_ROWS * width)
            .map(print)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|rows| text.extend(rows));

        let options =
            Options { delimiter: Some(Delimiter::Comma), decimal: Some(DecimalMark::Point), ..Options::default() };
        let mut table = Table::new("the array", Cursor::new(text), &options)?;
        let (inputs, mut converted) = (Inputs::bind(&self.spec, &mut table, false)?, Vec::new());
        while let Some(mut rows) = table.next_rows(BATCH_ROWS, None)? {
            converted.extend(inputs.read_rows::<i64>(&mut rows)?);
        }
        Ok(converted)
    }
}
