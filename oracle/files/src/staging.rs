//! A hidden folder for unfinished output, which a later job removes if its own was killed.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use crate::{Scratch, sha256};

/// A [`Scratch`] folder inside an output folder, locked for as long as it is in use.
#[derive(Debug)]
pub struct StagingFolder {
    scratch: Scratch,
    _lock: Option<File>,
}

impl StagingFolder {
    /// Creates `target` if need be, and clears it of what killed jobs left in it.
    pub fn new(target: &Path) -> io::Result<Self> {
        fs::create_dir_all(target)?;
        let scratch = Scratch::inside(target)?;
        remove_abandoned(target);
        Ok(Self { _lock: lock(scratch.path()).ok(), scratch })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.scratch.path()
    }
}

/// Some shared file systems keep locks for each host, so only the same host may trust one.
fn lock_name() -> String {
    let host = fs::read("/proc/sys/kernel/hostname").unwrap_or_default();
    format!("rocprof-oracle-{:.16}.lock", sha256(&host[..]).unwrap_or_default())
}

/// Marks `folder` as in use. The file takes its name only once it is locked.
fn lock(folder: &Path) -> io::Result<File> {
    let unnamed = folder.join("unnamed");
    let file = File::create_new(&unnamed)?;
    file.try_lock()?;
    fs::rename(unnamed, folder.join(lock_name()))?;
    Ok(file)
}

/// Removes the staging folders in `target` whose lock nobody holds. A failure leaves only litter.
fn remove_abandoned(target: &Path) {
    let lock_name = lock_name();
    for entry in fs::read_dir(target).into_iter().flatten().flatten() {
        let is_staging = entry.file_name().to_string_lossy().starts_with(".rocprof-oracle-")
            && entry.file_type().is_ok_and(|kind| kind.is_dir());
        let lock = || File::options().write(true).open(entry.path().join(&lock_name));
        if is_staging && lock().is_ok_and(|lock| lock.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_killed_conversion_left_is_removed_and_a_running_one_is_not() {
        let target = tempfile::tempdir().unwrap();
        let [killed, foreign] = ["killed", "foreign"].map(|name| {
            let folder = target.path().join(format!(".rocprof-oracle-{name}"));
            fs::create_dir_all(folder.join("new")).unwrap();
            folder
        });
        drop(lock(&killed).unwrap());
        let running = StagingFolder::new(target.path()).unwrap();
        let _later = StagingFolder::new(target.path()).unwrap();
        assert!(!killed.exists());
        assert!(foreign.exists() && running.path().exists());
    }
}
