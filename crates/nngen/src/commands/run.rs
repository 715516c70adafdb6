//! `nngen run`.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::mpsc::sync_channel;
use std::time::Instant;

use anyhow::Context;
use nngen::Spec;
use nngen::spec::Int;
use nngen_board::{Built, Fault, Model, Simulation};
use nngen_link::protocol::{DEFAULT_BAUDS, OTHER_BAUDS};
use nngen_link::{Dtr, Line, Session};
use nngen_table::{Inputs, Table, Writer};
use nngen_tools::Outputs;

use super::build::BuildArgs;
use super::table::{RawArg, TableArgs};

const READ_AHEAD: usize = 1024;
const CANNOT_WRITE: &str = "cannot write standard output";

#[derive(clap::Args)]
pub struct Args {
    /// The spec, a TOML file
    spec: PathBuf,
    /// A table with a column for each input; `-` is standard input
    rows: PathBuf,
    /// The board's serial device. Without --baud, the usual rates are tried
    #[arg(long, value_name = "DEVICE", required_unless_present = "simulate")]
    port: Option<PathBuf>,
    /// Build the bitstream unless it has been, and run it in Verilator in place of a board
    #[arg(long, conflicts_with = "port")]
    simulate: bool,
    /// Simulate the NAME.bin of an earlier build
    #[arg(long, value_name = "FILE", conflicts_with = "port")]
    bitstream: Option<PathBuf>,
    /// Spoil the simulated line, as in lose-reply=200, corrupt-request=90, reset=500, unplug=900 or drift=2
    #[arg(long, value_name = "KIND=N", conflicts_with = "port", value_delimiter = ',')]
    fault: Vec<Fault>,
    /// Print the closing summary, on standard error, as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    raw: RawArg,
    #[command(flatten)]
    build: BuildArgs,
    #[command(flatten)]
    table: TableArgs,
}

#[derive(serde::Serialize)]
struct Summary {
    rows: u64,
    seconds: f64,
    rows_per_second: f64,
    baud: u32,
    /// The most that the line could carry.
    line_rows_per_second: f64,
    recoveries: usize,
    simulated: Option<&'static str>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    anyhow::ensure!(
        args.build.circuit.options().bus.is_none(),
        "`run` speaks only to the serial line; leave out --interface"
    );
    let spec = nngen::spec::load(&args.spec)?;
    Outputs::apart_from(spec.files().iter().chain([&args.rows])).check_stdout()?;
    let mut table = args.table.open(&args.rows)?;
    let inputs = Inputs::bind(&spec, &mut table, args.raw.raw)?;
    let talk = |line, bauds: &[u32]| {
        let session = super::with_spinner("connecting", || Session::open(line, &spec, bauds))?;
        stream(session, &spec, table, inputs, args.raw.raw)
    };
    let summary = match &args.port {
        Some(port) => {
            // A pin that the board holds high may be DTR's too, and an unnamed board could have one.
            let holds_a_pin = args.build.circuit.target()?.is_none_or(|target| !target.board.high.is_empty());
            let dtr = if holds_a_pin { Dtr::Released } else { Dtr::Kept };
            let usual = [&DEFAULT_BAUDS[..], &OTHER_BAUDS].concat();
            talk(Line::open(port, dtr)?, &args.build.baud.map_or(usual, |baud| vec![baud]))?
        }
        None => {
            let built = match &args.bitstream {
                Some(path) => Built::load(path)?,
                None => args.build.build(&spec, &args.build.target(None)?, std::slice::from_ref(&args.rows))?,
            };
            let model = super::with_spinner("unpacking the bitstream", || Model::of(&built))?;
            let (mut simulation, line) = Simulation::start(&model, &args.fault)?;
            let summary = talk(line, args.build.baud.or(built.record.baud).as_slice());
            simulation.stop()?;
            Summary { simulated: Some(model.description), ..summary? }
        }
    };
    eprintln!("{}", if args.json { serde_json::to_string(&summary)? } else { summary.to_string() });
    Ok(())
}

/// Rows are read on another thread, so that answers keep coming while a pipe is slow to give more.
fn stream(mut session: Session, spec: &Spec, mut table: Table, inputs: Inputs, raw: bool) -> anyhow::Result<Summary> {
    let (sender, rows) = sync_channel(READ_AHEAD);
    let reader = std::thread::spawn(move || -> Result<Vec<String>, nngen_table::Error> {
        while let Some(row) = table.next_row()? {
            let mut values = Vec::<Int>::new();
            inputs.read(&row, &mut values)?;
            if sender.send(values).is_err() {
                break;
            }
        }
        Ok(table.notes())
    });
    let (mut out, mut writer) = (BufWriter::new(io::stdout().lock()), Writer::new(spec, raw));
    out.write_all(&writer.header()).context(CANNOT_WRITE)?;
    let progress = super::row_counter(io::stdout().is_terminal());
    let started = Instant::now();
    loop {
        while session.has_room()
            && let Ok(row) = rows.try_recv()
        {
            session.push(&row);
        }
        if session.is_waiting() {
            out.flush().context(CANNOT_WRITE)?;
        }
        if let Some(outputs) = session.answer()? {
            out.write_all(&writer.rows(&outputs)).context(CANNOT_WRITE)?;
            progress.inc(1);
        } else if let Ok(row) = rows.recv() {
            session.push(&row);
        } else {
            break;
        }
    }
    out.flush().context(CANNOT_WRITE)?;
    reader.join().expect("the reader does not panic")?.iter().for_each(|note| eprintln!("note: {note}"));
    let (rows, seconds) = (progress.position(), started.elapsed().as_secs_f64());
    Ok(Summary {
        rows,
        seconds,
        rows_per_second: rows as f64 / seconds,
        baud: session.baud(),
        line_rows_per_second: session.line_rate(),
        recoveries: session.recoveries(),
        simulated: None,
    })
}

impl std::fmt::Display for Summary {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { rows, seconds, rows_per_second, baud, line_rows_per_second, recoveries, simulated } = self;
        if let Some(what) = simulated {
            writeln!(f, "simulated {what}; no physical board was used")?;
        }
        write!(f, "{rows} rows equal the reference: {seconds:.2} s, {rows_per_second:.0} rows/s")?;
        write!(f, " ({baud} baud can carry {line_rows_per_second:.0})")?;
        match recoveries {
            0 => Ok(()),
            _ => write!(f, "; faults on the line recovered from: {recoveries}"),
        }
    }
}
