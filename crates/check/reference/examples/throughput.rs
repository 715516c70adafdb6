//! Prints how many rows a second the reference computes on one thread: `throughput SPEC ROWS.csv`.
//!
//! The file's rows are repeated to fill a batch. They lie in memory one after another, as a caller has them.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use nngen_reference::Reference;
use nngen_spec::Int;
use nngen_table::{Inputs, Options, Table};

const MOST_ROWS: usize = 1 << 14;
/// Wide rows make a shorter batch.
const MOST_VALUES: usize = 1 << 20;

fn main() -> Result<(), Box<dyn Error>> {
    let [spec, rows] = <[String; 2]>::try_from(std::env::args().skip(1).collect::<Vec<_>>())
        .map_err(|_| "usage: throughput SPEC ROWS.csv")?;
    let spec = nngen_spec::load(spec)?;
    let mut table = Table::open(rows, &Options::default())?;
    let rows = Inputs::bind(&spec, &mut table, false)?.read_all(&mut table)?;
    let count = (MOST_VALUES / rows[0].len()).next_power_of_two().min(MOST_ROWS);
    let values: Vec<Int> = rows.iter().cycle().take(count).flatten().cloned().collect();

    let mut reference = Reference::new(&spec);
    let ports = spec.inputs().iter().chain(&spec.outputs).filter_map(|&id| spec.port_type(id));
    let rate = match ports.map(|ty| ty.bits()).max() {
        Some(..16) => {
            let values: Vec<i16> = values.iter().map(i16::try_from).collect::<Result<_, _>>()?;
            rate(count, || reference.run(&values))
        }
        Some(..64) => {
            let values: Vec<i64> = values.iter().map(i64::try_from).collect::<Result<_, _>>()?;
            rate(count, || reference.run(&values))
        }
        _ => rate(count, || reference.run(&values)),
    };
    println!("{rate:.0}");
    Ok(())
}

/// Rows a second in the fastest of a second's batches.
fn rate<T>(rows: usize, mut batch: impl FnMut() -> T) -> f64 {
    let (start, mut fastest) = (Instant::now(), Duration::MAX);
    while start.elapsed() < Duration::from_secs(1) {
        let begun = Instant::now();
        black_box(batch());
        fastest = fastest.min(begun.elapsed());
    }
    rows as f64 / fastest.as_secs_f64()
}
