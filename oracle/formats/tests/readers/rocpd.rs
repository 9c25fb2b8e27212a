use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rocprof_oracle_formats::{Category, FaultKind, Format, StatisticSource, peek};
use rusqlite::Connection;
use tempfile::TempDir;

use crate::support::{Reading, gzip, output, sample_run, save};

struct Database {
    folder: TempDir,
    path: PathBuf,
}

impl Database {
    fn new() -> Self {
        let folder = sample_run(&[Format::Rocpd]);
        Self { path: output(&folder, "results.db"), folder }
    }

    /// Runs `sql`, in which `@` stands for the suffix of the tables, and keeps the connection.
    fn edit(&self, sql: &str) -> Connection {
        let connection = Connection::open(&self.path).unwrap();
        let query = "SELECT value FROM rocpd_metadata WHERE tag = 'uuid'";
        let suffix: String = connection.query_row(query, [], |row| row.get(0)).unwrap();
        let setup = "PRAGMA foreign_keys = OFF; PRAGMA synchronous = OFF;";
        connection.execute_batch(&format!("{setup}{}", sql.replace('@', &suffix))).unwrap();
        connection
    }

    fn read(&self) -> Reading {
        read(&self.path)
    }

    /// Copies its files as they are now, to a folder whose name is awkward in a URI.
    fn copy(&self) -> (TempDir, PathBuf) {
        let folder = tempfile::Builder::new().prefix("50% é?mode=rw#").tempdir().unwrap();
        files(self.folder.path()).iter().for_each(|(name, bytes)| _ = save(&folder, name, bytes));
        let path = output(&folder, "results.db");
        (folder, path)
    }
}

fn read(path: &Path) -> Reading {
    let before = files(path.parent().unwrap());
    let reading = Reading::of(path, Format::Rocpd);
    assert!(files(path.parent().unwrap()) == before, "reading changed the folder");
    reading
}

fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries
        .map(|it| (it.file_name().into_string().unwrap(), fs::read(it.path()).unwrap()))
        .collect()
}

fn edited(sql: &str) -> Reading {
    let database = Database::new();
    database.edit(sql);
    database.read()
}

#[test]
fn a_sound_database_reads_the_same_wherever_it_is() {
    let database = Database::new();
    let reading = database.read();
    let counters = reading.of_category(&Category::CounterCollection);
    assert!(!counters.is_empty() && counters.iter().all(|event| event.counters.len() == 6));
    assert!(
        reading.contents.statistics.iter().any(|row| row.source == StatisticSource::TopKernelsView)
    );
    assert_eq!(peek(&database.path, Format::Rocpd).processes[0].pid, Some(70000));

    let (folder, path) = database.copy();
    assert_eq!(read(&path).clean(), reading.clean());
    assert_eq!(
        read(&save(&folder, "packed", gzip(fs::read(&path).unwrap()))).clean(),
        reading.clean()
    );
}

#[test]
fn rows_that_are_only_in_the_log_are_read() {
    let database = Database::new();
    let _writer =
        database.edit("PRAGMA journal_mode = WAL; UPDATE rocpd_memory_copy@ SET size = 77");
    let (_folder, path) = database.copy();
    let reading = read(&path);
    reading.clean();
    assert_eq!(reading.of_category(&Category::MemoryCopy)[0].bytes, Some(77));
}

#[test]
fn an_unfinished_transaction_is_reported_and_not_read() {
    let database = Database::new();
    let expected = database.read().events;
    let writer = database.edit("BEGIN; UPDATE rocpd_memory_copy@ SET size = 77");
    writer.cache_flush().unwrap();
    let (_folder, path) = database.copy();
    let reading = read(&path);
    assert!(reading.only_fault(FaultKind::UnfinishedWrite).contains("results.db-journal"));
    assert_eq!(reading.events, expected);

    assert_eq!(
        edited("PRAGMA journal_mode = PERSIST; UPDATE rocpd_memory_copy@ SET size = 77").kinds(),
        []
    );
}

#[test]
fn each_planted_fault_is_found_and_costs_no_record() {
    let total = Database::new().read().events.len();
    let replace =
        |view: &str, query: &str| format!("DROP VIEW {view}; CREATE VIEW {view} AS {query}");
    let cases = [
        (
            "UPDATE rocpd_kernel_dispatch@ SET kernel_id = 999".to_owned(),
            FaultKind::DanglingKey,
            "row 999 of rocpd_info_kernel_symbol",
        ),
        (
            "UPDATE rocpd_region@ SET name_id = 9999".to_owned(),
            FaultKind::DanglingKey,
            "rocpd_string",
        ),
        (
            "UPDATE rocpd_memory_copy@ SET event_id = 9999".to_owned(),
            FaultKind::DanglingKey,
            "rocpd_event",
        ),
        (
            "UPDATE rocpd_pmc_event@ SET pmc_id = 999".to_owned(),
            FaultKind::DanglingKey,
            "rocpd_info_pmc",
        ),
        ("PRAGMA ignore_check_constraints = ON; UPDATE rocpd_memory_allocate@ SET level = 'HIGH'".to_owned(), FaultKind::BadValue, "level \"HIGH\""),
("UPDATE rocpd_memory_copy@ SET start = 'soon'".to_owned(),
            FaultKind::BadValue,
            "start is not an integer",
        ),
        (
            "UPDATE rocpd_string@ SET string = string || x'ff' WHERE id = 2".to_owned(),
            FaultKind::InvalidUtf8,
            "row 2 of rocpd_string",
        ),
        (
            replace("kernels", "SELECT * FROM rocpd_kernel_dispatch LIMIT 1"),
            FaultKind::HiddenRows,
            "kernels shows 1 rows",
        ),
        (
            replace("regions", "SELECT * FROM rocpd_region, rocpd_info_agent"),
            FaultKind::HiddenRows,
            "regions shows",
        ),
        (replace("top", "SELECT * FROM nowhere"), FaultKind::Corrupt, "the view top"),
        (
            replace("top", "SELECT top_kernels.* FROM top_kernels, rocpd_string"),
            FaultKind::Inconsistent,
            "more rows",
        ),
        (
            replace(
                "kernels",
                "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i FROM n",
            ),
            FaultKind::Unsupported,
            "limit",
        ),
    ];
    for (sql, kind, words) in cases {
        let reading = edited(&sql);
        let faults = &reading.contents.faults;
        let fault = faults
            .iter()
            .find(|fault| fault.kind == kind)
            .unwrap_or_else(|| panic!("{sql}: {faults:?}"));
        assert!(fault.examples[0].to_string().contains(words), "{}", fault.examples[0]);
        assert_eq!(reading.events.len(), total, "{sql}");
    }
}

#[test]
fn a_damaged_file_is_told_from_a_foreign_one() {
    let database = Database::new();
    database.edit("CREATE INDEX strings ON rocpd_string@ (string); VACUUM");
    let whole = fs::read(&database.path).unwrap();
    let read = |bytes: &[u8]| read(&save(&database.folder, "other.db", bytes));
    read(&[]).only_fault(FaultKind::Empty);
    read(b"not a database").only_fault(FaultKind::Foreign);
    read(&whole[..50]).only_fault(FaultKind::Truncated);
    read(&whole[..whole.len() - 100]).only_fault(FaultKind::Truncated);
    // The string is in its table and in the index, which now disagree.
    let mut flipped = whole.clone();
    flipped[memchr::memmem::find(&whole, b"MEMORY_COPY_HOST_TO_DEVICE").unwrap()] ^= 1;
    assert!(read(&flipped).only_fault(FaultKind::Integrity).contains("index"));
}

#[test]
fn additions_to_the_schema_are_accepted_and_named() {
    let reading = edited(
        "ALTER TABLE rocpd_kernel_dispatch@ ADD COLUMN graph_exec_id INTEGER;
         CREATE TABLE rocpd_graph_launch@ AS SELECT id, event_id, start, `end` FROM rocpd_kernel_dispatch@ LIMIT 0;
         INSERT INTO rocpd_string@ (id, string) VALUES (9000, 'HIP_GRAPH');
         INSERT INTO rocpd_event@ (id, category_id) VALUES (9000, 9000);
         INSERT INTO rocpd_graph_launch@ VALUES (1, 9000, 5, 6);
         UPDATE rocpd_metadata@ SET value = '3.0.2' WHERE tag = 'schema_version'",
    );
    assert_eq!(reading.clean().last().unwrap().category, Category::Other("hip_graph".into()));
    let unknown = Vec::from_iter(&reading.contents.unknown);
    assert_eq!(unknown, ["column rocpd_kernel_dispatch.graph_exec_id", "table rocpd_graph_launch"]);
    assert_eq!(reading.contents.schema_version.as_deref(), Some("3.0.2"));

    let renamed = edited(
        "DROP TABLE rocpd_memory_allocate@; CREATE TABLE rocpd_memory_allocate@ (id, event_id, start)",
    );
    assert!(renamed.contents.faults[0].examples[0].cause.contains("lacks the column end"));
}

#[test]
fn every_shard_of_a_merged_database_is_read() {
    let database = Database::new();
    let single = database.read();
    let (mut copies, mut unions) = (String::new(), String::new());
    for table in single.contents.columns.keys().filter(|table| *table != "rocpd_metadata") {
        copies += &format!(
            "CREATE TABLE {table}_2 AS SELECT * FROM {table}@; UPDATE {table}_2 SET guid = 'second';"
        );
        unions += &format!(
            "DROP VIEW {table}; CREATE VIEW {table} AS SELECT * FROM {table}@ UNION ALL SELECT * FROM {table}_2;"
        );
    }
    database.edit(&copies);
    assert!(database.read().only_fault(FaultKind::HiddenRows).contains("the view rocpd_event"));
    database.edit(&unions);
    let merged = database.read();
    assert_eq!(merged.clean().len(), 2 * single.events.len());
    assert_eq!(merged.events.last().unwrap().guid.as_deref(), Some("second"));
}
