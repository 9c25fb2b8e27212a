//! Scratch folders, and the list of temporary paths that an interrupt must remove.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

static TEMPORARIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn temporaries() -> MutexGuard<'static, Vec<PathBuf>> {
    TEMPORARIES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remove(path: &Path) {
    // Another thread may still be adding files to a folder, so one attempt can lose the race.
    for _ in 0..8 {
        if fs::remove_file(path).is_ok() || fs::remove_dir_all(path).is_ok() || !path.exists() {
            return;
        }
    }
}

/// Removes every scratch folder and unfinished file, then calls `exit`, until whose return no new
/// one can be made. For a process that ends without running destructors, as on Ctrl-C.
pub fn remove_temporaries_and<T>(exit: impl FnOnce() -> T) -> T {
    let mut paths = temporaries();
    paths.drain(..).for_each(|path| remove(&path));
    exit()
}

/// A path that is removed on drop or on an interrupt.
#[derive(Debug)]
pub(crate) struct Temporary(PathBuf);

impl Temporary {
    /// Runs `create` under the lock, so that an interrupt cannot fall between it and the listing.
    pub(crate) fn create<T>(
        create: impl FnOnce() -> io::Result<(T, PathBuf)>,
    ) -> io::Result<(T, Self)> {
        let mut paths = temporaries();
        let (value, path) = create()?;
        paths.push(path.clone());
        Ok((value, Self(path)))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        remove(&self.0);
        temporaries().retain(|path| *path != self.0);
    }
}

/// A private folder that is removed with all it holds, on drop or on an interrupt.
#[derive(Debug)]
pub struct Scratch(Temporary);

impl Scratch {
    /// A new folder under `TMPDIR`.
    pub fn new() -> io::Result<Self> {
        Self::inside(&std::env::temp_dir()).map_err(crate::scratch_failure)
    }

    /// A new hidden folder in `parent`, from which finished files can be renamed into place.
    pub fn inside(parent: &Path) -> io::Result<Self> {
        let ((), folder) = Temporary::create(|| {
            let folder = tempfile::Builder::new().prefix(".rocprof-oracle-").tempdir_in(parent)?;
            Ok(((), folder.keep()))
        })?;
        Ok(Self(folder))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.0.path()
    }
}
