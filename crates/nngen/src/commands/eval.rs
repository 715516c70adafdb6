//! `nngen eval`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use nngen_reference::Reference;
use nngen_spec::{Int, Spec};
use nngen_table::{Inputs, Table, Value, Writer};
use nngen_tools::Outputs;

use super::table::{RawArg, TableArgs};

/// About this many values pass from the reader to the reference at a time.
const BATCH_VALUES: usize = 1 << 16;
/// The reference is fastest on multiples of this many rows.
const BATCH_ROWS: usize = 128;

#[derive(clap::Args)]
pub struct Args {
    /// The spec
    spec: PathBuf,
    /// A table with a column for each input; `-` is standard input
    #[arg(default_value = "-")]
    rows: PathBuf,
    /// Write the outputs to this file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    raw: RawArg,
    #[command(flatten)]
    table: TableArgs,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let from_stdin = args.rows == Path::new("-");
    if from_stdin && io::stdin().is_terminal() {
        let message = "name a table after the spec, or pipe one in\n";
        return Err(clap::Error::raw(clap::error::ErrorKind::MissingRequiredArgument, message).into());
    }
    let spec = nngen_spec::load(&args.spec)?;
    let mut table = args.table.open(&args.rows)?;
    let inputs = Inputs::bind(&spec, &mut table, args.raw.raw)?;

    let mut files = Outputs::protecting(&[&args.spec, if from_stdin { Path::new("/dev/stdin") } else { &args.rows }]);
    let (out, destination): (&mut dyn Write, _) = match &args.output {
        Some(path) => (&mut files.create(path)?.file, path.display().to_string()),
        None => (&mut io::stdout().lock(), "standard output".into()),
    };
    // Rows on a terminal are progress enough, and a counter would garble them.
    let progress = match args.output.is_none() && io::stdout().is_terminal() {
        true => ProgressBar::hidden(),
        false => ProgressBar::no_length().with_style(ProgressStyle::with_template("{human_pos} rows, {elapsed}")?),
    };
    let job = Job { spec: &spec, table, inputs, writer: Writer::new(out, &spec, args.raw.raw)?, progress };

    let ports = spec.inputs().iter().chain(&spec.outputs).filter_map(|&id| spec.port_type(id));
    let written = match ports.map(|ty| ty.bits()).max() {
        Some(..16) => job.stream::<i16>(Reference::par_run),
        Some(..64) => job.stream::<i64>(Reference::par_run),
        _ => job.stream::<Int>(Reference::par_run),
    };
    written?.with_context(|| format!("cannot write {destination}"))?;
    Ok(files.commit()?)
}

struct Job<'a> {
    spec: &'a Spec,
    table: Table,
    inputs: Inputs,
    writer: Writer<&'a mut dyn Write>,
    progress: ProgressBar,
}

/// A number of rows, and their values.
type Batch<T> = (usize, Vec<T>);

impl Job<'_> {
    /// Reads on one thread while others compute, so memory holds a few batches however long the table is.
    fn stream<T: Value + Send + 'static>(
        mut self,
        run: fn(&mut Reference, &[T]) -> Vec<T>,
    ) -> Result<io::Result<()>, nngen_table::Error> {
        let (sender, batches) = sync_channel(2);
        let widest = self.inputs.width().max(self.spec.outputs.iter().map(|&id| self.spec.signal(id).len()).sum());
        let rows =
            (BATCH_VALUES / widest).max(1).next_multiple_of(if widest < BATCH_VALUES { 2 * BATCH_ROWS } else { 1 });
        let reader = std::thread::spawn(move || read(self.table, &self.inputs, rows, &sender));
        let mut reference = Reference::new(self.spec);
        let written = batches.iter().try_for_each(|(rows, values): Batch<T>| {
            self.progress.inc(rows as u64);
            match values.is_empty() {
                true => (0..rows).try_for_each(|_| self.writer.write(&reference.step(&[]))),
                false => self.writer.write(&run(&mut reference, &values)),
            }
        });
        self.progress.finish_and_clear();
        if written.is_ok() {
            reader.join().expect("the reader does not panic")?;
        }
        Ok(written.and_then(|()| self.writer.flush()))
    }
}

/// Sends batches of `size` rows until the table ends or nobody wants more.
fn read<T: Value>(
    mut table: Table,
    inputs: &Inputs,
    size: usize,
    sender: &SyncSender<Batch<T>>,
) -> Result<(), nngen_table::Error> {
    loop {
        let (mut rows, mut values) = (0, Vec::with_capacity(size * inputs.width()));
        while rows < size
            && let Some(row) = table.next_row()?
        {
            inputs.read(&row, &mut values)?;
            rows += 1;
        }
        if sender.send((rows, values)).is_err() || rows < size {
            return Ok(());
        }
    }
}
