//! What can go wrong in a query or a conversion.

use std::path::PathBuf;

use rocprof_oracle_files::shown;
use rusqlite::ErrorCode;

use crate::Occurrence;
use crate::write::WriteError;

/// Why a query or a conversion was not made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// None of the inputs is an output of rocprofv3, or none holds a record.
    #[error("the input holds no record of a rocprofv3 run")]
    NoRecords,
    /// An input is cut or corrupt, so the result would be wrong or incomplete.
    #[error("{0}")]
    Damaged(Occurrence),
    /// An input cannot be used as it is.
    #[error("{}: {cause}", shown(path))]
    Input {
        /// The file.
        path: PathBuf,
        /// What stands in the way.
        cause: String,
    },
    /// The SQL would change something, or reach another file.
    #[error("only statements that read are allowed")]
    NotReadOnly,
    /// SQLite refused the SQL, or failed to run it.
    #[error("{0}")]
    Sql(String),
    /// SQLite met a damaged page while it ran the SQL.
    #[error("{0}")]
    Corrupt(String),
    /// The SQL ran for longer than it was allowed to.
    #[error("it did not finish within the time limit")]
    TimedOut,
    /// An output or a scratch file could not be written.
    #[error(transparent)]
    Write(#[from] WriteError),
}

impl Error {
    pub(super) fn sql(error: rusqlite::Error) -> Self {
        match (&error, error.sqlite_error_code()) {
            (rusqlite::Error::MultipleStatement, _) => {
                Self::Sql("give one statement at a time".into())
            }
            (_, Some(ErrorCode::AuthorizationForStatementDenied)) => Self::NotReadOnly,
            (_, Some(ErrorCode::DatabaseCorrupt)) => Self::Corrupt(error.to_string()),
            (_, Some(ErrorCode::OperationInterrupted)) => Self::TimedOut,
            _ => Self::Sql(error.to_string()),
        }
    }

    pub(super) fn input(path: impl Into<PathBuf>, cause: impl ToString) -> Self {
        Self::Input { path: path.into(), cause: cause.to_string() }
    }
}
