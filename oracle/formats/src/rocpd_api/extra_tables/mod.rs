//! Tables for what rocprofv3's databases do not hold. Each is filled from the other files of the
//! runs when a statement first reads it.

mod json_results;
mod pc_samples;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::PathBuf;

use rusqlite::{Connection, Statement};

use super::Error;

/// The files of one run.
pub(super) struct RunFiles {
    /// All of them, in any format.
    pub(super) files: Vec<PathBuf>,
    /// The databases that stand for the run in queries.
    pub(super) databases: Vec<PathBuf>,
}

struct Table {
    name: &'static str,
    columns: &'static [&'static str],
    /// Adds the rows of one run, with a statement that takes a value for each column.
    copy: fn(&RunFiles, &Connection, &mut Statement) -> Result<(), Error>,
}

#[derive(Default)]
pub(super) struct ExtraTables {
    runs: Vec<RunFiles>,
    unfilled: RefCell<Vec<Table>>,
}

impl ExtraTables {
    /// Creates the empty tables. A database's own table of the same name is left to be seen.
    pub(super) fn create(database: &Connection, runs: Vec<RunFiles>) -> rusqlite::Result<Self> {
        let mut own = database.prepare("SELECT 1 FROM sqlite_master WHERE lower(name) = ?")?;
        let mut unfilled = Vec::new();
        for table @ Table { name, columns, .. } in [pc_samples::TABLE, json_results::TABLE] {
            if !own.exists([name])? {
                database
                    .execute(&format!("CREATE TEMP TABLE {name} ({})", columns.join(", ")), [])?;
                unfilled.push(table);
            }
        }
        Ok(Self { runs, unfilled: RefCell::new(unfilled) })
    }

    /// Fills those of `wanted` that are still empty.
    pub(super) fn fill(
        &self,
        database: &Connection,
        wanted: &BTreeSet<String>,
    ) -> Result<(), Error> {
        let mut unfilled = self.unfilled.borrow_mut();
        while let Some(index) = unfilled.iter().position(|table| wanted.contains(table.name)) {
            let Table { name, columns, copy } = unfilled[index];
            let transaction = database.unchecked_transaction().map_err(Error::sql)?;
            let sql =
                format!("INSERT INTO temp.{name} VALUES ({})", vec!["?"; columns.len()].join(", "));
            let mut insert = database.prepare(&sql).map_err(Error::sql)?;
            self.runs.iter().try_for_each(|run| copy(run, database, &mut insert))?;
            transaction.commit().map_err(Error::sql)?;
            unfilled.remove(index);
        }
        Ok(())
    }
}
