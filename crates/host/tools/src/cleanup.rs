//! What must not outlive this process, even when a signal ends it.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{Error, system};

pub(crate) struct Litter {
    /// The process id of each running tool, which stands for its children too.
    pub groups: Vec<u32>,
    pub paths: Vec<PathBuf>,
}

static LITTER: Mutex<Litter> = Mutex::new(Litter { groups: Vec::new(), paths: Vec::new() });

/// While this is held, a signal waits.
pub(crate) fn litter() -> MutexGuard<'static, Litter> {
    LITTER.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Litter {
    pub fn kill(&mut self, group: u32) {
        if self.groups.extract_if(.., |other| *other == group).count() > 0 {
            system::kill_group(group);
        }
    }

    pub fn remove(&mut self, path: &Path) {
        // A path that was renamed into place is gone. A dying tool can add a file to a folder that is being emptied.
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
    system::before_interrupt(clean_up)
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
