use std::path::{Path, PathBuf};

use rocprof_oracle_files::shown;

/// Why a catalog could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", shown(path))]
#[non_exhaustive]
pub struct Error {
    /// The file, folder or library.
    pub path: PathBuf,
    /// What is wrong, after the line where there is one.
    pub cause: String,
}

impl Error {
    pub(crate) fn new(path: &Path, cause: impl ToString) -> Self {
        Self { path: path.to_owned(), cause: cause.to_string() }
    }
}
