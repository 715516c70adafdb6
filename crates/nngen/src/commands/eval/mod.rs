//! `nngen eval`.

mod stream;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use nngen_table::{Inputs, Writer};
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
    let cannot_write = || format!("cannot write {destination}");
    let progress = super::row_counter(args.output.is_none() && io::stdout().is_terminal());
    let writer = Writer::new(&spec, args.raw.raw);
    // The header waits for the first rows, so that a table which fails at once prints nothing.
    let mut header = writer.header();
    for answers in stream::answers(&spec, table, inputs, writer) {
        let stream::Answers { rows, text } = answers?;
        out.write_all(&std::mem::take(&mut header)).and_then(|()| out.write_all(&text)).with_context(cannot_write)?;
        progress.inc(rows as u64);
    }
    out.flush().with_context(cannot_write)?;
    Ok(files.commit()?)
}
