//! Files that appear whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::Error;
use crate::cleanup::litter;

/// Writes one file, which must be none of `inputs`.
pub fn write_file(path: &Path, contents: impl AsRef<[u8]>, inputs: &[&Path]) -> Result<(), Error> {
    let mut outputs = Outputs::protecting(inputs);
    outputs.add(path, contents)?;
    outputs.commit()
}

/// Files that belong together. Nothing changes until `commit`, and two runs at once do not mix their sets.
#[derive(Default)]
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
    /// A set that refuses to replace any of the command's inputs, under whatever name.
    pub fn protecting(inputs: &[&Path]) -> Self {
        Self { inputs: inputs.iter().map(PathBuf::from).collect(), ..Self::default() }
    }

    /// Starts a file of the set, for writing bit by bit.
    pub fn create(&mut self, path: &Path) -> Result<&mut Staged, Error> {
        self.check(path)?;
        Ok(self.staged.push_mut(Staged::new(path).map_err(Error::io("write", path))?))
    }

    pub fn add(&mut self, path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
        self.create(path)?.file.write_all(contents.as_ref()).map_err(Error::io("write", path))
    }

    pub fn add_executable(&mut self, path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
        let file = &mut self.create(path)?.file;
        let written = file.write_all(contents.as_ref());
        written.and_then(|()| file.set_permissions(Permissions::from_mode(0o755))).map_err(Error::io("write", path))
    }

    /// Marks what an earlier run left, and the new set does not have, for removal.
    pub fn remove(&mut self, path: &Path) -> Result<(), Error> {
        self.check(path)?;
        self.stale.push(path.to_owned());
        Ok(())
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

    fn check(&self, path: &Path) -> Result<(), Error> {
        let identity =
            |path: &Path| path.metadata().ok().filter(|file| file.is_file()).map(|file| (file.dev(), file.ino()));
        match identity(path) {
            Some(file) if self.inputs.iter().any(|input| identity(input) == Some(file)) => {
                Err(Error::WouldOverwriteInput(path.to_owned()))
            }
            _ => Ok(()),
        }
    }
}

impl Staged {
    fn new(path: &Path) -> std::io::Result<Self> {
        let existing = path.metadata().ok();
        if existing.as_ref().is_some_and(|file| !file.is_file()) {
            return Ok(Self { file: File::create(path)?, destination: path.to_owned(), temporary: None });
        }
        // A symbolic link is written through, not replaced.
        let destination = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = destination.parent().ok_or(std::io::ErrorKind::IsADirectory)?;
        fs::create_dir_all(folder)?;
        let permissions = existing.map_or(Permissions::from_mode(0o666), |file| file.permissions());
        let mut litter = litter();
        let (file, temporary) =
            tempfile::Builder::new().prefix(".nngen-").permissions(permissions).tempfile_in(folder)?.keep()?;
        litter.paths.push(temporary.clone());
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
        let mut outputs = Outputs::default();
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
        std::os::unix::fs::symlink("spec.toml", folder.join("link")).unwrap();
        let refused = write_file(&folder.join("link"), "new", &[&folder.join("spec.toml")]);
        assert!(matches!(refused, Err(Error::WouldOverwriteInput(_))));
        assert_eq!(folder.read("spec.toml").unwrap(), b"spec");
    }

    #[test]
    fn sets_written_at_once_do_not_mix() {
        let folder = Scratch::new().unwrap();
        let names: Vec<String> = (0..8).map(|n| format!("out/{n}")).collect();
        std::thread::scope(|scope| {
            for run in 0..4 {
                let (folder, names) = (&folder, &names);
                scope.spawn(move || {
                    let mut outputs = Outputs::default();
                    names.iter().for_each(|name| outputs.add(&folder.join(name), [run]).unwrap());
                    outputs.commit().unwrap();
                });
            }
        });
        assert!(names.iter().all(|name| folder.read(name).unwrap() == folder.read("out/0").unwrap()));
    }
}
