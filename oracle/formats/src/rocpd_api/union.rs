//! Several databases as one.
//!
//! SQLite attaches only a few databases at a time, and jobs have hundreds. So the union is a scratch
//! database, into which a table is copied from every input when a query first reads it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rocprof_oracle_files::shown;
use rusqlite::{Connection, params_from_iter};

use super::Error;
use super::input::Input;
use crate::write::rocpd::schema;

/// The length of the suffix that makes a table's name unique to its process.
const SUFFIX_BYTES: usize = "_00000000_0000_0000_0000_000000000000".len();

/// Names and affinities.
type Columns = Vec<(String, &'static str)>;

pub(super) struct Union {
    pub(super) connection: Connection,
    /// For each table that is still empty, the databases that have it.
    uncopied: RefCell<BTreeMap<String, Vec<PathBuf>>>,
}

/// What the inputs define between them. Schemas grow by additions, so their union serves for all.
#[derive(Default)]
struct Schema {
    tables: BTreeMap<String, (Columns, Vec<PathBuf>)>,
    /// The widest stored view of each name: its width and its SQL.
    views: BTreeMap<String, (usize, String)>,
    guids: BTreeMap<String, PathBuf>,
}

impl Union {
    pub(super) fn create(path: &Path, databases: &[PathBuf]) -> Result<Self, Error> {
        let mut schema = Schema::default();
        for database in databases {
            let input = Input::open(database)?;
            let repeated =
                schema.add(&input.connection, database).map_err(|it| Error::input(database, it))?;
            if let Some(first) = repeated {
                let cause = format!("it holds a process that {} holds too", shown(first));
                return Err(Error::input(database, cause));
            }
        }
        let connection = schema.create(path).map_err(Error::sql)?;
        let uncopied = schema.tables.into_iter().map(|(name, (_, inputs))| (name, inputs));
        Ok(Self { connection, uncopied: RefCell::new(uncopied.collect()) })
    }

    /// Copies those of `tables` that have not been copied yet.
    pub(super) fn fill(&self, tables: &BTreeSet<String>) -> Result<(), Error> {
        let mut uncopied = self.uncopied.borrow_mut();
        let wanted: Vec<_> = uncopied.iter().filter(|(name, _)| tables.contains(*name)).collect();
        let databases: BTreeSet<_> = wanted.iter().flat_map(|(_, inputs)| *inputs).collect();
        let transaction = self.connection.unchecked_transaction().map_err(Error::sql)?;
        for database in databases {
            let input = Input::open(database)?;
            for (table, _) in wanted.iter().filter(|(_, inputs)| inputs.contains(database)) {
                copy(table, &input.connection, &transaction)
                    .map_err(|error| Error::input(database, error))?;
            }
        }
        for (table, _) in &wanted {
            index(table, &transaction).map_err(Error::sql)?;
        }
        transaction.commit().map_err(Error::sql)?;
        uncopied.retain(|name, _| !tables.contains(name));
        Ok(())
    }
}

impl Schema {
    /// Returns an earlier database that has one of this one's processes, if there is one.
    fn add(&mut self, input: &Connection, path: &Path) -> rusqlite::Result<Option<PathBuf>> {
        let mut objects = input.prepare(
            "SELECT lower(name), type = 'view', sql FROM sqlite_master WHERE type IN ('view', 'table')",
        )?;
        for object in objects.query_map([], |row| <(String, bool, String)>::try_from(row))? {
            let (name, is_view, sql) = object?;
            if is_base_table(&name) {
                let (known, inputs) = self.tables.entry(name.clone()).or_default();
                for column in columns(input, &name)? {
                    if !known.iter().any(|(name, _)| name.eq_ignore_ascii_case(&column.0)) {
                        known.push(column);
                    }
                }
                inputs.push(path.to_owned());
            } else if is_view && let Ok(columns) = columns(input, &name) {
                let widest = self.views.entry(name).or_default();
                if columns.len() > widest.0 {
                    *widest = (columns.len(), sql);
                }
            }
        }
        let mut guids = input.prepare("SELECT DISTINCT guid FROM rocpd_info_process")?;
        for guid in guids.query_map([], |row| row.get(0))? {
            if let Some(first) = self.guids.insert(guid?, path.to_owned()) {
                return Ok(Some(first));
            }
        }
        Ok(None)
    }

    fn create(&self, path: &Path) -> rusqlite::Result<Connection> {
        let union = Connection::open(path)?;
        union.execute_batch("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF")?;
        for (table, (columns, _)) in &self.tables {
            let columns = columns.iter().map(|(name, affinity)| quoted(name) + " " + affinity);
            let columns = columns.collect::<Vec<_>>().join(", ");
            union.execute(&format!("CREATE TABLE {} ({columns})", quoted(table)), [])?;
        }
        for (_, sql) in schema::views() {
            union.execute(&sql, [])?;
        }
        // A view that we lack, or that has grown, is taken from the inputs.
        for (name, (width, sql)) in &self.views {
            if columns(&union, name).map_or(0, |ours| ours.len()) < *width {
                union.execute(&format!("DROP VIEW IF EXISTS {}", quoted(name)), [])?;
                union.execute(sql, [])?;
            }
        }
        Ok(union)
    }
}

/// Whether `name` is a table of all processes, such as `rocpd_event`, and not that of one.
fn is_base_table(name: &str) -> bool {
    let suffix = name.len().checked_sub(SUFFIX_BYTES).and_then(|start| name.get(start..));
    let is_uuid = |suffix: &str| suffix.chars().all(|it| it == '_' || it.is_ascii_hexdigit());
    name.starts_with("rocpd_") && !suffix.is_some_and(is_uuid)
}

fn columns(database: &Connection, table: &str) -> rusqlite::Result<Columns> {
    let mut statement = database.prepare("SELECT name, upper(type) FROM pragma_table_info(?)")?;
    let columns = statement.query_map([table], |row| {
        let declared: String = row.get(1)?;
        let affinity = ["INT", "TEXT", "REAL"].into_iter().find(|name| declared.contains(name));
        Ok((row.get(0)?, affinity.unwrap_or_default()))
    })?;
    columns.collect()
}

fn copy(table: &str, input: &Connection, union: &Connection) -> rusqlite::Result<()> {
    let names: Vec<_> = columns(input, table)?.iter().map(|(name, _)| quoted(name)).collect();
    let (table, list, marks) = (quoted(table), names.join(", "), vec!["?"; names.len()].join(", "));
    let mut insert = union.prepare(&format!("INSERT INTO {table} ({list}) VALUES ({marks})"))?;
    let mut select = input.prepare(&format!("SELECT {list} FROM {table}"))?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        insert
            .execute(params_from_iter((0..names.len()).map(|index| row.get_ref_unwrap(index))))?;
    }
    Ok(())
}

/// Makes the joins of the views fast.
fn index(table: &str, union: &Connection) -> rusqlite::Result<()> {
    if columns(union, table)?.iter().filter(|(name, _)| name == "id" || name == "guid").count() == 2
    {
        let index = quoted(&format!("{table} by key"));
        union.execute(&format!("CREATE INDEX {index} ON {} (id, guid)", quoted(table)), [])?;
    }
    Ok(())
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
