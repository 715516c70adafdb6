//! `nngen verify`.

use std::path::{Path, PathBuf};

use anyhow::Context;
use nngen::reference::Reference;
use nngen::spec::Int;
use nngen::verify::{Error, Plan};
use nngen::{Ports, Spec};
use nngen_table::{Expected, Inputs};
use nngen_tools::Outputs;
use serde_json::json;

use super::circuit::Circuit;
use super::table::{RawArg, TableArgs};

#[derive(clap::Args)]
pub struct Args {
    /// The spec, a TOML file
    spec: PathBuf,
    /// Also check these rows, in order from a reset
    #[arg(long, value_name = "ROWS.csv")]
    vectors: Option<PathBuf>,
    /// Also hold the design to the output columns of the rows
    #[arg(long, requires = "vectors")]
    expect: bool,
    /// Check this file in place of a fresh one; without circuit options, its timing comes from the JSON beside it
    #[arg(long, visible_alias = "vhdl", value_name = "FILE")]
    verilog: Option<PathBuf>,
    /// How many random rows, where the check is not exhaustive [default: by the design's size]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(..=10_000_000))]
    random: Option<u32>,
    /// Chooses the random rows, gaps and resets
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The folder for the waveform of a mismatch [default: build/NAME]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    raw: RawArg,
    #[command(flatten)]
    circuit: Circuit,
    #[command(flatten)]
    table: TableArgs,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let spec = nngen::spec::load(&args.spec)?;
    nngen::verify::check_size(&Ports::of(&spec))?;
    let (rows, answered) =
        args.vectors.as_ref().map(|path| read_rows(&args, &spec, path)).transpose()?.unwrap_or_default();
    let design = match &args.verilog {
        Some(path) => args.circuit.read_design(&spec, path)?,
        None => args.circuit.design(&spec)?,
    };
    let name = &design.manifest.ports.module;
    let waveform = args.output.unwrap_or_else(|| Path::new("build").join(name)).join(format!("{name}.mismatch.vcd"));
    let given = args.vectors.iter().chain(&args.verilog).map(PathBuf::as_path);
    Outputs::apart_from(given.chain(args.circuit.files(&spec))).check(&waveform)?;
    let random = args.random.map(|count| count as usize);
    let plan = Plan {
        rows: &rows,
        seed: args.seed,
        random,
        waveform: Some(&waveform),
        allows_valid_in_reset: args.verilog.is_some(),
    };

    let outcome = super::with_spinner("verifying", || nngen::verify::verify(&spec, &design, &plan));
    match (&outcome, args.json) {
        (Ok(report), true) => println!(
            "{:#}",
            json!({ "passed": true, "expected": args.expect, "expected_rows": answered, "report": report })
        ),
        (Ok(report), false) if args.expect && answered < rows.len() => {
            println!(
                "{report}\n{answered} of the {} given rows have the expected outputs; the rest expect none",
                rows.len()
            )
        }
        (Ok(report), false) if args.expect => {
            println!("{report}\nthe {} given rows have the expected outputs", rows.len())
        }
        (Ok(report), false) => println!("{report}"),
        (Err(Error::Mismatch(mismatch)), true) => {
            super::print_failure(format!("{:#}", json!({ "passed": false, "mismatch": mismatch })))
        }
        (Err(_), _) => {}
    }
    match (outcome, &args.verilog) {
        (Err(Error::Tool(error @ nngen::ToolError::Failed { .. })), Some(path)) => Err(error).context(format!(
            "cannot simulate {} (design.{} below); it needs a module `{name}` with the ports that these options give",
            path.display(),
            design.manifest.options.language.extension()
        )),
        (Err(Error::Ambiguous(refusal)), Some(path)) => {
            Err(refusal).context(format!("cannot verify {}", path.display()))
        }
        (outcome, _) => Ok(outcome.map(drop)?),
    }
}

/// The design is held to the reference on these rows, so `--expect` need only hold the reference to the file.
/// The count is of the rows that expect something.
fn read_rows(args: &Args, spec: &Spec, path: &Path) -> anyhow::Result<(Vec<Vec<Int>>, usize)> {
    let mut table = args.table.open(path)?;
    let inputs = Inputs::bind(spec, &mut table, args.raw.raw)?;
    let expected = args.expect.then(|| Expected::bind(spec, &table, args.raw.raw)).transpose()?;
    let mut reference = Reference::new(spec);
    let (mut rows, mut answered) = (Vec::new(), 0);
    while let Some(row) = table.next_row()? {
        let values = rows.push_mut(Vec::new());
        inputs.read(&row, values)?;
        if let Some(expected) = &expected {
            answered += usize::from(expected.check(&row, &reference.step(values))? > 0);
        }
    }
    anyhow::ensure!(!rows.is_empty(), "{} has no rows to check", path.display());
    anyhow::ensure!(
        answered > 0 || !args.expect,
        "{} has no expected output in any row, so --expect compared nothing",
        path.display()
    );
    table.notes().iter().for_each(|note| eprintln!("note: {note}"));
    Ok((rows, answered))
}
