//! What SQLite can tell about a database: its integrity and its keys.

use rusqlite::{Connection, Row};

use super::cells::Cells;
use super::records;
use super::schema::{Schema, Shard};
use crate::model::{FaultKind, Faults, Position, Statistic};

const MAX_INTEGRITY_ERRORS: u32 = 20;

pub(super) struct Audit<'a> {
    pub(super) connection: &'a Connection,
    pub(super) schema: &'a Schema,
    pub(super) faults: Faults,
    pub(super) statistics: Vec<Statistic>,
    pub(super) statistics_limit: usize,
}

impl Audit<'_> {
    /// Checks the file's integrity, then the keys and text of its tables.
    pub(super) fn check_tables(&mut self) -> rusqlite::Result<()> {
        if !self.check_integrity()? {
            return Ok(());
        }
        for shard in &self.schema.shards {
            self.check_keys(shard)?;
            self.check_text(shard, "rocpd_string", "string")?;
            self.check_text(shard, "rocpd_arg", "value")?;
        }
        Ok(())
    }

    pub(super) fn each(
        &mut self,
        sql: &str,
        mut visit: impl FnMut(&Row<'_>, &mut Faults) -> rusqlite::Result<()>,
    ) -> rusqlite::Result<()> {
        let mut query = self.connection.prepare(sql)?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            visit(row, &mut self.faults)?;
        }
        Ok(())
    }

    fn check_integrity(&mut self) -> rusqlite::Result<bool> {
        let mut is_sound = true;
        self.each(&format!("PRAGMA integrity_check({MAX_INTEGRITY_ERRORS})"), |row, faults| {
            let message = String::from_utf8_lossy(row.get_ref(0)?.as_bytes()?);
            for line in message.lines().filter(|line| *line != "ok" && !line.starts_with("***")) {
                is_sound = false;
                faults.add(
                    FaultKind::Integrity,
                    Position::Whole,
                    format_args!("SQLite's integrity check: {line}"),
                );
            }
            Ok(())
        })?;
        Ok(is_sound)
    }

    fn check_keys(&mut self, shard: &Shard) -> rusqlite::Result<()> {
        // Reading checks the keys of records, but not the track of a sample.
        let is_left = |table: &&String| *table == "sample" || !records::is_read(table);
        for table in shard.tables.keys().filter(is_left) {
            self.each(
                &format!("PRAGMA foreign_key_check({})", shard.table(table)),
                |row, faults| {
                    let (id, parent) = (
                        row.get::<_, Option<i64>>(1)?.unwrap_or_default(),
                        row.get::<_, String>(2)?,
                    );
                    let cause = format_args!(
                        "row {id} of rocpd_{table} refers to a row that {parent} lacks"
                    );
                    faults.add(FaultKind::DanglingKey, Position::Whole, cause);
                    Ok(())
                },
            )?;
        }
        Ok(())
    }

    /// Checks the encoding of text that reading the records may not come across.
    fn check_text(
        &mut self,
        shard: &Shard,
        table: &'static str,
        column: &str,
    ) -> rusqlite::Result<()> {
        let short = table.trim_start_matches("rocpd_");
        if !shard.has(short, column) {
            return Ok(());
        }
        self.each(&format!("SELECT rowid, {column} FROM {}", shard.table(short)), |row, faults| {
            if row.get_ref(1)?.as_bytes().is_ok_and(|bytes| !bytes.is_ascii()) {
                Cells::new(row, table, faults).text();
            }
            Ok(())
        })
    }
}
