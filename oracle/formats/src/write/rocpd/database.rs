//! A new database, and the insertion of rows into its tables.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rusqlite::types::Value;
use rusqlite::{Connection, Result};

use super::schema;
use crate::Name;
use crate::write::interner::Interner;

/// Rows wait until there are about this many bytes of them, to share a prepared statement.
const BATCH_BYTES: usize = 256 << 10;

/// What can be stored in a column.
pub(super) trait Stored {
    fn stored(&self) -> Value;
}

/// SQLite's integers are signed, so this is stored by its bits.
impl Stored for u64 {
    fn stored(&self) -> Value {
        Value::Integer(self.cast_signed())
    }
}

impl Stored for f64 {
    fn stored(&self) -> Value {
        Value::Real(*self)
    }
}

impl Stored for &str {
    fn stored(&self) -> Value {
        Value::Text((*self).to_owned())
    }
}

impl Stored for String {
    fn stored(&self) -> Value {
        self.as_str().stored()
    }
}

impl Stored for Name {
    fn stored(&self) -> Value {
        self.as_str().stored()
    }
}

impl Stored for serde_json::Value {
    fn stored(&self) -> Value {
        Value::Text(self.as_str().map_or_else(|| self.to_string(), String::from))
    }
}

impl<T: Stored> Stored for Option<T> {
    fn stored(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::stored)
    }
}

#[derive(Default)]
struct Table {
    insert: String,
    width: usize,
    rows: u64,
    waiting: Vec<Value>,
}

pub(super) struct Database {
    connection: Connection,
    /// What the names of its tables end in.
    pub(super) suffix: String,
    tables: BTreeMap<&'static str, Table>,
    /// The guid, node and process that rows have by default.
    owner: (String, i64, i64),
    /// The tables that have been given further columns.
    widened: BTreeSet<&'static str>,
    waiting_bytes: usize,
    strings: Interner,
}

impl Database {
    pub(super) fn create(
        path: &Path,
        strings: Interner,
        guid: &str,
        node: u64,
        pid: u64,
    ) -> Result<Self> {
        let connection = Connection::open(path)?;
        // The file takes its name only when it is complete, so it needs no journal. The rows that
        // records refer to are written last.
        connection.execute_batch(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF; BEGIN",
        )?;
        connection.execute_batch(&schema::tables(guid, node.cast_signed(), pid.cast_signed()))?;
        for (_, view) in schema::views() {
            connection.execute(&view, [])?;
        }
        let suffix = schema::suffix(guid);
        let owner = (guid.to_owned(), node.cast_signed(), pid.cast_signed());
        let (tables, widened) = Default::default();
        Ok(Self { connection, suffix, tables, owner, widened, waiting_bytes: 0, strings })
    }

    /// Creates a [table of a later schema](schema::later_table).
    pub(super) fn add_table(&mut self, table: &str) -> Result<()> {
        let (guid, node, pid) = &self.owner;
        self.connection.execute_batch(&schema::later_table(table, guid, *node, *pid))
    }

    /// Gives `rocpd_<table>` further integer columns, unless it has them.
    pub(super) fn add_columns(&mut self, table: &'static str, columns: &[&str]) -> Result<()> {
        if self.widened.insert(table) {
            for column in columns {
                self.execute(&format!("ALTER TABLE rocpd_{table}@ ADD COLUMN {column} INTEGER"))?;
            }
        }
        Ok(())
    }

    pub(super) fn has_added_columns(&self, table: &str) -> bool {
        self.widened.contains(table)
    }

    /// Adds a row to `rocpd_<table>`, and returns its number, which is its id unless it states one.
    /// Every call for one table names the same columns, until [`add_columns`](Self::add_columns).
    pub(super) fn insert(
        &mut self,
        table: &'static str,
        row: &[(&str, &dyn Stored)],
    ) -> Result<u64> {
        if self.waiting_bytes > BATCH_BYTES {
            self.flush()?;
        }
        let (name, table) = (table, self.tables.entry(table).or_default());
        if table.width != row.len() {
            let columns: Vec<_> = row.iter().map(|(column, _)| format!("\"{column}\"")).collect();
            let (columns, values) = (columns.join(", "), vec!["?"; row.len()].join(", "));
            table.insert =
                format!("REPLACE INTO rocpd_{name}{} ({columns}) VALUES ({values})", self.suffix);
            table.width = row.len();
        }
        for value in row.iter().map(|(_, value)| value.stored()) {
            let text = if let Value::Text(text) = &value { text.len() } else { 0 };
            self.waiting_bytes += size_of::<Value>() + text;
            table.waiting.push(value);
        }
        table.rows += 1;
        Ok(table.rows)
    }

    /// The id of `text` in `rocpd_string`.
    pub(super) fn string(&mut self, text: Option<&str>) -> Result<Option<u64>> {
        let Some(text) = text else { return Ok(None) };
        let (index, is_new) = self.strings.intern(text.as_bytes());
        if is_new {
            self.insert("string", &[("string", &text)])?;
        }
        Ok(Some(index + 1))
    }

    /// Runs statements, in which `@` stands for the suffix, after all rows so far are in.
    pub(super) fn execute(&mut self, sql: &str) -> Result<()> {
        self.flush()?;
        self.connection.execute_batch(&sql.replace('@', &self.suffix))
    }

    fn flush(&mut self) -> Result<()> {
        for table in self.tables.values_mut().filter(|table| !table.waiting.is_empty()) {
            let mut statement = self.connection.prepare(&table.insert)?;
            for row in table.waiting.chunks(table.width) {
                statement.execute(rusqlite::params_from_iter(row))?;
            }
            table.waiting.clear();
        }
        self.waiting_bytes = 0;
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.execute("COMMIT")?;
        self.connection.close().map_err(|(_, error)| error)
    }
}
