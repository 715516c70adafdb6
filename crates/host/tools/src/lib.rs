//! Finds and runs the outside tools, and writes files whole or not at all.

pub mod cache;
mod cleanup;
mod files;
mod process;
mod system;
mod tool;
mod verilator;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use cleanup::{Scratch, clean_up, clean_up_on_signals};
pub use files::{Outputs, Staged, write_file};
pub use process::{Job, Running};
pub use system::stdout_is_closed;
pub use tool::{Package, Tool};
pub use verilator::{Simulator, Speed};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is not on the PATH; install it with {}, or set {} to its path", .0.program, .0.package, .0.variable)]
    Missing(Box<Tool>),
    #[error("{} is `{value}`, which is not a program; set it to the path of {}, or unset it", .tool.variable, .tool.program)]
    WrongPath { tool: Box<Tool>, value: String },
    #[error("{program} failed ({status}):\n{}", tail(.log))]
    Failed { program: String, status: std::process::ExitStatus, log: String },
    #[error("{program} was stopped after {} s", .limit.as_secs())]
    TimedOut { program: String, limit: Duration, log: String },
    #[error("{} is an input of this command and would be overwritten; choose another output path", .0.display())]
    WouldOverwriteInput(PathBuf),
    #[error("{} would take two outputs of this command; give each its own path", .0.display())]
    WrittenTwice(PathBuf),
    #[error("{} is read-only; make it writable, or choose another output path", .0.display())]
    ReadOnly(PathBuf),
    #[error("cannot {action} {}: {cause}", .path.display())]
    Io { action: &'static str, path: PathBuf, cause: std::io::Error },
}

impl Error {
    /// For `map_err`: "cannot ACTION PATH: CAUSE".
    pub fn io(action: &'static str, path: &Path) -> impl Fn(std::io::Error) -> Self + use<> {
        let path = path.to_owned();
        move |cause| Self::Io { action, path: path.clone(), cause }
    }
}

fn tail(log: &str) -> String {
    let lines: Vec<&str> = log.lines().collect();
    lines[lines.len().saturating_sub(25)..].join("\n")
}
