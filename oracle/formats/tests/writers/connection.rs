use std::fs;
use std::path::{Path, PathBuf};

use rocprof_oracle_formats::Format;
use rocprof_oracle_formats::rocpd_api::{Connection, Error, Value, connect, version_info};
use rocprof_oracle_formats::sample::Sample;
use rocprof_oracle_formats::write::Options;
use rocprof_oracle_testkit::{corpus, files_under};
use tempfile::tempdir;

use crate::everything;

fn databases(folder: &Path, ranks: u16) -> Vec<PathBuf> {
    let write = |rank| {
        let mut sample = everything(1);
        (sample.rank, sample.steps) = (rank, 1);
        sample.write(folder, &Options::new(&[Format::Rocpd])).unwrap()
    };
    (0..ranks).flat_map(write).collect()
}

fn number(connection: &Connection, sql: &str) -> i64 {
    match connection.execute(sql, &[]).unwrap().rows[0][0] {
        Value::Integer(number) => number,
        ref other => panic!("{sql} gave {other:?}"),
    }
}

#[test]
fn every_view_of_a_union_has_the_rows_of_each_database_once() {
    let folder = tempdir().unwrap();
    let files = databases(folder.path(), 3);
    let (one, all) = (connect(&files[..1]).unwrap(), connect(&files).unwrap());
    for view in "processes threads code_objects kernel_symbols regions samples regions_and_samples \
        kernels memory_copies memory_allocations scratch_memory pmc_info pmc_events \
        counters_collection busy"
        .split(' ')
    {
        let sql = format!("SELECT count(*) FROM {view}");
        assert!(number(&one, &sql) > 0, "{view}");
        assert_eq!(number(&all, &sql), 3 * number(&one, &sql), "{view}");
    }
    assert_eq!(number(&all, "SELECT sum(total_calls) FROM top_kernels"), 15);
}

#[test]
fn columns_and_views_of_a_newer_schema_are_kept_in_a_union() {
    let folder = tempdir().unwrap();
    let files = databases(folder.path(), 2);
    let newer = rusqlite::Connection::open(&files[1]).unwrap();
    let sql = "SELECT value FROM rocpd_metadata WHERE tag = 'uuid'";
    let suffix: String = newer.query_row(sql, [], |row| row.get(0)).unwrap();
    let additions = format!(
        "ALTER TABLE rocpd_kernel_dispatch{suffix} ADD graph_id INTEGER DEFAULT 7;
         CREATE VIEW graphs AS SELECT graph_id FROM rocpd_kernel_dispatch"
    );
    newer.execute_batch(&additions).unwrap();
    let all = connect(&files).unwrap();
    assert_eq!(number(&all, "SELECT count(*) FROM graphs"), 10);
    assert_eq!(number(&all, "SELECT count(*) FROM graphs WHERE graph_id = 7"), 5);
}

#[test]
fn nothing_can_be_written_through_one_database_or_many() {
    let folder = tempdir().unwrap();
    let files = databases(folder.path(), 2);
    let snapshot = || {
        files_under(folder.path(), "").iter().map(|it| fs::read(it).unwrap()).collect::<Vec<_>>()
    };
    let (before, other) = (snapshot(), folder.path().join("other").display().to_string());
    for connection in [connect(&files[..1]).unwrap(), connect(&files).unwrap()] {
        for sql in [
            "DROP VIEW kernels",
            "CREATE TEMP TABLE t (a)",
            "PRAGMA writable_schema = ON",
            "PRAGMA journal_mode = WAL",
            &format!("ATTACH '{other}' AS other"),
            &format!("VACUUM INTO '{other}'"),
        ] {
            assert!(matches!(connection.execute(sql, &[]), Err(Error::NotReadOnly)), "{sql}");
        }
        assert!(connection.execute("SELECT 1; DROP VIEW kernels", &[]).is_err());
        assert!(connection.read_agents("1; DELETE FROM rocpd_event").is_err());
        assert!(number(&connection, "SELECT count(*) FROM kernels") > 0);
    }
    assert!(snapshot() == before);
}

#[test]
fn a_condition_may_have_its_own_keyword() {
    let folder = tempdir().unwrap();
    let connection = connect(&databases(folder.path(), 2)).unwrap();
    for condition in ["pid = 70300", "WHERE pid = 70300", "order by pid desc limit 1"] {
        let processes = connection.read_processes(condition).unwrap();
        assert_eq!((processes.rows.len(), processes.get(0, "pid")), (1, Some(&70300.into())));
    }
    assert_eq!(connection.read_nodes("").unwrap().get(1, "hostname"), Some(&"node0".into()));
    assert_eq!(connection.read_threads("tid = pid").unwrap().rows.len(), 2);
}

#[test]
fn a_process_is_not_counted_twice() {
    let folder = tempdir().unwrap();
    let mut files = databases(folder.path(), 1);
    files.push(folder.path().join("copy_results.db"));
    fs::copy(&files[0], &files[1]).unwrap();
    assert!(matches!(connect(&files), Err(Error::Input { .. })));
}

#[test]
fn a_connection_writes_each_of_its_processes() {
    let (folder, options) = (tempdir().unwrap(), Options::default());
    let connection = connect(&databases(folder.path(), 2)).unwrap();
    let output = folder.path().join("out");
    assert_eq!(
        connection.write_otf2(&output, &options).unwrap()[1].files,
        [output.join("70300_results.otf2")]
    );
    connection.write_csv(&output, &options).unwrap();
    connection.write_perfetto(&output, &options).unwrap();
    assert_eq!(files_under(&output, "kernel_trace.csv").len(), 2);
    assert_eq!(files_under(&output, ".pftrace").len(), 2);
}

#[test]
fn the_stated_schema_version_is_the_one_that_is_written() {
    let folder = tempdir().unwrap();
    let files = Sample::new(1).write(folder.path(), &Options::new(&[Format::Rocpd])).unwrap();
    let sql = "SELECT value FROM rocpd_metadata WHERE tag = ?";
    let stored = connect(&files).unwrap().execute(sql, &["schema_version".into()]).unwrap();
    assert_eq!(stored.rows, [[version_info().schema_version.into()]]);
}

/// A union uses our views, and one database its own, which here are rocprofv3's.
#[test]
#[ignore = "needs the reference corpus"]
fn our_views_give_the_rows_of_those_that_rocprofv3_stores() {
    let folder = tempdir().unwrap();
    let mut nothing = Sample::new(1);
    nothing.steps = 0;
    let empty = nothing.write(folder.path(), &Options::new(&[Format::Rocpd])).unwrap().remove(0);
    let emptied = rusqlite::Connection::open(&empty).unwrap();
    let tables = connect(&[&empty])
        .unwrap()
        .execute("SELECT name FROM sqlite_master WHERE type = 'table'", &[])
        .unwrap();
    for table in tables.rows {
        emptied
            .execute_batch(&format!("PRAGMA foreign_keys = OFF; DELETE FROM {}", table[0]))
            .unwrap();
    }
    for run in ["made-basic", "made-counters", "made-options", "made-awkward"] {
        let database = files_under(&corpus(&format!("runs/{run}")), ".db").remove(0);
        let (theirs, ours) =
            (connect(&[&database]).unwrap(), connect(&[&database, &empty]).unwrap());
        let views = "SELECT name FROM sqlite_master WHERE type = 'view' AND name NOT LIKE 'rocpd%'";
        for view in theirs.execute(views, &[]).unwrap().rows {
            let rows = |connection: &Connection| {
                let table = connection.execute(&format!("SELECT * FROM {}", view[0]), &[]).unwrap();
                let mut rows: Vec<_> = table.rows.iter().map(|row| format!("{row:.9?}")).collect();
                rows.sort();
                (table.columns.join(" ").to_lowercase(), rows)
            };
            assert_eq!(rows(&ours), rows(&theirs), "{} of {run}", view[0]);
        }
    }
}

#[test]
fn a_database_that_changes_under_a_query_is_reported_as_that() {
    let folder = tempdir().unwrap();
    let files = everything(1).write(folder.path(), &Options::new(&[Format::Rocpd])).unwrap();
    let connection = connect(&files).unwrap();
    let mut query = connection.prepare("SELECT * FROM regions").unwrap();
    let mut rows = query.rows(&[]).unwrap();
    rows.next().unwrap().unwrap();
    fs::File::options().write(true).open(&files[0]).unwrap().set_len(8192).unwrap();
    for error in [rows.find_map(Result::err), connection.execute("SELECT 1", &[]).err()] {
        assert!(error.unwrap().to_string().contains("changed while it was read"));
    }
}
