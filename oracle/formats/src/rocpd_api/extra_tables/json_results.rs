//! The table `json_results`: each process's JSON as it was written, for SQLite's JSON functions.

use std::path::Path;

use rocprof_oracle_files::{read_text, shown};
use rusqlite::{Connection, Statement};

use super::{RunFiles, Table};
use crate::rocpd_api::Error;
use crate::{Format, recognise};

pub(super) const TABLE: Table =
    Table { name: "json_results", columns: &["path TEXT", "pid INTEGER", "result TEXT"], copy };

/// SQLite's JSON functions need a whole document in memory, several times over.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// Scripts often unwrap the array of one process.
const PROCESSES: &str = r#"
    SELECT value ->> '$.metadata.pid', value
    FROM (SELECT ? -> '$."rocprofiler-sdk-tool"' AS tool),
         json_each(iif(json_type(tool) = 'array', tool, '[' || tool || ']'))"#;

fn copy(run: &RunFiles, database: &Connection, insert: &mut Statement) -> Result<(), Error> {
    let is_json = |file: &&_| recognise(Path::new(file)) == Some(Format::Json);
    let files: Vec<_> = run.files.iter().filter(is_json).collect();
    // An empty table would let `rows = 0` pass on nothing.
    if let ([], [other, ..]) = (&files[..], &run.files[..]) {
        return Err(Error::input(other, "its run has no JSON for the table json_results"));
    }
    for file in files {
        let text = read_text(file, MAX_FILE_BYTES).map_err(|error| Error::input(file, error))?;
        let mut processes = database.prepare(PROCESSES).map_err(Error::sql)?;
        let rows = processes.query_map([text], |row| <(Option<i64>, String)>::try_from(row));
        for row in rows.map_err(Error::sql)? {
            let (pid, result) = row.map_err(|error| Error::input(file, error))?;
            insert.execute((shown(file), pid, result)).map_err(Error::sql)?;
        }
    }
    Ok(())
}
