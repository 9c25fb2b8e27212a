//! Copies beside a profiler's files, as `gzip -k` and backups leave them.

use std::fs;

use serde_json::Value;
use tempfile::{TempDir, tempdir};

use crate::inputs::{clean_run, file_ending, trace};
use crate::support::{Printed, assert_contains, check, findings, message, shell};

fn run_in(folder: &TempDir, script: &str) -> String {
    shell(script).current_dir(folder).assert().success().out()
}

fn check_against(folder: &TempDir, expectations: &str, status: i32) -> Value {
    let file = folder.path().join("expected.toml");
    fs::write(&file, expectations).unwrap();
    check(folder, &["--strict", "--expect", file.to_str().unwrap()], status)
}

#[test]
fn a_copy_of_a_runs_file_is_no_second_process_unless_it_differs() {
    let folder = tempdir().unwrap();
    clean_run(folder.path());
    let count = |inputs| {
        run_in(&folder, &format!("rocprof-oracle query {inputs} 'SELECT count(*) FROM kernels'"))
    };
    let kernels = count(".");
    run_in(&folder, "gzip -k *.db *_kernel_trace.csv; it=$(ls *.json); cp $it $it~; gzip $it");
    let report = check_against(&folder, "ranks = 1", 0);
    assert_contains(message(&report, "input/copy"), "left out 3 files");
    assert_eq!(count("."), kernels);
    assert_eq!(count("*.db ./*.db.gz"), kernels);

    run_in(&folder, "echo >> $(ls *.json~)");
    let report = check_against(&folder, "ranks = 1", 1);
    assert_contains(message(&report, "input/copy"), "left out 2 files");
    assert_contains(message(&report, "expect/ranks"), "has 2");
}

#[test]
fn a_database_without_the_log_of_its_original_is_no_copy() {
    let folder = tempdir().unwrap();
    clean_run(folder.path());
    run_in(&folder, "chmod u+w *.db");
    let live = rusqlite::Connection::open(file_ending(folder.path(), "_results.db")).unwrap();
    live.execute_batch("PRAGMA journal_mode = wal; PRAGMA user_version = 7").unwrap();
    run_in(&folder, "gzip -k *.db");
    let report = check(&folder, &[], 0);
    assert!(findings(&report, "input/copy").is_empty());
    assert_eq!(report["runs"].as_array().unwrap().len(), 2);
}

#[test]
fn the_waves_of_a_copy_of_a_trace_count_once_unless_it_differs() {
    let folder = tempdir().unwrap();
    fs::rename(trace(folder.path()), folder.path().join("1_1_shader_engine_0_1.att")).unwrap();
    let summary = run_in(&folder, "rocprof-oracle decode --summary *.att");
    let waves = &serde_json::from_str::<Value>(&summary).unwrap()["waves"];
    let expectations = format!("[traces]\nshader_engines = 1\nwaves = {waves}");
    run_in(&folder, "it=$(ls *.att); gzip -k $it; cp $it $it.bak; rocprof-oracle info .");
    let report = check_against(&folder, &expectations, 0);
    assert_contains(message(&report, "input/copy"), "left out 2 files");

    run_in(&folder, "head -c 32 /dev/zero | gzip >> $(ls *.att.gz)");
    let report = check_against(&folder, &expectations, 1);
    assert_eq!(report["traces"].as_array().unwrap().len(), 2);
}
