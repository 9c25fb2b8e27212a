//! Why a file could not be used.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use rocprof_oracle_files::{file_name, shown};
use rocprof_oracle_findings::{Finding, Rule};

/// A file that could not be read, with the place and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", shown(path))]
pub(crate) struct FileError {
    path: PathBuf,
    cause: String,
}

impl FileError {
    pub(crate) fn new(path: &Path, cause: impl Display) -> Self {
        Self { path: path.to_owned(), cause: cause.to_string() }
    }

    pub(crate) fn finding(&self, rule: &Rule) -> Finding {
        let name = file_name(&self.path);
        rule.finding(format!("{name} cannot be read: {}", self.cause)).in_file(&self.path)
    }
}
