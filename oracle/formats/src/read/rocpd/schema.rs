//! The tables that a database really has, and queries that fit them.

use std::collections::BTreeMap;

use rusqlite::Connection;

/// The tables of schema 3, without the prefix `rocpd_` and the suffix of their process.
pub(super) const KNOWN_TABLES: [&str; 20] = [
    "metadata",
    "string",
    "info_node",
    "info_process",
    "info_thread",
    "info_agent",
    "info_queue",
    "info_stream",
    "info_pmc",
    "info_code_object",
    "info_kernel_symbol",
    "track",
    "event",
    "arg",
    "pmc_event",
    "region",
    "sample",
    "kernel_dispatch",
    "memory_copy",
    "memory_allocate",
];

const PROCESS_TABLE: &str = "rocpd_info_process";

pub(super) struct Schema {
    /// One for each database that was merged into this one.
    pub(super) shards: Vec<Shard>,
    pub(super) views: Vec<String>,
}

/// The tables that share a suffix.
pub(super) struct Shard {
    suffix: String,
    /// The columns of each table, by its short name.
    pub(super) tables: BTreeMap<String, Vec<String>>,
}

impl Schema {
    pub(super) fn read(connection: &Connection) -> rusqlite::Result<Self> {
        let names = |kind: &str| -> rusqlite::Result<Vec<String>> {
            let mut query = connection.prepare("SELECT name FROM sqlite_schema WHERE type = ?")?;
            query.query_map([kind], |row| row.get(0))?.collect()
        };
        let tables = names("table")?;
        let suffixes = tables.iter().filter_map(|name| name.strip_prefix(PROCESS_TABLE));
        let shard = |suffix: &str| Shard { suffix: suffix.to_owned(), tables: BTreeMap::new() };
        let mut shards: Vec<_> = suffixes.map(shard).collect();
        let mut columns = connection.prepare("SELECT name FROM pragma_table_info(?)")?;
        for name in &tables {
            let Some(rest) = name.strip_prefix("rocpd_") else { continue };
            let owners = shards.iter_mut().filter(|shard| rest.ends_with(&shard.suffix));
            if let Some(shard) = owners.max_by_key(|shard| shard.suffix.len()) {
                let short = rest[..rest.len() - shard.suffix.len()].to_owned();
                shard.tables.insert(
                    short,
                    columns.query_map([name], |row| row.get(0))?.collect::<Result<_, _>>()?,
                );
            }
        }
        Ok(Self { shards, views: names("view")? })
    }

    pub(super) fn has_view(&self, name: &str) -> bool {
        self.views.iter().any(|view| view == name)
    }
}

impl Shard {
    /// The full name of a table.
    pub(super) fn name(&self, table: &str) -> String {
        format!("rocpd_{table}{}", self.suffix)
    }

    /// The full name of a table, as SQL.
    pub(super) fn table(&self, table: &str) -> String {
        quote(&self.name(table))
    }

    pub(super) fn has(&self, table: &str, column: &str) -> bool {
        self.tables.get(table).is_some_and(|columns| columns.iter().any(|known| known == column))
    }

    /// Whether the records of `table` have `column`, if only through a timestamp or their track.
    pub(super) fn provides(&self, table: &str, column: &str) -> bool {
        self.has(table, column)
            || self.has(table, &format!("{column}_id"))
            || (self.has(table, "track_id") && self.has("track", column))
    }

    /// SQL for the time in `column`, which schema 4.0 keeps in a table of timestamps.
    pub(super) fn time(&self, table: &str, alias: &str, column: &str) -> String {
        if self.has(table, column) || !self.has("timestamp", "value") {
            return self.columns(table, alias, &[column]);
        }
        let times = self.table("timestamp");
        format!("(SELECT z.value FROM {times} z WHERE z.id = {alias}.{column}_id)")
    }

    /// A select list of `alias.column`, with NULL for each that this schema's table lacks.
    pub(super) fn columns(&self, table: &str, alias: &str, columns: &[&str]) -> String {
        let column = |column: &&str| match self.has(table, column) {
            true => format!("{alias}.{}", quote(column)),
            false => "NULL".to_owned(),
        };
        columns.iter().map(column).collect::<Vec<_>>().join(", ")
    }
}

pub(super) fn quote(identifier: &str) -> String {
    format!("`{}`", identifier.replace('`', "``"))
}
