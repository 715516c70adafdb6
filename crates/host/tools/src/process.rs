//! Runs a program so that neither it nor its children can be left behind.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use crate::cleanup::litter;
use crate::{Error, system};

pub struct Job {
    command: Command,
    limit: Duration,
    stdout: Option<Stdio>,
}

/// A started program. Dropping it stops the program and all that it started.
pub struct Running {
    pub child: Child,
    program: String,
    log: File,
    limit: Duration,
    started: Instant,
}

impl Job {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        let mut command = Command::new(program);
        system::start_group(command.stdin(Stdio::null()));
        Self { command, limit: Duration::MAX, stdout: None }
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    /// Runs in this scratch folder, which also takes the tool's temporary files. The path to it stays relative,
    /// because Yosys hands TMPDIR to a shell without quotes.
    pub fn inside(mut self, folder: &Path) -> Self {
        self.command.current_dir(folder).env("TMPDIR", ".");
        self
    }

    pub fn limit(mut self, limit: Duration) -> Self {
        self.limit = limit;
        self
    }

    pub fn stdin(mut self, stdin: impl Into<Stdio>) -> Self {
        self.command.stdin(stdin);
        self
    }

    /// Sends the standard output here in place of the log.
    pub fn stdout(mut self, stdout: impl Into<Stdio>) -> Self {
        self.stdout = Some(stdout.into());
        self
    }

    /// Runs to the end, and gives the log: all that the program printed.
    pub fn run(self) -> Result<String, Error> {
        self.spawn()?.wait()
    }

    pub fn spawn(mut self) -> Result<Running, Error> {
        let path = Path::new(self.command.get_program()).to_owned();
        let no_log = Error::io("write a log in", &std::env::temp_dir());
        let log = tempfile::tempfile().map_err(&no_log)?;
        let stdout = self.stdout.unwrap_or(log.try_clone().map_err(&no_log)?.into());
        self.command.stdout(stdout).stderr(log.try_clone().map_err(&no_log)?);
        let mut litter = litter();
        let child = self.command.spawn().map_err(Error::io("run", &path))?;
        litter.groups.push(child.id());
        let program = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Running { child, program, log, limit: self.limit, started: Instant::now() })
    }
}

impl Running {
    /// The exit status, if the program has ended.
    pub fn status(&mut self) -> Result<Option<ExitStatus>, Error> {
        self.child.try_wait().map_err(Error::io("wait for", self.program.as_ref()))
    }

    /// Waits for success, within the time limit, and gives the log.
    pub fn wait(mut self) -> Result<String, Error> {
        drop(self.child.stdin.take());
        let status = loop {
            let elapsed = self.started.elapsed();
            match self.status()? {
                None if elapsed < self.limit => {
                    std::thread::sleep((elapsed / 20).clamp(Duration::from_millis(1), Duration::from_millis(50)));
                }
                status => break status,
            }
        };
        litter().kill(self.child.id());
        let mut bytes = Vec::new();
        let read = self.log.rewind().and_then(|()| self.log.read_to_end(&mut bytes));
        read.map_err(Error::io("read the log of", self.program.as_ref()))?;
        let (program, log) = (self.program.clone(), String::from_utf8_lossy(&bytes).into_owned());
        match status {
            Some(status) if status.success() => Ok(log),
            Some(status) => Err(Error::Failed { program, status, log }),
            None => Err(Error::TimedOut { program, limit: self.limit, log }),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        litter().kill(self.child.id());
        let _ = self.child.wait();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str) -> Job {
        Job::new("sh").args(["-c", script])
    }

    #[test]
    fn a_failure_carries_both_streams() {
        let error = shell("echo out; echo err >&2; exit 3").run().unwrap_err();
        assert_eq!(error.to_string(), "sh failed (exit status: 3):\nout\nerr");
    }

    #[test]
    fn the_time_limit_stops_grandchildren_too() {
        let (mut reader, writer) = std::io::pipe().unwrap();
        let job = shell("(sleep 20; echo survived) & wait").stdout(writer).limit(Duration::from_millis(100));
        assert!(matches!(job.run(), Err(Error::TimedOut { .. })));
        let mut printed = String::new();
        reader.read_to_string(&mut printed).unwrap();
        assert_eq!(printed, "");
    }
}
