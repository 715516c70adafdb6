//! `nngen report`.

use std::path::{Path, PathBuf};

use nngen::{Ports, Spec};
use nngen_report::Report;
use nngen_table::{Expected, Inputs, Score, Writer};
use nngen_tools::Outputs;

use super::eval::stream;
use super::table::{RawArg, TableArgs};

#[derive(clap::Args)]
pub struct Args {
    /// The spec, a TOML file
    spec: PathBuf,
    /// The page to write, or a folder for NAME.html [default: build/NAME/NAME.html]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print the page's facts as JSON in place of its path
    #[arg(long)]
    json: bool,
    /// A table of inputs and their answers, to show the accuracy on
    #[arg(long, value_name = "TABLE")]
    rows: Option<PathBuf>,
    /// The columns of --rows with the answers, if they are not named as the outputs are
    #[arg(long, value_name = "COLUMNS", requires = "rows")]
    target: Vec<String>,
    #[command(flatten)]
    raw: RawArg,
    #[command(flatten)]
    table: TableArgs,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let spec = nngen::spec::load(&args.spec)?;
    let name = Ports::of(&spec).module;
    let path = match args.output.clone() {
        Some(path) if !path.is_dir() && !path.to_string_lossy().ends_with('/') => path,
        folder => folder.unwrap_or_else(|| Path::new("build").join(&name)).join(format!("{name}.html")),
    };
    let sources = || spec.files().iter().chain(&args.rows);
    Outputs::apart_from(sources()).check(&path)?;
    let score = args.rows.as_deref().map(|rows| score(&spec, rows, &args)).transpose()?.unwrap_or_default();
    let report = super::with_spinner("compiling it every way", || Report::of(&spec))?.with_score(&score);
    nngen_tools::write_file(&path, report.to_html(), sources())?;
    if args.json {
        println!("{}", serde_json::to_string_pretty(&report)?);
    } else {
        println!("wrote {}", path.display());
    }
    Ok(())
}

fn score(spec: &Spec, rows: &Path, args: &Args) -> anyhow::Result<Score> {
    let (mut table, raw) = (args.table.open(rows)?, args.raw.raw);
    let inputs = Inputs::bind(spec, &mut table, raw)?;
    let expected = match &args.target[..] {
        [] => Expected::bind(spec, &table, raw)?,
        names => Expected::named(spec, &table, names, raw)?,
    };
    let mut score = Score::default();
    for answers in stream::answers(spec, table, inputs, Some(expected), Writer::new(spec, raw)) {
        score += answers?.score;
    }
    let has_answers = score.accuracy().is_some() || score.deviation().is_some();
    anyhow::ensure!(has_answers, "{} has no row with an answer", rows.display());
    Ok(score)
}
