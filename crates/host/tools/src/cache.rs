//! Results of slow steps, in folders named by a hash of all that went into them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

use crate::{Error, Scratch};

/// An entry that has not been used for this long is removed when another of its kind is made.
const LIFETIME: Duration = Duration::from_secs(14 * 24 * 3600);

/// The SHA-256 of some bytes, in hexadecimal.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A hash of a list of parts, and of nngen's version.
pub fn key(parts: impl IntoIterator<Item: AsRef<[u8]>>) -> String {
    sha256(parts.into_iter().map(sha256).collect::<String>() + env!("CARGO_PKG_VERSION"))
}

/// `NNGEN_CACHE`, or else `nngen` in the user's cache folder.
pub fn folder() -> PathBuf {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let user = || variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let folder = variable("NNGEN_CACHE").unwrap_or_else(|| user().unwrap_or_else(|| "build".into()).join("nngen"));
    std::path::absolute(&folder).unwrap_or(folder)
}

/// The folder of this kind and key. If there is none yet, `make` fills a new one, which is kept only if it succeeds.
pub fn entry<E: From<Error>>(
    kind: &str,
    key: &str,
    make: impl FnOnce(&Scratch) -> Result<(), E>,
) -> Result<PathBuf, E> {
    entry_in(&folder().join(kind), key, make)
}

fn entry_in<E: From<Error>>(
    shelf: &Path,
    key: &str,
    make: impl FnOnce(&Scratch) -> Result<(), E>,
) -> Result<PathBuf, E> {
    let unusable = Error::io("use the cache (set NNGEN_CACHE to move it) in", shelf);
    fs::create_dir_all(shelf).map_err(&unusable)?;
    let path = shelf.join(key);
    // A second run that wants the same entry waits for the first. The lock's date is the entry's last use.
    let lock = File::create(path.with_extension("lock")).map_err(&unusable)?;
    lock.lock().and_then(|()| lock.set_modified(SystemTime::now())).map_err(&unusable)?;
    if !path.is_dir() {
        evict(shelf);
        let scratch = Scratch::inside(shelf)?;
        make(&scratch)?;
        fs::rename(scratch.path(), &path).map_err(&unusable)?;
    }
    Ok(path)
}

fn evict(shelf: &Path) {
    let is_old = |path: &Path| {
        let modified = path.metadata().and_then(|file| file.modified());
        modified.is_ok_and(|date| date.elapsed().is_ok_and(|age| age > LIFETIME))
    };
    let is_ours = |path: &Path| {
        path.extension().is_some_and(|extension| extension == "lock")
            && path.file_stem().is_some_and(|key| key.len() == 64)
    };
    for lock in fs::read_dir(shelf).into_iter().flatten().flatten().map(|file| file.path()) {
        // Renaming first means that no half-removed entry can be taken for a whole one.
        if is_ours(&lock)
            && is_old(&lock)
            && let Ok(bin) = Scratch::inside(shelf)
        {
            let _ = fs::rename(lock.with_extension(""), bin.join("old"));
            let _ = fs::remove_file(lock);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_success_is_kept_and_only_while_it_is_used() {
        let shelf = Scratch::new().unwrap();
        let make =
            |name: &str, text: &str| entry_in(shelf.path(), &key([name]), |new| new.write("result", text)).unwrap();
        assert!(entry_in(shelf.path(), &key(["a"]), |new| new.write("no/folder", "")).is_err());
        make("a", "first");
        let entry = make("a", "second");
        assert_eq!(fs::read(entry.join("result")).unwrap(), b"first");

        File::create(entry.with_extension("lock")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        make("b", "other");
        assert!(!entry.exists());
    }

    #[test]
    fn a_key_tells_its_parts_apart() {
        assert_ne!(key(["ab", "c"]), key(["a", "bc"]));
    }
}
