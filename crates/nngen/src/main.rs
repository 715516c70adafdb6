//! The `nngen` command.

mod commands;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use clap::builder::styling::AnsiColor;

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        // `println!` panics on a closed pipe.
        if panic.payload_as_str().is_some_and(is_closed_pipe) {
            nngen_tools::clean_up();
            std::process::exit(0);
        }
        report_panic(panic);
    }));
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => match error.downcast::<clap::Error>() {
            Ok(usage) => usage.exit(),
            Err(error) => report(&format!("{error:#}")),
        },
    }
}

fn run() -> anyhow::Result<()> {
    nngen_tools::clean_up_on_signals()?;
    Cli::try_parse()?.command.run()
}

fn report(message: &str) -> ExitCode {
    if is_closed_pipe(message) {
        return ExitCode::SUCCESS;
    }
    let red = AnsiColor::Red.on_default().bold();
    // The stream drops the colour under NO_COLOR, and where it is not a terminal.
    let _ = writeln!(anstream::stderr(), "{red}error:{red:#} {}", message.trim_start_matches("error: "));
    ExitCode::FAILURE
}

/// A reader such as `head` has all that it wants, which is no failure.
fn is_closed_pipe(message: &str) -> bool {
    message.contains("Broken pipe") && nngen_tools::stdout_is_closed()
}
