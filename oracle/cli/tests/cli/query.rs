//! `query` and `info`.

use std::fs;
use std::path::Path;

use rocprof_oracle_formats::Format;
use rocprof_oracle_formats::sample::Sample;
use rocprof_oracle_formats::write::Options;
use rocprof_oracle_testkit::repository;
use serde_json::json;
use tempfile::tempdir;

use crate::support::{PROGRAM, Printed, assert_contains, oracle};

fn query(run: &str, sql: &str, format: &str) -> String {
    let input = repository().join("fixtures/runs").join(run);
    oracle(["query", "--format", format]).arg(input).arg(sql).assert().success().out()
}

fn write_database(folder: &Path, rank: u16) {
    let mut sample = Sample::new(1);
    (sample.rank, sample.steps) = (rank, 1);
    sample.write(folder, &Options::new(&[Format::Rocpd])).unwrap();
}

#[test]
fn rows_print_as_a_table_as_csv_and_as_json() {
    let sql = "SELECT name, size > 0 AS id, NULL AS id, -1.5 AS x FROM memory_copies LIMIT 1";
    assert_eq!(
        query("basic", sql, "table"),
        "name                        id  id     x\n\
         --------------------------  --  --  ----\n\
         MEMORY_COPY_HOST_TO_DEVICE   1      -1.5\n"
    );
    let csv = "\"name\",\"id\",\"id\",\"x\"\n\"MEMORY_COPY_HOST_TO_DEVICE\",1,,-1.5\n";
    assert_eq!(query("basic", sql, "csv"), csv);
    let rows: serde_json::Value = serde_json::from_str(&query("basic", sql, "json")).unwrap();
    assert_eq!(
        rows,
        json!([{"name": "MEMORY_COPY_HOST_TO_DEVICE", "id": 1, "id:1": null, "x": -1.5}])
    );
}

#[test]
fn trace_text_is_neither_a_formula_nor_a_terminal_sequence() {
    let sql = "SELECT extdata ->> 'message' FROM regions WHERE category LIKE 'MARKER%'";
    assert_contains(&query("awkward", sql, "csv"), "\n\"'=HYPERLINK(\"\"x\"\")\"\n");
    let table = query("awkward", sql, "table");
    assert_contains(&table, "\\u{1b}[31mred\\u{202e}");
    assert_contains(&table, "two\\nlines");
}

#[test]
fn a_run_without_a_database_can_be_queried() {
    let sql = "SELECT count(*) AS n FROM kernels WHERE agent_type = 'GPU'";
    for file in ["results.json", "results.pftrace", "results.otf2", "kernel_trace.csv"] {
        assert_eq!(query(&format!("basic/70000_{file}"), sql, "csv"), "\"n\"\n4\n", "{file}");
    }
}

#[test]
fn more_databases_than_may_be_open_are_queried_as_one() {
    let folder = tempdir().unwrap();
    (0..130).for_each(|rank| write_database(folder.path(), rank));
    let script = r#"ulimit -n 64 && exec "$0" query --format csv "$1" "$2""#;
    let mut shell = assert_cmd::Command::new("sh");
    shell.args(["-c", script, PROGRAM]).arg(folder.path());
    let printed = shell.arg("SELECT count(DISTINCT pid), count(*) FROM kernels").assert().success();
    assert_contains(&printed.out(), "\n130,260\n");
}

#[test]
fn bad_sql_cannot_do_the_job_and_a_damaged_database_is_a_finding() {
    let folder = tempdir().unwrap();
    write_database(folder.path(), 0);
    let run = |sql: &str| oracle(["query", sql]).arg(folder.path()).assert();
    assert_contains(&run("DROP VIEW kernels").code(2).err(), "only statements that read");
    assert_contains(&run("SELECT * FROM kernel").code(2).err(), "no such table: kernel");
    let database = folder.path().join("70000_results.db");
    fs::write(&database, &fs::read(&database).unwrap()[..5000]).unwrap();
    assert_contains(&run("SELECT 1").code(1).err(), "70000_results.db");
}

#[test]
fn info_shows_the_environment_only_when_asked() {
    let folder = tempdir().unwrap();
    write_database(folder.path(), 0);
    let database = rusqlite::Connection::open(folder.path().join("70000_results.db")).unwrap();
    let sql = "SELECT name FROM sqlite_master WHERE name LIKE 'rocpd_info_process_%'";
    let table: String = database.query_row(sql, [], |row| row.get(0)).unwrap();
    database
        .execute(&format!(r#"UPDATE {table} SET environment = '{{"KEY":"hunter2"}}'"#), [])
        .unwrap();
    let info =
        |flags: &[&str]| oracle(["info"]).arg(folder.path()).args(flags).assert().success().out();
    for format in ["table", "json"] {
        assert_contains(&info(&["--format", format]), "./sample --seed=1");
        assert!(!info(&["--format", format]).contains("hunter2"));
        assert_contains(&info(&["--format", format, "--environment"]), "hunter2");
    }
}

#[test]
fn a_condition_applies_to_the_lists_that_have_its_columns() {
    let info = |condition| {
        let mut command = oracle(["info", "--format", "json", "--where", condition]);
        command.arg(repository().join("fixtures/runs/basic")).assert()
    };
    let gpus = info("type = 'GPU'").success().json();
    assert_eq!(gpus.as_object().unwrap().len(), 1);
    assert_eq!(gpus["agents"].as_array().unwrap().len(), 2);
    assert_contains(&info("typ = 'GPU'").code(2).err(), "no such column: typ");
}
