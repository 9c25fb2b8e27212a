//! Telling that a file was written to while it was read.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::rocpd::beside;
use crate::model::{Occurrence, Position};

/// The size and time of change of a file, and of its write-ahead log if it is a database.
#[derive(Debug)]
pub struct Stamp {
    file: PathBuf,
    states: [Option<(u64, SystemTime)>; 2],
}

impl Stamp {
    /// As `file` is now.
    pub fn of(file: &Path) -> Self {
        let state = |path: &Path| {
            // Another reader leaves an empty log.
            let metadata = path.metadata().ok().filter(|it| it.is_file() && it.len() > 0)?;
            Some((metadata.len(), metadata.modified().ok()?))
        };
        Self { file: file.to_owned(), states: [state(file), state(&beside(file, "-wal"))] }
    }

    /// Fails if the file has changed since the stamp was taken.
    pub fn check(&self) -> Result<(), Occurrence> {
        if Self::of(&self.file).states == self.states {
            return Ok(());
        }
        let cause = "the file changed while it was read; wait until its writer has finished".into();
        Err(Occurrence { file: self.file.clone(), position: Position::Whole, cause })
    }
}
