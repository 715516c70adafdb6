//! One module a command.

mod boards;
mod build;
mod circuit;
mod compile;
mod completions;
mod convert;
mod doctor;
mod eval;
mod flash;
mod import;
mod load;
mod prove;
mod report;
mod run;
mod schema;
mod table;
mod train;
mod verify;

use std::io::Write;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a spec's circuit as Verilog
    Compile(compile::Args),
    /// Compute a spec's outputs in software
    Eval(eval::Args),
    /// Check the circuit against the reference in a simulator
    Verify(verify::Args),
    /// Build a bitstream for a board
    Build(build::Args),
    /// Program a board
    Flash(flash::Args),
    /// Put retrained weights on a board, with no synthesis
    Load(load::Args),
    /// Stream rows through a board, or through its simulated bitstream
    Run(run::Args),
    /// Prove the circuit right for every input
    Prove(prove::Args),
    /// Train neurons from a table
    Train(train::Args),
    /// Rewrite neurons as another kind
    Convert(convert::Args),
    /// Turn an ONNX model into a spec
    Import(import::Args),
    /// Describe a spec and its circuits in one HTML page
    Report(report::Args),
    /// List the known boards
    Boards(boards::Args),
    /// Report which outside tools are installed
    Doctor(doctor::Args),
    /// Print the JSON Schema of specs, for editors
    Schema(schema::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Command::Compile(args) => compile::run(args),
            Command::Eval(args) => eval::run(args),
            Command::Verify(args) => verify::run(args),
            Command::Build(args) => build::run(args),
            Command::Flash(args) => flash::run(args),
            Command::Load(args) => load::run(args),
            Command::Run(args) => run::run(args),
            Command::Prove(args) => prove::run(args),
            Command::Train(args) => train::run(args),
            Command::Convert(args) => convert::run(args),
            Command::Import(args) => import::run(args),
            Command::Report(args) => report::run(args),
            Command::Boards(args) => boards::run(args),
            Command::Doctor(args) => doctor::run(args),
            Command::Schema(args) => schema::run(args),
            Command::Completions(args) => completions::run(args),
        }
    }
}

/// Prints the JSON of a failed check. A closed pipe must not turn the failure into a quiet exit.
fn print_failure(json: String) {
    let _ = writeln!(std::io::stdout(), "{json}");
}

/// It shows only on a terminal.
fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {msg} {elapsed}").expect("the template is valid");
    let spinner = ProgressBar::new_spinner().with_style(style);
    spinner.enable_steady_tick(std::time::Duration::from_millis(120));
    spinner
}

/// Does slow work behind a spinner.
fn with_spinner<T>(message: &'static str, work: impl FnOnce() -> T) -> T {
    let spinner = spinner().with_message(message);
    let result = work();
    spinner.finish_and_clear();
    result
}

/// Compiles behind a progress bar, which starts again for each circuit that a search tries.
fn with_compile_progress<T>(work: impl FnOnce() -> T) -> T {
    let style = ProgressStyle::with_template("{spinner} compiling {bar:30} {percent}% {elapsed}");
    let bar = spinner().with_style(style.expect("the template is valid"));
    bar.set_length(1000);
    let watcher = bar.clone();
    let result = nngen::with_progress(move |done| watcher.set_position((done * 1000.0) as u64), work);
    bar.finish_and_clear();
    result
}

/// Rows on a terminal are progress enough, and a counter would garble them.
fn row_counter(rows_are_shown: bool) -> ProgressBar {
    let style = ProgressStyle::with_template("{human_pos} rows, {per_sec}").expect("the template is valid");
    let counter = if rows_are_shown { ProgressBar::hidden() } else { ProgressBar::no_length() };
    counter.with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Parses a flag whose value is one of a few words.
fn one_of<T: Copy + Send + Sync>(choices: &'static [(&str, T)]) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|choice| choice.0))
        .map(|name| choices.iter().find(|choice| choice.0 == name).expect("the parser allows no other name").1)
}
