//! `nngen eval`.

pub mod stream;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use nngen_table::{Columns, Expected, Inputs, Score, Writer};
use nngen_tools::Outputs;

use super::table::{RawArg, TableArgs};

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
    /// The columns with the right answers, to report the accuracy [default: those named like the outputs]
    #[arg(long, value_name = "COLUMNS")]
    target: Vec<String>,
    /// Print the integers at every port: the inputs of each sample, and then its outputs
    #[arg(long)]
    ports: bool,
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
    let expected = match &args.target[..] {
        [] => Expected::offered(&spec, &table, &inputs, args.raw.raw),
        names => Some(Expected::named(&spec, &table, names, args.raw.raw)?),
    };

    let mut files = Outputs::apart_from(spec.files().iter().chain([&args.rows]));
    if args.output.is_none() {
        files.check_stdout()?;
    }
    let (out, destination): (&mut dyn Write, _) = match &args.output {
        Some(path) => (&mut files.create(path)?.file, path.display().to_string()),
        None => (&mut io::stdout().lock(), "standard output".into()),
    };
    let cannot_write = || format!("cannot write {destination}");
    let progress = super::row_counter(args.output.is_none() && io::stdout().is_terminal());
    let writer = if args.ports { Writer::of_ports(&spec) } else { Writer::new(&spec, args.raw.raw) };
    // The header waits for the first rows, so that a table which fails at once prints nothing.
    let mut header = writer.header();
    let (columns, mut total) = (Columns::clone(&table), Score::default());
    for answers in stream::answers(&spec, table, inputs, expected, writer) {
        let stream::Answers { rows, text, score } = answers?;
        total += score;
        out.write_all(&std::mem::take(&mut header)).and_then(|()| out.write_all(&text)).with_context(cannot_write)?;
        progress.inc(rows as u64);
    }
    out.flush().with_context(cannot_write)?;
    files.commit()?;
    progress.finish_and_clear();
    columns.notes().iter().for_each(|note| eprintln!("note: {note}"));
    total.accuracy().iter().for_each(|accuracy| eprintln!("accuracy: {accuracy}"));
    total.deviation().iter().for_each(|deviation| eprintln!("difference from the answers: {deviation}"));
    Ok(())
}
