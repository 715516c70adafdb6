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
        // `println!` panics on a closed pipe or a full disk.
        if let Some(message) = panic.payload_as_str().filter(|message| message.starts_with("failed printing to")) {
            nngen_tools::clean_up();
            std::process::exit(report(message).into());
        }
        report_panic(panic);
    }));
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => match error.downcast::<clap::Error>() {
            Ok(usage) => usage.exit(),
            Err(error) => report(&format!("{error:#}")).into(),
        },
    }
}

fn run() -> anyhow::Result<()> {
    nngen_tools::clean_up_on_signals()?;
    Cli::try_parse()?.command.run()
}

/// Gives the exit status.
fn report(message: &str) -> u8 {
    if is_closed_pipe(message) {
        return 0;
    }
    let red = AnsiColor::Red.on_default().bold();
    // The stream drops the colour under NO_COLOR, and where it is not a terminal.
    let _ = writeln!(anstream::stderr(), "{red}error:{red:#} {}", message.trim_start_matches("error: "));
    1
}

/// A reader such as `head` has all that it wants, which is no failure.
fn is_closed_pipe(message: &str) -> bool {
    message.contains("Broken pipe") && nngen_tools::stdout_is_closed()
}
