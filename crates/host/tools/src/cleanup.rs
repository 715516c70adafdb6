//! What must not outlive this process, even when a signal ends it.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, Signal};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

use crate::Error;

pub(crate) struct Litter {
    pub groups: Vec<Pid>,
    pub paths: Vec<PathBuf>,
}

static LITTER: Mutex<Litter> = Mutex::new(Litter { groups: Vec::new(), paths: Vec::new() });

/// While this is held, a signal waits.
pub(crate) fn litter() -> MutexGuard<'static, Litter> {
    LITTER.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Litter {
    pub fn kill(&mut self, group: Pid) {
        // The group is already gone if all its processes have ended.
        let _ = rustix::process::kill_process_group(group, Signal::KILL);
        self.groups.retain(|&other| other != group);
    }

    pub fn remove(&mut self, path: &Path) {
        // So is a path that was renamed into place. A dying tool can add a file to a folder that is being emptied.
        for _ in 0..3 {
            let _ = std::fs::remove_file(path).or_else(|_| std::fs::remove_dir_all(path));
        }
        self.paths.retain(|other| other != path);
    }
}

/// Stops every tool and removes every unfinished file. The process must then exit: no tool can start again.
pub fn clean_up() {
    let mut litter = litter();
    for group in litter.groups.clone() {
        litter.kill(group);
    }
    for path in litter.paths.clone() {
        litter.remove(&path);
    }
    std::mem::forget(litter);
}

/// Makes an interrupt clean up before it ends the process. A program calls this once, at its start.
pub fn clean_up_on_signals() -> std::io::Result<()> {
    let caught = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ].into_iter().filter(|&signal| !is_ignored(signal));
    let mut signals = signal_hook::iterator::Signals::new(caught)?;
    std::thread::Builder::new().stack_size(1 << 18).spawn(move || {
        // Once SIGXFSZ is caught, a write past the limit on file size fails like any other.
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            clean_up();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

/// A signal that `nohup` has turned off stays off.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and without a new action the call only reads the present one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Whether the reader of the standard output has gone, as `head` does.
pub fn stdout_is_closed() -> bool {
    let stdout = std::io::stdout();
    let mut watched = [PollFd::new(&stdout, PollFlags::OUT)];
    rustix::event::poll(&mut watched, Some(&Timespec::default())).is_ok()
        && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}

/// A folder that is removed when dropped, or on an interrupt.
#[derive(Debug)]
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> Result<Self, Error> {
        Self::inside(&std::env::temp_dir())
    }

    pub fn inside(parent: &Path) -> Result<Self, Error> {
        let mut litter = litter();
        let folder = tempfile::Builder::new().prefix(".nngen-").tempdir_in(parent);
        let path = folder.map_err(Error::io("make a folder in", parent))?.keep();
        litter.paths.push(path.clone());
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<(), Error> {
        let path = self.join(name);
        std::fs::write(&path, contents).map_err(Error::io("write", &path))
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>, Error> {
        let path = self.join(name);
        std::fs::read(&path).map_err(Error::io("read", &path))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        litter().remove(&self.0);
    }
}
