//! Tables in many spellings, read against small specs.

mod reading;
mod real;

use std::io::Cursor;

use nngen_spec::{Int, Keyword, Number, Rounding, Spec, parse_number};

use crate::{DecimalMark, Error, Expected, Inputs, Options, Table, Writer};

const PLAIN: &str = "inputs = { skin_rash = 'bit', x = 'i8[2]' }";
const CLEAN: [[i64; 3]; 2] = [[1, -3, 100], [0, 7, 0]];

/// A spec with these inputs and tables, and the outputs `y[0]`, `y[1]` (bits) and `z`.
fn spec(rest: &str) -> Spec {
    let neurons = "neurons.y = { kind = 'tlu', inputs = ['prev(z)'], weights = [[1], [-1]] }\n\
                   neurons.z = { kind = 'argmax', inputs = ['y'] }";
    nngen_spec::parse(&format!("outputs = ['y', 'z']\n{neurons}\n{rest}"), "test.toml").unwrap()
}

fn table(bytes: impl AsRef<[u8]>, options: &Options) -> Result<Table, Error> {
    Table::new("rows.csv", Cursor::new(bytes.as_ref().to_vec()), options)
}

fn read_with(inputs: &str, bytes: impl AsRef<[u8]>, options: &Options) -> Result<Vec<Vec<i64>>, Error> {
    let mut table = table(bytes, options)?;
    let rows = Inputs::bind(&spec(inputs), &mut table, false)?.read_all(&mut table)?;
    Ok(rows.iter().map(|row| row.iter().map(|value| value.try_into().unwrap()).collect()).collect())
}

fn read(inputs: &str, bytes: impl AsRef<[u8]>) -> Vec<Vec<i64>> {
    read_with(inputs, bytes, &Options::default()).unwrap()
}

#[track_caller]
fn assert_refused(inputs: &str, bytes: impl AsRef<[u8]>, wanted: &str) {
    let message = read_with(inputs, bytes, &Options::default()).unwrap_err().to_string();
    assert!(message.contains(wanted), "{message}");
}
