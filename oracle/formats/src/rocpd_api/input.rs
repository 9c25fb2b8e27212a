//! One database that is being queried.

use std::path::Path;

use rusqlite::Connection;

use super::Error;
use crate::read::Database;
use crate::{Occurrence, Position};

pub(super) struct Input {
    pub(super) connection: Connection,
    /// Owns the private copy, if one was needed.
    _database: Database,
}

impl Input {
    /// Opens a rocpd database whose writer finished, and whose schema can be read.
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let input = Self::open_any(path)?;
        let probe = input.connection.execute_batch("SELECT 1 FROM rocpd_info_process");
        probe.map_err(|error| damaged(path, error))?;
        Ok(input)
    }

    /// Opens a database of any schema.
    pub(super) fn open_any(path: &Path) -> Result<Self, Error> {
        let database = Database::open(path).map_err(|error| damaged(path, error))?;
        if database.unfinished.is_some() {
            return Err(damaged(
                path,
                "the journal beside it shows that its writer did not finish",
            ));
        }
        let connection = database.connect().map_err(|error| damaged(path, error))?;
        Ok(Self { connection, _database: database })
    }
}

fn damaged(path: &Path, cause: impl ToString) -> Error {
    let (file, cause) = (path.to_owned(), cause.to_string());
    Error::Damaged(Occurrence { file, position: Position::Whole, cause })
}
