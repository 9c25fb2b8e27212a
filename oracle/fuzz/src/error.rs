use std::io;
use std::path::{Path, PathBuf};

use rocprof_oracle_files::shown;
use rocprof_oracle_fixture::{PairingError, WriteError};
use rocprof_oracle_sqtt::{Architecture, Profile};

/// Why a campaign or a reduction could not be done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {cause}", shown(path))]
    File {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: String,
    },
    /// The decoders cannot be paired.
    #[error("{0}")]
    Decoders(&'static str),
    /// A decoder refuses every trace of an architecture that was asked for.
    #[error("a decoder of profile {1} does not read {0} traces")]
    Unsupported(Architecture, Profile),
    /// A decoder could not be run, through no fault of its own.
    #[error("{0}")]
    Unavailable(String),
    /// There is nothing to reduce.
    #[error("{0}")]
    NoFailure(String),
}

impl Error {
    pub(crate) fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::File { path: path.to_owned(), cause: error.to_string() }
    }
}

impl From<WriteError> for Error {
    fn from(error: WriteError) -> Self {
        Self::file(&error.path)(error.cause)
    }
}

impl From<PairingError> for Error {
    fn from(error: PairingError) -> Self {
        Self::Decoders(error.0)
    }
}
