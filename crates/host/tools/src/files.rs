//! Files that appear whole or not at all, and never in place of something that must be kept.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::cleanup::litter;
use crate::{Error, system};

/// Writes one file, which must be none of `inputs`.
pub fn write_file(
    path: &Path,
    contents: impl AsRef<[u8]>,
    inputs: impl IntoIterator<Item: AsRef<Path>>,
) -> Result<(), Error> {
    let mut outputs = Outputs::apart_from(inputs);
    outputs.add(path, contents)?;
    outputs.commit()
}

/// Files that belong together. Nothing changes until `commit`, and two runs at once do not mix their sets.
///
/// No file of the set can be an input, the file behind a standard stream, another file of the set, or read-only.
pub struct Outputs {
    inputs: Vec<PathBuf>,
    staged: Vec<Staged>,
    stale: Vec<PathBuf>,
}

/// A file that is being written beside its destination.
pub struct Staged {
    pub file: File,
    destination: PathBuf,
    /// None for a device or a pipe, which is written directly.
    temporary: Option<PathBuf>,
}

impl Outputs {
    /// `inputs` are all the files that the command reads, but for its standard input.
    pub fn apart_from(inputs: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        let inputs = inputs.into_iter().map(|path| path.as_ref().to_owned()).collect();
        Self { inputs, staged: Vec::new(), stale: Vec::new() }
    }

    /// Starts a file of the set, for writing bit by bit.
    pub fn create(&mut self, path: &Path) -> Result<&mut Staged, Error> {
        let failed = Error::io("write", path);
        let staged = if is_stream(path) {
            self.check(path)?;
            Staged::direct(path)
        } else {
            // `new/../spec.toml` names no file until its folders exist.
            let destination = resolve(path).map_err(&failed)?;
            self.check(path)?;
            if self.staged.iter().any(|staged| staged.destination == destination) {
                return Err(Error::WrittenTwice(path.to_owned()));
            }
            Staged::beside(destination)
        };
        Ok(self.staged.push_mut(staged.map_err(failed)?))
    }

    pub fn add(&mut self, path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
        self.create(path)?.file.write_all(contents.as_ref()).map_err(Error::io("write", path))
    }

    pub fn add_executable(&mut self, path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
        let file = &mut self.create(path)?.file;
        file.write_all(contents.as_ref()).and_then(|()| system::make_executable(file)).map_err(Error::io("write", path))
    }

    /// Marks what an earlier run left, and the new set does not have, for removal.
    pub fn remove(&mut self, path: &Path) -> Result<(), Error> {
        self.check(path)?;
        self.stale.push(path.to_owned());
        Ok(())
    }

    /// Refuses a file that may not be replaced. Every write checks this; a slow command can also ask before it starts.
    pub fn check(&self, path: &Path) -> Result<(), Error> {
        let Some(metadata) = path.metadata().ok().filter(fs::Metadata::is_file) else { return Ok(()) };
        let file = identity(path);
        let is = |stream: io::Result<Handle>| file.is_some() && stream.ok() == file;
        // Renaming over a file needs no right to write it, and root may open any file.
        let is_denied = |error: io::Error| error.kind() == io::ErrorKind::PermissionDenied;
        if file.as_ref().is_some_and(|file| self.reads(file)) {
            Err(Error::WouldOverwriteInput(path.to_owned()))
        } else if !is_stream(path) && (is(Handle::stdout()) || is(Handle::stderr())) {
            Err(Error::WrittenTwice(path.to_owned()))
        } else if metadata.permissions().readonly() || File::options().append(true).open(path).is_err_and(is_denied) {
            Err(Error::ReadOnly(path.to_owned()))
        } else {
            Ok(())
        }
    }

    /// Refuses a standard output that the shell has pointed at an input, as `>> rows.csv` does.
    pub fn check_stdout(&self) -> Result<(), Error> {
        let is_file = |stdout: &Handle| stdout.as_file().metadata().is_ok_and(|metadata| metadata.is_file());
        match Handle::stdout() {
            Ok(stdout) if is_file(&stdout) && self.reads(&stdout) => {
                Err(Error::WouldOverwriteInput("the file behind standard output".into()))
            }
            Ok(_) | Err(_) => Ok(()),
        }
    }

    pub fn commit(self) -> Result<(), Error> {
        let moves: Vec<_> =
            self.staged.iter().filter_map(|staged| Some((staged.temporary.as_ref()?, staged))).collect();
        for (_, staged) in &moves {
            // Some file systems report a full disk only here.
            staged.file.sync_data().map_err(Error::io("write", &staged.destination))?;
        }
        // Where folders cannot be locked, each file is still whole.
        let folder = moves.first().and_then(|(temporary, _)| File::open(temporary.parent()?).ok());
        let _lock = folder.inspect(|folder| drop(folder.lock()));
        let _no_signals = litter();
        for path in self.stale.iter().filter(|path| path.exists()) {
            fs::remove_file(path).map_err(Error::io("remove", path))?;
        }
        moves.iter().try_for_each(|(temporary, staged)| {
            fs::rename(temporary, &staged.destination).map_err(Error::io("write", &staged.destination))
        })
    }

    fn reads(&self, file: &Handle) -> bool {
        self.inputs.iter().filter_map(|input| identity(input)).chain(Handle::stdin()).any(|input| input == *file)
    }
}

/// What all names of a regular file share. Opening a pipe would block.
fn identity(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok()).flatten()
}

/// A device, a pipe, or a name for a stream that is already open, whatever is behind it.
fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|name| path.starts_with(name))
        || path.metadata().is_ok_and(|file| !file.is_file())
}

/// Makes a file's folder, and gives its one true path. A symbolic link is written through, not replaced.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    path.canonicalize().or_else(|_| Ok(folder.canonicalize()?.join(name)))
}

impl Staged {
    fn direct(path: &Path) -> io::Result<Self> {
        Ok(Self { file: File::options().append(true).open(path)?, destination: path.to_owned(), temporary: None })
    }

    fn beside(destination: PathBuf) -> io::Result<Self> {
        let folder = destination.parent().ok_or(io::ErrorKind::IsADirectory)?;
        let mut litter = litter();
        let create = |path: &Path| File::create_new(path);
        let (file, temporary) = tempfile::Builder::new().prefix(".nngen-").make_in(folder, create)?.keep()?;
        litter.paths.push(temporary.clone());
        if let Ok(existing) = destination.metadata() {
            // Some file systems have no permissions to keep.
            let _ = file.set_permissions(existing.permissions());
        }
        Ok(Self { file, destination, temporary: Some(temporary) })
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if let Some(temporary) = &self.temporary {
            litter().remove(temporary);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Scratch;

    #[test]
    fn a_set_that_fails_changes_nothing() {
        let folder = Scratch::new().unwrap();
        folder.write("a.v", "old").unwrap();
        let mut outputs = Outputs::apart_from([""; 0]);
        outputs.add(&folder.join("a.v"), "new").unwrap();
        let full = outputs.add("/dev/full".as_ref(), "new").unwrap_err();
        assert!(full.to_string().starts_with("cannot write /dev/full: No space left"), "{full}");
        drop(outputs);
        assert_eq!(folder.read("a.v").unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn an_input_is_safe_under_another_name() {
        let folder = Scratch::new().unwrap();
        folder.write("spec.toml", "spec").unwrap();
        std::os::unix::fs::symlink("spec.toml", folder.join("soft")).unwrap();
        fs::hard_link(folder.join("spec.toml"), folder.join("hard")).unwrap();
        for name in ["soft", "hard", "./spec.toml", "not-yet/../spec.toml"] {
            let refused = write_file(&folder.join(name), "new", [folder.join("spec.toml")]);
            assert!(matches!(refused, Err(Error::WouldOverwriteInput(_))), "{name}");
        }
        assert_eq!(folder.read("spec.toml").unwrap(), b"spec");
    }

    #[test]
    fn two_outputs_cannot_share_a_file() {
        let folder = Scratch::new().unwrap();
        std::os::unix::fs::symlink(".", folder.join("here")).unwrap();
        let mut outputs = Outputs::apart_from([""; 0]);
        outputs.add(&folder.join("net.toml"), "spec").unwrap();
        for name in ["net.toml", "here/net.toml", "not-yet/../net.toml"] {
            assert!(matches!(outputs.add(&folder.join(name), "plot"), Err(Error::WrittenTwice(_))), "{name}");
        }
    }

    #[test]
    fn a_read_only_file_is_neither_replaced_nor_removed() {
        let folder = Scratch::new().unwrap();
        let path = folder.join("kept");
        folder.write("kept", "old").unwrap();
        let mut permissions = path.metadata().unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(&path, permissions).unwrap();
        let mut outputs = Outputs::apart_from([""; 0]);
        assert!(matches!(outputs.add(&path, "new"), Err(Error::ReadOnly(_))));
        assert!(matches!(outputs.remove(&path), Err(Error::ReadOnly(_))));
    }

    #[test]
    fn sets_written_at_once_do_not_mix() {
        let folder = Scratch::new().unwrap();
        let names: Vec<String> = (0..8).map(|n| format!("out/{n}")).collect();
        std::thread::scope(|scope| {
            for run in 0..4 {
                let (folder, names) = (&folder, &names);
                scope.spawn(move || {
                    let mut outputs = Outputs::apart_from([""; 0]);
                    names.iter().for_each(|name| outputs.add(&folder.join(name), [run]).unwrap());
                    outputs.commit().unwrap();
                });
            }
        });
        assert!(names.iter().all(|name| folder.read(name).unwrap() == folder.read("out/0").unwrap()));
    }
}
