//! The reader of `results.db`, and of databases that `rocpd merge` made of several.

mod audit;
mod cells;
mod columns;
mod counters;
mod database;
mod entries;
mod expected_views;
mod info;
mod pc_samples;
mod query;
mod records;
mod schema;
mod views;

use std::panic::resume_unwind;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use audit::Audit;
use columns::Resolver;
pub(crate) use database::Database;
pub(super) use database::{SQLITE_MAGIC, beside};
use info::{Info, InfoReader};
use records::Records;
use rusqlite::{Connection, ErrorCode};
use schema::{Schema, Shard};

use super::window::Window;
use super::{ORACLE_MARK, Output};
use crate::model::{FaultKind, Faults, Position, Statistic, Step, Stop, Writer};

const HEADER_BYTES: usize = 100;
/// The newest major version of the schema whose tables are understood.
const NEWEST_SCHEMA: u32 = 3;
/// A stored view can be any SQL, so a connection gets a number of steps that grows with
/// the file. Real databases need about 2 for each byte.
const STEPS_PER_BYTE: u64 = 50;
const LEAST_STEPS: u64 = 20_000_000;
const STEPS_PER_CHECK: u16 = 10_000;

/// Whether a SQLite database has rocpd's tables.
pub(super) fn is_rocpd(path: &Path) -> bool {
    has_rocpd_tables(path) == Some(true)
}

/// Whether the file is a sound SQLite database with only other tables.
pub(super) fn is_other_database(path: &Path) -> bool {
    has_rocpd_tables(path) == Some(false)
}

fn has_rocpd_tables(path: &Path) -> Option<bool> {
    let database = Database::open(path).ok()?;
    let sql = "SELECT max(name GLOB 'rocpd_info_process*') FROM sqlite_schema";
    database.connect().ok()?.query_row(sql, [], |row| row.get(0)).ok()
}

enum Failure {
    Sqlite(rusqlite::Error),
    Stop,
}

type Outcome = Result<(), Failure>;

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        Self::Sqlite(error)
    }
}

impl From<Stop> for Failure {
    fn from(Stop: Stop) -> Self {
        Self::Stop
    }
}

pub(super) fn read(path: &Path, output: &mut Output<'_>) -> Step {
    let declared_size = read_header(path, &mut output.faults)?;
    let database =
        Database::open(path).map_err(|error| output.faults.io(Position::Whole, &error))?;
    if let Some(journal) = &database.unfinished {
        let name = journal.file_name().unwrap_or_default().display();
        let cause =
            format_args!("its writer stopped in the middle of a transaction, and left {name}");
        output.faults.add(FaultKind::UnfinishedWrite, Position::Whole, cause);
    } else if database.size() < declared_size {
        let cause =
            format_args!("the database is cut short: its header declares {declared_size} bytes");
        return Err(output.faults.stop(
            FaultKind::Truncated,
            Position::Byte(database.size()),
            cause,
        ));
    }
    read_database(path, &database, output).map_err(|failure| match failure {
        Failure::Sqlite(error) => report(&error, &mut output.faults),
        Failure::Stop => Stop,
    })
}

/// The size that the file should have.
fn read_header(path: &Path, faults: &mut Faults) -> Step<u64> {
    let window = Window::open(path, faults)?;
    let bytes = window.bytes();
    if !SQLITE_MAGIC.iter().zip(bytes).all(|(wanted, found)| wanted == found) {
        return Err(faults.stop(FaultKind::Foreign, Position::Byte(0), "not a SQLite database"));
    }
    let Some(header) = bytes.get(..HEADER_BYTES) else {
        let end = Position::Byte(bytes.len() as u64);
        return Err(faults.stop(
            FaultKind::Truncated,
            end,
            "the database is cut short, in its header",
        ));
    };
    let number = |bytes: &[u8]| bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
    let page_bytes = if number(&header[16..18]) == 1 { 1 << 16 } else { number(&header[16..18]) };
    Ok(page_bytes * number(&header[28..32]))
}

fn read_database(path: &Path, database: &Database, output: &mut Output<'_>) -> Outcome {
    let is_cancelled = Arc::new(AtomicBool::new(false));
    let connection = connect(database, &is_cancelled)?;
    let schema = Schema::read(&connection)?;
    if schema.shards.is_empty() {
        let cause = "a SQLite database, but without rocpd's tables";
        return Err(output.faults.stop(FaultKind::Foreign, Position::Whole, cause).into());
    }
    let describe = |shard| describe(&connection, shard, output);
    let infos = schema.shards.iter().map(describe).collect::<Result<Vec<_>, _>>()?;
    if output.is_done() {
        return Err(Failure::Stop);
    }
    // Each part of the audit takes about as long as reading the records, and needs nothing from it.
    let parts: [AuditPart; 3] =
        [|it| it.check_tables(), |it| it.check_views(), |it| it.read_summaries()];
    thread::scope(|scope| {
        let (schema, is_cancelled) = (&schema, &is_cancelled);
        let limit = output.sink.statistics_limit();
        let audits = parts.map(|part| {
            scope.spawn(move || audit(part, path, database, schema, limit, is_cancelled))
        });
        let outcome = schema.shards.iter().zip(&infos).try_for_each(|(shard, info)| {
            entries::read_entries(&connection, shard, info, output)?;
            if output.sink.compares_formats() {
                entries::read_argument_digests(&connection, shard, output)?;
            }
            let resolver = Resolver::new(&connection, shard, info)?;
            Records { connection: &connection, shard, resolver }.read(output)
        });
        is_cancelled.store(output.is_done(), Ordering::Relaxed);
        for audit in audits {
            let (faults, statistics) = audit.join().unwrap_or_else(|panic| resume_unwind(panic));
            if !output.is_done() {
                output.faults.merge(faults);
                output.contents.statistics.extend(statistics);
            }
        }
        outcome
    })
}

type AuditPart = fn(&mut Audit<'_>) -> rusqlite::Result<()>;

fn connect(database: &Database, is_cancelled: &Arc<AtomicBool>) -> rusqlite::Result<Connection> {
    let mut connection = database.connect()?;
    let mut checks =
        (LEAST_STEPS + database.size().saturating_mul(STEPS_PER_BYTE)) / u64::from(STEPS_PER_CHECK);
    let is_cancelled = is_cancelled.clone();
    let should_stop = move || {
        checks = checks.saturating_sub(1);
        checks == 0 || is_cancelled.load(Ordering::Relaxed)
    };
    connection.progress_handler(STEPS_PER_CHECK.into(), Some(should_stop))?;
    Ok(connection)
}

fn audit(
    part: AuditPart,
    path: &Path,
    database: &Database,
    schema: &Schema,
    statistics_limit: usize,
    is_cancelled: &Arc<AtomicBool>,
) -> (Faults, Vec<Statistic>) {
    let mut faults = Faults::new(path);
    let connection = match connect(database, is_cancelled) {
        Ok(connection) => connection,
        Err(error) => {
            report(&error, &mut faults);
            return (faults, Vec::new());
        }
    };
    let mut audit =
        Audit { connection: &connection, schema, faults, statistics: Vec::new(), statistics_limit };
    if let Err(error) = part(&mut audit) {
        report(&error, &mut audit.faults);
    }
    (audit.faults, audit.statistics)
}

/// Reads all of a shard but its records.
fn describe(
    connection: &Connection,
    shard: &Shard,
    output: &mut Output<'_>,
) -> Result<Info, Failure> {
    for (table, columns) in &shard.tables {
        columns.iter().for_each(|column| output.column(&format!("rocpd_{table}"), column));
    }
    let keeps_caches = output.wants_arguments();
    let Output { symbol_budget, faults, .. } = output;
    let mut reader = InfoReader { connection, shard, keeps_caches, symbol_budget, faults };
    let mut tags = reader.metadata()?;
    let (info, processes) = reader.read()?;
    let is_ours = tags.get("writer").is_some_and(|writer| writer == ORACLE_MARK);
    output.contents.writer = Some(if is_ours { Writer::Oracle } else { Writer::Direct });
    if let Some(version) = tags.remove("schema_version") {
        let major = version.split('.').next().and_then(|major| major.parse::<u32>().ok());
        if major.is_none_or(|major| major > NEWEST_SCHEMA) {
            output.unknown(format!("schema version {version}"));
        }
        output.contents.schema_version = Some(version);
    }
    processes.into_iter().for_each(|process| output.process(process));
    Ok(info)
}

/// SQLite's message, without the query that it is about.
fn message(error: &rusqlite::Error) -> String {
    match error {
        rusqlite::Error::SqlInputError { msg, .. } => msg.clone(),
        other => other.to_string(),
    }
}

fn report(error: &rusqlite::Error, faults: &mut Faults) -> Stop {
    if error.sqlite_error_code() == Some(ErrorCode::OperationInterrupted) {
        let cause = format_args!(
            "its tables and views take more than the limit of {STEPS_PER_BYTE} steps a byte to read"
        );
        return faults.stop(FaultKind::Unsupported, Position::Whole, cause);
    }
    if let Some(failure) = database::lack_of_space(error) {
        return faults.io(Position::Whole, &failure);
    }
    let kind = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt) => FaultKind::Integrity,
        Some(ErrorCode::CannotOpen | ErrorCode::SystemIoFailure) => FaultKind::Unreadable,
        _ => FaultKind::Corrupt,
    };
    faults.stop(kind, Position::Whole, format_args!("SQLite: {}", message(error)))
}
