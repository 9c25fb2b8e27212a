use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rocprof_oracle_formats::{Category, Event, FaultKind, Format, StatisticSource, peek};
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
        "ALTER TABLE rocpd_kernel_dispatch@ ADD COLUMN cluster_size INTEGER;
         CREATE TABLE rocpd_teleport@ (id, event_id, start, `end`, qubits);
         INSERT INTO rocpd_event@ (id) VALUES (9000);
         INSERT INTO rocpd_teleport@ VALUES (1, 9000, 5, 6, 3);
         UPDATE rocpd_metadata@ SET value = '3.0.2' WHERE tag = 'schema_version'",
    );
    let last = reading.clean().pop().unwrap();
    assert_eq!((last.category.as_str(), last.number("qubits")), ("teleport", Some(3)));
    assert_eq!(
        Vec::from_iter(&reading.contents.unknown),
        [
            "column rocpd_kernel_dispatch.cluster_size",
            "column rocpd_teleport.qubits",
            "table rocpd_teleport"
        ]
    );
    assert_eq!(reading.contents.schema_version.as_deref(), Some("3.0.2"));

    let renamed = edited(
        "DROP TABLE rocpd_memory_allocate@; CREATE TABLE rocpd_memory_allocate@ (id, event_id, start)",
    );
    assert!(renamed.contents.faults[0].examples[0].cause.contains("lacks the column end"));
}

#[test]
fn schema_4_keeps_threads_times_and_kinds_in_tables_of_their_own() {
    let calls = |reading: &Reading| {
        let calls = reading.events.iter().filter(|event| event.category.is_api());
        Vec::from_iter(
            calls.map(|it| (it.kind.clone(), it.name.clone(), it.thread, it.start, it.end)),
        )
    };
    let reading = edited(
        "CREATE TEMP TABLE markers AS SELECT e.id, e.extdata ->> 'message' AS text, s.string AS call
           FROM rocpd_region@ r JOIN rocpd_event@ e ON e.id = event_id
           JOIN rocpd_string@ s ON s.id = name_id WHERE text NOT NULL;
         INSERT INTO rocpd_string@ (id, string) SELECT 9000 + id, text FROM markers;
         UPDATE rocpd_region@ SET name_id = 9000 + event_id WHERE event_id IN (SELECT id FROM markers);
         UPDATE rocpd_event@ AS e SET extdata = json_object('message', call) FROM markers m WHERE m.id = e.id;
         CREATE TABLE rocpd_info_category@ AS SELECT id, string AS name FROM rocpd_string@;
         CREATE TABLE rocpd_timestamp@ AS SELECT 2 * id AS id, start AS value FROM rocpd_region@
           UNION SELECT 2 * id + 1, `end` FROM rocpd_region@;
         INSERT INTO rocpd_track@ (id, tid, name_id) SELECT 100 + id, tid, 1 FROM rocpd_region@;
         CREATE TABLE moved AS SELECT id, guid, 100 + id AS track_id, name_id, 2 * id AS start_id,
           2 * id + 1 AS end_id, event_id FROM rocpd_region@;
         DROP TABLE rocpd_region@;
         CREATE TABLE rocpd_region@ AS SELECT * FROM moved;
         DROP VIEW rocpd_region;
         CREATE VIEW rocpd_region AS SELECT r.*, k.nid, k.pid, k.tid, a.value AS start,
           b.value AS `end`, '{}' AS extdata FROM moved r JOIN rocpd_track@ k ON k.id = track_id
           JOIN rocpd_timestamp@ a ON a.id = start_id JOIN rocpd_timestamp@ b ON b.id = end_id",
    );
    assert_eq!(calls(&reading), calls(&Database::new().read()));
}

#[test]
fn a_sampled_instruction_and_its_stall_get_the_names_that_json_has() {
    let reading = edited(
        "CREATE TABLE rocpd_gpu_pc_sample@ (id, timestamp, exec_mask, wave_issued, inst_type, stall_reason);
         INSERT INTO rocpd_gpu_pc_sample@ VALUES (1, 5, '18446744073709551615', 0, 16, 3)",
    );
    let sample = reading.of_category(&Category::PcSampleStochastic)[0].pc_sample.clone().unwrap();
    assert_eq!(sample.exec_mask, Some(u64::MAX));
    assert!(sample.instruction_type.unwrap().ends_with("INSTRUCTION_TYPE_DUAL_VALU"));
    assert!(sample.stall_reason.unwrap().ends_with("NOT_ISSUED_REASON_WAITCNT"));

    let reading = edited(
        "CREATE TABLE rocpd_pc_sampling@ (id, timestamp, exec_mask, instruction,
           wave_issued_instruction, instruction_type);
         INSERT INTO rocpd_pc_sampling@ VALUES (1, 5, -1, 's_nop 0', NULL, NULL),
           (2, 6, 1, 'v_nop', 1, 'VALU')",
    );
    let [trapped, sampled] = [Category::PcSampleHostTrap, Category::PcSampleStochastic]
        .map(|category| reading.of_category(&category)[0].clone());
    assert_eq!(trapped.pid, reading.events[0].pid);
    assert_eq!(trapped.pc_sample.unwrap().instruction.as_deref(), Some("s_nop 0"));
    assert_eq!(sampled.pc_sample.unwrap().instruction_type.as_deref(), Some("VALU"));
}

#[test]
fn a_database_that_changes_while_it_is_read_is_not_called_corrupt() {
    let database = Database::new();
    let mut cut = |_: &Event| {
        fs::File::options().write(true).open(&database.path).unwrap().set_len(8192).unwrap()
    };
    let contents = rocprof_oracle_formats::read(&database.path, Format::Rocpd, &mut cut);
    assert_eq!(Vec::from_iter(contents.faults.iter().map(|it| it.kind)), [FaultKind::Changed]);
    assert!(!contents.complete);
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
